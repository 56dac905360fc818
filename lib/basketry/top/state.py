"""The arrays of the branch and bound. They hold all of a search, so it can pause, grow and be divided."""

from __future__ import annotations

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.pair_matrix.sieve import Sieve
from basketry.core.model.rows import Rows
from basketry.core.native.pointers import Record

PAUSED, DONE, OUT_OF_ROOM = range(3)
WEIGHT_BITS = 63


class Progress(Record):
    depth: int
    # The prefixes `queue[queued:queue_end]` wait. None from `patient_from` on is put off.
    queued: int
    queue_end: int
    patient_from: int
    spent: int  # The work on this prefix.
    words: int  # The length of its bitsets.
    found: int


class Level(Record):
    """A node. Its entries from `first` to `end` fall in count, and tie in item order."""

    count: int
    first: int
    perfect_end: int  # The entries before it are in every basket of the node.
    end: int
    next: int
    # Where a child's entries and bitsets may start.
    free: int
    free_bits: int


class Problem(NamedTuple):
    """Baskets over ranks, and the sets of `size` items that start with `fixed` items which every basket holds."""

    rows: Rows
    occurrences: Rows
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
    """`levels[d]` is the node `chosen[: d + 1]`. A bit in word `w` of a bitset stands for `2 ** shifts[w]` baskets."""

    progress: np.ndarray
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
        progress = np.zeros(1, Progress.dtype)
        progress[["depth", "queue_end", "patient_from"]] = -1, len(prefixes), len(prefixes)
        longest = int(problem.occurrences.lengths().max(initial=0))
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
        levels, shifts = np.zeros(problem.size, Level.dtype), np.empty(longest + WEIGHT_BITS, np.uint64)
        queue = np.tile(prefixes.astype(np.int32), 2)
        return Stack(progress, queue, chosen, levels, entries, np.empty(1 << 14, np.uint64), shifts, scratch)

    def grown(self, entries: int, words: int) -> Stack:
        """The same search, with room for so many entries and words of bitsets."""
        columns = Entries(*(_at_least(column, entries) for column in self.entries))
        return self._replace(entries=columns, bits=_at_least(self.bits, words))

    def divide(self) -> Stack | None:
        """Give away about half of the work nearest to the root, as a search of its own."""
        waiting = self.queue[self.progress[0]["queued"] : self.progress[0]["queue_end"]].copy()
        if len(waiting):
            other, given, kept = self.copy(), waiting[::2], waiting[1::2]
            other.progress[0]["depth"] = -1
            other.queue[: len(given)], self.queue[: len(kept)] = given, kept
            for stack, length in ((other, len(given)), (self, len(kept))):
                stack.progress[["queued", "queue_end", "patient_from"]] = 0, length, 0
            return other
        for depth in range(self.progress[0]["depth"] + 1):
            level = self.levels[depth]
            if level["next"] < level["end"]:
                other = self.copy()
                other.progress[0]["depth"], other.levels["end"][:depth] = depth, 0
                self.progress[0]["patient_from"] = other.progress[0]["patient_from"] = 0
                level["end"] = other.levels[depth]["next"] = (level["next"] + level["end"]) // 2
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
