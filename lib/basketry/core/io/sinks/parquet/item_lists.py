"""A column of item lists as Parquet pages. Names and numbers are those of the format's `parquet.thrift`.

Arrow's writer looks for runs in three streams, value by value. Here no list is null or empty, so the definition levels
are one run and the repetition levels a bitmap. The codes take whole bytes, in which Snappy finds what sets share.
"""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from basketry.core.io.sinks.parquet.thrift import BINARY, I32, I64, LIST, STRUCT, Struct, encode, varint
from basketry.core.model.schemas import numbers

_PHYSICAL_TYPES = {pa.int64(): 2, pa.string(): 6}
_PLAIN, _RLE, _RLE_DICTIONARY = 0, 3, 8
_DATA_PAGE, _DICTIONARY_PAGE = 0, 2
_SNAPPY = 1
_PRESENT = b"\3"
"""The definition level of an optional value in an optional list."""
_PAGE_ITEMS, _MOST_LABELS, _MOST_LABEL_BYTES = 1 << 18, 1 << 16, 1 << 26


def suits(field: pa.Field, column: pa.Array) -> bool:
    kind = field.type
    if not (pa.types.is_list(kind) and pa.types.is_dictionary(kind.value_type)):
        return False
    labels = column.values.dictionary
    return bool(
        field.nullable
        and kind.value_field.nullable
        and labels.type in _PHYSICAL_TYPES
        and len(labels) <= _MOST_LABELS
        and labels.nbytes <= _MOST_LABEL_BYTES
        and not (column.null_count or column.values.null_count or labels.null_count)
        and np.diff(numbers(column.offsets)).all()
    )


def column_chunk(name: str, column: pa.Array) -> tuple[list[bytes | pa.Buffer], Struct]:
    """The bytes of a column that `suits`, and its ColumnChunk with offsets from the first of those."""
    labels, codes, offsets = column.values.dictionary, numbers(column.values.indices), numbers(column.offsets)
    width = np.dtype("<u1" if len(labels) <= 256 else "<u2")
    parts, unpacked = _page(_DICTIONARY_PAGE, {7: _header(len(labels), _PLAIN)}, _plain(labels))
    dictionary_bytes = sum(map(len, parts))
    firsts = np.searchsorted(offsets, np.arange(offsets[0], offsets[-1], _PAGE_ITEMS, dtype=offsets.dtype))
    for first, last in pairwise(sorted({*firsts.tolist(), len(column)})):
        own = codes[offsets[first] : offsets[last]]
        body = _data(offsets[first:last] - offsets[first], own.astype(width))
        page, size = _page(_DATA_PAGE, {5: _header(len(own), _RLE_DICTIONARY, _RLE, _RLE)}, body)
        parts, unpacked = parts + page, unpacked + size
    metadata: Struct = {
        1: (I32, _PHYSICAL_TYPES[labels.type]),
        2: (LIST, (I32, [_PLAIN, _RLE, _RLE_DICTIONARY])),
        3: (LIST, (BINARY, [name.encode(), b"list", b"element"])),
        4: (I32, _SNAPPY),
        5: (I64, int(offsets[-1] - offsets[0])),
        6: (I64, unpacked),
        7: (I64, sum(map(len, parts))),
        9: (I64, dictionary_bytes),
        11: (I64, 0),
    }
    return parts, {2: (I64, 0), 3: (STRUCT, metadata)}


def _header(values: int, *encodings: int) -> tuple[int, Struct]:
    return STRUCT, {number: (I32, value) for number, value in enumerate((values, *encodings), 1)}


def _page(kind: int, header: Struct, body: bytes) -> tuple[list[bytes | pa.Buffer], int]:
    """A page's header and compressed body, and their size before compression."""
    packed = pa.compress(body, "snappy")
    head = encode({1: (I32, kind), 2: (I32, len(body)), 3: (I32, len(packed)), **header})
    return [head, packed], len(head) + len(body)


def _plain(labels: pa.Array) -> bytes:
    """Numbers as they are, and each text after its length."""
    if not pa.types.is_string(labels.type):
        return numbers(labels).astype("<i8").tobytes()
    _, offsets, text = labels.buffers()
    ends = np.frombuffer(offsets, np.int32, len(labels) + 1, 4 * labels.offset)
    letters, lengths = np.frombuffer(text, np.uint8)[ends[0] : ends[-1]], np.diff(ends).astype("<i4")
    return np.insert(letters, np.repeat(ends[:-1] - ends[0], 4), lengths.view(np.uint8)).tobytes()


def _data(starts: np.ndarray, codes: np.ndarray) -> bytes:
    """The repetition levels, the definition levels and the codes. A bit-packed run holds groups of eight values."""
    continues = np.ones(len(codes), np.bool_)
    continues[starts] = False
    packed_run = varint((len(codes) + 7) // 8 << 1 | 1)
    levels = packed_run + np.packbits(continues, bitorder="little").tobytes(), varint(len(codes) << 1) + _PRESENT
    sized = [len(level).to_bytes(4, "little") + level for level in levels]
    padding = bytes(-len(codes) % 8 * codes.itemsize)
    return b"".join([*sized, bytes([8 * codes.itemsize]), packed_run, codes.data, padding])
