"""The table of `--costs`, as exact numbers."""

import math
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from basketry.core.io.lookup import read_lookup
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake

_LARGEST_SUM = 2**60
_PRECISION = 10**9
_LARGEST_EXPONENT = 300


class Costs(NamedTuple):
    """An item's code indexes `units`, and its cost is that many times `unit`."""

    units: np.ndarray
    unit: Fraction = Fraction(1)

    def amounts(self, sums: np.ndarray) -> np.ndarray:
        return np.array([float(total * self.unit) for total in sums.tolist()], np.float64)


def read_costs(table: Any, lake: Lake, excluded: np.ndarray) -> Costs:
    """The costs of the items that a set may hold. With no table each costs 1."""
    items, units = lake.items, np.ones(len(lake.items), np.int64)
    if table is None:
        return Costs(units)
    cells, codes = lake.once("costs", partial(_cells, table, items)), np.sort(items.frequent(exclude=excluded))
    exact = [_parse(cells[code], items, code) for code in codes.tolist()]
    unit = Fraction(1, math.lcm(*{cost.denominator for cost in exact}))
    if (total := sum(exact)) > unit * _LARGEST_SUM:  # Binary fractions can need more digits than a sum has.
        unit = Fraction(total, _LARGEST_SUM)
        least, code = min((cost, code) for cost, code in zip(exact, codes.tolist(), strict=True) if cost)
        if least < unit * _PRECISION:
            raise InputError(f"--costs: the cost of {items.label(code)!r} is too small to add to the others: round it")
    units[codes] = [round(cost / unit) for cost in exact]
    return Costs(units, unit)


def _cells(table: Any, items: Dictionary) -> list[Any]:
    """The column named `cost`, or else the first after the item."""
    columns = read_lookup(table, items, "--costs")
    names = [name.lower() for name in columns.column_names]
    return list(columns.column(names.index("cost") if "cost" in names else 0).to_pylist())


def _parse(cell: Any, items: Dictionary, code: int) -> Fraction:
    text = "" if cell is None else str(cell).strip()
    if not text:
        raise InputError(f"--costs has no cost for the item {items.label(code)!r}")
    try:
        cost = Decimal(text)
    except InvalidOperation:
        cost = Decimal("NaN")
    if not cost.is_finite() or cost < 0 or abs(cost.adjusted()) > _LARGEST_EXPONENT:
        raise InputError(f"--costs: the cost of the item {items.label(code)!r} must be a number from 0 up, not {text}")
    return Fraction(cost)
