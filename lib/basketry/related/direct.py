"""Each item's strongest partners, straight from baskets that fit in a worker.

An item's whole row of the pair matrix is summed in a counter, and only its best cells leave the cache. That counts each
pair twice, which costs less than writing all the cells out. Rough keys, in loops without branches, first narrow the row
to a few finalists.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, lowest_bit, popcount, prefetch, step, u
from basketry.core.native.vectors import block_below
from basketry.related.heaps import Heaps, Ranked, offer, sort_heap
from basketry.related.strength import Strength, key_of

_WORK_PER_PAUSE = 50_000_000
_BLOCK = 64
_FEW = 64
_SLACK = 64
"""How many grades rounding may put a guess out by."""


class Baskets(NamedTuple):
    rows: Rows
    holders: Rows
    """For each item, the rows that hold it."""
    total: int
    """The weight of the rows."""

    @staticmethod
    def of(rows: Rows, width: int) -> "Baskets":
        return Baskets(rows, rows.transpose(width), int(rows.weights.sum()))

    def costs(self) -> np.ndarray:
        """Of each item's row, in additions."""
        company = np.square(self.rows.lengths(), dtype=np.float64).sum() / max(len(self.rows.items), 1)
        steps = company * self.holders.lengths()
        return steps + np.minimum(3 * steps, self.holders.size / 3) + 500


class _Row(NamedTuple):
    counter: np.ndarray
    """For each item. Zeros between rows."""
    factors: np.ndarray
    """For each item, about 1 over its divisor."""
    min_count: int
    cells: np.ndarray
    """The items of a sparse row, where a repeat has a count of 0. A dense row has a cell for every item."""
    counts: np.ndarray
    guesses: np.ndarray
    """Each cell's key in single precision, or 0 below `min_count`."""
    grades: np.ndarray
    """The guesses' bits as int32, which sort as they do."""
    peaks: np.ndarray
    """The highest grade in each lane. Cell `c` is in lane `c % _BLOCK`."""
    finalists: Ranked
    """In no order."""
    best: Heaps


def strongest(
    baskets: Baskets, strength: Strength, k: int, min_count: int, band: range, _split: Callable[[], bool]
) -> Iterator[tuple[int, Ranked] | None]:
    """A task. Its result is the band's first item, and the partners of each of its items."""
    size, kind = baskets.holders.size + _BLOCK, np.int32 if baskets.total < 2**31 else np.int64
    factors = np.reciprocal(strength.divisors, dtype=np.float32)
    cells, counts, guesses = (np.empty(size, own) for own in (np.int32, kind, np.float32))
    peaks, best = np.empty(_BLOCK, np.int32), Heaps.of(np.array([k]))
    grades, counter = guesses.view(np.int32), np.zeros(size, kind)
    row = _Row(counter, factors, min_count, cells, counts, guesses, grades, peaks, _room(0, size), best)
    out, item = _room(len(band), k * len(band)), band.start
    while item < band.stop:
        item = _rank_rows(baskets, strength, row, out, band.start, item)
        yield None
    yield band.start, Ranked(out.offsets, *(column[: out.offsets[-1]] for column in out[1:]))


def _room(items: int, partners: int) -> Ranked:
    return Ranked(np.zeros(items + 1, np.int64), *(np.empty(partners, kind) for kind in (float, np.int32, np.int64)))


@bare
def _rank_rows(baskets: Baskets, strength: Strength, row: _Row, out: Ranked, first: int, item: int) -> int:
    work, width, k = 0, len(row.factors), row.best.starts[1]
    while item - first < len(out.offsets) - 1 and work < _WORK_PER_PAUSE:
        size = steps = _steps(baskets, item)
        sparse = 4 * steps < width
        _add(baskets, item, row, sparse)
        if sparse:
            for cell in range(size):
                _drain(row, cell, row.cells[u(cell)], strength.squared)
        else:
            size = width
            for cell in range(size):
                _drain(row, cell, cell, strength.squared)
        finalists = _narrow(strength, row, size, sparse, max(_floor(row, size, k) - _SLACK, 1))
        if finalists <= _FEW:
            _rank_by_counting(row.finalists, finalists, k, out, out.offsets[item - first])
        else:
            _rank_by_heap(row.finalists, finalists, row.best, out, out.offsets[item - first])
        out.offsets[item - first + 1] = out.offsets[item - first] + min(k, finalists)
        item, work = item + 1, work + steps + _BLOCK
    return item


