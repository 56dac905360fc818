"""A CSV in chunks of whole rows. Arrow would let a stray quote swallow the rows after it."""

import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from basketry.core.io.formats.text import MAX_LINE
from basketry.core.native.jit import bare, u

_CHUNK = 1 << 23
_QUOTE, _SPACE, _LF, _CR = b'" \n\r'


def whole_rows(stream: io.BufferedReader, delimiter: str, size: int) -> Iterator[bytes]:
    """`size` is a guess at the stream's, so that a small file needs no large buffer."""
    held = b""
    while True:
        held += stream.read(min(max(size, len(held), 1 << 12), _CHUNK))
        last = not stream.peek(1)
        if _QUOTE in held:
            text = bytearray(held + b"\n" * last)
            end, stray = _last_row_end(np.frombuffer(text, np.uint8), ord(delimiter), last)
        else:
            text, end, stray = held, len(held) if last else max(held.rfind(b"\n"), held.rfind(b"\r")) + 1, -1  # type: ignore[assignment]
        if stray >= 0 or len(held) - end > MAX_LINE:
            line = held[stray if stray >= 0 else end :][:60].splitlines()[0].decode(errors="replace")
            raise pa.ArrowInvalid(f"a quote is not closed, or a line does not end, at {line!r}")
        if end:
            yield bytes(text[:end])
        if last:
            return
        held, size = held[end:], 2 * size


@bare
def _last_row_end(text: np.ndarray, delimiter: int, last: bool) -> tuple[int, int]:
    """Returns that, and the place of a quote that runs over a line's end without closing a cell, or -1.

    An opening quote after spaces is moved before them, where Arrow takes it for one.
    """
    at = end = 0
    while at < len(text):
        byte = text[u(at)]
        at += 1
        if byte > _QUOTE:
            continue
        if byte in (_LF, _CR):
            end = at
        elif byte == _QUOTE:
            opening = start = at - 1
            while start > end and text[u(start - 1)] == _SPACE and delimiter != _SPACE:
                start -= 1
            if start > end and text[u(start - 1)] != delimiter:
                continue
            text[u(opening)], text[u(start)] = _SPACE, _QUOTE
            lines = False
            while at + 1 < len(text) and (text[u(at)] != _QUOTE or text[u(at + 1)] == _QUOTE):
                lines |= text[u(at)] in (_LF, _CR)
                at += 1 + (text[u(at)] == _QUOTE)
            if at + 1 >= len(text):
                return end, opening if last else -1
            at += 1
            if lines and text[u(at)] not in (_LF, _CR) and text[u(at)] != delimiter:
                return end, opening
    return end, -1
