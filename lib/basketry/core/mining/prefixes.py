"""How a lake too large for a worker is divided: a unit for each prefix, and buckets of units that travel together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.model.rows import Rows, offsets_of

_ROW_ENTRIES = 6
"""What a row's offset, weight, prefix and tag take, as a number of items."""


class Family(NamedTuple):
    """Units with one stem. Each owns the itemsets whose lowest ranks are the stem and then its item.

    A unit needs the baskets that hold all of those. Most have an empty stem, and so own a whole prefix.
    """

    stem: tuple[int, ...]
    items: np.ndarray
    sizes: np.ndarray
    """About how many bytes each unit's baskets take."""
    counts: np.ndarray | None = None
    """If given, each unit owns the one itemset of the stem and its item, which has this count, and needs no baskets."""

    def take(self, places: np.ndarray | slice) -> "Family":
        counts = None if self.counts is None else self.counts[places]
        return Family(self.stem, self.items[places], self.sizes[places], counts)


class Piece(NamedTuple):
    """Those units of a family that are in the bucket `key`. Units are numbered on, and `first` is the first one's."""

    key: int
    first: int
    family: Family


class Layout(NamedTuple):
    """Which baskets go where."""

    partners: Rows
    buckets: list[range]
    """The units that travel together."""
    pieces: list[Piece]

    @staticmethod
    def of(partners: Rows, families: Sequence[Family], buckets: list[range]) -> "Layout":
        starts, pieces, first = np.array([bucket.start for bucket in buckets]), [], 0
        for family in (family for family in families if len(family.items)):
            stop = first + len(family.items)
            for key in range(np.searchsorted(starts, first, side="right") - 1, np.searchsorted(starts, stop)):
                start = max(buckets[key].start, first)
                pieces.append(Piece(key, start, family.take(slice(start - first, buckets[key].stop - first))))
            first = stop
        return Layout(partners, buckets, pieces)


class Partners(NamedTuple):
    """A row for each item, of itself and its frequent partners, and the count of each of those pairs."""

    rows: Rows
    together: np.ndarray
    counts: np.ndarray
    """Of the items themselves."""

    @staticmethod
    def of(matrix: Matrix, counts: np.ndarray) -> "Partners":
        own = np.arange(len(counts), dtype=np.int32)
        item, partner = np.concatenate([matrix.b, own, matrix.a]), np.concatenate([matrix.a, own, matrix.b])
        order = np.argsort(item, kind="stable")
        rows = Rows.of(offsets_of(np.bincount(item, minlength=len(counts))), partner[order])
        return Partners(rows, np.concatenate([matrix.counts, counts, matrix.counts])[order], counts)

    def entries(self) -> np.ndarray:
        """For each item, what its baskets take before any are merged, as a number of items."""
        return self._sums(self.together.astype(np.float64)) + _ROW_ENTRIES * self.counts.astype(np.float64)

    def distinct(self, rows: np.ndarray, counts_earlier: bool) -> np.ndarray:
        """For each item, about what share of so many of its baskets differ in the partners that they are merged by.

        A basket is merged if its chance is above 1 / rows. Were the partners independent, the logarithm of that chance
        would be about normal, and the logistic curve stands in for the normal one.
        """
        item = np.repeat(np.arange(self.rows.size), self.rows.lengths())
        share = np.clip(self.together / self.counts[item], 1e-12, 1 - 1e-12)
        tells = self.rows.items != item if counts_earlier else self.rows.items > item
        mean = self._sums(tells * -(share * np.log(share) + (1 - share) * np.log1p(-share)))
        variance = self._sums(tells * share * (1 - share) * np.log(1 / share - 1) ** 2)
        rows = np.maximum(rows, 1)
        return np.maximum((1 + np.tanh(0.85 * (mean - np.log(rows)) / np.sqrt(variance + 1))) / 2, 1 / rows)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.rows.offsets[:-1])
