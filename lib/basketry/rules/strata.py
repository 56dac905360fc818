"""How often two sets would meet by chance, given the sizes of the baskets.

Long baskets hold more of everything, so sets that have nothing to do with each other meet more often than their
supports suggest. Baskets are therefore put into strata of about one size, within which the two sets are taken to be
independent. A set's baskets are spread over the strata as those of independent items would be, except that short
baskets have little room for it, and that a stratum gets no more than hold its rarest item. For items that belong
together that leans to the long baskets, which errs on the safe side.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.mining.significance.bands import FIRST_SIZES, Sizes
from basketry.core.model.dictionary import positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.schemas import array
from basketry.core.native import floats
from basketry.core.native.floats import FLOATS, Floats
from basketry.core.native.jit import bare, step, u

_MOST_CROSSINGS = 64
_CLOSE_ENOUGH = 0.98
_TINY = 1e-150
_LEANING = 1.5
"""At 1 the room is that of items of equal popularity. Others differ either way, and too little is the safe side."""


class Merged(NamedTuple):
    """Neighbouring bands of basket size, joined into sixteen strata. Those are narrow where many items meet."""

    bands: np.ndarray
    """Those that have any baskets."""
    strata: np.ndarray
    """Each one's stratum."""
    baskets: np.ndarray
    sizes: np.ndarray
    """Each stratum's mean size."""
    unevenness: np.ndarray
    """The variance of its sizes, as a share of the squared mean."""

    @staticmethod
    def of(totals: np.ndarray) -> "Merged":
        """From the number of baskets in each band."""
        present = np.flatnonzero(totals)
        baskets, sizes = totals[present], (FIRST_SIZES[present] + FIRST_SIZES[present + 1] - 1) / 2
        strata = np.arange(len(present))
        if len(present) > FLOATS:
            # Equal shares of this leave the least variance of the size's logarithm within the strata.
            worth = np.cbrt(baskets * np.square(sizes * np.diff(np.log(np.maximum(sizes, 1)), prepend=0.0)))
            shares = np.cumsum(np.minimum(worth, worth.sum() / FLOATS))
            strata = np.minimum(shares * (FLOATS / shares[-1]), FLOATS - 1).astype(np.int64)
        number, items, squares = (np.bincount(strata, baskets * sizes**power, FLOATS) for power in range(3))
        unevenness = np.maximum(number * squares / np.maximum(items, 1) ** 2 - 1, 0)
        return Merged(present, strata, number, items / np.maximum(number, 1), unevenness)


class Strata(NamedTuple):
    """The tables are flat, with a row of one number for each stratum."""

    places: np.ndarray
    """For each item code, its row of `rates`."""
    rates: np.ndarray
    """The share of a stratum's baskets that hold an item."""
    baskets: np.ndarray
    meetings: np.ndarray
    """Row `k` is the chance that two given baskets are one, for sets whose sizes multiply to `k`."""
    fits: np.ndarray
    """Row `k` is how often `k` items are in one basket, as a share of what it would be if none took up room."""

    @staticmethod
    def of(width: int, codes: np.ndarray, rates: np.ndarray, merged: Merged, excess: np.ndarray) -> "Strata":
        """Within a stratum, two items meet more often than independent ones by the share `excess`."""
        places = np.full(width, -1, np.int32)
        places[codes] = np.arange(len(codes))
        factors = np.maximum(1 + excess, 0) ** np.arange(_MOST_CROSSINGS)[:, None]
        taken = np.maximum(np.arange(_MOST_CROSSINGS) - 1, 0)[:, None]
        fits = np.maximum(1 - taken / np.maximum(merged.sizes * (1 + merged.unevenness), 1), 0).cumprod(axis=0)
        meetings = factors / np.maximum(merged.baskets, 1)
        return Strata(places, rates.ravel(), merged.baskets, meetings.ravel(), fits.ravel() ** _LEANING)

    @staticmethod
    def counted(lake: Lake, codes: np.ndarray, excluded: np.ndarray) -> "Strata":
        """For the items `codes`, from the baskets as they are without the items `excluded`."""
        if len(excluded):
            lake = replace(lake, chunks=lake.chunks.each(partial(_without, lake.items.labels.take(array(excluded)))))
        sizes = Sizes.of(lake, codes)
        bands, strata, baskets, _, unevenness = merged = Merged.of(sizes.totals)
        firsts, counts = np.flatnonzero(np.diff(strata, prepend=-1)), np.zeros((len(codes), FLOATS))
        counts[:, strata[firsts]] = np.add.reduceat(sizes.counts, bands[firsts], axis=1)
        return Strata.of(len(lake.items), codes, counts / np.maximum(baskets, 1), merged, unevenness)

    def expected(self, left: Rows, right: Rows) -> np.ndarray:
        """How many baskets would hold both of two sets. Each set is weighted by its count, which must be positive."""
        out = np.empty(left.size)
        _expect(self, left, right, out)
        return out

    def effective_totals(self, left: Rows, right: Rows) -> np.ndarray:
        """Among so many baskets of one size, independent sets with these counts would meet as often as expected.

        They are never more than there are, so sizes only ever explain.
        """
        expected, totals = self.expected(left, right), np.empty(left.size, np.int64)
        _equivalent(left.weights, right.weights, expected, self.baskets.sum(), totals)
        return totals


def _without(labels: pa.Array, chunk: Encoded) -> Encoded:
    kept = np.where(positions(chunk.items.labels, labels) < 0, np.arange(len(chunk.items)), -1)
    return Encoded(chunk.rows.recode(kept), chunk.items)


@bare
def _expect(strata: Strata, left: Rows, right: Rows, out: np.ndarray) -> None:
    for row in range(len(out)):
        crossings = (left.offsets[row + 1] - left.offsets[row]) * (right.offsets[row + 1] - right.offsets[row])
        meetings = floats.load(strata.meetings, FLOATS * min(crossings, _MOST_CROSSINGS - 1))
        out[row] = floats.total(_spread(strata, left, row) * _spread(strata, right, row) * meetings)


@bare
def _equivalent(left: np.ndarray, right: np.ndarray, expected: np.ndarray, total: float, out: np.ndarray) -> None:
    for row in range(len(out)):
        out[row] = max(int(min(left[row] / expected[row] * right[row], total) + 0.5), left[row], right[row])


@step
def _spread(strata: Strata, sets: Rows, row: int) -> Floats:
    """About how many of a set's baskets each stratum has."""
    start, stop, count = sets.offsets[u(row)], sets.offsets[u(row + 1)], float(sets.weights[u(row)])
    product = rarest = floats.load(strata.rates, FLOATS * strata.places[u(sets.items[u(start)])])
    baskets = floats.load(strata.baskets, 0)
    if stop - start == 1:
        return product * baskets
    for at in range(start + 1, stop):
        rates = floats.load(strata.rates, FLOATS * strata.places[u(sets.items[u(at)])])
        product, rarest = product * rates, floats.lesser(rarest, rates)
    room = rarest * baskets
    fit = floats.load(strata.fits, FLOATS * min(stop - start, _MOST_CROSSINGS - 1))
    chance = product * fit * baskets + room * floats.splat(_TINY)
    scale = count / floats.total(chance)
    while True:  # What a full stratum cannot take goes to the others.
        wanted = chance * floats.splat(scale)
        spread = floats.lesser(wanted, room)
        placed, free = floats.total(spread), floats.total(floats.where_below(wanted, room, chance))
        if placed >= _CLOSE_ENOUGH * count or free == 0:
            return spread * floats.splat(count / placed)
        scale += (count - placed) / free
