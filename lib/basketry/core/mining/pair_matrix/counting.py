"""The thresholded co-occurrence matrix of a lake."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from basketry.core.mining.pair_matrix import long
from basketry.core.mining.pair_matrix.kernel import Holders, Matrix, count_band
from basketry.core.mining.pair_matrix.partial import (
    Partial,
    add_baskets,
    add_stored,
    dense_partials,
    sparse_partials,
    total,
)
from basketry.core.mining.pair_matrix.sieve import table_of
from basketry.core.model.balance import cut
from basketry.core.model.engine import Chunks, Plan
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, rechunk
from basketry.core.model.run import Run
from basketry.core.model.schemas import array

_SMALL = 100_000
_CELL_BYTES = 16
_CHUNK_BYTES = 1 << 25
_LARGE_BYTES = 1 << 29
"""Past this, or past a few triangles' size, gathering the baskets costs more than a triangle for each partition."""


def pair_counts(lake: Lake, codes: np.ndarray, min_count: int, run: Run) -> Chunks[Matrix]:
    """The pairs among `codes`, by their places there, that at least `min_count` baskets hold.

    Baskets that fit are shared, and each task counts a band of rows whole. Otherwise each partition counts its own
    baskets, and the partial matrices are summed band by band. It is quickest with the rarest items first.
    """
    engine, width = lake.engine, len(codes)
    cells = width * (width - 1) // 2
    pairs = lake.tally["rows" if lake.pairs_only else "pairs"]
    dense = 0 < 4 * cells <= engine.memory // 2 and lake.total < 2**31 - 1 and pairs >= 2 * cells * engine.workers
    large = lake.nbytes(codes) > min(_LARGE_BYTES, _CHUNK_BYTES + 16 * cells * engine.workers)
    if lake.fits(codes) and not (dense and (lake.pairs_only or large)):
        return pairs_of(lake, lake.gather(codes, min_length=2), codes, min_count, run)
    rows = lake.rows(codes, min_length=2)
    if dense:
        bands = cut(np.arange(width, 0, -1), max(2 * engine.workers, 256 * cells // engine.memory))
        triangles = partial(dense_partials, width, bands, run)
        if lake.pairs_only:
            partials = lake.chunks.map(partial(triangles, partial(add_stored, lake.items.labels.take(array(codes)))))
        else:
            partials = rows.map(partial(rechunk, nbytes=_CHUNK_BYTES)).map(partial(triangles, add_baskets))
    else:
        bands = cut(_costs(lake, codes), max(2 * engine.workers, 32 * lake.nbytes(codes) // engine.memory))
        partials = rows.map(partial(sparse_partials, width, bands, engine.memory // 6, run))
    return partials.explore(partial(_total, width, bands, min_count), run)


def pairs_of(lake: Lake, rows: Rows, codes: np.ndarray, min_count: int, run: Run) -> Chunks[Matrix]:
    """`pair_counts`, for baskets that have been gathered."""
    if len(table := table_of(rows, len(codes))):
        bands = cut(lake.items.counts[codes] * np.arange(len(codes), 0.0, -1), lake.engine.workers)
        holders = rows.transpose(len(codes))
        return lake.engine.search(partial(_count_long, table, rows.weights, holders, min_count), bands, run)
    bands = cut(_costs(lake, codes), 1 if len(rows.items) < _SMALL else lake.engine.workers)
    return lake.engine.search(partial(_count, rows, len(codes), min_count), bands, run)


def is_small(lake: Lake, codes: np.ndarray, min_count: int) -> bool:
    """Whether the matrix is sure to be a small part of the driver's memory."""
    return _CELL_BYTES * min(len(codes) ** 2 // 2, lake.tally["pairs"] // min_count) <= lake.engine.shared_memory // 8


def pair_matrix(lake: Lake, codes: np.ndarray, min_count: int, run: Run) -> Matrix:
    """All of `pair_counts`, on the driver, whatever the run's row limit. A timeout leaves it incomplete.

    The lake remembers a small one, since a pipeline's questions mostly need the same matrix or a part of it.
    """
    for known_codes, known_count, known in lake.remembered.get("pairs", ()):
        if known_count <= min_count and np.isin(codes, known_codes).all():
            return _part(known, known_codes, codes, min_count)
    with run.unlimited() as whole:
        matrix = join(pair_counts(lake, codes, min_count, whole).collect())
    if not run.stopped_by and _CELL_BYTES * len(matrix.a) <= lake.engine.shared_memory // 8:
        lake.remembered["pairs"] = [
            *lake.remembered.get("pairs", ())[-1:],
            (codes, min_count, matrix.first(len(matrix.a))),
        ]
    return matrix


def join(chunks: list[Matrix]) -> Matrix:
    chunks = sorted((chunk for chunk in chunks if len(chunk.a)), key=lambda chunk: chunk.a[0])
    return Matrix(*map(np.concatenate, zip(Matrix.empty(), *chunks, strict=True)))


def _part(matrix: Matrix, own: np.ndarray, codes: np.ndarray, min_count: int) -> Matrix:
    """The cells among `codes` of a matrix over the items `own`."""
    places = np.full(own.max(initial=0) + 1, -1, np.int32)
    places[codes] = np.arange(len(codes))
    x, y = places[own[matrix.a]], places[own[matrix.b]]
    a, b = np.minimum(x, y), np.maximum(x, y)
    kept = np.flatnonzero((a >= 0) & (matrix.counts >= min_count))
    kept = kept[np.argsort(a[kept].astype(np.int64) * len(codes) + b[kept], kind="stable")]
    return Matrix(a[kept], b[kept], matrix.counts[kept])


def _costs(lake: Lake, codes: np.ndarray) -> np.ndarray:
    """A row costs a visit to each basket with the item, and a step for each later item expected there."""
    counts = lake.items.counts[codes].astype(np.float64)
    return counts * (12 + (counts.sum() - np.cumsum(counts)) / max(lake.total, 1))


def _count(rows: Rows, width: int, min_count: int, band: range, _split: Callable[[], bool]) -> Iterator[Matrix]:
    return count_band(rows, Holders.of(rows, band), width, band, min_count)


def _count_long(
    table: np.ndarray, weights: np.ndarray, holders: Rows, min_count: int, band: range, _split: Callable[[], bool]
) -> Iterator[Matrix]:
    return long.count_band(table, weights, holders, band, min_count)


def _total(width: int, bands: list[range], min_count: int, key: int, partials: Iterator[Partial]) -> Plan:
    return lambda band, _split: total(partials, width, band, min_count), [bands[key]]
