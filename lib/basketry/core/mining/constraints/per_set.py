"""A constraint on a set, read into bounds on sums that are joined by `and` and `or`."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from basketry.core.mining.constraints import per_item
from basketry.core.mining.constraints.attributes import Attributes
from basketry.core.mining.constraints.syntax import MAX_DIGITS, Source, chain, function_of, members, too_long

_LINEAR = "a number, size, or has(), count() or sum() of something"


@dataclass(frozen=True, eq=False)
class Measure:
    """A number for each item, from its cells in `columns`."""

    of: Callable[[per_item.Row], Fraction | int]
    columns: tuple[str | None, ...] = ()
    source: Source | None = None
    node: ast.expr | None = None


SIZE = Measure(lambda _row: 1)
Term = Measure | int
"""What is summed over a set. An integer is an item's code, and measures 1 for that item alone."""


@dataclass(frozen=True)
class Linear:
    """A constant, and multiples of sums."""

    terms: dict[Term, Fraction] = field(default_factory=dict)
    constant: Fraction = Fraction(0)

    @staticmethod
    def of(term: Term) -> Linear:
        return Linear({term: Fraction(1)})

    def __add__(self, other: Linear) -> Linear:
        shared = {term: self.terms.get(term, 0) + factor for term, factor in other.terms.items()}
        return Linear(self.terms | shared, self.constant + other.constant)

    def __sub__(self, other: Linear) -> Linear:
        return self + other * Fraction(-1)

    def __mul__(self, factor: Fraction) -> Linear:
        return Linear({term: own * factor for term, own in self.terms.items()}, self.constant * factor)


class Statistic(NamedTuple):
    """min, max or avg, which become sums once they are compared with a number."""

    name: str
    measure: Measure


class Bound(NamedTuple):
    """`excess` is at most 0, or if strict, below it."""

    excess: Linear
    strict: bool


class Junction(NamedTuple):
    """All of the parts hold, or else any."""

    every: bool
    parts: list[Bound | Junction]


def at_most(term: Term, bound: int) -> Bound:
    return Bound(Linear({term: Fraction(1)}, Fraction(-bound)), False)


def at_least(term: Term, bound: int) -> Bound:
    return Bound(Linear({term: Fraction(-1)}, Fraction(bound)), False)


def _joined(every: bool, parts: Iterable[Bound | Junction]) -> Bound | Junction:
    listed = list(parts)
    return listed[0] if len(listed) == 1 else Junction(every, listed)


