"""Expressions about one item, as they stand inside sum(), count() and the like. They follow Python's rules."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from basketry.core.mining.constraints.attributes import Attributes, Cell
from basketry.core.mining.constraints.syntax import (
    MAX_DIGITS,
    Source,
    chain,
    decimal,
    function_of,
    members,
    quoted,
    too_long,
)

Value = str | Fraction | bool | None
Row = Mapping[str | None, Value]
Expression = Callable[[Row], Value]

ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
_ORDERS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_NO = {"", "false", "no", "f", "n"}


class Undefined(Exception):
    """An expression has no value for an item. The message follows the item's name."""


def number(value: Value) -> Fraction:
    if value is None:
        raise Undefined("has no value in --attributes: add one, --exclude it, or give a default as in (price or 0)")
    result = decimal(value) if isinstance(value, str) else Fraction(value)
    if result is None and str(value).lower() in ("true", "false"):
        return Fraction(truth(value))
    if result is None:
        raise Undefined(f"has {quoted(str(value))} where a number is needed")
    return result


def truth(value: Value) -> bool:
    return value.lower() not in _NO and decimal(value) != 0 if isinstance(value, str) else bool(value)


def _equal(left: Value, right: Value) -> bool:
    """A cell is read as what it is compared with. Other text, such as an item, keeps its spelling."""
    if left is None or right is None:
        return left is right
    if isinstance(left, bool) or isinstance(right, bool):
        return truth(left) == truth(right)
    if type(left) is str or type(right) is str:
        return str(left) == str(right)
    first, second = (decimal(side) if isinstance(side, Cell) else side for side in (left, right))
    return left == right if first is None or second is None else first == second


def _ordered(order: Callable[[Any, Any], bool], left: Value, right: Value) -> bool:
    if isinstance(left, str) and isinstance(right, str) and decimal(left) is None and decimal(right) is None:
        return order(left, right)
    return order(number(left), number(right))


def _calculate(operation: ast.BinOp, left: Value, right: Value) -> Fraction:
    if isinstance(operation.op, ast.Div) and not number(right):
        raise Undefined("makes it divide by zero")
    result: Fraction = ARITHMETIC[type(operation.op)](number(left), number(right))
    if too_long(result):
        raise Undefined(f"gives a number of more than {MAX_DIGITS} digits")
    return result


class Reader:
    """Turns a syntax tree into a function of an item's row, and notes the columns that it reads."""

    def __init__(self, source: Source, attributes: Attributes) -> None:
        self._source, self._attributes = source, attributes
        self.columns: list[str | None] = []

    def read(self, node: ast.expr) -> Expression:
        match node:
            case ast.Constant(value=str() | bool() | None as value):
                return lambda _row: value
            case ast.Constant():
                constant = self._source.number(node)
                return lambda _row: constant
            case ast.Name(id=name) | ast.Call(func=ast.Name(id="column"), args=[ast.Constant(value=str() as name)]):
                return self._column(node, name)
            case ast.UnaryOp(op=op, operand=operand):
                inner, sign = self.read(operand), -1 if isinstance(op, ast.USub) else 1
                return lambda row: not truth(inner(row)) if isinstance(op, ast.Not) else sign * number(inner(row))
            case ast.IfExp():
                test, body, otherwise = self.read(node.test), self.read(node.body), self.read(node.orelse)
                return lambda row: body(row) if truth(test(row)) else otherwise(row)
            case ast.BoolOp():
                return self._either(node)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Compare():
                lefts = [node.left, *node.comparators]
                tests = list(map(self._comparison, lefts, node.ops, node.comparators))
                return lambda row: all(test(row) for test in tests)
            case ast.Call(func=ast.Name(id="abs"), args=[argument]):
                inner = self.read(argument)
                return lambda row: abs(number(inner(row)))
            case ast.Call(func=ast.Name(id="round"), args=[argument]):
                return self._rounded(argument, 0)
            case ast.Call(func=ast.Name(id="round"), args=[argument, ast.Constant(value=int() as digits)]):
                return self._rounded(argument, min(digits, 2 * MAX_DIGITS))
        usage = {"column": "column('name')", "abs": "abs(value)", "round": "round(value, digits)"}
        cause = usage.get(function_of(node), "something about one item, such as price or category == 'wine'")
        raise self._source.error(node, f"expected {cause}")

    def _column(self, node: ast.expr, name: str) -> Expression:
        key = self._attributes.column(self._source, node, name)
        if key not in self.columns:
            self.columns.append(key)
        return lambda row: row[key]

    def _rounded(self, argument: ast.expr, digits: int) -> Expression:
        inner = self.read(argument)
        return lambda row: round(number(inner(row)), digits)

    def _either(self, node: ast.BoolOp) -> Expression:
        operands, decisive = list(map(self.read, node.values)), isinstance(node.op, ast.Or)

        def evaluate(row: Row) -> Value:
            for operand in operands:
                if truth(value := operand(row)) == decisive:
                    break
            return value

        return evaluate

    def _arithmetic(self, node: ast.BinOp) -> Expression:
        start, operations = chain(node)
        first, operands = self.read(start), [self.read(operation.right) for operation in operations]

        def evaluate(row: Row) -> Value:
            value = first(row)
            for operation, operand in zip(operations, operands, strict=True):
                value = _calculate(operation, value, operand(row))
            return value

        return evaluate

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Expression:
        first, wanted = self.read(left), isinstance(op, ast.Eq | ast.Is | ast.In)
        if order := _ORDERS.get(type(op)):
            second = self.read(right)
            return lambda row: _ordered(order, first(row), second(row))
        among = isinstance(op, ast.In | ast.NotIn)
        if among and isinstance(right, ast.Name | ast.Call):
            text = self.read(right)
            return lambda row: (text(row) is not None and str(first(row)) in str(text(row))) == wanted
        nodes = members(self._source, right) if among else [right]
        if isinstance(left, ast.Name) and self._attributes.column(self._source, left, left.id) is None:
            labels = self._attributes.columns[None].values
            named = {labels[self._attributes.code(self._source, node)] for node in nodes}
            return lambda row: (first(row) in named) == wanted
        choices = list(map(self.read, nodes))
        return lambda row: any(_equal(first(row), choice(row)) for choice in choices) == wanted
