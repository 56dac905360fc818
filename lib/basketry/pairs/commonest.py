"""Each item's commonest pairs, from a stream of cells. Memory follows the pairs that are kept."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.model.engine import Chunks

_CELL_BYTES = 256
"""What a kept cell takes while it is sorted, with the new one that may wait beside it."""
_LEAST_WAITING = 1 << 16


class _Bars(NamedTuple):
    """For each item, the count and the partner's code of the last of its commonest pairs. Zeros while it has fewer."""

    counts: np.ndarray
    codes: np.ndarray

    def reached(self, items: np.ndarray, partners: np.ndarray, counts: np.ndarray) -> np.ndarray:
        bars = self.counts[items]
        return (counts > bars) | ((counts == bars) & (partners <= self.codes[items]))


class Commonest(NamedTuple):
    """The cells among the `most` commonest of either of their items. Ties go to the partner with the first label."""

    codes: np.ndarray
    most: int
    room: Room

    def among(self, cells: Chunks[Matrix]) -> Matrix:
        """Each partition keeps its own, and only those come to the driver."""
        (kept,) = self._kept(cells.map(self._kept))
        order = np.lexsort((kept.b, kept.a))
        return kept.take(order)

    def _kept(self, chunks: Iterable[Matrix]) -> Iterator[Matrix]:
        bars, held = _Bars(*np.zeros((2, len(self.codes)), np.int64)), [Matrix.empty()]
        for chunk in chunks:
            held.append(self._reaching(bars, chunk))
            if sum(len(cells.a) for cells in held[1:]) > max(len(held[0].a), _LEAST_WAITING):
                held = [self._narrowed(bars, Matrix.concat(held))]
        yield self._narrowed(bars, Matrix.concat(held))

    def _narrowed(self, bars: _Bars, cells: Matrix) -> Matrix:
        """Raises the bars too."""
        item, partner = np.concatenate([cells.a, cells.b]), self.codes[np.concatenate([cells.b, cells.a])]
        counts, degrees = np.tile(cells.counts, 2), np.bincount(item, minlength=len(self.codes))
        full = np.flatnonzero(degrees >= self.most)
        if len(full):
            last = np.lexsort((partner, -counts, item))[(np.cumsum(degrees) - degrees)[full] + (self.most - 1)]
            bars.counts[full], bars.codes[full] = counts[last], partner[last]
        kept = self._reaching(bars, cells)
        if len(kept.a) * _CELL_BYTES > self.room.size:
            at_most = len(self.codes) * min(self.most, len(self.codes) // 2)
            self.room.require(at_most * _CELL_BYTES, "the pairs to keep", "raise the threshold or lower --top-per-item")
        return kept

    def _reaching(self, bars: _Bars, cells: Matrix) -> Matrix:
        a, b, counts = cells
        return cells.take(bars.reached(a, self.codes[b], counts) | bars.reached(b, self.codes[a], counts))
