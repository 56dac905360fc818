"""Files with a basket on each line."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.data import text
from basketry.data.blocks import Raw
from basketry.data.locations import File, Listing
from basketry.data.options import Reading, unescaped
from basketry.data.schemas import array
from basketry.engines.base import Engine, Parts
from basketry.errors import InputError
from basketry.jit import bare, mix, step, u

_TEXT, _SPACE, _SEPARATOR, _NEWLINE = range(4)
_QUOTE = ord('"')
_DONE, _FULL, _OPEN_QUOTE = range(3)
_SPMF_HEADER = re.compile(
    rb"\A(?:\s*@(?:CONVERTED_FROM_\w+|ITEM=|ATTRIBUTE|RELATION|DATA\b|FILETYPE|SOURCE)[^\n]*\n?)+"
)
_SPMF_NAME = re.compile(r"^@ITEM=(\S+?)=(.*?)\r?$", re.MULTILINE)


def read(engine: Engine, listing: Listing, reading: Reading) -> Parts[Raw]:
    separator = _separator(listing.files, reading)
    pieces = text.pieces(listing.files, reading, engine.workers)
    return engine.spread(pieces).map(partial(_parse_pieces, reading, separator))


def item_names(file: File, reading: Reading) -> dict[str, str]:
    """The names that an SPMF file's `@ITEM` lines give its items."""
    with text.reading_errors(file), text.open_text(file, reading) as stream:
        header = []
        while (line := stream.readline(text.MAX_LINE)).startswith(b"@"):
            header.append(line)
        return dict(_SPMF_NAME.findall(b"".join(header).decode()))


def _separator(files: tuple[File, ...], reading: Reading) -> str:
    """What stands between items: what was given, or in a CSV the mark that the most lines have."""
    given = reading.separator or reading.delimiter or ("," if reading.format == "excel" else None)
    if given:
        if len(unescaped(given).encode()) != 1:
            raise InputError(f"--separator must be one ASCII character for a file of lines, not {given!r}")
        return unescaped(given)
    file = max(files, key=lambda file: file.size)
    lines = [line for line in text.head(file, reading, 1 << 14).splitlines() if line.strip() and line[0] != "@"]
    unquoted = re.sub(r'"[^"\n]*"', "", "\n".join(lines)).split("\n")
    marks = Counter(mark for mark in ",;\t|" for line in unquoted if mark in line)
    if reading.format == "csv":
        (mark, most), (rival, second) = [*marks.most_common(2), (",", 0), (",", 0)][:2]
        if second == most > 0:
            raise InputError(f"{file.name}: {mark!r} or {rival!r} may separate the items: choose with --separator")
        return "\t" if ".tsv" in file.name.lower() and "\t" not in marks and mark == "," else mark
    for mark in ",;|":
        if 2 * marks[mark] > len(lines) or (marks[mark] and not any(" " in line.strip() for line in lines)):
            raise InputError(f"{file.name}: its lines hold {mark!r}: add --separator '{mark}', or --separator ' '")
    spaced = sum("\t" in line.strip() and " " in line.strip() for line in lines)
    if 2 * spaced > marks["\t"] > len(lines) / 2:
        raise InputError(f"{file.name}: its lines hold tabs and spaces: add --separator '\\t', or --separator ' '")
    return " "


def _parse_pieces(reading: Reading, separator: str, pieces: Iterator[text.Piece]) -> Iterator[Raw]:
    for piece in pieces:
        with text.reading_errors(piece.file):
            for chunk in text.chunks(piece, reading):
                yield parse(_SPMF_HEADER.sub(b"", chunk) if reading.format == "dat" else chunk, separator)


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
