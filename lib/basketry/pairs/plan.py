"""The `pairs` question."""

from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.mining.memory import Room
from basketry.core.mining.pair_matrix.counting import is_small, pair_counts, pair_matrix
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.lineage import Lineage
from basketry.core.model.ratios import ratio
from basketry.core.model.run import Run
from basketry.pairs.commonest import Commonest
from basketry.pairs.options import Pairs

SCHEMA = pa.schema([schemas.item("a"), schemas.item("b"), schemas.COUNT, schemas.SUPPORT, schemas.LIFT])


def answer(options: Pairs, lake: Lake, run: Run) -> Answer:
    min_count = run.details["min_count"] = options.threshold(lake.total)
    codes = lake.items.frequent(min_count)

    def counted(run: Run) -> Chunks[Matrix]:
        if is_small(lake, codes, min_count) and not lake.fits(codes):  # The lake remembers it for its next shuffle.
            return lake.engine.of([pair_matrix(lake, codes, min_count, run)])
        return pair_counts(lake, codes, min_count, run)

    def cells(run: Run) -> Chunks[Matrix]:
        return counted(run).each(partial(_unrelated, lake.lineage, codes)) if lake.lineage else counted(run)

    def chosen() -> Chunks[Matrix]:
        if options.top_per_item is None:
            return cells(run)
        with run.unlimited() as whole:
            kept = Commonest(codes, options.top_per_item, Room.of(lake.engine)).among(cells(whole))
        return lake.engine.of([] if run.stopped_by else [kept])

    measure = partial(measured, codes, lake.items.counts[codes], lake.total)
    return Answer(SCHEMA, lambda: chosen().each(measure), order=(("count", "descending"),))


def _unrelated(lineage: Lineage, codes: np.ndarray, cells: Matrix) -> Matrix:
    return cells.take(~lineage.related(codes[cells.a], codes[cells.b]))


def measured(codes: np.ndarray, counts: np.ndarray, total: int, cells: Matrix) -> pa.RecordBatch:
    a, b = codes[cells.a], codes[cells.b]
    support, lift = ratio([cells.counts], [total]), ratio([cells.counts, total], [counts[cells.a], counts[cells.b]])
    return schemas.batch(SCHEMA, np.minimum(a, b), np.maximum(a, b), cells.counts, support, lift)
