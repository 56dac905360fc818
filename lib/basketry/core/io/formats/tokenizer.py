"""Lines of text cut into cells, with the distinct ones numbered as they are met."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.raw import Raw
from basketry.core.model.schemas import array
from basketry.core.native.jit import bare, mix, step, u

_TEXT, _SPACE, _SEPARATOR, _NEWLINE = range(4)
_QUOTE = ord('"')
_DONE, _FULL, _OPEN_QUOTE = range(3)


def parse(chunk: bytes, separator: str) -> Raw:
    """The baskets in whole lines. The separator " " is any white space; with another, cells may be quoted."""
    classes = np.zeros(256, np.uint8)
    classes[list(b" \t\v\f\0\x1a")] = _SEPARATOR if separator == " " else _SPACE
    classes[ord(separator)] = _SEPARATOR
    classes[list(b"\r\n")] = _NEWLINE
    data = np.frombuffer(b"".join((chunk, b"\n" * 9)), np.uint8)
    words = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    offsets, cells = np.empty(len(data) // 2, np.int64), np.empty(len(data) // 2, np.int32)
    slots = 1 << 12
    while True:
        table, ends, names = np.zeros((slots, 2), np.uint64), np.zeros(slots // 2 + 1, np.int32), np.empty_like(data)
        outcome, rows, kinds = _tokenize(data, words, classes, separator != " ", offsets, cells, table, ends, names)
        if outcome != _FULL:
            break
        slots *= 16
    if outcome == _OPEN_QUOTE:
        line = chunk[rows:].splitlines()[0][:60].decode(errors="replace")
        raise pa.ArrowInvalid(f"a quote is not closed on its line, at {line!r}")
    labels = pa.Array.from_buffers(pa.string(), kinds, [None, pa.py_buffer(ends), pa.py_buffer(names)])
    labels.validate(full=True)
    if separator != " " and _QUOTE in chunk:
        unquoted = pc.replace_substring(pc.replace_substring_regex(labels, '^"(.*)"$', r"\1"), '""', '"')
        labels = pc.if_else(pc.match_substring_regex(labels, '^".*"$'), unquoted, labels)
    return Raw(offsets[: rows + 1], pa.DictionaryArray.from_arrays(array(cells[: offsets[rows]]), labels, safe=False))


@bare
def _tokenize(
    data: np.ndarray,
    words: np.ndarray,
    classes: np.ndarray,
    quoting: bool,
    offsets: np.ndarray,
    cells: np.ndarray,
    table: np.ndarray,
    ends: np.ndarray,
    names: np.ndarray,
) -> tuple[int, int, int]:
    """Cut the text into cells and number the distinct ones. `words[p]` is the 8 bytes at `data[p]`."""
    at = rows = count = kinds = 0
    offsets[0] = 0
    while at < len(data) - 8:
        start = at
        if classes[data[u(at)]] != _TEXT:
            if classes[data[u(at)]] == _NEWLINE and count > offsets[rows]:
                rows += 1
                offsets[rows] = count
            at += 1
            continue
        if quoting:
            while data[u(at)] == _QUOTE:
                at += 1
                while data[u(at)] != _QUOTE:
                    if classes[data[u(at)]] == _NEWLINE:
                        return _OPEN_QUOTE, start, 0
                    at += 1
                at += 1
        while classes[data[u(at)]] < _SEPARATOR:
            at += 1
        stop = at
        while quoting and classes[data[u(stop - 1)]] == _SPACE:
            stop -= 1
        if quoting and stop == start + 2 and data[u(start)] == _QUOTE:
            continue
        kind = _number(data, words, start, stop - start, table, ends, names, kinds)
        if kind == kinds:
            kinds += 1
            if 2 * kinds >= len(table):
                return _FULL, 0, 0
        cells[u(count)] = kind
        count += 1
        at += classes[data[u(at)]] == _SEPARATOR
    return _DONE, rows, kinds


@step
def _number(
    data: np.ndarray,
    words: np.ndarray,
    start: int,
    length: int,
    table: np.ndarray,
    ends: np.ndarray,
    names: np.ndarray,
    kinds: int,
) -> int:
    """A cell's number in the hash table, or `kinds` if it is new. A cell of up to 7 bytes is its own key."""
    key: Any = np.uint64(0)
    for at in range(start, start + length - 7, 8):
        key = mix(key ^ words[u(at)])
    tail = words[u(start + (length & -8))] & ((np.uint64(1) << np.uint64(8 * (length & 7))) - np.uint64(1))
    key = ((key ^ tail) << np.uint64(8)) | np.uint64(min(length, 8))
    slot = np.int64(mix(key) & np.uint64(len(table) - 1))
    while table[u(slot), 0]:
        if table[u(slot), 0] == key:
            kind = int(np.int64(table[u(slot), 1]))
            if length < 8:
                return kind
            if ends[kind + 1] - ends[kind] == length:
                differences = 0
                for k in range(length):
                    differences |= names[u(ends[kind] + k)] ^ data[u(start + k)]
                if differences == 0:
                    return kind
        slot = (slot + 1) & (len(table) - 1)
    table[slot, 0], table[slot, 1] = key, kinds
    for k in range(length):
        names[ends[kinds] + k] = data[start + k]
    ends[kinds + 1] = ends[kinds] + length
    return kinds
