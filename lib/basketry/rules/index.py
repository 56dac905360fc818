"""The counts of itemsets, looked up by their items."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, step, u


class Index(NamedTuple):
    """Itemsets, weighted by their counts, in a hash table. With a set, it holds all its subsets.

    A set's hash is the sum of its items' keys, so the hash of one side of a rule gives the other's. No two sets here
    have the same hash, so one that is known to be here is found by its hash alone.
    """

    sets: Rows
    keys: np.ndarray  # int64, for each item code
    slots: np.ndarray  # int64, a power of two of pairs: a hash and a count, or zeros
    numbers: np.ndarray  # int32, the set in each slot

    @staticmethod
    def of(sets: Rows, width: int) -> Index:
        size, rng = 1 << (3 * sets.size // 2).bit_length(), np.random.default_rng(0)
        while True:
            keys = rng.integers(-(2**63), 2**63, width)
            index = Index(sets, keys, np.zeros((size, 2), np.int64), np.empty(size, np.int32))
            if _fill(index):
                return index


@bare
def _fill(index: Index) -> bool:
    """False if two sets have the same hash."""
    sets = index.sets
    for number in range(len(sets.weights)):
        code = hash_of(index, sets.items, sets.offsets[number], sets.offsets[number + 1])
        slot = _slot(index, code)
        if index.slots[slot, 1]:
            return False
        index.slots[slot, 0], index.slots[slot, 1], index.numbers[slot] = code, sets.weights[number], number
    return True


@step
def hash_of(index: Index, items: np.ndarray, start: int, stop: int) -> int:
    code = np.uint64(0)
    for k in range(start, stop):
        code += np.uint64(index.keys[u(items[u(k)])])
    return int(np.int64(code))


@step
def _slot(index: Index, code: int) -> int:
    """The slot with this hash, or else the free one that it would take."""
    slot = code & (len(index.slots) - 1)
    while index.slots[u(slot), 0] != code and index.slots[u(slot), 1]:
        slot = (slot + 1) & (len(index.slots) - 1)
    return u(slot)


@step
def count_by_hash(index: Index, code: int) -> int:
    """The count of a set that the index is known to hold."""
    return index.slots[_slot(index, code), 1]


@step
def number_by_hash(index: Index, code: int) -> int:
    """The place in `index.sets` of a set that it is known to hold."""
    return u(index.numbers[_slot(index, code)])


@step
def find(index: Index, items: np.ndarray, start: int, stop: int) -> int:
    """The count of the ascending items `start:stop`, or 0 if the index lacks that set."""
    sets, slot = index.sets, _slot(index, hash_of(index, items, start, stop))
    if index.slots[slot, 1] == 0:
        return 0
    first = sets.offsets[u(index.numbers[slot])]
    if sets.offsets[u(index.numbers[slot] + 1)] - first != stop - start:
        return 0
    differences = 0
    for k in range(stop - start):
        differences |= sets.items[u(first + k)] ^ items[u(start + k)]
    return 0 if differences else index.slots[slot, 1]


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
            size = without(kept, size, _implied(index, kept, size, core, trial), kept)
            count = find(index, kept, 0, size)
        if count == least:
            break
    return count


@step
def _implied(index: Index, items: np.ndarray, size: int, core: np.ndarray, trial: np.ndarray) -> int:
    """An item that the others imply, in a set that is no generator.

    Such a set holds a smallest one, the core. The core's count is the least among its subsets, which are generators.
    """
    length = without(items, size, -1, core)
    for k in range(size):
        if length > 2 and find(index, trial, 0, without(core, length, items[k], trial)) == 0:
            length = without(core, length, items[k], core)
    implied = lowest = 0
    for k in range(length):
        count = find(index, trial, 0, without(core, length, core[k], trial))
        if k == 0 or count <= lowest:
            implied, lowest = core[k], count
    return implied


@step
def without(items: np.ndarray, size: int, dropped: int, out: np.ndarray) -> int:
    length = 0
    for k in range(size):
        if items[k] != dropped:
            out[length] = items[k]
            length += 1
    return length
