"""The table of `--costs`, as exact numbers."""

import math
import re
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.io.lookup import column_of, read_lookup
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.lake import Lake

_LARGEST_SUM = 2**60
_PRECISION = 10**9
_LARGEST_EXPONENT = 300
_NUMBER = re.compile(r"[^\w\s]?\s?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?\s?[^\w\s]?")
"""A number, also with a sign, a currency's symbol or a decimal comma."""


class Costs(NamedTuple):
    """An item's code indexes `units`, and its cost is that many times `unit`."""

    units: np.ndarray
    unit: Fraction = Fraction(1)

    def floats(self, sums: np.ndarray) -> np.ndarray:
        return np.array([float(total * self.unit) for total in sums.tolist()], np.float64)


def read_costs(table: Any, column: str | None, lake: Lake, excluded: np.ndarray) -> Costs:
    """The costs of the items that a set may hold. With no table each costs 1."""
    items, units = lake.items, np.ones(len(lake.items), np.int64)
    if table is None:
        return Costs(units)
    (cells, places), codes = lake.once("costs", partial(_cells, table, column, items)), items.frequent(exclude=excluded)
    codes = np.sort(codes)
    used, firsts, which, counts = np.unique(places[codes], True, True, True)
    named = codes[firsts].tolist()
    exact = [_parse(cells[cell], items, code) for cell, code in zip(used.tolist(), named, strict=True)]
    unit = Fraction(1, math.lcm(*{cost.denominator for cost in exact}))
    total = sum(cost * count for cost, count in zip(exact, counts.tolist(), strict=True))
    if total > unit * _LARGEST_SUM:  # Binary fractions can need more digits than a sum has.
        unit = Fraction(total, _LARGEST_SUM)
        least, code = min((cost, code) for cost, code in zip(exact, named, strict=True) if cost)
        if least < unit * _PRECISION:
            raise InputError(f"--costs: the cost of {items.label(code)!r} is too small to add to the others: round it")
    units[codes] = np.array([round(cost / unit) for cost in exact], np.int64)[which]
    return Costs(units, unit)


def _cells(table: Any, column: str | None, items: Dictionary) -> tuple[list[Any], np.ndarray]:
    """The distinct cells of the cost column, and the place of each item's among them."""
    columns = read_lookup(table, items, "--costs")
    cells = column_of(columns, columns.column_names[_cost_column(columns, column)], "--costs").to_pylist()
    places = {cell: place for place, cell in enumerate(dict.fromkeys(map(_text, cells)))}
    return list(places), np.array([places[_text(cell)] for cell in cells], np.int64)


def _cost_column(columns: pa.Table, wanted: str | None) -> int:
    """The column that is asked for, or is named `cost`, or is the only one to hold numbers."""
    names = columns.column_names
    for name_of in (str, str.lower):
        if name_of(wanted or "cost") in (spelt := list(map(name_of, names))):
            return spelt.index(name_of(wanted or "cost"))
    if wanted:
        raise InputError(f"--costs has no column {wanted!r} after the item{suggestion(wanted, names)}: it has {names}")
    numeric = [k for k, cells in enumerate(columns.columns) if len(names) > 1 and _holds_numbers(cells.to_pylist())]
    if len(numeric) == 1 or len(names) == 1:
        return max(numeric, default=0)
    choices = [names[k] for k in numeric] or names
    raise InputError(f"--costs does not show which of the columns {choices} is the cost: name it with --cost-column")


def _holds_numbers(cells: list[Any]) -> bool:
    """A few bad cells must not hide a column, or another would be taken for the cost."""
    texts = list(filter(None, map(_text, cells)))
    return 2 * sum(bool(_NUMBER.fullmatch(text)) for text in texts) >= max(len(texts), 1)


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _parse(text: str, items: Dictionary, code: int) -> Fraction:
    if not text:
        raise InputError(f"--costs has no cost for the item {items.label(code)!r}")
    try:
        cost = Decimal(text)
    except InvalidOperation:
        cost = Decimal("NaN")
    if not cost.is_finite() or cost < 0 or abs(cost.adjusted()) > _LARGEST_EXPONENT:
        raise InputError(f"--costs: the cost of the item {items.label(code)!r} must be a number from 0 up, not {text}")
    return Fraction(cost)
