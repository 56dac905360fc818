"""Rows as Parquet, delimited text and JSON."""

from collections.abc import Callable
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.model.engine import Chunks
from basketry.core.model.schemas import numbers

PARQUET_MARK = b"basketry.result"
DELIMITERS = {"csv": ",", "tsv": "\t"}


def write_parquet(batches: Chunks[pa.RecordBatch], schema: pa.Schema, stream: IO[bytes]) -> None:
    from basketry.core.io.sinks.parquet import row_groups

    row_groups.write(batches.each(row_groups.encode), schema, {PARQUET_MARK: b"1"}, stream)


def write_jsonl(batches: Chunks[pa.RecordBatch], _schema: pa.Schema, stream: IO[bytes]) -> None:
    for lines in batches.each(_json_lines):
        stream.writelines(lines)


def write_json(batches: Chunks[pa.RecordBatch], _schema: pa.Schema, stream: IO[bytes]) -> None:
    """One array, with a row on each line."""
    stream.write(b"[")
    comma = b""
    for lines in batches.each(_json_lines):
        if text := b"".join(lines):
            stream.write(comma + b"\n" + text[:-1].replace(b"\n", b",\n"))
            comma = b","
    stream.write(b"\n]\n")


def write_delimited(delimiter: str, batches: Chunks[pa.RecordBatch], schema: pa.Schema, stream: IO[bytes]) -> None:
    """A list is written as JSON. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    stream.write(_csv_lines(delimiter, pa.record_batch([pa.array([name]) for name in schema.names], schema.names)))
    for lines in batches.each(partial(_csv_lines, delimiter)):
        stream.write(lines)


WRITERS: dict[str, Callable[[Chunks[pa.RecordBatch], pa.Schema, IO[bytes]], None]] = {
    "parquet": write_parquet,
    "jsonl": write_jsonl,
    "json": write_json,
    **{kind: partial(write_delimited, delimiter) for kind, delimiter in DELIMITERS.items()},
}


def _json_lines(batch: pa.RecordBatch) -> list[pa.Buffer]:
    from basketry.core.io import sql

    members = ", ".join(f"{sql.literal(field.name)}: {_json_value(field)}" for field in batch.schema)
    lines = sql.relation_of(batch).select(f"to_json({{{members}}})::VARCHAR || chr(10)").to_arrow_table().column(0)
    return [chunk.buffers()[2][: int(numbers(pc.binary_length(chunk)).sum())] for chunk in lines.chunks]


def _csv_lines(delimiter: str, batch: pa.RecordBatch) -> pa.Buffer:
    from pyarrow import csv

    text, cells = pa.BufferOutputStream(), pa.record_batch(list(map(_csv_cells, batch.columns)), batch.schema.names)
    csv.write_csv(cells, text, csv.WriteOptions(include_header=False, delimiter=delimiter))
    return text.getvalue()


def _json_value(field: pa.Field) -> str:
    """JSON has no infinity, but every parser reads 1e999 as one."""
    from basketry.core.io.sql import quote

    name = quote(field.name)
    if not pa.types.is_floating(field.type):
        return name
    return f"CASE WHEN isfinite({name}) THEN to_json({name}) WHEN {name} = 'inf' THEN '1e999'::JSON END"


def _csv_cells(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        from basketry.core.io.sql import relation_of

        cells = relation_of(pa.table({"cell": column})).select("to_json(cell)::VARCHAR")
        return cells.to_arrow_table().column(0).combine_chunks()
    return _inert(column) if pa.types.is_string(column.type) else column


def _inert(cells: pa.Array) -> pa.Array:
    """Text that already has apostrophes before such a sign gets one more, so that a reader can always take one off."""
    return pc.replace_substring_regex(cells, r"^('*[=+\-@\t\r])", r"'\1", max_replacements=1)
