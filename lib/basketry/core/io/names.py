"""`--label`: each item's commonest name. Tables of `item`, `name` and `rows` are added up as the input is read."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.values import clean
from basketry.core.model.encoded import Encoded
from basketry.core.model.grouping import joined, numbered
from basketry.core.model.lake import Lake
from basketry.core.model.schemas import array, numbers

_KEYS = ["item", "name"]
_MERGED_AT = 32


def counted_names(items: pa.Array, names: pa.Array) -> pa.RecordBatch:
    """Only the distinct cells are cleaned, so a pair may come more than once."""
    columns = [clean(cells) if pa.types.is_dictionary(cells.type) else cells for cells in (items, names)]
    counted = _summed(columns, None)
    return pa.record_batch([clean(counted[0]), clean(counted[1].cast(pa.string())), counted[2]], counted.schema.names)


def merged_names(parts: Sequence[pa.RecordBatch]) -> pa.RecordBatch | None:
    if not parts:
        return None
    batch = pa.concat_batches(parts)
    return _summed(batch.columns[:2], numbers(batch["rows"]))


def commonest_names(lake: Lake) -> pa.Table:
    """A table of item and name, with each item's commonest first. Ties go by name, and no name comes last."""
    counted = merged_names(lake.chunks.map(_of_partition).collect())
    if counted is None:
        return pa.table([lake.items.labels, pa.nulls(len(lake.items), pa.string())], _KEYS)
    counted = counted.append_column("blank", counted["name"].is_null())
    order = pc.sort_indices(counted, [("blank", "ascending"), ("rows", "descending"), ("name", "ascending")])
    return pa.table(counted.select(_KEYS).take(order))


def _of_partition(chunks: Iterable[Encoded]) -> Iterator[pa.RecordBatch | None]:
    held = []
    for chunk in chunks:
        held += [] if chunk.names is None else [chunk.names]
        held = [merged_names(held)] if len(held) > _MERGED_AT else held
    if held:
        yield merged_names(held)


def _summed(columns: list[pa.Array], rows: np.ndarray | None) -> pa.RecordBatch:
    codes, pairs = numbered(joined(columns, _KEYS))
    return pa.record_batch([*pairs.flatten(), array(np.bincount(codes, rows).astype(np.int64))], [*_KEYS, "rows"])
