"""A constraint's text as a syntax tree, and messages that point into it."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from itertools import accumulate

from basketry.core.model.errors import InputError, suggestion

MAX_LENGTH = 100_000
MAX_DEPTH = 50
MAX_DIGITS = 100
FUNCTIONS = "has", "count", "sum", "min", "max", "avg", "any", "all", "column", "round", "abs"

_QUOTED = 80
_ALLOWED = ast.BoolOp, ast.UnaryOp, ast.BinOp, ast.Compare, ast.Call, ast.IfExp, ast.Name, ast.Constant
_COLLECTIONS = ast.Tuple, ast.List, ast.Set
_OPERATORS = ast.Add, ast.Sub, ast.Mult, ast.Div, ast.USub, ast.UAdd, ast.Not, ast.And, ast.Or


class Source:
    """One constraint. Its tree holds only what a constraint may, and is shallow enough to recurse over."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self._bytes = self.text.encode(errors="replace")
        self._line_starts = [0, *accumulate(map(len, self._bytes.splitlines(keepends=True)))]
        self.tree = self._parse()
        self._check()

    def error(self, node: ast.expr, cause: str) -> InputError:
        return InputError(f"{self.where(node)}: {cause}")

    def where(self, node: ast.expr) -> str:
        """How a message points at a node."""
        return self._pointer(len(self._bytes[: self._span(node).start].decode()))

    def segment(self, node: ast.expr) -> str:
        return self._bytes[self._span(node)].decode()

    def number(self, node: ast.Constant) -> Fraction:
        """The decimal that was typed, not the float nearest to it."""
        typed = self.segment(node) if isinstance(node.value, float) else node.value
        value = decimal(typed) if isinstance(typed, str) else isinstance(typed, int) and Fraction(typed)
        if not isinstance(value, Fraction) or too_long(value):
            raise self.error(node, f"expected a number of at most {MAX_DIGITS} digits")
        return value

    def _span(self, node: ast.expr) -> slice:
        end = self._line_starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        return slice(self._line_starts[node.lineno - 1] + node.col_offset, end)

    def _pointer(self, place: int) -> str:
        return f"--constraint {quoted(self.text, place)}, at character {place + 1}"

    def _error_at(self, place: int, cause: str) -> InputError:
        return InputError(f"{self._pointer(place)}: {cause}")

    def _parse(self) -> ast.expr:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self.text, mode="eval").body
        except SyntaxError as error:
            line_start = self._line_starts[min(max((error.lineno or 1) - 1, 0), len(self._line_starts) - 1)]
            place = len(self._bytes[:line_start].decode()) + error.offset - 1 if error.offset else len(self.text)
            hint = " (compare with ==)" if self.text[place : place + 1] == "=" else ""
            raise self._error_at(min(max(place, 0), len(self.text)), error.msg + hint) from None
        except ValueError:
            raise self._error_at(0, "it holds a character that is not text") from None
        except (RecursionError, MemoryError):
            raise self._error_at(0, f"it is too long a chain, or nested more than {MAX_DEPTH} deep") from None

    def _check(self) -> None:
        waiting = [(self.tree, 1)]
        while waiting:
            node, depth = waiting.pop()
            if cause := f"it is nested more than {MAX_DEPTH} deep" if depth > MAX_DEPTH else _fault(node):
                raise self.error(node, cause)
            # A chain such as a + b + c leans to the left, but nobody would call it nested.
            flat = node.left if isinstance(node, ast.BinOp) and isinstance(node.left, ast.BinOp) else None
            children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
            waiting += [(child, depth + (child is not flat)) for child in reversed(children)]


def parse_all(texts: Sequence[str]) -> list[Source]:
    if (length := sum(map(len, texts))) > MAX_LENGTH:
        raise InputError(f"the constraints have {length:,} characters, and the limit is {MAX_LENGTH:,}")
    return [Source(text) for text in texts]


def _fault(node: ast.expr) -> str | None:
    if not isinstance(node, _ALLOWED + _COLLECTIONS):
        return "a constraint cannot hold this kind of expression"
    if isinstance(node, ast.BinOp | ast.UnaryOp) and not isinstance(node.op, _OPERATORS):
        return "the operators are and, or, not, + - * / and comparisons"
    if isinstance(node, ast.Call):
        name = function_of(node)
        if name not in FUNCTIONS:
            hint = suggestion(name, FUNCTIONS) or f" (there are {', '.join(FUNCTIONS)})"
            return f"unknown function {quoted(name)}{hint}" if name else "only a function's name can be called"
        if node.keywords:
            return f"{name}() takes no keywords (compare with ==)"
    return None


def function_of(node: ast.expr) -> str:
    """The name that a node calls, or nothing."""
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


def chain(node: ast.expr) -> tuple[ast.expr, list[ast.BinOp]]:
    """The first operand of a chain of arithmetic, and its operations in order."""
    operations = []
    while isinstance(node, ast.BinOp):
        operations.append(node)
        node = node.left
    return node, operations[::-1]


def members(source: Source, node: ast.expr) -> list[ast.expr]:
    if not isinstance(node, _COLLECTIONS):
        raise source.error(node, "expected a list, such as [1, 2]")
    return node.elts


def decimal(text: str) -> Fraction | None:
    """The exact value of a decimal of a sane size, or None."""
    try:
        value = Decimal(text)
    except InvalidOperation:
        return None
    sane = value.is_finite() and abs(value.adjusted()) <= MAX_DIGITS and len(value.as_tuple().digits) <= MAX_DIGITS
    return Fraction(value) if sane else None


def too_long(value: Fraction) -> bool:
    return max(value.numerator.bit_length(), value.denominator.bit_length()) > 7 * MAX_DIGITS


def quoted(text: str, place: int = 0) -> str:
    """The text on one line, or the part of it around a place."""
    start = max(0, min(place - _QUOTED // 2, len(text) - _QUOTED))
    return repr("…" * (start > 0) + text[start : start + _QUOTED] + "…" * (start + _QUOTED < len(text)))
