"""Sets of item codes as a result's rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.engine import Chunks
from basketry.core.model.rows import Rows
from basketry.transversals.witnesses import Checker

WITNESSES = schemas.items("witnesses", 2)

Column = Callable[[Rows], pa.Array | np.ndarray]


@dataclass(frozen=True)
class Sets:
    """What a mode of the question finds, and the columns that it adds to `items` and `size`."""

    chunks: Callable[[], Chunks[Rows]]
    columns: dict[pa.Field, Column] = field(default_factory=dict)
    count: Callable[[], int] | None = None
    order: tuple[tuple[str, str], ...] = (("size", "ascending"),)

    def answer(self, checker: Checker | None) -> Answer:
        """With a checker, each item is given a basket that it alone hits."""
        columns: dict[pa.Field, Column] = {schemas.items(): _items, schemas.SIZE: Rows.lengths} | self.columns
        if checker:
            columns[WITNESSES] = checker.witnesses
        schema = pa.schema(list(columns))
        batches = partial(_batches, schema, list(columns.values()), checker)
        return Answer(schema, lambda: self.chunks().map(batches), self.count, self.order)


def _batches(
    schema: pa.Schema, columns: list[Column], checker: Checker | None, chunks: Iterator[Rows]
) -> Iterator[pa.RecordBatch]:
    for chunk in chunks:
        for sets in checker.chunks(chunk) if checker else [chunk]:
            yield schemas.batch(schema, *(column(sets) for column in columns))


def _items(sets: Rows) -> pa.Array:
    return schemas.lists(sets.offsets, sets.items)
