"""The `related` question. The table has at most K rows for each item, so it is put together on the driver."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.related.options import Related
from basketry.related.similarity import similar
from basketry.related.table import Table

SCHEMA = pa.schema(
    [
        schemas.item("item"),
        ("rank", pa.int32()),
        schemas.item("related"),
        ("score", pa.float64()),
        schemas.COUNT,
        ("item_count", pa.int64()),
        ("related_count", pa.int64()),
    ]
)
_BATCH_ROWS = 1 << 16


def answer(options: Related, lake: Lake, run: Run) -> Answer:
    run.details["model"] = options.model
    batches = cache(lambda: list(_batches(_table(options, lake, run), lake.items.counts)))
    return Answer(SCHEMA, lambda: lake.engine.of(batches()), order=(("item", "ascending"), ("rank", "ascending")))


def _table(options: Related, lake: Lake, run: Run) -> Table:
    with run.unlimited() as whole:
        if options.model == "ease":
            from basketry.related.ease import Settings, ease

            table = ease(lake, options.k, options.min_count, Settings(options.penalty, options.blend), whole)
        else:
            table = similar(lake, options.model, options.k, options.min_count, whole)
    return Table.empty() if run.stopped_by == "timeout" else table  # Part of the pairs would give wrong companions.


def _batches(table: Table, counts: np.ndarray) -> Iterator[pa.RecordBatch]:
    items, related = table.items, table.related
    rows = schemas.batch(
        SCHEMA, items, table.ranks(), related, table.scores, table.counts, counts[items], counts[related]
    )
    return map(partial(rows.slice, length=_BATCH_ROWS), range(0, len(rows), _BATCH_ROWS))
