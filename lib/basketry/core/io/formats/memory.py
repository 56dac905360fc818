"""Tables that are objects in this process."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from basketry.core.io.formats.table import Table
from basketry.core.io.scan import Filter
from basketry.core.model.batches import BATCH_BYTES, coalesce
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError, first_line


class MemoryTable(Table):
    """Python lists, or anything that speaks Arrow: pandas, Polars, DuckDB."""

    def __init__(self, engine: Engine, source: Any) -> None:
        try:
            self._table = _to_arrow(source)
        except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"cannot read this {type(source).__name__} as a table: {first_line(error)}") from error
        self._engine, self.schema = engine, self._table.schema

    def batches(self, columns: Sequence[str], rows: Filter) -> Chunks[pa.RecordBatch]:
        table = self._table.select(list(columns))
        table = table.cast(pa.schema([field.with_type(_without_views(field.type)) for field in table.schema]))
        if rows:
            from basketry.core.io.sql import matching

            table = table.filter(matching(self._table, rows))
        size = max(1, table.num_rows * BATCH_BYTES // (table.nbytes + 1))
        # A slice would carry its whole table's buffers to a worker; concatenating copies just its own.
        return self._engine.spread([pa.concat_batches([batch]) for batch in coalesce(table.to_batches(size))])

    def estimate_rows(self, rows: Filter) -> int:
        return int(self._table.num_rows)


def _to_arrow(source: Any) -> pa.Table:
    if type(source).__name__ == "LazyFrame":
        source = source.collect()
    if type(source).__name__ == "Series" or isinstance(source, pa.Array | pa.ChunkedArray):
        return pa.table({"items": source})
    if type(source).__module__.startswith("pandas"):
        sparse = {name: kind.subtype for name, kind in source.dtypes.items() if hasattr(kind, "fill_value")}
        source = source.astype(sparse).apply(lambda cells: cells.to_numpy()) if sparse else source
        return pa.Table.from_pandas(source.rename(columns=str))
    if hasattr(source, "__arrow_c_stream__") or isinstance(source, Mapping):
        return pa.table(source)
    baskets = list(source)
    if baskets and all(isinstance(basket, Mapping) for basket in baskets):
        return pa.Table.from_struct_array(pa.array(baskets))
    if any(isinstance(basket, str | bytes) for basket in baskets):
        raise ValueError("a basket is a list of items, not one text")
    lists = [basket if basket is None or isinstance(basket, list) else list(basket) for basket in baskets]
    items = pa.array(lists, from_pandas=True)
    return pa.table({"items": items.cast(pa.list_(pa.string())) if pa.types.is_null(items.type) else items})


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Polars and deltalake hand over view types, which few Arrow functions take."""
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        values = _without_views(kind.value_type)
        return kind if values == kind.value_type else pa.large_list(values)
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _without_views(kind.value_type))
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)
