"""The rows of one basket and item, added up. What was returned in full leaves the basket."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows, offsets_of, row_sums
from basketry.core.model.valued import check_units
from basketry.core.native.jit import bare, u

_NONE = np.empty(0, np.int64)


class Net(NamedTuple):
    rows: Rows
    values: np.ndarray | None
    noted: Counter[str]


def added_up(rows: Rows, mapping: np.ndarray, values: np.ndarray | None, quantities: np.ndarray | None = None) -> Net:
    """Item `i` becomes `mapping[i]`, or goes if that is negative. The arrays are changed in place."""
    cells, width = len(rows.items), int(mapping.max(initial=0)) + 1
    own = _NONE if values is None else values, _NONE if quantities is None else quantities
    nulls = _add_repeats(rows, mapping, *own, np.full(width, -1, np.int64))
    size = int(rows.offsets[-1])
    rows, values = rows._replace(items=rows.items[:size]), None if values is None else values[:size]
    noted = Counter(repeats=cells - size - nulls, nulls=nulls)
    if quantities is not None and not (bought := quantities[:size] > 0).all():
        noted["returns"] = size - int(bought.sum())
        rows = Rows(offsets_of(row_sums(rows.offsets, bought)), rows.items[bought], rows.weights)
        values = None if values is None else values[bought]
    return Net(rows, values, noted)


def check_sums(units: np.ndarray, scale: int, option: str) -> None:
    """Refuse amounts whose sums could overflow."""
    if max(int(units.max(initial=0)), -int(units.min(initial=0))) * len(units) >= 2**61:
        check_units(np.abs(units.astype(np.float64)).sum(), scale, option)


def weighted(rows: Rows, values: np.ndarray, scale: int) -> np.ndarray:
    """The values of all the baskets that each row stands for."""
    times = np.repeat(rows.weights, rows.lengths())
    check_units(np.abs(values.astype(np.float64)) @ times, scale)
    return values * times


@bare
def _add_repeats(rows: Rows, mapping: np.ndarray, values: np.ndarray, quantities: np.ndarray, last: np.ndarray) -> int:
    """`last` has each item's latest place. Returns the number of cells without an item."""
    at = start = nulls = 0
    for r in range(len(rows.weights)):
        first, stop = at, rows.offsets[r + 1]
        for p in range(start, stop):
            item = mapping[rows.items[u(p)]]
            if item < 0:
                nulls += 1
                continue
            is_new = last[u(item)] < first
            if is_new:
                last[u(item)], rows.items[u(at)] = at, item
                at += 1
            place = u(last[u(item)])
            if len(values):
                values[place] = values[u(p)] + (0 if is_new else values[place])
            if len(quantities):
                quantities[place] = quantities[u(p)] + (0 if is_new else quantities[place])
        rows.offsets[r + 1], start = at, stop
    return nulls
