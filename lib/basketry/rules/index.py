"""The counts of itemsets, looked up by their items."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.data.rows import Rows
from basketry.jit import bare, mix, step, u


class Index(NamedTuple):
    """Itemsets, weighted by their counts, in a hash table. With a set, it holds all its subsets."""

    sets: Rows
    slots: np.ndarray  # int32, a power of two of them: a set's number plus one, or zero

    @staticmethod
    def of(sets: Rows) -> Index:
        index = Index(sets, np.zeros(2 << sets.size.bit_length(), np.int32))
        _fill(index)
        return index


@step
def _home(index: Index, items: np.ndarray, start: int, stop: int) -> int:
    code = np.uint64(0)
    for k in range(start, stop):
        code = (code + np.uint64(items[u(k)] + 1)) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mix(code) & np.uint64(len(index.slots) - 1)))


@bare
def _fill(index: Index) -> None:
    sets, slots = index
    for number in range(len(sets.weights)):
        slot = _home(index, sets.items, sets.offsets[number], sets.offsets[number + 1])
        while slots[u(slot)]:
            slot = (slot + 1) & (len(slots) - 1)
        slots[u(slot)] = number + 1


@step
def find(index: Index, items: np.ndarray, start: int, stop: int) -> int:
    """The count of the ascending items `start:stop`, or 0 if the index lacks that set."""
    sets, slots = index
    slot = _home(index, items, start, stop)
    while slots[u(slot)]:
        number = u(slots[u(slot)] - 1)
        first = sets.offsets[number]
        if sets.offsets[number + u(1)] - first == stop - start:
            k = 0
            while k < stop - start and sets.items[u(first + k)] == items[u(start + k)]:
                k += 1
            if k == stop - start:
                return sets.weights[number]
        slot = (slot + 1) & (len(slots) - 1)
    return 0


@step
def count_of(index: Index, items: np.ndarray, start: int, stop: int, least: int, spare: np.ndarray) -> int:
    """The count, known to be `least` or more, of a set that the index may lack for being no generator.

    It takes the items in turn, and keeps a generator that has the count of those taken.
    """
    count, size = find(index, items, start, stop), 0
    if count:
        return count
    kept, core, trial = spare[0], spare[1], spare[2]
    for k in range(start, stop):
        kept[size] = items[u(k)]
        size += 1
        count = find(index, kept, 0, size)
        while count == 0:
            size = _without(kept, size, _implied(index, kept, size, core, trial), kept)
            count = find(index, kept, 0, size)
        if count == least:
            break
    return count


@step
def _implied(index: Index, items: np.ndarray, size: int, core: np.ndarray, trial: np.ndarray) -> int:
    """An item that the others imply, in a set that is no generator.

    Such a set holds a smallest one, the core. The core's count is the least among its subsets, which are generators.
    """
    length = _without(items, size, -1, core)
    for k in range(size):
        if length > 2 and find(index, trial, 0, _without(core, length, items[k], trial)) == 0:
            length = _without(core, length, items[k], core)
    implied = lowest = 0
    for k in range(length):
        count = find(index, trial, 0, _without(core, length, core[k], trial))
        if k == 0 or count <= lowest:
            implied, lowest = core[k], count
    return implied


@step
def _without(items: np.ndarray, size: int, dropped: int, out: np.ndarray) -> int:
    length = 0
    for k in range(size):
        if items[k] != dropped:
            out[length] = items[k]
            length += 1
    return length
