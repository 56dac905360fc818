"""Counts without a threshold. A row with `a` and `b` is a pair, with `a` alone an item, and with neither the total."""

from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.mining.pair_matrix.counting import pair_counts
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.counts.options import Counts

SCHEMA = pa.schema([schemas.item("a"), schemas.item("b"), schemas.COUNT])


def answer(_options: Counts, lake: Lake, run: Run) -> Answer:
    codes = lake.items.frequent()

    def totals() -> Chunks[pa.RecordBatch]:
        items = pa.concat_arrays([pa.nulls(1, pa.int32()), schemas.array(codes)])
        counts = np.append(lake.total, lake.items.counts[codes])
        return lake.engine.of([schemas.batch(SCHEMA, items, pa.nulls(len(items), pa.int32()), counts)])

    return Answer(
        SCHEMA,
        lambda: lake.engine.concat([totals, lambda: pair_counts(lake, codes, 1, run).each(partial(_pairs, codes))]),
    )


def _pairs(codes: np.ndarray, cells: Matrix) -> pa.RecordBatch:
    a, b = codes[cells.a], codes[cells.b]
    return schemas.batch(SCHEMA, np.minimum(a, b), np.maximum(a, b), cells.counts)
