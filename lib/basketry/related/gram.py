"""The Gram matrix of the baskets, and each item's neighbours in it.

A basket of n items weighs 1 / sqrt(n), so that a wholesaler's order does not outvote a hundred shoppers. The weights
are whole multiples of 1 / `UNIT`, which lets the pair matrix count them exactly.

A pair stands in the row of its rarer item. A wide matrix keeps the strongest pairs of each row. How many depends on the
number of items alone, so the model is the same under any `--memory`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.mining.pair_matrix.counting import pair_counts
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.model.encoded import Encoded
from basketry.core.model.errors import InputError
from basketry.core.model.lake import MAX_TOTAL, Lake
from basketry.core.model.rows import offsets_of
from basketry.core.model.run import Run
from basketry.related.heaps import Heaps
from basketry.related.regression import Gram, Neighbours
from basketry.related.strength import Strength

UNIT = 1024
CELLS, LEAST_ROW = 1 << 23, 48
"""A row keeps its share of the cells, but no fewer than the least."""
COMMON_ITEMS, NEIGHBOURS_OF_COMMON, NEIGHBOURS_OF_RARE = 8192, 160, 48
_SHRINKAGE = 30
"""Added to a partner's weighted count, so that a few chance meetings do not make it a neighbour."""
_CELL_BYTES, _NEIGHBOUR_BYTES = 24, 90


class Graph(NamedTuple):
    codes: np.ndarray
    """The items, lightest first. The others name them by their places here."""
    gram: Gram
    neighbours: Neighbours
    counts: np.ndarray
    """Of each item with each of its neighbours."""


class _Band(NamedTuple):
    """Some whole rows of the matrix."""

    first: int
    lengths: np.ndarray
    partners: np.ndarray
    counts: np.ndarray

    def cells(self) -> Matrix:
        rows = np.arange(self.first, self.first + len(self.lengths), dtype=np.int32)
        return Matrix(np.repeat(rows, self.lengths), self.partners, self.counts)


def graph_of(lake: Lake, run: Run, shares: Callable[[Encoded], np.ndarray] | None = None) -> Graph:
    """`shares` says how much of each basket of a chunk counts, if not all."""
    if lake.total > MAX_TOTAL // UNIT:
        raise InputError("the weights add up to more than 2^52: divide them, or give another --model")
    weighted = lake.part(lake.engine, lake.chunks.each(partial(_weighted, shares)))
    codes = weighted.items.frequent()
    width, diagonal = len(codes), weighted.items.counts[codes].astype(np.float64)
    longest = max(CELLS // max(width, 1), LEAST_ROW)
    capacities = np.where(np.arange(width) < width - COMMON_ITEMS, NEIGHBOURS_OF_RARE, NEIGHBOURS_OF_COMMON)
    capacities = np.minimum(capacities, width - 1)
    cells = min(width * min(longest, width // 2), lake.tally["pairs"])
    needed = _CELL_BYTES * cells + _NEIGHBOUR_BYTES * int(capacities.sum())
    Room.of(lake.engine).require(needed, f"the model of {width:,} items", "give --model cosine")

    strength = Strength(True, diagonal + _SHRINKAGE * UNIT, np.arange(width, dtype=np.int32))
    bands = pair_counts(weighted, codes, 1, run).map(partial(_bands, strength, longest)).collect() if cells else []
    bands.sort(key=lambda band: band.first)
    lengths, heaps = np.zeros(width, np.int64), Heaps.of(capacities)
    for band in reversed(bands):
        lengths[band.first : band.first + len(band.lengths)] = band.lengths
        strength.offer_both_ways(heaps, band.cells())
    nearest = heaps.ranked()
    partners = np.concatenate([np.empty(0, np.int32), *(band.partners for band in bands)])
    counts = np.concatenate([np.empty(0, np.int64), *(band.counts for band in bands)])
    gram = Gram(offsets_of(lengths), partners, counts, diagonal)
    return Graph(codes, gram, Neighbours(nearest.offsets, nearest.partners), nearest.notes)


def _weighted(shares: Callable[[Encoded], np.ndarray] | None, chunk: Encoded) -> Encoded:
    units = UNIT / np.sqrt(np.maximum(chunk.rows.lengths(), 1)) * (shares(chunk) if shares else 1)
    rows = chunk.rows._replace(weights=chunk.rows.weights * np.rint(units).astype(np.int64))
    return Encoded(rows if rows.weights.all() else rows.take(np.flatnonzero(rows.weights)), chunk.items).recounted()


def _bands(strength: Strength, longest: int, chunks: Iterator[Matrix]) -> Iterator[_Band]:
    """The pair matrix comes in chunks of whole rows."""
    for cells in chunks:
        if not len(cells.a):
            continue
        rows = cells.a - cells.a[0]
        lengths = np.bincount(rows)
        if lengths.max() > longest:
            lengths = np.minimum(lengths, longest)
            heaps = Heaps.of(lengths)
            strength.offer(heaps, cells._replace(a=rows))
            yield _Band(int(cells.a[0]), lengths, heaps.partners, heaps.notes)
        else:
            yield _Band(int(cells.a[0]), lengths, cells.b, cells.counts)
