"""Which items stand above which, when baskets are mined at several levels of a hierarchy.

Such a basket holds each of its items and all their ancestors. An ancestor then adds nothing to a set that has the item.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows, offsets_of
from basketry.core.native.jit import bare, step, u


class Lineage(NamedTuple):
    """A forest over item codes."""

    parents: np.ndarray  # int32, or -1
    spans: np.ndarray  # int32, codes by 2: an item's number in preorder, and one past that of its last descendant

    @staticmethod
    def of(parents: np.ndarray) -> Lineage:
        paths = [np.arange(len(parents))]
        while (paths[-1] >= 0).any():
            paths.append(np.append(parents, -1)[paths[-1]])
        above = np.stack(paths)
        depths, sizes = (above >= 0).sum(axis=0), np.bincount(above[above >= 0], minlength=len(parents))
        from_root = [np.where(depths > k, above[depths - 1 - k, paths[0]], -1) for k in range(len(paths))]
        first = np.argsort(np.lexsort(from_root[::-1]))
        return Lineage(parents.astype(np.int32), np.stack([first, first + sizes], axis=1).astype(np.int32))

    @property
    def depth(self) -> int:
        """The most items on one line of descent."""
        depth, above = 1, self.parents
        while len(above := above[above >= 0]):
            depth, above = depth + 1, self.parents[above]
        return depth

    def related(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """For each pair of codes, whether one is the other or an ancestor of it."""
        return (self.spans[a, 0] < self.spans[b, 1]) & (self.spans[b, 0] < self.spans[a, 1])

    def clashing(self, sets: Rows) -> np.ndarray:
        """For each set of codes, whether it holds an item and an ancestor of it."""
        return self.without_ancestors(sets).lengths() < sets.lengths()

    def without_ancestors(self, sets: Rows) -> Rows:
        """Each set without the ancestors of its items. The same baskets hold it."""
        lengths, items = np.empty(sets.size, np.int64), np.empty(len(sets.items), np.int32)
        _keep_lowest(Rows.of(*sets), self.parents, np.full(len(self.parents), -1, np.int64), lengths, items)
        offsets = offsets_of(lengths)
        return Rows(offsets, items[: offsets[-1]], sets.weights)


@step
def overlap(spans: np.ndarray, a: int, b: int) -> bool:
    """`Lineage.related` for kernels, on any choice of the rows of `spans`."""
    return (spans[u(a), 0] < spans[u(b), 1]) & (spans[u(b), 0] < spans[u(a), 1])


@bare
def _keep_lowest(sets: Rows, parents: np.ndarray, above: np.ndarray, lengths: np.ndarray, out: np.ndarray) -> None:
    """`above` has the last set in which each code was an ancestor."""
    at = 0
    for r in range(len(lengths)):
        own, start = sets.items[sets.offsets[r] : sets.offsets[r + 1]], at
        for item in own:
            parent = parents[u(item)]
            while parent >= 0:
                above[u(parent)] = r
                parent = parents[u(parent)]
        for item in own:
            out[u(at)] = item
            at += above[u(item)] != r
        lengths[r] = at - start
