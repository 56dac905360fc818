"""Co-occurrence counts, one row of the matrix at a time.

An item's row is summed in a counter that stays in the cache, from the baskets that hold the item. So there is no
dense matrix, and memory follows the pairs that occur.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.data.rows import Rows, offsets_of
from basketry.jit import bare, prefetch, step, u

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


class _Holders(NamedTuple):
    """For each item of a band, where the baskets that hold it end, and their weights unless all are 1."""

    offsets: np.ndarray
    ends: np.ndarray
    weights: np.ndarray


def count_band(rows: Rows, width: int, band: range, min_count: int) -> Iterator[Matrix]:
    """The cells of some consecutive rows of the matrix that reach `min_count`."""
    if len(rows.items) >> 32:
        raise MemoryError("more than 2^32 items in one task: lower --memory, so that the baskets are taken in parts")
    sizes = np.zeros(len(band) + 1, np.int64)
    _count_holders(rows.items, band.start, sizes)
    offsets = offsets_of(sizes[:-1])
    weighted = rows.weights.max(initial=1) > 1
    holders = _Holders(offsets, np.zeros(offsets[-1] + _AHEAD, np.uint32), np.empty(offsets[-1] * weighted, np.int64))
    _list_holders(rows, band.start, offsets[:-1].copy(), holders)
    counter, out = np.zeros(width, np.int64), Matrix.empty(_BUFFER + width)
    item = band.start
    while item < band.stop:
        item, size = _count(rows.items, holders, band.start, item, min_count, counter, out)
        yield Matrix(*(column[:size].copy() for column in out))


def sum_band(partials: list[Rows], width: int, first: int, min_count: int) -> Iterator[Matrix]:
    """Add up partial matrices of one band. In each, row `r` lists cells of item `first + r`; `weights` are per cell."""
    whole = Rows.concat([partial._replace(weights=partial.offsets[1:]) for partial in partials])
    counts = np.concatenate([partial.weights for partial in partials], dtype=np.int64)
    height = len(partials[0].offsets) - 1
    counter, out = np.zeros(width, np.int64), Matrix.empty(_BUFFER + width)
    item = first
    while item < first + height:
        item, size = _sum(whole.offsets, whole.items, counts, first, height, item, min_count, counter, out)
        yield Matrix(*(column[:size].copy() for column in out))


@bare
def _count_holders(items: np.ndarray, first: int, sizes: np.ndarray) -> None:
    outside = u(len(sizes) - 1)
    for item in items:
        if u(item - first) < outside:
            sizes[u(item - first)] += 1


@bare
def _list_holders(rows: Rows, first: int, cursor: np.ndarray, holders: _Holders) -> None:
    for r in range(len(rows.weights)):
        end = rows.offsets[r + 1]
        for p in range(rows.offsets[r], end):
            place = u(rows.items[u(p)] - first)
            if place < u(len(cursor)):
                holders.ends[u(cursor[place])] = end
                if len(holders.weights):
                    holders.weights[u(cursor[place])] = rows.weights[r]
                cursor[place] += 1


@bare
def _count(
    items: np.ndarray, holders: _Holders, first: int, item: int, min_count: int, counter: np.ndarray, out: Matrix
) -> tuple[int, int]:
    """Count rows from `item` on, until it is time to pause. Returns the next item and the number of cells out."""
    size = work = 0
    while item - first < len(holders.offsets) - 1 and size < _BUFFER and work < _WORK_PER_PAUSE:
        start, stop = holders.offsets[item - first], holders.offsets[item - first + 1]
        sparse = 64 * (stop - start) < len(counter) - item
        touched = size
        for h in range(start, stop):
            prefetch(items, np.int64(holders.ends[u(h + _AHEAD)]) - 1)
            prefetch(items, np.int64(holders.ends[u(h + _AHEAD)]) - 12)
            weight = holders.weights[u(h)] if len(holders.weights) else 1
            # A basket is sorted and holds the item, so walking back from its end meets exactly the later items.
            end = p = np.int64(holders.ends[u(h)]) - 1
            while items[u(p)] != item:
                other = u(items[u(p)])
                if sparse and counter[other] == 0:
                    out.b[u(touched)] = other
                    touched += 1
                counter[other] += weight
                p -= 1
            work += end - p + 8
        size = _drain(item, min_count, counter, out, size, touched if sparse else -1)
        item += 1
    return item, size


@bare
def _sum(
    offsets: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    first: int,
    height: int,
    item: int,
    min_count: int,
    counter: np.ndarray,
    out: Matrix,
) -> tuple[int, int]:
    size = 0
    while item < first + height and size < _BUFFER:
        touched = size
        for row in range(item - first, len(offsets) - 1, height):
            for p in range(offsets[row], offsets[row + 1]):
                other = u(columns[u(p)])
                out.b[u(touched)] = other
                touched += counter[other] == 0
                counter[other] += counts[u(p)]
        size = _drain(item, min_count, counter, out, size, touched if 32 * (touched - size) < len(counter) else -1)
        item += 1
    return item, size


@step
def _drain(item: int, min_count: int, counter: np.ndarray, out: Matrix, size: int, touched: int) -> int:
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
