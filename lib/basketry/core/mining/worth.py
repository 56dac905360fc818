"""What itemsets are worth: the sum of their items' values, over the baskets that hold all of them.

Values add up over baskets. So a small lake goes to the tasks that find a result's rows. Otherwise the rows go to
the lake, through the driver.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.mining.worth_kernel import Index
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.batches import coalesce
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.model.valued import Valued, as_floats

_SMALL_LAKE = 1 << 22
"""In entries. A larger one is not worth indexing whole for a result that may have few rows."""
_ENTRY_BYTES, _ROW_BYTES = 32, 32
_PASS_BYTES = 1 << 26
_TIMED_PASS_BYTES = 1 << 22
"""Rows that wait for their values when time runs out are still given them."""


class _Indexed(NamedTuple):
    """A whole lake."""

    ranks: np.ndarray
    baskets: Index

    def values(self, sets: Rows) -> np.ndarray:
        return self.baskets.values(sets._replace(items=self.ranks[sets.items]))


def values_of(lake: Lake, sets: Rows) -> np.ndarray:
    """The values of sets of codes, in units of 10^-`lake.value_scale`. It takes one pass over the lake."""
    if not len(sets.items):
        return np.zeros(sets.size, np.int64)
    codes, ranks = _ranked(lake, np.flatnonzero(sets.item_counts(len(lake.items), weighted=False)))
    summing = partial(_in_partition, Rows.of(sets.offsets, ranks[sets.items]), len(codes))
    parts = lake.valued_rows(codes, max(int(sets.lengths().min()), 1)).map(summing)
    return sum(parts, np.zeros(sets.size, np.int64))


def with_values(answer: Answer, columns: Sequence[str], lake: Lake, run: Run) -> Answer:
    """The answer with one more column: the value of the items in those columns, together."""
    scale = lake.value_scale or 0

    def rows() -> Chunks[pa.RecordBatch]:
        batches = answer.rows()
        if batches.on_driver or run.in_order or not _is_small(lake):
            return lake.engine.stream(partial(_in_passes, batches, columns, lake, run), in_order=True)
        return batches.map(coalesce).each(partial(_valued, _indexed(lake), columns, scale))

    return replace(answer, schema=answer.schema.append(schemas.VALUE), rows=rows)


def _is_small(lake: Lake) -> bool:
    entries = lake.tally["entries"]
    return (
        entries <= _SMALL_LAKE and _ENTRY_BYTES * entries + _ROW_BYTES * lake.tally["rows"] <= lake.engine.shared_memory
    )


def _ranked(lake: Lake, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The codes, rarest first, and each code's place among them."""
    codes, ranks = codes[np.argsort(lake.items.counts[codes], kind="stable")], np.empty(len(lake.items), np.int32)
    ranks[codes] = np.arange(len(codes))
    return codes, ranks


def _indexed(lake: Lake) -> _Indexed:
    with lake.remembering("values"):
        if "values" not in lake.remembered:
            codes, ranks = _ranked(lake, np.arange(len(lake.items)))
            lake.remembered["values"] = _Indexed(
                ranks, Index.of(len(codes), Valued.concat(lake.valued_rows(codes).collect()))
            )
        indexed: _Indexed = lake.remembered["values"]
        return indexed


def _in_partition(sets: Rows, width: int, chunks: Iterator[Valued]) -> Iterator[np.ndarray]:
    total = None
    for chunk in chunks:
        values = Index.of(width, chunk).values(sets)
        total = values if total is None else total + values
    yield from () if total is None else [total]


def _valued(indexed: _Indexed, columns: Sequence[str], scale: int, batch: pa.RecordBatch) -> pa.RecordBatch:
    return _with_column(batch, indexed.values(_sets(batch, columns)), scale)


def _in_passes(
    batches: Iterable[pa.RecordBatch], columns: Sequence[str], lake: Lake, run: Run
) -> Iterator[pa.RecordBatch]:
    """As many rows at once as there is room for, but no more than a limit will let through."""
    held, rows, size = list[pa.RecordBatch](), 0, 0
    room = min(lake.engine.memory // 8, _TIMED_PASS_BYTES if run.deadline and lake.engine.streams else _PASS_BYTES)

    def valued() -> pa.RecordBatch:
        batch = pa.concat_batches(held)
        return _with_column(batch, values_of(lake, _sets(batch, columns)), lake.value_scale or 0)

    for batch in batches:
        held.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        if size > room or (run.limit and rows > run.limit):
            yield valued()
            held, size = [], 0
    if held:
        yield valued()


def _with_column(batch: pa.RecordBatch, units: np.ndarray, scale: int) -> pa.RecordBatch:
    return batch.append_column(schemas.VALUE, schemas.array(as_floats(units, scale)))


def _sets(batch: pa.RecordBatch, columns: Sequence[str]) -> Rows:
    """The items of each row, from columns that have none in common."""
    cells = [batch[name] for name in columns]
    if not pa.types.is_list(cells[0].type):
        items = np.stack([schemas.numbers(column) for column in cells], axis=1)
        return Rows.of(np.arange(len(batch) + 1) * len(cells), items.ravel())
    sides = [Rows.of(*schemas.flat(column)) for column in cells]
    if len(sides) == 1:
        return sides[0]
    in_turn = Rows.concat(sides).take(np.arange(len(sides) * len(batch)).reshape(len(sides), -1).T.ravel())
    return Rows.of(in_turn.offsets[:: len(sides)], in_turn.items)
