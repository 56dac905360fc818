"""Sums and products of columns in 64-bit integers. Most values are such, and SQL's decimals are far slower."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from basketry.core.io.written.amounts import Amounts, largest
from basketry.core.model.valued import MAX_SCALE, MAX_UNITS

if TYPE_CHECKING:
    from sqlglot import exp


class Operation(NamedTuple):
    sign: str
    left: Term
    right: Term


Term = str | Amounts | Operation
"""A column's name, a constant, or one of +, - and *."""


def term_of(node: exp.Expr) -> Term | None:
    """None for any other SQL."""
    node = node.unnest()
    if node.key == "column" and not node.text("table"):
        return node.name
    if node.key == "literal" and node.is_number and node.name.replace(".", "", 1).isdigit() and len(node.name) < 19:
        return Amounts(np.array([int(node.name.replace(".", ""))]), -int(Decimal(node.name).as_tuple().exponent))
    if sign := {"add": "+", "sub": "-", "mul": "*"}.get(node.key):
        left, right = term_of(node.this), term_of(node.expression)
        return None if left is None or right is None else Operation(sign, left, right)
    return None


def computed(term: Term, columns: Mapping[str, Amounts | None]) -> Amounts | None:
    """None if a column is, or if the result might have too many digits."""
    if not isinstance(term, Operation):
        return columns.get(term) if isinstance(term, str) else term
    left, right = computed(term.left, columns), computed(term.right, columns)
    if left is None or right is None:
        return None
    if term.sign == "*":
        fits = largest(left.units) * largest(right.units) < MAX_UNITS and left.scale + right.scale <= MAX_SCALE
        return Amounts(left.units * right.units, left.scale + right.scale) if fits else None
    scale = max(left.scale, right.scale)
    if scale > MAX_SCALE or sum(largest(own.units) * 10 ** (scale - own.scale) for own in (left, right)) >= MAX_UNITS:
        return None
    return Amounts((np.add if term.sign == "+" else np.subtract)(left.at(scale, ""), right.at(scale, "")), scale)
