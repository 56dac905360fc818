"""Co-occurrence counts, one row of the matrix at a time.

An item's row is summed in a counter that stays in the cache, from the baskets that hold the item. So memory follows
the pairs that occur, not the square of the items.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows, offsets_of
from basketry.core.native.jit import bare, prefetch, step, u

_BUFFER = 1 << 18
_WORK_PER_PAUSE = 30_000_000
_AHEAD = 16


class Matrix(NamedTuple):
    """Cells of the upper triangle: `a < b`, in order of `a` and then `b`."""

    a: np.ndarray  # int32
    b: np.ndarray  # int32
    counts: np.ndarray  # int64

    @staticmethod
    def empty(size: int = 0) -> "Matrix":
        return Matrix(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.int64))

    @staticmethod
    def concat(chunks: Sequence["Matrix"]) -> "Matrix":
        return Matrix(*map(np.concatenate, zip(Matrix.empty(), *chunks, strict=True)))

    def take(self, places: np.ndarray) -> "Matrix":
        return Matrix(*(column[places] for column in self))

    def first(self, size: int) -> "Matrix":
        return Matrix(*(column[:size].copy() for column in self))


class Holders(NamedTuple):
    """For each item of a band, where the baskets that hold it end, and their weights unless all are 1."""

    first: int
    offsets: np.ndarray
    ends: np.ndarray
    weights: np.ndarray
    total: int
    """The weight of all the baskets."""

    @staticmethod
    def of(rows: Rows, band: range) -> "Holders":
        if len(rows.items) >> 32:
            raise MemoryError("over 2^32 items in one task: lower --memory, so that the baskets are taken in parts")
        sizes = np.zeros(len(band), np.int64)
        _count_holders(rows.items, band.start, sizes)
        offsets = offsets_of(sizes)
        weights = np.empty(offsets[-1] if rows.weights.max(initial=1) > 1 else 0, np.int64)
        ends = np.zeros(offsets[-1] + _AHEAD, np.uint32)
        holders = Holders(band.start, offsets, ends, weights, int(rows.weights.sum()))
        _list_holders(rows, offsets[:-1].copy(), holders)
        return holders


def count_band(rows: Rows, holders: Holders, width: int, band: range, min_count: int) -> Iterator[Matrix]:
    """The cells of some consecutive rows of the matrix that reach `min_count`. The holders must cover the band."""
    item = band.start
    counter, out = np.zeros(width, np.int32 if holders.total < 2**31 else np.int64), buffer(width)
    while item < band.stop:
        item, size = _count(rows.items, holders, item, band.stop, min_count, counter, out)
        yield out.first(size)


def buffer(width: int) -> Matrix:
    """Room for what a kernel may write: it pauses only between rows."""
    return Matrix.empty(_BUFFER + width)


@step
def is_full(size: int) -> bool:
    return size >= _BUFFER


@bare
def _count_holders(items: np.ndarray, first: int, sizes: np.ndarray) -> None:
    for item in items:
        if u(item - first) < u(len(sizes)):
            sizes[u(item - first)] += 1


@bare
def _list_holders(rows: Rows, cursor: np.ndarray, holders: Holders) -> None:
    for r in range(len(rows.weights)):
        end = rows.offsets[r + 1]
        for p in range(rows.offsets[r], end):
            place = u(rows.items[u(p)] - holders.first)
            if place < u(len(cursor)):
                at = cursor[place]
                prefetch(holders.ends, at + 24)
                holders.ends[u(at)], cursor[place] = end, at + 1
                if len(holders.weights):
                    holders.weights[u(at)] = rows.weights[r]


@bare
def _count(
    items: np.ndarray, holders: Holders, item: int, stop: int, min_count: int, counter: np.ndarray, out: Matrix
) -> tuple[int, int]:
    """Count rows from `item` on, until it is time to pause. Returns the next item and the number of cells out."""
    size = work = 0
    while item < stop and not is_full(size) and work < _WORK_PER_PAUSE:
        baskets = holders.offsets[item - holders.first + 1] - holders.offsets[item - holders.first]
        if 64 * baskets < len(counter) - item:
            steps, touched = add_row(items, holders, item, counter, 0, out.b, size)
        else:
            steps, touched = add_row(items, holders, item, counter, 0, out.b, -1)
        size = drain(item, min_count, counter, out, size, touched)
        item, work = item + 1, work + steps
    return item, size


@step
def last_item(items: np.ndarray, holders: Holders, h: int) -> int:
    """The place of a holder's last item. Holders are met in order, so a later one is fetched meanwhile."""
    prefetch(items, np.int64(holders.ends[u(h + _AHEAD)]) - 1)
    prefetch(items, np.int64(holders.ends[u(h + _AHEAD)]) - 15)
    return int(np.int64(holders.ends[u(h)]) - 1)


@step
def add_row(
    items: np.ndarray, holders: Holders, item: int, counter: np.ndarray, base: int, columns: np.ndarray, touched: int
) -> tuple[int, int]:
    """Add an item's pairs to `counter[base + other]`. Unless `touched` is -1, list the new columns from there on.

    Returns the work done, and where that list ends.
    """
    steps, listing = 0, touched >= 0
    for h in range(holders.offsets[item - holders.first], holders.offsets[item - holders.first + 1]):
        weight = holders.weights[u(h)] if len(holders.weights) else 1
        # A basket is sorted and holds the item, so walking back from its end meets exactly the later items.
        end = p = last_item(items, holders, h)
        while items[u(p)] != item:
            other = items[u(p)]
            if listing and counter[u(base + other)] == 0:
                columns[u(touched)] = other
                touched += 1
            counter[u(base + other)] += weight
            p -= 1
        steps += end - p + 8
    return steps, touched


@step
def drain(item: int, min_count: int, counter: np.ndarray, out: Matrix, size: int, touched: int) -> int:
    """Move the row from the counter to `out`. Its columns are `out.b[size:touched]`, or with -1 must be found."""
    start = size
    if touched < 0:
        for other in range(item + 1, len(counter)):
            out.b[u(size)], out.counts[u(size)] = other, counter[u(other)]
            size += counter[u(other)] >= min_count
            counter[u(other)] = 0
    else:
        for k in range(start, touched):
            other = out.b[u(k)]
            if counter[u(other)] >= min_count:
                out.b[u(size)] = other
                size += 1
            else:
                counter[u(other)] = 0
        _shell_sort(out.b, start, size)
        for k in range(start, size):
            out.counts[u(k)], counter[u(out.b[u(k)])] = counter[u(out.b[u(k)])], 0
    for k in range(start, size):
        out.a[u(k)] = item
    return size


@step
def _shell_sort(values: np.ndarray, start: int, stop: int) -> None:
    gap = 1
    while 3 * gap < stop - start:
        gap = 3 * gap + 1
    while gap:
        for k in range(start + gap, stop):
            value, at = values[u(k)], k
            while at - gap >= start and values[u(at - gap)] > value:
                values[u(at)] = values[u(at - gap)]
                at -= gap
            values[u(at)] = value
        gap //= 3
