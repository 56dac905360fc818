"""DIMACS CNF text. In memory, the clauses are one int32 array in which a 0 ends each."""

from __future__ import annotations

import codecs
import re
from typing import IO, NamedTuple

import numpy as np

from basketry.core.model.errors import InputError
from basketry.core.native.jit import bare, step, u
from basketry.solvers.sat.formula import clause_count

MAX_VARIABLES = 1_000_000_000

_PREAMBLE = re.compile(rb"(?:[ \t\r]*+(?:c[^\n]*+)?\n)*+[ \t\r]*+")
_HEADER = re.compile(rb"p[ \t]+cnf[ \t]+(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*+(?:\n|\Z)")
_COMMENT = re.compile(rb"^[ \t\r]*+(c[^\n]*+)", re.MULTILINE)
_NEWLINE, _SPACE, _MINUS, _ZERO, _C, _PERCENT = b"\n -0c%"
_FINE, _NOT_A_LITERAL, _TOO_LARGE, _TOO_MANY = range(4)
_LITERALS_PER_WRITE = 1 << 20


class Cnf(NamedTuple):
    variables: int
    clauses: np.ndarray
    comments: bytes


def parse_cnf(text: bytes, name: str) -> Cnf:
    """A clause may span lines, and a line that starts with % ends the formula, as in SATLIB."""
    text = text.removeprefix(codecs.BOM_UTF8)

    def error(place: int, cause: str) -> InputError:
        line = text.count(b"\n", 0, min(place, len(text) - 1)) + 1
        return InputError(f"{name}, line {line}: {cause}")

    start = preamble.end() if (preamble := _PREAMBLE.match(text)) else 0
    if not (header := _HEADER.match(text, start)):
        raise error(start, "expected the header 'p cnf VARIABLES CLAUSES'")
    variables, promised = int(header[1]), int(header[2])
    if variables > MAX_VARIABLES:
        raise error(start, f"the limit is {MAX_VARIABLES:,} variables")
    clauses = np.empty(len(text) // 2 + 1, np.int32)
    fault, place, size, count = _scan(np.frombuffer(text, np.uint8), header.end(), variables, promised, clauses)
    if fault:
        word = text[place : place + 30].split()[0].decode(errors="replace")
        causes = {
            _NOT_A_LITERAL: f"{word!r} is not a literal",
            _TOO_LARGE: f"the literal {word!r} is beyond the header's {variables:,} variables",
            _TOO_MANY: f"there are more clauses than the header's {promised:,}",
        }
        raise error(place, causes[fault])
    if size and clauses[size - 1]:
        raise error(place, "the last clause does not end with 0")
    if count < promised:
        raise error(start, f"the header promises {promised:,} clauses, but the file has {count:,}")
    comments = _COMMENT.findall(text, 0, (text.find(b"\n", text.rfind(b"c")) + 1) or len(text))
    return Cnf(variables, clauses[:size].copy(), b"".join(comment.rstrip() + b"\n" for comment in comments))


def write_cnf(stream: IO[bytes], variables: int, clauses: np.ndarray, comments: bytes = b"") -> None:
    stream.write(comments + f"p cnf {variables} {clause_count(clauses)}\n".encode())
    text = np.empty(12 * min(len(clauses), _LITERALS_PER_WRITE), np.uint8)
    for start in range(0, len(clauses), _LITERALS_PER_WRITE):
        stream.write(text[: _spell(clauses[start : start + _LITERALS_PER_WRITE], text)].tobytes())


@step
def _is_blank(byte: int) -> bool:
    return byte == _SPACE or 9 <= byte <= 13


@bare
def _scan(text: np.ndarray, at: int, variables: int, promised: int, out: np.ndarray) -> tuple[int, int, int, int]:
    """Returns a fault, where the last word started, and the numbers of words and of clauses."""
    start, size, count, line_is_new = at, 0, 0, True
    while at < len(text) and not (line_is_new and text[u(at)] == _PERCENT):
        if _is_blank(text[u(at)]):
            line_is_new |= text[u(at)] == _NEWLINE
            at += 1
        elif line_is_new and text[u(at)] == _C:
            while at < len(text) and text[u(at)] != _NEWLINE:
                at += 1
        else:
            start, negative, value, line_is_new = at, text[u(at)] == _MINUS, 0, False
            at += negative
            while at < len(text) and _ZERO <= text[u(at)] <= _ZERO + 9:
                value = min(10 * value + (text[u(at)] - _ZERO), variables + 1)
                at += 1
            if at == start or (negative and not value) or (at < len(text) and not _is_blank(text[u(at)])):
                return _NOT_A_LITERAL, start, size, count
            if value > variables or count == promised:
                return _TOO_LARGE if value > variables else _TOO_MANY, start, size, count
            out[u(size)] = -value if negative else value
            size += 1
            count += value == 0
    return _FINE, start, size, count


@bare
def _spell(clauses: np.ndarray, text: np.ndarray) -> int:
    at = 0
    for literal in clauses:
        text[u(at)] = _MINUS
        at += (literal < 0) + 1
        value, power = np.int64(abs(literal)), 10
        while power <= value:
            at, power = at + 1, 10 * power
        digit = at
        while power > 1:
            digit -= 1
            text[u(digit)] = _ZERO + value % 10
            value, power = value // 10, power // 10
        text[u(at)] = _SPACE if literal else _NEWLINE
        at += 1
    return at
