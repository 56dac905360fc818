"""Counts without a threshold. A row with `a` and `b` is a pair, with `a` alone an item, and with neither the total."""

from functools import partial

import numpy as np
import pyarrow as pa

from basketry.answer import Answer
from basketry.data import schemas
from basketry.data.lake import Lake
from basketry.engines.base import Parts
from basketry.pairs.counting import pair_counts
from basketry.pairs.kernel import Matrix
from basketry.run import Run

SCHEMA = pa.schema([schemas.item("a"), schemas.item("b"), schemas.COUNT])


def answer(lake: Lake, run: Run) -> Answer:
    codes = lake.items.frequent()

    def totals() -> Parts[pa.RecordBatch]:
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
