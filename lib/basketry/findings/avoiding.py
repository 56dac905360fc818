"""Pairs that avoid each other.

Baskets of one size make any two items compete for room, so the expectation that serves for bundles is too high here.
It is lowered for that, and for the room that each item's usual partners take. A pair must then fall well short of it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.mining.pair_matrix.counting import pair_counts
from basketry.core.mining.significance.bands import FIRST_SIZES, Sizes
from basketry.core.mining.significance.correction import log_groups
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run

MAX_ITEMS = 2000
"""Only so many of the commonest items are examined."""

MARGIN = 0.8
"""A pair is tested against this share of its expected count, which allows for what the expectation approximates."""

_LEAST_COUNT = 5
_PARTNER_Z = 3
_ROWS_AT_ONCE = 128


class Shortfalls(NamedTuple):
    """Pairs of item codes, `a < b`."""

    a: np.ndarray
    b: np.ndarray
    counts: np.ndarray
    expected: np.ndarray
    corrected: np.ndarray


def shortfalls(lake: Lake, bar: float, run: Run) -> Shortfalls:
    """The pairs whose corrected p-value has a logarithm of `bar` or less."""
    codes = lake.items.frequent(_LEAST_COUNT)[-MAX_ITEMS:]
    found = [Shortfalls(*np.empty((3, 0), np.int64), *np.empty((2, 0)))]
    if len(codes) < 2:
        return found[0]
    chance, counts = _Chance(lake, codes), _counts(lake, codes, run)
    if run.stopped_by:
        return found[0]
    run.details["min_count"] = int(lake.items.counts[codes[0]])
    rooms, correction = chance.rooms(counts), math.log(math.comb(len(codes), 2)) + log_groups(lake)
    for rows, expected in chance.by_rows():
        expected *= rooms[rows, None] * rooms
        short = (MARGIN * expected - counts[rows] >= max(correction - bar, 1)) & (codes[rows, None] < codes)
        (x, y), count, mean = np.nonzero(short), counts[rows][short], MARGIN * expected[short]
        corrected = correction + count - mean + count * np.log(mean / np.maximum(count, 1))  # Chernoff's bound
        pairs = codes[rows][x], codes[y], count, expected[short], corrected
        found.append(Shortfalls(*(column[corrected <= bar] for column in pairs)))
    return Shortfalls(*map(np.concatenate, zip(*found, strict=True)))


def _counts(lake: Lake, codes: np.ndarray, run: Run) -> np.ndarray:
    counts = np.zeros((len(codes), len(codes)), np.int64)
    for cells in pair_counts(lake, codes, 1, run).collect():
        counts[cells.a, cells.b] = counts[cells.b, cells.a] = cells.counts
    return counts


class _Chance:
    """How often the pairs of some items would meet if only the size of their baskets tied them.

    In baskets of size `s`, two rare items meet (s - 1) / s as often as independent ones. Where few items are left to
    vary, Hájek's formula for a sample of fixed size gives less. The lower of the two is taken.
    """

    def __init__(self, lake: Lake, codes: np.ndarray) -> None:
        totals, counts = (table[..., 2:].astype(np.float64) for table in Sizes.of(lake, codes))
        self._lineage, self._codes, self._totals = lake.lineage, codes, totals
        self._sizes = FIRST_SIZES[2 : 2 + len(totals)]
        self._shares = counts / np.maximum(totals, 1)
        self._variances = self._shares * (1 - self._shares)
        leaves = slice(None) if lake.lineage is None else ~np.isin(codes, lake.lineage.parents)
        largest = np.maximum(self._variances.max(axis=0), 1e-300)
        self._freedom = np.maximum(self._sizes - (self._shares[leaves] ** 2).sum(axis=0) - largest, largest)

    def by_rows(self) -> Iterator[tuple[slice, np.ndarray]]:
        """The matrix of expected counts, a few rows at a time. An item and its kin have 0."""
        shares, variances, totals, codes = self._shares, self._variances, self._totals, self._codes
        for start in range(0, len(codes), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            rare = (shares[rows] * totals * (1 - 1 / self._sizes)) @ shares.T
            hajek = (shares[rows] * totals) @ shares.T - (variances[rows] / self._freedom * totals) @ variances.T
            x, y = codes[rows, None], codes[None, :]
            kin = x == y if self._lineage is None else self._lineage.related(*np.broadcast_arrays(x, y))
            yield rows, np.where(kin, 0, np.maximum(np.minimum(rare, hajek), 0))

    def rooms(self, counts: np.ndarray) -> np.ndarray:
        """For each item, the room that its partners leave in its baskets, as a share of what they would by chance."""
        places, rooms = self._shares @ (self._totals * (self._sizes - 1)), np.empty(len(counts))
        for rows, expected in self.by_rows():
            excesses = np.where(expected > 0, counts[rows] - expected, 0)
            partners = excesses > _PARTNER_Z * np.sqrt(expected + 1)
            others = np.maximum(places[rows] - (expected * partners).sum(axis=1), 1)
            rooms[rows] = np.maximum(1 - (excesses * partners).sum(axis=1) / others, 0)
        return rooms
