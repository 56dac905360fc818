"""The counts of given itemsets, for the questions that a prefix's own baskets cannot answer."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of, rechunk
from basketry.core.native.jit import bare, lowest_bit, popcount, step, u

_SETS_PER_PAUSE = 4096
_CHUNK_BYTES = 1 << 25

Recount = Callable[[Rows], np.ndarray]
"""The count of each set, or some number from the set's weight up if the count reaches that."""

Judge = Callable[[Recount, Rows], Any]
"""Makes a result, or None, of candidate sets."""


class Index(NamedTuple):
    """Each item's baskets as a list, and as a bitset too if they are at least one in 64."""

    rows: Rows
    holders: Rows
    columns: np.ndarray  # int64, for each item its row of `bits`, or -1
    bits: np.ndarray  # uint64
    weighted: bool

    @staticmethod
    def of(rows: Rows, width: int) -> "Index":
        holders = rows.transpose(width)
        common = 64 * holders.lengths() > rows.size
        bits = np.zeros((common.sum(), rows.size // 64 + 1), np.uint64)
        index = Index(rows, holders, np.where(common, np.cumsum(common) - 1, -1), bits, bool((rows.weights > 1).any()))
        _set_bits(index)
        return index

    def recount(self, sets: Rows) -> np.ndarray:
        counts = np.empty(sets.size, np.int64)
        _count(self, sets, counts)
        return counts

    def judged(self, judge: Judge, candidates: Rows) -> Iterator[Any]:
        for start in range(0, candidates.size, _SETS_PER_PAUSE):
            yield judge(self.recount, candidates.slice(start, min(start + _SETS_PER_PAUSE, candidates.size)))


def judged_in_lake(judge: Judge, candidates: Chunks[Any], lake: Lake, codes: np.ndarray) -> Chunks[Any]:
    """For a lake that does not fit in a worker: each chunk of candidates is counted in every partition of it."""

    def recount(sets: Rows) -> np.ndarray:
        counting = partial(_count_partition, sets, len(codes), lake.engine.memory // 8)
        return sum(lake.rows(codes).map(counting), np.zeros(sets.size, np.int64))

    def results() -> Iterator[Any]:
        judged = (judge(recount, joined) for joined in rechunk((Rows(*chunk) for chunk in candidates), _CHUNK_BYTES))
        return (result for result in judged if result is not None)

    return lake.engine.stream(results, in_order=True)


def without_prefixes(sets: Rows, enough: np.ndarray) -> Rows:
    """Sets that begin with their prefix, without it."""
    return Rows.of(offsets_of(sets.lengths() - 1), np.delete(sets.items, sets.offsets[:-1]), enough)


def _count_partition(sets: Rows, width: int, nbytes: int, chunks: Iterator[Rows]) -> Iterator[np.ndarray]:
    yield sum((Index.of(rows, width).recount(sets) for rows in rechunk(chunks, nbytes)), np.zeros(sets.size, np.int64))


@bare
def _set_bits(index: Index) -> None:
    for item in range(len(index.columns)):
        if index.columns[item] >= 0:
            for at in range(index.holders.offsets[item], index.holders.offsets[item + 1]):
                row = index.holders.items[u(at)]
                index.bits[u(index.columns[item]), u(row >> 6)] |= u(1) << u(row & 63)


@bare
def _count(index: Index, sets: Rows, counts: np.ndarray) -> None:
    starts = index.holders.offsets
    for k in range(len(counts)):
        items = sets.items[sets.offsets[k] : sets.offsets[k + 1]]
        if not len(items):
            counts[k] = 0
            continue
        rarest = items[0]
        for item in items:
            if starts[item + 1] - starts[item] < starts[rarest + 1] - starts[rarest]:
                rarest = item
        if index.columns[rarest] >= 0:
            counts[k] = _count_bits(index, items, sets.weights[k])
        else:
            counts[k] = _count_holders(index, items, rarest, sets.weights[k])


@step
def _count_bits(index: Index, items: np.ndarray, enough: int) -> int:
    count = 0
    for at in range(index.bits.shape[1]):
        word = ~u(0)
        for item in items:
            word &= index.bits[u(index.columns[u(item)]), u(at)]
        while word and index.weighted:
            count += index.rows.weights[u(64 * at + lowest_bit(word))]
            word &= word - u(1)
        count += popcount(word)
        if count >= enough:
            break
    return count


@step
def _count_holders(index: Index, items: np.ndarray, rarest: int, enough: int) -> int:
    count = 0
    for at in range(index.holders.offsets[rarest], index.holders.offsets[rarest + 1]):
        row = index.holders.items[u(at)]
        for item in items:
            if item != rarest and not _holds(index, row, item):
                break
        else:
            count += index.rows.weights[u(row)]
            if count >= enough:
                break
    return count


@step
def _holds(index: Index, row: int, item: int) -> bool:
    if index.columns[u(item)] >= 0:
        return index.bits[u(index.columns[u(item)]), u(row >> 6)] >> u(row & 63) & u(1) != 0
    return index.rows.items[u(entry_of(index.rows, row, item))] == item


@step
def entry_of(rows: Rows, row: int, item: int) -> int:
    """The place in `rows.items` where a row has the item, or else another of its places. It must have some."""
    low = rows.offsets[u(row)]
    size = rows.offsets[u(row + 1)] - low
    while size > 1:
        low += size // 2 * (rows.items[u(low + size // 2)] <= item)
        size -= size // 2
    return low
