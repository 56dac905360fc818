"""The thresholded co-occurrence matrix of a lake."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from basketry.data.lake import Lake
from basketry.data.rows import Rows, offsets_of, slabs
from basketry.engines.base import Parts, Plan
from basketry.pairs.kernel import Matrix, count_band, sum_band
from basketry.run import Run

_SMALL = 100_000


def pair_counts(lake: Lake, codes: np.ndarray, min_count: int, run: Run) -> Parts[Matrix]:
    """The pairs among `codes`, by their places there, that at least `min_count` baskets hold.

    Baskets that fit are shared, and each task counts a band of rows whole. Otherwise each partition counts its own
    baskets, and the partial matrices are summed band by band. It is quickest with the rarest items first.
    """
    engine, width = lake.engine, len(codes)
    if lake.fits(codes):
        return pairs_of(lake, lake.gather(codes, min_length=2), codes, min_count, run)
    size = lake.nbytes(codes)
    bands = cut(_costs(lake, codes), max(2 * engine.workers, 32 * size // engine.memory))
    partials = lake.rows(codes, min_length=2).map(partial(_partials, width, bands, engine.memory // 6, run))
    return partials.explore(partial(_total, width, bands, min_count), run)


def pairs_of(lake: Lake, rows: Rows, codes: np.ndarray, min_count: int, run: Run) -> Parts[Matrix]:
    """`pair_counts`, for baskets that have been gathered."""
    bands = cut(_costs(lake, codes), 1 if len(rows.items) < _SMALL else lake.engine.workers)
    return lake.engine.search(partial(_count, rows, len(codes), min_count), bands, run)


def pair_matrix(lake: Lake, codes: np.ndarray, min_count: int, run: Run) -> Matrix:
    """All of `pair_counts`, on the driver, whatever the run's row limit. A timeout leaves it incomplete."""
    unlimited = replace(run, limit=None, serial=False)
    matrix = join(pair_counts(lake, codes, min_count, unlimited).collect())
    if unlimited.stopped_by:
        run.stop(unlimited.stopped_by)
    return matrix


def join(pieces: list[Matrix]) -> Matrix:
    pieces = sorted((piece for piece in pieces if len(piece.a)), key=lambda piece: piece.a[0])
    return Matrix(*map(np.concatenate, zip(Matrix.empty(), *pieces, strict=True)))


def cut(costs: np.ndarray, count: int) -> list[range]:
    """At most `count` runs of consecutive places, of about equal cost."""
    total = np.cumsum(costs, dtype=np.float64)
    inner = np.searchsorted(total, np.linspace(0, costs.sum(dtype=np.float64), min(count, len(costs)) + 1)[1:-1])
    return [range(start, stop) for start, stop in pairwise([0, *inner.tolist(), len(costs)]) if start < stop]


def _costs(lake: Lake, codes: np.ndarray) -> np.ndarray:
    """A row costs a visit to each basket with the item, and a step for each later item expected there."""
    counts = lake.items.counts[codes].astype(np.float64)
    return counts * (12 + (counts.sum() - np.cumsum(counts)) / max(lake.total, 1))


def _count(rows: Rows, width: int, min_count: int, band: range, _split: Callable[[], bool]) -> Iterator[Matrix]:
    return count_band(rows, width, band, min_count)


def _partials(
    width: int, bands: list[range], nbytes: int, run: Run, pieces: Iterator[Rows]
) -> Iterator[tuple[int, Rows]]:
    for rows in slabs(pieces, nbytes):
        for key, band in enumerate(bands):
            if run.out_of_time():  # Then no band is summed either, so no partial count passes for a whole one.
                return
            lengths, columns, counts = np.zeros(len(band), np.int64), [], []
            for cells in count_band(rows, width, band, 1):
                lengths += np.diff(np.searchsorted(cells.a, np.arange(band.start, band.stop + 1, dtype=np.int32)))
                columns.append(cells.b.astype(np.min_scalar_type(width)))
                counts.append(cells.counts.astype(np.min_scalar_type(-1 - cells.counts.max(initial=0))))
            yield key, Rows(offsets_of(lengths), np.concatenate(columns), np.concatenate(counts))


def _total(width: int, bands: list[range], min_count: int, key: int, partials: Iterator[Rows]) -> Plan:
    return lambda band, _split: sum_band(list(partials), width, band.start, min_count), [bands[key]]
