"""Tables that are objects in this process."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.io.columns import pandas_indexes
from basketry.core.io.filters.filter import Filter
from basketry.core.io.formats.objects import column_of, table_of
from basketry.core.io.formats.table import Table
from basketry.core.io.options import Reading
from basketry.core.io.values import is_list
from basketry.core.model.batches import BATCH_BYTES, coalesce
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError, first_line
from basketry.core.model.rows import offsets_of


class MemoryTable(Table):
    """Python lists, or anything that speaks Arrow: pandas, Polars, DuckDB."""

    def __init__(self, engine: Engine, source: Any, reading: Reading) -> None:
        super().__init__(engine, reading)
        try:
            self._table = _to_arrow(source)
        except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"cannot read this {type(source).__name__} as a table: {first_line(error)}") from error
        self.schema, self.indexes = self._table.schema, pandas_indexes(self._table.schema)

    def batches(self, columns: Sequence[str], rows: Filter, optional: Collection[str] = ()) -> Chunks[pa.RecordBatch]:
        request = self._request(columns, self._conditions(rows, self.schema), optional)
        table = self._table.select(request.schema.names)
        table = table.cast(pa.schema([field.with_type(_without_views(field.type)) for field in table.schema]))
        size = max(1, table.num_rows * BATCH_BYTES // (table.nbytes + 1))
        chosen = (request.select(self.spelling, False, batch) for batch in coalesce(table.to_batches(size)))
        # A slice would carry its whole table's buffers to a worker; concatenating copies just its own.
        return self.engine.spread([pa.concat_batches([batch]) for batch in chosen])

    def estimate_rows(self, rows: Filter) -> int:
        return int(self._table.num_rows)


def matrix_as_lists(source: Any, one_hot: bool) -> pa.Table | None:
    """If the source is a one-hot matrix, each row's items: the numbers of its columns that are above zero."""
    if isinstance(source, list) and source and isinstance(source[0], list) and source[0]:
        flags = one_hot or isinstance(source[0][0], bool)
        source = np.array(source) if flags and all(len(row or ()) == len(source[0]) for row in source) else source
    if hasattr(type(source), "tocsr"):
        matrix = (source.tocsr() > 0).tocsr()
        offsets, items = matrix.indptr, matrix.indices
    elif isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "biuf":
        if not one_hot and source.dtype != bool:
            if source.shape[1] > 2 and np.isin(source, (0, 1)).all():
                raise InputError("the matrix holds only 0 and 1: add --one-hot if its columns are the items")
            return None
        present = np.asarray(source) > 0
        offsets, items = offsets_of(present.sum(axis=1)), present.nonzero()[1]
    else:
        return None
    return pa.table({"items": pa.LargeListArray.from_arrays(offsets.astype(np.int64), items.astype(np.int64))})


def _to_arrow(source: Any) -> pa.Table:
    if type(source).__name__ == "LazyFrame":
        source = source.collect()
    if isinstance(source, pa.Array | pa.ChunkedArray) or type(source).__name__ == "Series":
        return pa.table(
            {
                "items": column_of(source)
                if hasattr(source, "iloc")
                else pa.chunked_array(source if hasattr(source, "__arrow_c_stream__") else [source])
            }
        )
    if type(source).__module__.startswith("pandas"):
        return _of_pandas(source.rename(columns=str))
    if isinstance(source, Mapping):
        return pa.table({key: column_of(own) if isinstance(own, list) else own for key, own in source.items()})
    if hasattr(source, "__arrow_c_stream__"):
        return pa.table(source)
    baskets = list(source)
    if baskets and all(isinstance(basket, Mapping) for basket in baskets):
        return table_of(baskets)
    if any(isinstance(basket, str | bytes) for basket in baskets):
        raise ValueError("a basket is a list of items, not one text")
    items = column_of([basket if basket is None or isinstance(basket, list) else list(basket) for basket in baskets])
    return pa.table({"items": items.cast(pa.list_(pa.string())) if pa.types.is_null(items.type) else items})


def _of_pandas(frame: Any) -> pa.Table:
    sparse = {name: kind.subtype for name, kind in frame.dtypes.items() if hasattr(kind, "fill_value")}
    frame = frame.astype(sparse).apply(lambda cells: cells.to_numpy()) if sparse else frame
    kinds = {name: kind.categories.dtype if kind == "category" else kind for name, kind in frame.dtypes.items()}
    bins = {name: "string" for name, kind in kinds.items() if str(kind).startswith(("interval", "period"))}
    frame = frame.astype(bins) if bins else frame
    try:
        return pa.Table.from_pandas(frame)
    except (pa.ArrowException, OverflowError):  # A spreadsheet's column can mix numbers and text.
        indexes = [str(name) for name in frame.index.names if name is not None]
        frame = frame.reset_index(drop=not indexes)
        noted = {"pandas": json.dumps({"index_columns": indexes})}
        return pa.table([column_of(cells) for _, cells in frame.items()], list(frame.columns), metadata=noted)


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Polars and deltalake hand over view types, which few Arrow functions take."""
    if is_list(kind):
        values = _without_views(kind.value_type)
        return kind if values == kind.value_type else pa.large_list(values)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _without_views(kind.value_type))
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)
