"""The arrays of the branch and bound. They hold all of a search, so it can pause, grow and be divided."""

from __future__ import annotations

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.pair_matrix.sieve import Sieve
from basketry.core.model.rows import Rows

DEPTH, QUEUED, QUEUE_END, PATIENT_FROM, SPENT, WORDS, FOUND = range(7)
"""The places of `Stack.at`. The prefixes `queue[QUEUED:QUEUE_END]` wait; none from `PATIENT_FROM` on is put off."""

FIRST, PERFECT_END, END, NEXT, COUNT, FREE, FREE_BITS = range(7)
"""The columns of `Stack.levels`. A child's entries and bitsets may start at `FREE` and `FREE_BITS`."""

PAUSED, DONE, OUT_OF_ROOM = range(3)
WEIGHT_BITS = 63


class Problem(NamedTuple):
    """Baskets over ranks, and the sets of `size` items that start with `fixed` items which every basket holds."""

    rows: Rows
    holders: Rows
    table: np.ndarray
    """The rows as bitsets, if they are to be sifted."""
    codes: np.ndarray
    size: int
    fixed: int
    constraints: Constraints
    """Over codes."""


class Bar(NamedTuple):
    """What a set must beat: a higher count, or this count and earlier items. With no items, this count will do."""

    least: int
    items: np.ndarray


class Entries(NamedTuple):
    """Items that may extend a node: the code, the count with the node, and where the bitset of baskets starts."""

    items: np.ndarray
    counts: np.ndarray
    places: np.ndarray


class Scratch(NamedTuple):
    """Room for projecting one prefix. `tally`, `slot` and `in_bar` are all zero between calls."""

    live: np.ndarray
    seen: np.ndarray
    tally: np.ndarray
    slot: np.ndarray
    in_bar: np.ndarray
    planes: np.ndarray
    sieve: Sieve


class Stack(NamedTuple):
    """Level `d` is the node `chosen[: d + 1]`. Its entries `FIRST:END` fall in count, and tie in item order.

    Those before `PERFECT_END` are in every basket of the node. A bit in word `w` stands for `2 ** shifts[w]` baskets.
    """

    at: np.ndarray
    queue: np.ndarray
    chosen: np.ndarray
    levels: np.ndarray
    entries: Entries
    bits: np.ndarray
    shifts: np.ndarray
    scratch: Scratch

    @staticmethod
    def start(problem: Problem, prefixes: np.ndarray, fixed: np.ndarray) -> Stack:
        width, chosen = len(problem.codes), np.zeros(problem.size, np.int32)
        chosen[: len(fixed)] = fixed
        at = np.zeros(7, np.int64)
        at[DEPTH], at[QUEUE_END], at[PATIENT_FROM] = -1, len(prefixes), len(prefixes)
        longest = int(problem.holders.lengths().max(initial=0))
        scratch = Scratch(
            np.empty(longest, np.int32),
            np.empty(width + 1, np.int32),
            np.zeros(width, np.int64),
            np.zeros(width, np.int32),
            np.zeros(len(problem.constraints.profiles), np.uint8),
            np.zeros(WEIGHT_BITS, np.int64),
            Sieve.of(problem.table, problem.rows.weights),
        )
        entries = Entries(np.empty(1024, np.int32), np.empty(1024, np.int64), np.empty(1024, np.int64))
        levels, shifts = np.zeros((problem.size, 7), np.int64), np.empty(longest + WEIGHT_BITS, np.uint64)
        queue = np.tile(prefixes.astype(np.int32), 2)
        return Stack(at, queue, chosen, levels, entries, np.empty(1 << 14, np.uint64), shifts, scratch)

    def grown(self, entries: int, words: int) -> Stack:
        """The same search, with room for so many entries and words of bitsets."""
        columns = Entries(*(_at_least(column, entries) for column in self.entries))
        return self._replace(entries=columns, bits=_at_least(self.bits, words))

    def divide(self) -> Stack | None:
        """Give away about half of the work nearest to the root, as a search of its own."""
        waiting = self.queue[self.at[QUEUED] : self.at[QUEUE_END]].copy()
        if len(waiting):
            other, given, kept = self.copy(), waiting[::2], waiting[1::2]
            other.at[DEPTH] = -1
            other.queue[: len(given)], self.queue[: len(kept)] = given, kept
            for search, length in ((other, len(given)), (self, len(kept))):
                search.at[QUEUED], search.at[QUEUE_END], search.at[PATIENT_FROM] = 0, length, 0
            return other
        for depth in range(self.at[DEPTH] + 1):
            level = self.levels[depth]
            if level[NEXT] < level[END]:
                other = self.copy()
                other.at[DEPTH], other.levels[:depth, END] = depth, 0
                self.at[PATIENT_FROM] = other.at[PATIENT_FROM] = 0
                level[END] = other.levels[depth, NEXT] = (level[NEXT] + level[END]) // 2
                return other
        return None

    def copy(self) -> Stack:
        return deepcopy(self)


def _at_least(array: np.ndarray, length: int) -> np.ndarray:
    if len(array) >= length:
        return array
    larger = np.empty(2 * length, array.dtype)
    larger[: len(array)] = array
    return larger
