"""The `pairs` question."""

from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.mining.pair_matrix.counting import is_small, pair_counts, pair_matrix
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.ratios import ratio
from basketry.core.model.run import Run
from basketry.pairs.options import Pairs

SCHEMA = pa.schema([schemas.item("a"), schemas.item("b"), schemas.COUNT, schemas.SUPPORT, schemas.LIFT])


def answer(options: Pairs, lake: Lake, run: Run) -> Answer:
    min_count = run.details["min_count"] = options.threshold(lake.total)
    codes = lake.items.frequent(min_count)

    def cells() -> Chunks[Matrix]:
        if options.top_per_item is None and (lake.fits(codes) or not is_small(lake, codes, min_count)):
            return pair_counts(lake, codes, min_count, run)
        matrix = pair_matrix(lake, codes, min_count, run)
        if options.top_per_item is None:
            return lake.engine.of([matrix])
        return lake.engine.of([] if run.stopped_by else [top_per_item(matrix, codes, options.top_per_item)])

    measure = partial(measured, codes, lake.items.counts[codes], lake.total)
    return Answer(SCHEMA, lambda: cells().each(measure), order=(("count", "descending"),))


def top_per_item(cells: Matrix, codes: np.ndarray, most: int) -> Matrix:
    """The cells among the `most` commonest of either of their items. Ties go to the partner with the first label."""
    item, partner = np.concatenate([cells.a, cells.b]), np.concatenate([cells.b, cells.a])
    order = np.lexsort((codes[partner], -np.tile(cells.counts, 2), item))
    place = np.arange(len(order)) - np.searchsorted(item[order], item[order])
    kept = np.unique(order[place < most] % max(len(cells.a), 1))
    return Matrix(*(column[kept] for column in cells))


def measured(codes: np.ndarray, counts: np.ndarray, total: int, cells: Matrix) -> pa.RecordBatch:
    a, b = codes[cells.a], codes[cells.b]
    lift = ratio([cells.counts, total], [counts[cells.a], counts[cells.b]])
    return schemas.batch(SCHEMA, np.minimum(a, b), np.maximum(a, b), cells.counts, ratio([cells.counts], [total]), lift)
