"""The thresholded co-occurrence matrix of a lake.

Blocks of baskets are counted a band of the matrix's rows at a time, and each band is the sum over the blocks. Baskets
that fit in a worker are one block, whose bands need no summing.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.mining.pair_matrix.block import Block
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.mining.pair_matrix.partial import Summation
from basketry.core.model.balance import cut
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run

_SMALL = 100_000
_CELL_BYTES = 16
_GATHERED_CELL_BYTES = 96
"""With the copies in which a matrix on the driver is joined, and then listed by item."""


def pair_counts(lake: Lake, codes: np.ndarray, min_count: int, run: Run) -> Chunks[Matrix]:
    """The pairs among `codes`, by their places there, that at least `min_count` baskets hold.

    It is quickest with the rarest items first.
    """
    summation = Summation.of(lake, codes)
    if not lake.fits(codes) or summation.beats_gathering:
        partials = lake.chunks.map(partial(summation.partials, run))
        return partials.explore(partial(summation.total, min_count), len(summation.bands), run, even=True)
    block = Block.of(lake.shared(codes, min_length=2), len(codes))
    bands = cut(summation.costs, 1 if len(block.rows.items) < _SMALL else lake.engine.workers)
    return lake.engine.search(partial(_count, block, min_count), bands, run)


def is_small(lake: Lake, codes: np.ndarray, min_count: int) -> bool:
    """Whether the matrix is sure to be a small part of the driver's memory."""
    return _CELL_BYTES * _most_cells(lake, codes, min_count) <= lake.engine.shared_memory // 8


def pair_matrix(lake: Lake, codes: np.ndarray, min_count: int, run: Run) -> Matrix:
    """All of `pair_counts`, on the driver, whatever the run's row limit. A timeout leaves it incomplete.

    The lake remembers a small one, since a pipeline's questions mostly need the same matrix or a part of it.
    """
    with lake.remembering("pairs"):
        return _matrix(lake, codes, min_count, run)


def _matrix(lake: Lake, codes: np.ndarray, min_count: int, run: Run) -> Matrix:
    for known_codes, known_count, known in lake.remembered.get("pairs", ()):
        if known_count <= min_count and np.isin(codes, known_codes).all():
            return _part(known, known_codes, codes, min_count)
    with run.unlimited() as whole:
        chunks, room = pair_counts(lake, codes, min_count, whole), Room.of(lake.engine)
        if _GATHERED_CELL_BYTES * _most_cells(lake, codes, min_count) <= room.size:
            held = chunks.collect()
        else:
            held = room.gathered(chunks, _bytes_gathered, "the frequent pairs", "raise the threshold")
    matrix = Matrix.concat(sorted((cells for cells in held if len(cells.a)), key=lambda cells: cells.a[0]))
    if not run.stopped_by and _CELL_BYTES * len(matrix.a) <= lake.engine.shared_memory // 8:
        lake.remembered["pairs"] = [
            *lake.remembered.get("pairs", ())[-1:],
            (codes, min_count, matrix.first(len(matrix.a))),
        ]
    return matrix


def _most_cells(lake: Lake, codes: np.ndarray, min_count: int) -> int:
    return min(len(codes) ** 2 // 2, lake.tally["pairs"] // min_count)


def _bytes_gathered(cells: Matrix) -> int:
    return _GATHERED_CELL_BYTES * len(cells.a)


def _part(matrix: Matrix, own: np.ndarray, codes: np.ndarray, min_count: int) -> Matrix:
    """The cells among `codes` of a matrix over the items `own`."""
    places = np.full(own.max(initial=0) + 1, -1, np.int32)
    places[codes] = np.arange(len(codes))
    x, y = places[own[matrix.a]], places[own[matrix.b]]
    a, b = np.minimum(x, y), np.maximum(x, y)
    kept = np.flatnonzero((a >= 0) & (matrix.counts >= min_count))
    kept = kept[np.argsort(a[kept].astype(np.int64) * len(codes) + b[kept], kind="stable")]
    return Matrix(a, b, matrix.counts).take(kept)


def _count(block: Block, min_count: int, band: range, _split: Callable[[], bool]) -> Iterator[Matrix]:
    return block.counter(band)(band, min_count)
