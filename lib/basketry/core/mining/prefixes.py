"""How a lake too large for a worker is divided: a unit for each prefix, and several for a prefix that is too large."""

from typing import NamedTuple

import numpy as np

from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.mining.request import Found
from basketry.core.model.balance import cut
from basketry.core.model.rows import Rows, offsets_of

_ROW_ENTRIES = 6
"""What a row's offset, weight, prefix and tag take, as a number of items."""


class Units(NamedTuple):
    """Unit `k` needs the baskets that hold `items[k]` and one of the ranks from `starts[k]` to before `stops[k]`.

    It owns the itemsets with that prefix whose second item is one of those ranks. A unit whose only rank is its own
    item owns the whole prefix. One with no ranks owns the item alone, and needs no baskets.
    """

    items: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    def is_whole(self, unit: int) -> bool:
        return bool(self.starts[unit] == self.items[unit] < self.stops[unit])

    def owned(self, unit: int, found: Found) -> Found:
        """Those of a prefix's itemsets that belong to one part of it. The others' counts are too low there."""
        rows = Rows(*found).recode(np.arange(found.items.max(initial=0) + 1))
        seconds = np.append(rows.items, -1)[rows.offsets[:-1] + 1]
        alone = rows.lengths() == 1
        start, stop = self.starts[unit], self.stops[unit]
        return Found(
            *rows.take(np.flatnonzero(alone if start == stop else ~alone & (start <= seconds) & (seconds < stop)))
        )


class Layout(NamedTuple):
    """Which baskets go where. The first two are those of `partners_of`."""

    partners: Rows
    together: np.ndarray
    units: Units
    buckets: list[range]
    """The units that travel together."""

    def alone(self, item: int) -> Rows:
        """Baskets in which the item and its commonest pair have their true counts: enough to judge the item alone."""
        ranks, counts = self.partners.row(item), self.together[slice(*self.partners.offsets[item : item + 2])]
        count, others = counts[ranks == item][0], np.where(ranks == item, 0, counts)
        items, most = np.array([item, *sorted([item, ranks[others.argmax()]])]), others.max()
        rows = Rows.of(np.array([0, 1, 3]), items, np.array([count - most, most]))
        return rows.take(np.flatnonzero(rows.weights))


def partners_of(matrix: Matrix, counts: np.ndarray) -> tuple[Rows, np.ndarray]:
    """A row for each item, of itself and its frequent partners, and the count of each of those pairs."""
    own = np.arange(len(counts), dtype=np.int32)
    item, partner = np.concatenate([matrix.b, own, matrix.a]), np.concatenate([matrix.a, own, matrix.b])
    order = np.argsort(item, kind="stable")
    partners = Rows.of(offsets_of(np.bincount(item, minlength=len(counts))), partner[order])
    return partners, np.concatenate([matrix.counts, counts, matrix.counts])[order]


def divide(
    partners: Rows, together: np.ndarray, counts: np.ndarray, scale: float, most: float
) -> tuple[Units, np.ndarray]:
    """The units, and about how many bytes each takes before equal rows are merged.

    `scale` is the bytes that an item takes for each basket in its count.
    """
    sizes = scale * (np.add.reduceat(together.astype(np.float64), partners.offsets[:-1]) + _ROW_ENTRIES * counts)
    units = []
    for item, size in enumerate(sizes.tolist()):
        parts = [(item, item, item + 1, size)]
        if size > most:
            later = partners.row(item) > item
            ranks, shares = (
                partners.row(item)[later],
                together[slice(*partners.offsets[item : item + 2])][later] / counts[item],
            )
            if shares.max(initial=0) <= 0.5:  # Or a part would be nearly the whole again.
                spans = cut(shares, int(shares.sum() * size / max(most, 1)) + 1)
                parts = [
                    (item, ranks[s.start], ranks[s.stop - 1] + 1, size * min(1, shares[s.start : s.stop].sum()))
                    for s in spans
                ]
                parts.insert(0, (item, item, item, 0))
        units += parts
    *columns, bytes_ = zip(*units, strict=True)
    return Units(*(np.array(column, np.int64) for column in columns)), np.array(bytes_)
