"""The best sets so far."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from basketry.top.state import Bar

_NO_ITEMS = np.empty(0, np.int32)


class Sets(NamedTuple):
    """Sets of one size: each row of `items` is ascending codes."""

    items: np.ndarray  # int32
    counts: np.ndarray  # int64

    @staticmethod
    def none(size: int) -> Sets:
        return Sets(np.empty((0, size), np.int32), np.empty(0, np.int64))

    def head(self, count: int) -> Sets:
        return Sets(self.items[:count], self.counts[:count])


def _best_of(chunks: Iterable[Sets], k: int) -> Sets:
    """The `k` best distinct sets, by count and then item order."""
    items, counts = map(np.concatenate, zip(*chunks, strict=True))
    spelling = items.astype(">u4").view(f"V{4 * items.shape[1]}").ravel()
    order = np.unique(spelling, return_index=True)[1]
    order = order[np.argsort(-counts[order], kind="stable")[:k]]
    return Sets(items[order], counts[order])


class Ranking:
    """The best `k` of the sets added, and the bar that they set.

    The tasks of one process share a ranking without a lock. A lost update only leaves the bar lower than it could be,
    since any `k` distinct sets make a true bar, and every set also goes to the driver.
    """

    def __init__(self, k: int, known: Sets, floor: int = 1) -> None:
        self.k, self.bar = k, Bar(floor, _NO_ITEMS)
        self._chunks: tuple[Sets, ...] = (known,)  # The first is in order, and has at most `k` sets.
        self.best()

    def add(self, sets: Sets) -> None:
        self._chunks = chunks = (*self._chunks, sets)
        if len(chunks) > 1024 or 4 * sum(len(chunk.counts) for chunk in chunks[1:]) >= len(chunks[0].counts):
            self.best()

    def best(self) -> Sets:
        chunks = self._chunks
        best = _best_of(chunks, self.k) if len(chunks) > 1 else chunks[0]
        self._chunks = (best,)
        if len(best.counts) == self.k and best.counts[-1] >= self.bar.least:
            self.bar = Bar(int(best.counts[-1]), best.items[-1].copy())
        return best
