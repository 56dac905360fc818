"""A Parquet file from row groups that were encoded apart, so that threads can share that work.

Arrow writes each as a small file in memory. Its pages are copied, and the offsets in its footer are moved.
"""

from collections.abc import Iterable
from io import BytesIO
from itertools import groupby
from typing import IO, NamedTuple

import pyarrow as pa
from pyarrow import parquet

from basketry.core.io.sinks.parquet import item_lists, thrift
from basketry.core.io.sinks.parquet.thrift import I64, LIST, STRUCT, Struct

_MAGIC = b"PAR1"
# The numbers of fields in the format's `parquet.thrift`: of FileMetaData, RowGroup, ColumnChunk and ColumnMetaData.
_FILE_ROWS, _ROW_GROUPS = 3, 4
_COLUMNS, _GROUP_BYTES, _GROUP_ROWS, _GROUP_OFFSET, _GROUP_STORED_BYTES = 1, 2, 3, 5, 6
_METADATA = 3
_BYTES, _PAGE_OFFSETS = 6, (9, 11)


class RowGroup(NamedTuple):
    rows: int
    parts: list[bytes | pa.Buffer]
    columns: list[Struct]
    """Their offsets count from the first part."""

    @property
    def nbytes(self) -> int:
        return sum(map(len, self.parts))


def encode(batch: pa.RecordBatch) -> RowGroup:
    group = RowGroup(len(batch), [], [])
    if not len(batch):
        return group

    def add(parts: list[bytes | pa.Buffer], columns: list[Struct], shift: int) -> None:
        group.columns.extend(_moved(column, group.nbytes + shift) for column in columns)
        group.parts.extend(parts)

    for listed, places in groupby(range(batch.num_columns), lambda k: item_lists.suits(batch.field(k), batch[k])):
        if listed:
            for k in places:
                parts, column = item_lists.column_chunk(batch.field(k).name, batch[k])
                add(parts, [column], 0)
        else:
            own = batch.select(list(places))
            pages, footer = _by_arrow(own.schema, [own], {})
            [described] = footer[_ROW_GROUPS][1][1]
            add([pages], described[_COLUMNS][1][1], -len(_MAGIC))
    return group


def write(groups: Iterable[RowGroup], schema: pa.Schema, notes: dict[bytes, bytes], stream: IO[bytes]) -> None:
    _, footer = _by_arrow(schema, [], notes)
    stream.write(_MAGIC)
    at, rows, described = len(_MAGIC), 0, []
    for group in groups:
        if group.rows:
            for part in group.parts:
                stream.write(part)
            described.append(thrift.encode(_described(group, at)))
            at, rows = at + group.nbytes, rows + group.rows
    end = thrift.encode(footer | {_FILE_ROWS: (I64, rows), _ROW_GROUPS: (LIST, (STRUCT, described))})
    stream.write(end + len(end).to_bytes(4, "little") + _MAGIC)


def _by_arrow(schema: pa.Schema, batches: list[pa.RecordBatch], notes: dict[bytes, bytes]) -> tuple[pa.Buffer, Struct]:
    """The pages and the footer of a file with a row group for each batch."""
    # Bounds on the items within lists prune nothing, and take a third of the time. Without Arrow's own schema in
    # the file, a dictionary column reads back as plain text. A page index would hold offsets too.
    bounded = [field.name for field in schema if not pa.types.is_nested(field.type)]
    memory = pa.BufferOutputStream()
    with parquet.ParquetWriter(
        memory, schema, write_statistics=bounded, store_schema=False, write_page_index=False, write_batch_size=1 << 14
    ) as writer:
        writer.add_key_value_metadata(notes)
        for batch in batches:
            writer.write_batch(batch, len(batch))
    file = memory.getvalue()
    end = len(file) - 4 - len(_MAGIC)
    start = end - int.from_bytes(file[end : end + 4].to_pybytes(), "little")
    return file[len(_MAGIC) : start], thrift.decode(BytesIO(file[start:end].to_pybytes()))


def _moved(column: Struct, shift: int) -> Struct:
    metadata = column[_METADATA][1]
    offsets = {number: (I64, metadata[number][1] + shift) for number in _PAGE_OFFSETS if number in metadata}
    return column | {_METADATA: (STRUCT, metadata | offsets)}


def _described(group: RowGroup, at: int) -> Struct:
    return {
        _COLUMNS: (LIST, (STRUCT, [_moved(column, at) for column in group.columns])),
        _GROUP_BYTES: (I64, sum(column[_METADATA][1][_BYTES][1] for column in group.columns)),
        _GROUP_ROWS: (I64, group.rows),
        _GROUP_OFFSET: (I64, at),
        _GROUP_STORED_BYTES: (I64, group.nbytes),
    }
