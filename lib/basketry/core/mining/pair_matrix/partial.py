"""Partial matrices: what one partition has counted, and their sum, a band of rows at a time."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.mining.pair_matrix.block import Block
from basketry.core.mining.pair_matrix.kernel import Holders, Matrix, add_row, buffer, drain, is_full
from basketry.core.model.balance import cut
from basketry.core.model.dictionary import positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.engine import Plan
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, narrow, offsets_of, rechunk
from basketry.core.model.run import Run
from basketry.core.model.schemas import array
from basketry.core.native.jit import bare, u

_BLOCK_BYTES = 1 << 25
_LARGE_BYTES = 1 << 29


class Partial(NamedTuple):
    """A band's rows, in the narrowest types that hold them. Without `columns`, each row has all its cells."""

    lengths: np.ndarray
    columns: np.ndarray | None
    counts: np.ndarray


class Summation(NamedTuple):
    """How a lake's partitions count their baskets, and how their counts are summed."""

    labels: pa.Array
    costs: np.ndarray
    """Of counting each row of the matrix."""
    bands: list[range]
    block_bytes: int
    dense: bool
    """Whether a partition adds all its blocks up in one triangle, since its pairs far outnumber the cells."""
    stored: bool
    """Whether the rows are stored counts, each of which goes straight to its cell."""
    beats_gathering: bool
    """Past a few triangles' size, gathering the baskets costs more than a triangle for each partition."""

    @staticmethod
    def of(lake: Lake, codes: np.ndarray) -> "Summation":
        engine, width, nbytes, memory = lake.engine, len(codes), lake.nbytes(codes), max(lake.engine.memory, 1)
        cells, pairs = width * (width - 1) // 2, lake.tally["rows" if lake.pairs_only else "pairs"]
        dense = 0 < 4 * cells <= memory // 2 and lake.total < 2**31 - 1 and pairs >= 2 * cells * engine.workers
        # A row costs a visit to each basket with the item, and a step for each later item expected there.
        counts = lake.items.counts[codes].astype(np.float64)
        costs = counts * (12 + (counts.sum() - np.cumsum(counts)) / max(lake.total, 1))
        if dense:
            block_bytes, sizes, needed = _BLOCK_BYTES, np.arange(width, 0, -1), 256 * cells
        else:
            block_bytes, sizes = memory // 6 + 1, costs
            unweighted = pairs * min(1, lake.tally["rows"] / max(lake.total, 1))
            needed = max(32 * nbytes, int(16 * min(unweighted, cells * (nbytes // block_bytes + engine.workers))))
        large = lake.pairs_only or nbytes > min(_LARGE_BYTES, _BLOCK_BYTES + 16 * cells * engine.workers)
        labels, bands = lake.items.labels.take(array(codes)), cut(sizes, max(2 * engine.workers, needed // memory))
        return Summation(labels, costs, bands, block_bytes, dense, lake.pairs_only, dense and large)

    def partials(self, run: Run, chunks: Iterator[Encoded]) -> Iterator[tuple[int, Partial]]:
        """A partition's counts, by band."""
        for keyed in self._of_triangle(run, chunks) if self.dense else self._of_blocks(chunks):
            if run.out_of_time():  # Then no band is summed either, so no partial count passes for a whole one.
                return
            yield keyed

    def total(self, min_count: int, key: int, partials: Iterator[Partial]) -> Plan:
        return lambda band, _split: _total(partials, len(self.labels), band, min_count), [self.bands[key]]

    def _blocks(self, chunks: Iterator[Encoded]) -> Iterator[Rows]:
        coded = (chunk.rows.recode(positions(chunk.items.labels, self.labels), 2) for chunk in chunks)
        return rechunk(coded, self.block_bytes)

    def _of_blocks(self, chunks: Iterator[Encoded]) -> Iterator[tuple[int, Partial]]:
        for rows in self._blocks(chunks):
            count = Block.of(rows, len(self.labels)).counter(range(len(self.labels)))
            for key, band in enumerate(self.bands):
                lengths, columns, counts = np.zeros(len(band), np.int64), [], []
                for cells in count(band, 1):
                    lengths += np.diff(np.searchsorted(cells.a, np.arange(band.start, band.stop + 1, dtype=np.int32)))
                    columns.append(narrow(cells.b))
                    counts.append(narrow(cells.counts))
                yield key, Partial(lengths, np.concatenate(columns), np.concatenate(counts))

    def _of_triangle(self, run: Run, chunks: Iterator[Encoded]) -> Iterator[tuple[int, Partial]]:
        """Row `a` of the triangle begins at `cells[starts[a]]`."""
        lengths = np.arange(len(self.labels) - 1, -1, -1)
        starts = offsets_of(lengths)
        cells, in_time = np.zeros(starts[-1], np.int32), takewhile(lambda _: not run.out_of_time(), chunks)
        if self.stored:
            for chunk in in_time:
                _add_pairs(chunk.rows, positions(chunk.items.labels, self.labels), starts, cells)
        else:
            for rows in self._blocks(in_time):
                _add(rows.items, Holders.of(rows, range(len(lengths))), starts, cells)
        for key, band in enumerate(self.bands if cells.any() else ()):
            own = cells[starts[band.start] : starts[band.stop]]
            yield key, Partial(lengths[band.start : band.stop], None, narrow(own))


def _total(partials: Iterator[Partial], width: int, band: range, min_count: int) -> Iterator[Matrix]:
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
