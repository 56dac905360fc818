"""Partial matrices: what one partition has counted, and their sum, a band of rows at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from basketry.core.mining.pair_matrix.kernel import Holders, Matrix, add_row, buffer, count_band, drain, is_full
from basketry.core.model.dictionary import positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.rows import Rows, narrow, offsets_of, rechunk
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, u

T = TypeVar("T")


class Partial(NamedTuple):
    """A band's rows, in the narrowest types that hold them. Without `columns`, each row has all its cells."""

    lengths: np.ndarray
    columns: np.ndarray | None
    counts: np.ndarray


def sparse_partials(
    width: int, bands: list[range], nbytes: int, run: Run, chunks: Iterator[Rows]
) -> Iterator[tuple[int, Partial]]:
    """The pairs that occur in each `nbytes` of a partition's baskets, by band."""
    for rows in rechunk(chunks, nbytes):
        holders = Holders.of(rows, range(width))
        for key, band in enumerate(bands):
            if run.out_of_time():  # Then no band is summed either, so no partial count passes for a whole one.
                return
            lengths, columns, counts = np.zeros(len(band), np.int64), [], []
            for cells in count_band(rows, holders, width, band, 1):
                lengths += np.diff(np.searchsorted(cells.a, np.arange(band.start, band.stop + 1, dtype=np.int32)))
                columns.append(narrow(cells.b))
                counts.append(narrow(cells.counts))
            yield key, Partial(lengths, np.concatenate(columns), np.concatenate(counts))


def dense_partials(
    width: int, bands: list[range], run: Run, add: Callable[[T, np.ndarray, np.ndarray], None], chunks: Iterator[T]
) -> Iterator[tuple[int, Partial]]:
    """A partition's whole triangle, by band: for when its pairs far outnumber the cells, and counts stay below 2^31.

    `add(chunk, starts, cells)` counts one chunk. Row `a` of the triangle begins at `cells[starts[a]]`.
    """
    lengths = np.arange(width - 1, -1, -1)
    starts = offsets_of(lengths)
    cells, counted = np.zeros(starts[-1], np.int32), False
    for chunk in chunks:
        if run.out_of_time():
            return
        add(chunk, starts, cells)
        counted = True
    for key, band in enumerate(bands if counted else ()):
        yield key, Partial(lengths[band.start : band.stop], None, narrow(cells[starts[band.start] : starts[band.stop]]))


def add_baskets(rows: Rows, starts: np.ndarray, cells: np.ndarray) -> None:
    _add(rows.items, Holders.of(rows, range(len(starts) - 1)), starts, cells)


def add_stored(labels: pa.Array, chunk: Encoded, starts: np.ndarray, cells: np.ndarray) -> None:
    """Stored counts have a row for each pair, which goes straight to its cell."""
    _add_pairs(chunk.rows, positions(chunk.items.labels, labels), starts, cells)


def total(partials: Iterator[Partial], width: int, band: range, min_count: int) -> Iterator[Matrix]:
    """The cells of a band whose sum reaches `min_count`."""
    first = next(partials)
    if first.columns is None:
        yield _dense_total(first, partials, band, min_count)
        return
    lengths, columns, counts = zip(first, *partials, strict=True)
    offsets = offsets_of(np.concatenate(lengths))
    summands = np.concatenate(columns, dtype=np.int32), np.concatenate(counts, dtype=np.int64)
    counter, out, item = np.zeros(width, np.int64), buffer(width), band.start
    while item < band.stop:
        item, size = _sum(offsets, *summands, band.start, len(band), item, min_count, counter, out)
        yield out.first(size)


def _dense_total(first: Partial, others: Iterator[Partial], band: range, min_count: int) -> Matrix:
    counts, starts = first.counts.astype(np.int32), offsets_of(first.lengths)
    for partial in others:
        counts += partial.counts
    cells = np.flatnonzero(counts >= min(min_count, 2**31 - 1))
    row = np.searchsorted(starts, cells, side="right") - 1
    a = (band.start + row).astype(np.int32)
    return Matrix(a, (a + 1 + cells - starts[row]).astype(np.int32), counts[cells].astype(np.int64))


@bare
def _add(items: np.ndarray, holders: Holders, starts: np.ndarray, cells: np.ndarray) -> None:
    for item in range(len(starts) - 1):
        add_row(items, holders, item, cells, starts[item] - item - 1, items, -1)


@bare
def _add_pairs(rows: Rows, places: np.ndarray, starts: np.ndarray, cells: np.ndarray) -> None:
    for r in range(len(rows.weights)):
        if rows.offsets[r + 1] - rows.offsets[r] == 2:
            x, y = places[u(rows.items[u(rows.offsets[r])])], places[u(rows.items[u(rows.offsets[r] + 1)])]
            if min(x, y) >= 0:
                cells[u(starts[u(min(x, y))] + abs(x - y) - 1)] += rows.weights[r]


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
    """The partial matrices stand end to end, so an item's rows are `height` apart."""
    size = 0
    while item < first + height and not is_full(size):
        touched = size
        for row in range(item - first, len(offsets) - 1, height):
            for p in range(offsets[row], offsets[row + 1]):
                other = u(columns[u(p)])
                out.b[u(touched)] = other
                touched += counter[other] == 0
                counter[other] += counts[u(p)]
        size = drain(item, min_count, counter, out, size, touched if 32 * (touched - size) < len(counter) else -1)
        item += 1
    return item, size
