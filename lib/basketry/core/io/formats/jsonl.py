"""JSON Lines: an object on each line, or a bare list of items."""

import math
import re
import sys
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json

from basketry.core.io.formats import text
from basketry.core.io.locations import File
from basketry.core.io.options import Reading

_LARGEST = sys.float_info.max


def schema(file: File, reading: Reading) -> pa.Schema:
    """The columns, with the types of the first lines."""
    with text.reading_errors(file):
        sample = next(text.chunks(text.Span(file), reading), b"")
        return pa.schema([field.with_type(_as_written(field.type)) for field in _parse(sample, None).schema])


def batches(span: text.Span, reading: Reading, columns: pa.Schema) -> Iterator[pa.RecordBatch]:
    with text.reading_errors(span.file):
        for chunk in text.chunks(span, reading):
            if chunk.strip():
                yield from _parse(chunk, json.ParseOptions(columns, unexpected_field_behavior="ignore")).to_batches()


def _parse(chunk: bytes, options: json.ParseOptions | None) -> pa.Table:
    if chunk.lstrip().startswith(b"["):
        chunk = re.sub(rb"(?m)^\s*(\[.*\])\s*?$", rb'{"items":\1}', chunk)
    chunk.decode()  # Arrow's JSON reader does not check the encoding.
    infinite = b":1e999" in chunk  # Our own spelling of infinity. Arrow refuses it, so the largest float stands in.
    if infinite:
        chunk = re.sub(rb'("(?:[^"\\]|\\.)*")|:1e999', lambda found: found[1] or b":%r" % _LARGEST, chunk)
    table = json.read_json(
        pa.BufferReader(chunk), json.ReadOptions(use_threads=False, block_size=len(chunk) + 1), options
    )
    for place, column in enumerate(table.columns if infinite else ()):
        if pa.types.is_floating(column.type):
            table = table.set_column(
                place, table.field(place), pc.if_else(pc.equal(column, _LARGEST), math.inf, column)
            )
    return table


def _as_written(kind: pa.DataType) -> pa.DataType:
    """Arrow takes text that looks like a date for a timestamp, which would change its spelling."""
    if pa.types.is_list(kind):
        return pa.list_(_as_written(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) or pa.types.is_null(kind) else kind