class Reader:
    """Negations are pushed down as it reads: each condition is read as `wanted`, true or false."""

    def __init__(self, source: Source, attributes: Attributes) -> None:
        self._source, self._attributes = source, attributes

    def condition(self, node: ast.expr, wanted: bool = True) -> Bound | Junction:
        match node:
            case ast.Constant(value=bool() as value):
                return Junction(value == wanted, [])
            case ast.UnaryOp(op=ast.Not()):
                return self.condition(node.operand, not wanted)
            case ast.BoolOp():
                every = isinstance(node.op, ast.And) == wanted
                return Junction(every, [self.condition(part, wanted) for part in node.values])
            case ast.Compare():
                links = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
                return _joined(wanted, (self._comparison(*link, wanted) for link in links))
            case ast.Call(func=ast.Name(id="has"), args=[_, *_]):
                codes = (self._attributes.code(self._source, argument) for argument in node.args)
                return _joined(wanted, (_some(code, wanted) for code in codes))
            case ast.Call(func=ast.Name(id="any" | "count")):
                return _some(self._measure(node, per_item.truth), wanted)
            case ast.Call(func=ast.Name(id="all")):
                return _some(self._measure(node, lambda value: not per_item.truth(value)), not wanted)
        raise self._source.error(node, "expected a condition, such as has('milk') or sum(price) <= 25")

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr, wanted: bool) -> Bound | Junction:
        if isinstance(op, ast.In | ast.NotIn):
            inside = wanted == isinstance(op, ast.In)
            choices = members(self._source, right)
            return _joined(not inside, (self._comparison(left, ast.Eq(), choice, inside) for choice in choices))
        low, high = self._side(left), self._side(right)
        if isinstance(op, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
            equal = wanted == isinstance(op, ast.Eq | ast.Is)
            return Junction(equal, [self._below(left, low, high, not equal), self._below(left, high, low, not equal)])
        if isinstance(op, ast.Gt | ast.GtE) == wanted:
            low, high = high, low
        return self._below(left, low, high, strict=isinstance(op, ast.Lt | ast.Gt) == wanted)

    def _below(self, node: ast.expr, low: Linear | Statistic, high: Linear | Statistic, strict: bool) -> Bound:
        if isinstance(low, Linear) and isinstance(high, Linear):
            return Bound(low - high, strict)
        statistic, limit, sign = (low, high, 1) if isinstance(low, Statistic) else (high, low, -1)
        if not isinstance(statistic, Statistic) or not isinstance(limit, Linear) or limit.terms:
            raise self._source.error(node, "min(), max() and avg() can be compared only with a number")
        measure, constant = statistic.measure, limit.constant
        if statistic.name == "avg":
            return Bound(Linear({measure: Fraction(sign), SIZE: -sign * constant}), strict)
        within, every = operator.lt if strict else operator.le, (statistic.name == "max") == (sign == 1)
        exceptions = replace(measure, of=lambda row: within(sign * measure.of(row), sign * constant) != every)
        return _some(exceptions, not every)

    def _side(self, node: ast.expr) -> Linear | Statistic:
        if (name := function_of(node)) in ("min", "max", "avg"):
            return Statistic(name, self._measure(node, per_item.number))
        return self._linear(node)

    def _linear(self, node: ast.expr) -> Linear:
        match node:
            case ast.Constant(value=int() | float()):
                return Linear(constant=self._source.number(node))
            case ast.Name(id="size") | ast.Call(func=ast.Name(id="count"), args=[]):
                return Linear.of(SIZE)
            case ast.Name(id=name):
                raise self._source.error(node, f"a column needs sum(), count() or the like, as in sum({name[:40]})")
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return self._linear(node.operand) * Fraction(-1 if isinstance(node.op, ast.USub) else 1)
            case ast.BinOp():
                start, operations = chain(node)
                total = self._linear(start)
                for operation in operations:
                    total = self._calculate(operation, total, self._linear(operation.right))
                return total
            case ast.Call(func=ast.Name(id="has"), args=[item]):
                return Linear.of(self._attributes.code(self._source, item))
            case ast.Call(func=ast.Name(id="count" | "sum" as name)):
                return Linear.of(self._measure(node, per_item.truth if name == "count" else per_item.number))
        raise self._source.error(node, f"expected {_LINEAR}")

    def _calculate(self, node: ast.BinOp, left: Linear, right: Linear) -> Linear:
        if isinstance(node.op, ast.Add | ast.Sub):
            result = left + right if isinstance(node.op, ast.Add) else left - right
            changed = [result.terms[term] for term in right.terms]
        else:
            if isinstance(node.op, ast.Mult) and right.terms:
                left, right = right, left
            if right.terms:
                raise self._source.error(node.right, "a sum can be multiplied or divided only by a number")
            if isinstance(node.op, ast.Div) and not right.constant:
                raise self._source.error(node.right, "division by zero")
            result = left * (right.constant if isinstance(node.op, ast.Mult) else 1 / right.constant)
            changed = list(result.terms.values())
        if any(map(too_long, [result.constant, *changed])):
            raise self._source.error(node.right, f"this gives a number of more than {MAX_DIGITS} digits")
        return result

    def _measure(self, node: ast.expr, convert: Callable[[per_item.Value], Fraction | int]) -> Measure:
        if not isinstance(node, ast.Call) or len(node.args) != 1:
            raise self._source.error(node, f"{function_of(node)}() takes one argument")
        reader = per_item.Reader(self._source, self._attributes)
        expression = reader.read(node.args[0])
        return Measure(lambda row: convert(expression(row)), tuple(reader.columns), self._source, node.args[0])


def _some(term: Term, wanted: bool) -> Bound:
    return at_least(term, 1) if wanted else at_most(term, 0)
