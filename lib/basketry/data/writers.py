"""Rows as Parquet, CSV and JSON Lines."""

from collections.abc import Iterable
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from basketry.data.schemas import numbers

PARQUET_MARK = b"basketry.result"


def write_parquet(batches: Iterable[pa.RecordBatch], schema: pa.Schema, stream: IO[bytes]) -> None:
    from pyarrow import parquet

    # Bounds on the items within lists prune nothing, and take a third of the time. Without Arrow's own schema in
    # the file, a dictionary column reads back as plain text.
    bounded = [field.name for field in schema if not pa.types.is_nested(field.type)]
    with parquet.ParquetWriter(
        stream, schema, write_statistics=bounded, store_schema=False, write_batch_size=1 << 14
    ) as writer:
        writer.add_key_value_metadata({PARQUET_MARK: b"1"})
        for batch in batches:
            writer.write_batch(batch)


def write_jsonl(batches: Iterable[pa.RecordBatch], schema: pa.Schema, stream: IO[bytes]) -> None:
    from basketry.data import sql

    members = ", ".join(f"{sql.literal(field.name)}: {_json_value(field)}" for field in schema)
    connection = sql.cursor()
    for batch in filter(len, batches):
        lines = connection.from_arrow(pa.table(batch)).select(f"to_json({{{members}}})::VARCHAR || chr(10)")
        for chunk in lines.to_arrow_table().column(0).chunks:
            stream.write(chunk.buffers()[2][: int(numbers(pc.binary_length(chunk)).sum())])


def write_csv(batches: Iterable[pa.RecordBatch], schema: pa.Schema, stream: IO[bytes]) -> None:
    """A list is written as JSON. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    from pyarrow import csv

    flat = pa.schema([field.with_type(pa.string()) if pa.types.is_nested(field.type) else field for field in schema])
    names = _inert(pa.array(schema.names)).to_pylist()
    flat = pa.schema([field.with_name(name) for field, name in zip(flat, names, strict=True)])
    with csv.CSVWriter(stream, flat) as writer:
        for batch in filter(len, batches):
            writer.write_batch(pa.RecordBatch.from_arrays(list(map(_csv_cells, batch.columns)), schema=flat))


def _json_value(field: pa.Field) -> str:
    """JSON has no infinity, but every parser reads 1e999 as one."""
    from basketry.data.sql import quote

    name = quote(field.name)
    if not pa.types.is_floating(field.type):
        return name
    return f"CASE WHEN isfinite({name}) THEN to_json({name}) WHEN {name} = 'inf' THEN '1e999'::JSON END"


def _csv_cells(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        from basketry.data.sql import cursor

        cells = cursor().from_arrow(pa.table({"cell": column})).select("to_json(cell)::VARCHAR")
        return cells.to_arrow_table().column(0).combine_chunks()
    return _inert(column) if pa.types.is_string(column.type) else column


def _inert(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells, r"^([=+\-@\t\r])", r"'\1", max_replacements=1)
