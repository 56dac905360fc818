"""A table of companions, and its suggestions: an item's score is the sum of those that the cart's items give it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows, offsets_of, writable
from basketry.core.native.jit import bare, step, u
from basketry.related.heaps import Heaps, offer, sort_heap
from basketry.related.matching import Matcher, Suggestions

_ROWS = 1 << 16
_WORK_PER_PAUSE = 10_000_000
_FREE = -1
_BARRED = -2


class Companions(NamedTuple):
    """The companions of the item with code `i` stand from `offsets[i]` to `offsets[i + 1]`."""

    offsets: np.ndarray  # int64
    items: np.ndarray  # int32
    scores: np.ndarray  # float64

    @staticmethod
    def of(owners: np.ndarray, items: np.ndarray, scores: np.ndarray, width: int) -> Companions:
        """From rows in order of their owners."""
        offsets = offsets_of(np.bincount(owners, minlength=width))
        return Companions(offsets, writable(items, np.int32), writable(scores, np.float64))

    def matcher(self, k: int) -> Matcher:
        return _Summing(self, k)


class _Scratch(NamedTuple):
    marks: np.ndarray
    """For an item on offer, the row of the table that gives it most."""
    totals: np.ndarray
    offered: np.ndarray
    best: Heaps


class _Summing(Matcher):
    FREE, BARRED = _FREE, _BARRED

    def __init__(self, table: Companions, k: int) -> None:
        width = len(table.offsets) - 1
        k = min(k, width)
        self.marks, self._table = np.full(width, _FREE, np.int64), table
        self._scratch = _Scratch(self.marks, np.empty(width), np.empty(width, np.int32), Heaps.of(np.array([k])))
        kinds = (np.int32, np.int32, np.int32, np.float64, np.int64)
        self._out = Suggestions(*(np.empty(_ROWS + k, kind) for kind in kinds))

    def advance(self, carts: Rows, row: int) -> tuple[int, Suggestions]:
        row, size = _match(self._table, carts, row, self._scratch, self._out)
        return row, Suggestions(*[column[:size] for column in self._out])


@bare
def _match(table: Companions, carts: Rows, row: int, scratch: _Scratch, out: Suggestions) -> tuple[int, int]:
    size = work = 0
    best = scratch.best
    while row < len(carts.weights) and size < _ROWS and work < _WORK_PER_PAUSE:
        cart = carts.items[carts.offsets[row] : carts.offsets[row + 1]]
        for item in cart:
            scratch.marks[u(item)] = _BARRED
        offered = _add_up(table, cart, scratch)
        _choose(scratch, offered)
        for k in range(best.sizes[0]):
            out.carts[u(size)], out.ranks[u(size)], out.items[u(size)] = row, k + 1, best.partners[k]
            out.scores[u(size)], out.reasons[u(size)] = best.keys[k], best.notes[k]
            size += 1
        for item in cart:
            scratch.marks[u(item)] = _FREE
        row, work = row + 1, work + offered + len(cart) + 1
    return row, size


@step
def _add_up(table: Companions, cart: np.ndarray, scratch: _Scratch) -> int:
    """In the order of the cart's codes, so a cart has the same sums wherever it is scored."""
    offered = 0
    for item in cart:
        for at in range(table.offsets[u(item)], table.offsets[u(item + 1)]):
            other, score = u(table.items[u(at)]), table.scores[u(at)]
            mark = scratch.marks[other]
            if mark == _FREE:
                scratch.marks[other], scratch.totals[other], scratch.offered[u(offered)] = at, score, other
                offered += 1
            elif mark != _BARRED:
                scratch.totals[other] += score
                scratch.marks[other] = at if score > table.scores[u(mark)] else mark
    return offered


@step
def _choose(scratch: _Scratch, offered: int) -> None:
    best = scratch.best
    best.sizes[0], best.bars[0] = 0, -np.inf
    for item in scratch.offered[:offered]:
        if scratch.totals[u(item)] >= best.bars[0]:
            offer(best, 0, scratch.totals[u(item)], item, scratch.marks[u(item)])
        scratch.marks[u(item)] = _FREE
    sort_heap(best, 0)
