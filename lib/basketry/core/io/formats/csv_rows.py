"""A CSV in chunks of whole rows. Arrow would let a stray quote swallow the rows after it."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.io.formats.csv_layout import Layout
from basketry.core.io.formats.text import MAX_LINE
from basketry.core.native.jit import bare, lowest_bit, step, u

_CHUNK = 1 << 23
_QUOTE, _SPACE, _COMMA, _LF, _CR = b'" ,\n\r'
_BOM_START, _LOWER_CASE = 0xEF, 0x20
_ONES = np.uint64(0x0101010101010101)
_NAMES_SOUGHT = 8


class Chunk(NamedTuple):
    text: memoryview
    multiline: bool
    """Whether a cell holds a line's end."""
    headers: bool
    """Whether a row begins as one of the header's names does."""


def beginnings(layout: Layout) -> np.ndarray:
    """For each of the first names, its first bytes in lower case as a word, and a mask for those bytes."""
    names = [name.encode()[:8] for name in layout.names if name][:_NAMES_SOUGHT]
    pairs = [(bytes(byte | _LOWER_CASE for byte in name), b"\xff" * len(name)) for name in names]
    return np.array([[int.from_bytes(part, "little") for part in pair] for pair in pairs], np.uint64).reshape(-1, 2)


def whole_rows(stream: io.BufferedReader, delimiter: str, names: np.ndarray, size: int) -> Iterator[Chunk]:
    """`size` is a guess at the stream's, so that a small file needs no large buffer."""
    held, last = np.empty(0, np.uint8), False
    while not last:
        wanted = min(max(size + 1, len(held), 1 << 12), _CHUNK)
        text = np.empty(len(held) + wanted + 16, np.uint8)
        text[: len(held)] = held
        length = len(held) + stream.readinto(text.data[len(held) : -16])
        last = length < len(held) + wanted or not stream.peek(1)
        text[length : length + 16] = _LF
        words = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
        end, stray, multiline, headers = _scan(text, words, length + last, ord(delimiter), names)
        if (stray >= 0 and (last or stray < end)) or length - end > MAX_LINE:
            line = bytes(text[stray if stray >= 0 else end : length][:60]).splitlines()[0].decode(errors="replace")
            raise pa.ArrowInvalid(f"a quote is not closed, or a line does not end, at {line!r}")
        yield Chunk(text.data[:end], multiline, headers)
        held, size = text[end:length], 2 * size


@bare
def _scan(
    text: np.ndarray, words: np.ndarray, length: int, delimiter: int, names: np.ndarray
) -> tuple[int, int, bool, bool]:
    """Returns the end of the last whole row, the place of a stray quote or -1, and the two facts of a `Chunk`.

    A stray quote never closes, or runs over a line's end and closes within a cell. An opening quote after spaces
    is moved before them, where Arrow takes it for one. `words[p]` is the 8 bytes at `text[p]`.
    """
    at = end = 0
    multiline, headers = False, _begins_as_name(text, words, 0, names)
    while True:
        at = _next_mark(words, at) + 1
        if at > length:
            return end, -1, multiline, headers
        if text[u(at - 1)] != _QUOTE:
            end = at
            headers |= _begins_as_name(text, words, at, names)
            continue
        opening = start = at - 1
        while start > end and text[u(start - 1)] == _SPACE and delimiter != _SPACE:
            start -= 1
        if start > end and text[u(start - 1)] != delimiter:
            continue
        text[u(opening)], text[u(start)] = _SPACE, _QUOTE
        lines = False
        at = _next_mark(words, at)
        while at + 1 < length and (text[u(at)] != _QUOTE or text[u(at + 1)] == _QUOTE):
            lines |= text[u(at)] != _QUOTE
            at = _next_mark(words, at + 1 + (text[u(at)] == _QUOTE))
        if at + 1 >= length:
            return end, start, multiline, headers
        at += 1
        while lines and text[u(at)] == _SPACE:
            at += 1
        if lines and text[u(at)] not in (_LF, _CR) and text[u(at)] != delimiter:
            return at, start, multiline, headers
        multiline |= lines


@step
def _next_mark(words: np.ndarray, at: int) -> int:
    """The next quote or line end. The text is padded with line ends."""
    while True:
        word = words[u(at)]
        marks = _equal_bytes(word, _QUOTE) | _equal_bytes(word, _LF) | _equal_bytes(word, _CR)
        if marks:
            return at + (lowest_bit(marks) >> 3)
        at += 8


@step
def _equal_bytes(word: Any, byte: int) -> Any:
    """A bit in the first byte of the word that is equal, and perhaps in later ones."""
    differences = word ^ (_ONES * np.uint64(byte))
    return (differences - _ONES) & ~differences & (_ONES << np.uint64(7))


@step
def _begins_as_name(text: np.ndarray, words: np.ndarray, at: int, names: np.ndarray) -> bool:
    found = text[u(at)] == _BOM_START
    for _ in range(3):
        at += text[u(at)] in (_QUOTE, _SPACE, _COMMA)
    for name in range(len(names)):
        found |= (words[u(at)] | _ONES * np.uint64(_LOWER_CASE)) & names[name, 1] == names[name, 0]
    return bool(found)
