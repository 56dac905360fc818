"""Counts by basket size.

Long baskets hold everything together, so items are compared only within a band of baskets of about one size. Each size
below 16 is a band. Past that, a band is as wide as the square root of its first size. Baskets of one size make items
compete for room, and bands this narrow add less likeness between items than that takes away.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.model.dictionary import MAX_ITEMS, positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.schemas import array
from basketry.core.native.jit import bare, u

_EXACT_SIZES = 16
_COLLECTED_ROWS = 100_000
_BLOCK_BYTES = 1 << 23


def _first_sizes() -> Iterator[int]:
    size = 0
    while size <= MAX_ITEMS:
        yield size
        size += 1 if size < _EXACT_SIZES else max(math.isqrt(size), size // 32)


FIRST_SIZES = np.array(list(_first_sizes()))
"""The smallest size in each band."""


class Banded(NamedTuple):
    """Baskets over chosen items, each with the band of its whole size."""

    rows: Rows
    bands: np.ndarray  # int32

    @staticmethod
    def concat(chunks: list["Banded"]) -> "Banded":
        return Banded(Rows.concat([chunk.rows for chunk in chunks]), np.concatenate([chunk.bands for chunk in chunks]))


class Sizes(NamedTuple):
    """A lake's baskets by band, up to the last band that has any. All counts are by weight."""

    totals: np.ndarray  # int64
    counts: np.ndarray  # int64, a row for each of the chosen items

    @staticmethod
    def of(lake: Lake, codes: np.ndarray) -> "Sizes":
        """In one pass. Row `k` is that of item `codes[k]`."""
        labels = lake.items.labels.take(array(codes))
        partials = lake.chunks.map(partial(_count_items, labels, _banding(lake)))
        small = len(codes) * lake.engine.workers <= _COLLECTED_ROWS  # Streaming them takes a job for each partition.
        table = _summed(partials.collect() if small else partials, len(codes) + 1)
        return Sizes(table[-1], table[:-1])


def banded(lake: Lake, codes: np.ndarray) -> Chunks[Banded]:
    """Like `lake.rows(codes)`, in blocks of a few megabytes, and with the rows that have none of the items."""
    nbytes = min(_BLOCK_BYTES, lake.engine.memory // 8)
    return lake.chunks.map(partial(_blocks, lake.items.labels.take(array(codes)), _banding(lake), nbytes))


def _widened(table: np.ndarray, bands: int) -> np.ndarray:
    """Counts with empty bands added to make at least so many."""
    missing = bands - table.shape[1]
    return np.pad(table, [(0, 0), (0, missing)]) if missing > 0 else table


def _banding(lake: Lake) -> Callable[[Encoded], np.ndarray]:
    """At several levels, a basket's size leaves out the categories above its items."""
    parents = np.empty(0, np.int32) if lake.lineage is None else np.unique(lake.lineage.parents)
    return partial(_bands, lake.items.labels.take(array(parents[parents >= 0])))


def _bands(ancestors: pa.Array, chunk: Encoded) -> np.ndarray:
    sizes = chunk.rows.sums(positions(chunk.items.labels, ancestors) < 0) if len(ancestors) else chunk.rows.lengths()
    return (np.searchsorted(FIRST_SIZES, np.arange(sizes.max(initial=0) + 1), "right") - 1).astype(np.int32)[sizes]


def _summed(tables: Iterable[np.ndarray], height: int) -> np.ndarray:
    total = np.zeros((height, 1), np.int64)
    for table in tables:
        total = _widened(total, table.shape[1])
        total[:, : table.shape[1]] += table
    return total


def _blocks(
    labels: pa.Array, banding: Callable[[Encoded], np.ndarray], nbytes: int, chunks: Iterator[Encoded]
) -> Iterator[Banded]:
    held, size = [], 0
    for chunk in chunks:
        held.append(Banded(chunk.rows.recode(positions(chunk.items.labels, labels)), banding(chunk)))
        size += held[-1].rows.nbytes
        if size >= nbytes:
            joined, held, size = Banded.concat(held), [], 0
            yield joined
    if held:
        yield Banded.concat(held)


def _count_items(
    labels: pa.Array, banding: Callable[[Encoded], np.ndarray], chunks: Iterator[Encoded]
) -> Iterator[np.ndarray]:
    """A row for each label, and then one of all baskets."""
    table = np.zeros((len(labels) + 2, 1), np.int64)
    for chunk in chunks:
        bands, places = banding(chunk), positions(chunk.items.labels, labels)
        table = _widened(table, int(bands.max(initial=0)) + 1)
        _add_items(chunk.rows, bands, np.where(places < 0, np.int32(len(labels) + 1), places), table)
    yield table[:-1]


@bare
def _add_items(rows: Rows, bands: np.ndarray, places: np.ndarray, table: np.ndarray) -> None:
    """The last row of the table takes the items that were not chosen, and the one before it the baskets."""
    for r in range(len(bands)):
        band, weight = u(bands[r]), rows.weights[r]
        table[u(len(table) - 2), band] += weight
        for p in range(rows.offsets[r], rows.offsets[r + 1]):
            table[u(places[u(rows.items[u(p)])]), band] += weight
