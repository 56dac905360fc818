"""The best rows of a result that is too large to hold."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa

from basketry.core.mining.memory import Room
from basketry.core.model.engine import Chunks
from basketry.core.model.ordering import Order, best_first


def best_rows(
    batches: Chunks[pa.RecordBatch], order: Order, count: int, room: Room | None = None
) -> list[pa.RecordBatch]:
    """Each partition keeps its own best, and only those come to the driver."""
    return list(_best(order, count, room, batches.map(partial(_best, order, count, room))))


def _best(order: Order, count: int, room: Room | None, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(batch)
        rows, size = sum(map(len, held)), sum(own.nbytes for own in held)
        if room:
            room.require_best(count, rows, size, "--top")
        if rows > 2 * count:
            held = [_first(pa.concat_batches(held), order, count)]
    if held:
        yield _first(pa.concat_batches(held), order, count)


def _first(batch: pa.RecordBatch, order: Order, count: int) -> pa.RecordBatch:
    return pa.concat_batches([best_first(batch, order).slice(0, count)])
