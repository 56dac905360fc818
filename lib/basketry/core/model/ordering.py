"""Best rows first, in an order that does not depend on how the work was divided."""

from collections.abc import Iterable, Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.model import schemas
from basketry.core.model.rows import sort_key

SORTED_UP_TO = 100_000
_NESTED_BYTES, _NESTED_SLICE_BYTES = 1 << 24, 1 << 20

Order = tuple[tuple[str, str], ...]


def best_first(batch: pa.RecordBatch, order: Order) -> pa.RecordBatch:
    """Sort coded rows by the given keys, and then by their items."""
    ties = [f.name for f in batch.schema if schemas.holds_items(f) and not _deep(f.type) and f.name not in dict(order)]
    keys = [*order, *((name, "ascending") for name in ties)]
    if not keys:
        return batch
    columns = {
        name: sort_key(*schemas.flat(batch[name])) if pa.types.is_list(batch[name].type) else batch[name]
        for name, _ in keys
    }
    return batch.take(pc.sort_indices(pa.RecordBatch.from_arrays(list(columns.values()), list(columns)), keys))


def sorted_if_small(batches: Iterable[pa.RecordBatch], order: Order) -> Iterator[pa.RecordBatch]:
    """A large result passes as it comes, since sorting would mean holding it."""
    stream = iter(batches)
    held, rows, size = [], 0, 0
    for batch in stream:
        held.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        if rows > SORTED_UP_TO or size > (_NESTED_BYTES if nested(batch.schema) else 1 << 27):
            yield from chain(held, stream)
            return
    if rows:
        best = best_first(pa.concat_batches(held), order)
        step = max(rows * _NESTED_SLICE_BYTES // (size + 1), 1) if nested(best.schema) else rows
        yield from (best.slice(start, step) for start in range(0, rows, step))


def nested(schema: pa.Schema) -> bool:
    """Whether rows hold lists of lists. As text those are many times larger, so they are put out in slices."""
    return any(_deep(field.type) for field in schema)


def _deep(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) and pa.types.is_list(kind.value_type))