@step
def _steps(baskets: Baskets, item: int) -> int:
    steps, offsets = 0, baskets.rows.offsets
    for basket in baskets.holders.items[baskets.holders.offsets[item] : baskets.holders.offsets[item + 1]]:
        steps += offsets[u(basket + 1)] - offsets[u(basket)]
    return steps


@step
def _add(baskets: Baskets, item: int, row: _Row, listing: bool) -> None:
    """Sum the item's row, without the item itself."""
    rows, holders, size = baskets.rows, baskets.holders.items, 0
    for h in range(baskets.holders.offsets[item], baskets.holders.offsets[item + 1]):
        prefetch(rows.offsets, holders[u(min(h + 12, len(holders) - 1))])
        soon = rows.offsets[u(holders[u(min(h + 6, len(holders) - 1))])]
        prefetch(rows.items, soon)
        prefetch(rows.items, soon + 16)
        basket = holders[u(h)]
        weight = rows.weights[u(basket)] if baskets.total > len(rows.weights) else 1
        for p in range(rows.offsets[u(basket)], rows.offsets[u(basket + 1)]):
            other = rows.items[u(p)]
            row.counter[u(other)] += weight
            if listing:
                row.cells[u(size)] = other
                size += 1
    row.counter[item] = 0


@step
def _drain(row: _Row, cell: int, other: int, squared: bool) -> None:
    count = row.counter[u(other)]
    both = np.float32(count * (count >= row.min_count))
    row.guesses[u(cell)] = (both * both if squared else both) * row.factors[u(other)]
    row.counts[u(cell)], row.counter[u(other)] = count, 0


@step
def _floor(row: _Row, size: int, k: int) -> int:
    """A grade that `k` cells reach: the k-th highest of the lanes' peaks, or else 0."""
    peaks, lanes, floor = row.peaks, len(row.peaks), 0  # A loop of constant length would be unrolled, not vectorised.
    for cell in range(size, size + _BLOCK):
        row.grades[u(cell)] = 0
    for lane in range(lanes):
        peaks[u(lane)] = 0
    for start in range(0, size, lanes):
        for lane in range(lanes):
            peaks[u(lane)] = max(peaks[u(lane)], row.grades[u(start + lane)])
    for lane in range(lanes):
        floor = max(floor, peaks[u(lane)] * (popcount(~block_below(peaks, 0, peaks[u(lane)])) >= k))
    return floor


@step
def _narrow(strength: Strength, row: _Row, size: int, sparse: bool, floor: int) -> int:
    """Make finalists of the cells that reach the floor, and return their number."""
    finalists, found = row.finalists, 0
    for start in range(0, size, _BLOCK):
        word = ~block_below(row.grades, start, floor)
        while word:
            cell = start + lowest_bit(word)
            other, count = row.cells[u(cell)] if sparse else cell, row.counts[u(cell)]
            finalists.keys[u(found)], finalists.notes[u(found)] = key_of(strength, other, count), count
            finalists.partners[u(found)] = strength.codes[u(other)]
            found, word = found + 1, word & (word - u(1))
    return found


@step
def _rank_by_counting(finalists: Ranked, size: int, k: int, out: Ranked, start: int) -> None:
    for own in range(size):
        key, partner, rank = finalists.keys[u(own)], finalists.partners[u(own)], 0
        for other in range(size):
            rival = finalists.keys[u(other)]
            rank += (rival > key) | ((rival == key) & (finalists.partners[u(other)] < partner))
        if rank < k:
            at = u(start + rank)
            out.keys[at], out.partners[at], out.notes[at] = key, partner, finalists.notes[u(own)]


@step
def _rank_by_heap(finalists: Ranked, size: int, best: Heaps, out: Ranked, start: int) -> None:
    best.sizes[0], best.bars[0] = 0, 0
    for own in range(size):
        if finalists.keys[u(own)] >= best.bars[0]:
            offer(best, 0, finalists.keys[u(own)], finalists.partners[u(own)], finalists.notes[u(own)])
    sort_heap(best, 0)
    for rank in range(best.sizes[0]):
        at = u(start + rank)
        out.keys[at], out.partners[at], out.notes[at] = best.keys[rank], best.partners[rank], best.notes[rank]
