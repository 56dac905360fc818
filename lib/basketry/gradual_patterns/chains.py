"""The longest chain of rows that follows a pattern, in memory that is linear in the rows.

Adding a column never lengthens a chain. So a row that lies on no long enough chain of a pattern is dropped for all
its extensions, and how far a chain could go on from a row tells them how long it must be on getting there.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import bare, lowest_bit, step, u
from basketry.core.native.vectors import block_below
from basketry.gradual_patterns.table import MISSING

_BLOCK = 64
_WORK_PER_PAUSE = 4_000_000
_VISITED, _KEPT = range(2)


class Trail(NamedTuple):
    """Rows in the order of a pattern's first item, each with the longest chain that starts there, or a bound on it."""

    rows: np.ndarray  # int32
    lengths: np.ndarray  # int32

    @staticmethod
    def along(ranks: np.ndarray, item: int) -> Trail:
        rows = np.argsort(ranks[item], kind="stable").astype(np.int32)
        return Trail(rows, np.arange(len(rows), 0, -1, dtype=np.int32))


class _Kept(NamedTuple):
    """The rows so far that may be on a long enough chain, with their ranks and the longest chain that ends at each."""

    rows: np.ndarray
    ranks: np.ndarray
    lengths: np.ndarray
    peaks: np.ndarray
    """For each block of rows, the longest length in it or before it."""
    counters: np.ndarray


class Climber:
    """It has scratch arrays, so each task needs its own."""

    def __init__(self, ranks: np.ndarray, min_count: int) -> None:
        self._ranks, self._min_count = ranks, min_count
        blocks = ranks.shape[1] // _BLOCK + 1
        shapes = blocks * _BLOCK, (len(ranks) // 2, blocks * _BLOCK), blocks * _BLOCK, blocks, 2
        self._kept = _Kept(*(np.zeros(shape, np.int32) for shape in shapes))

    def climb(self, pattern: np.ndarray, trail: Trail) -> Generator[None, None, tuple[int, Trail]]:
        """The pattern's count, or 0 if that is too low; and the trail back down, which follows its mirror image."""
        kept = self._kept
        kept.counters[:] = 0
        while (count := _climb(self._ranks, pattern, trail.rows, trail.lengths, self._min_count, kept)) < 0:
            yield None
        if count < self._min_count:
            return 0, trail
        last = kept.counters[_KEPT] - 1
        return count, Trail(kept.rows[last::-1].copy(), kept.lengths[last::-1].copy())


@bare
def _climb(
    ranks: np.ndarray, pattern: np.ndarray, rows: np.ndarray, ahead: np.ndarray, min_count: int, kept: _Kept
) -> int:
    """The longest chain, if that reaches `min_count`; or -1 for a pause."""
    size, work = kept.counters[_KEPT], 0
    for visited in range(kept.counters[_VISITED], len(rows)):
        if work > _WORK_PER_PAUSE:
            kept.counters[_VISITED], kept.counters[_KEPT] = visited, size
            return -1
        needed = min_count - ahead[u(visited)]
        if needed > _longest(kept, size) or not _stage(ranks, pattern, rows[u(visited)], kept, size):
            continue
        before, block = max(needed - 1, 0), (size - 1) // _BLOCK
        while block >= 0 and kept.peaks[u(block)] > before:
            before = _improved(kept, len(pattern), block * _BLOCK, size, before)
            block -= 1
            work += 1
        if before >= needed:
            _keep(kept, size, rows[u(visited)], before + 1)
            size += 1
    kept.counters[_KEPT] = size
    return _longest(kept, size)


@step
def _longest(kept: _Kept, size: int) -> int:
    return kept.peaks[u((size - 1) // _BLOCK)] if size else 0


@step
def _stage(ranks: np.ndarray, pattern: np.ndarray, row: int, kept: _Kept, size: int) -> bool:
    """Put a row's ranks after the kept ones. False if it lacks one."""
    whole = True
    for k in range(len(pattern)):
        kept.ranks[k, u(size)] = ranks[u(pattern[k]), u(row)]
        whole &= kept.ranks[k, u(size)] != MISSING
    return whole


@step
def _improved(kept: _Kept, items: int, start: int, staged: int, longest: int) -> int:
    """`longest`, or a longer chain that ends in one block at a row which is below the staged row in every item."""
    rows = ~block_below(kept.lengths, start, longest + 1) & (~u(0) >> u(max(start + _BLOCK - staged, 0)))
    for k in range(items):
        rows &= block_below(kept.ranks, k * kept.ranks.shape[1] + start, kept.ranks[k, u(staged)])
    while rows:
        longest = kept.lengths[u(start + lowest_bit(rows))]
        rows &= ~block_below(kept.lengths, start, longest + 1)
    return longest


@step
def _keep(kept: _Kept, size: int, row: int, length: int) -> None:
    kept.rows[u(size)], kept.lengths[u(size)] = row, length
    kept.peaks[u(size // _BLOCK)] = max(_longest(kept, size), length)
