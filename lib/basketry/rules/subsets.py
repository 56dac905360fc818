"""Picking, from many itemsets, those whose counts the rules of a few others need."""

from collections.abc import Generator

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, step, u
from basketry.rules.index import Index, find, without

_SETS_PER_PAUSE = 4096


def within(subsets: Rows, sets: Rows) -> Generator[None, None, Rows]:
    """Those of the sorted and distinct `subsets` that lie in one of the sets. It yields to pause."""
    marked, stack = np.zeros(subsets.size, np.bool_), np.empty((sets.lengths().max(initial=0) + 1, 3), np.int64)
    for start in range(0, sets.size, _SETS_PER_PAUSE):
        _mark_within(subsets, sets.slice(start, min(start + _SETS_PER_PAUSE, sets.size)), marked, stack)
        yield None
    return subsets.take(np.flatnonzero(marked))


def generators(candidates: Rows, width: int) -> Rows:
    """The generators among sets with true counts. With a generator, the candidates must hold all its subsets."""
    kept, spare = np.ones(candidates.size, np.bool_), np.empty(candidates.lengths().max(initial=0), np.int32)
    _keep_generators(Index.of(candidates, width), kept, spare)
    return candidates.take(np.flatnonzero(kept))


@bare
def _mark_within(subsets: Rows, sets: Rows, marked: np.ndarray, stack: np.ndarray) -> None:
    """Sorted rows are a trie. Those from `low` to `high` share `depth` items, all in the set before its `place`."""
    for number in range(len(sets.weights)):
        depth = 0
        stack[0, 0], stack[0, 1], stack[0, 2] = 0, len(marked), sets.offsets[number]
        while depth >= 0:
            low, high, place = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            if low == high or place == sets.offsets[number + 1]:
                depth -= 1
                continue
            first = _first_from(subsets, low, high, depth, sets.items[u(place)])
            stop = _first_from(subsets, first, high, depth, sets.items[u(place)] + 1)
            stack[depth, 0], stack[depth, 2] = stop, place + 1
            if first < stop:
                depth += 1
                ends = subsets.offsets[u(first + 1)] - subsets.offsets[u(first)] == depth
                marked[u(first)] |= ends
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = first + ends, stop, place + 1


@step
def _first_from(rows: Rows, low: int, high: int, depth: int, item: int) -> int:
    """The first row from `low` whose item at a depth is `item` or later, or else `high`."""
    while low < high and rows.items[u(rows.offsets[u(low)] + depth)] < item:
        middle = (low + high) // 2
        if rows.items[u(rows.offsets[u(middle)] + depth)] < item:
            low = middle + 1
        else:
            low, high = low + 1, middle
    return low


@bare
def _keep_generators(index: Index, kept: np.ndarray, subset: np.ndarray) -> None:
    sets = index.sets
    for number in range(len(kept)):
        items = sets.items[sets.offsets[number] : sets.offsets[number + 1]]
        for item in items[: len(items) if len(items) > 1 else 0]:
            kept[number] &= find(index, subset, 0, without(items, len(items), item, subset)) > sets.weights[number]
