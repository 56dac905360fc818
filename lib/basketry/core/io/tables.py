"""Opening files, or an object in memory, as a table."""

import os
from importlib import import_module
from typing import Any

import msgspec

from basketry.core.engines import is_spark_frame
from basketry.core.io.formats import text
from basketry.core.io.formats.memory import MemoryTable
from basketry.core.io.formats.table import Table
from basketry.core.io.listing import Listing, list_input
from basketry.core.io.options import Reading
from basketry.core.io.registry import ANY_TABLE, FORMATS
from basketry.core.model.engine import Engine


def is_empty_json(source: Any) -> bool:
    """Whether it is a listing of JSON without rows. A result of no rows is that, and so names no columns."""
    if not isinstance(source, Listing) or source.format != "jsonl":
        return False
    starts = (text.head(file, Reading()) for file in source.files)
    return all("".join(start.split()) in ("", "[]") for start in starts)


def open_table(engine: Engine, source: Any, reading: Reading) -> Table:
    if isinstance(source, str | os.PathLike):
        source = list_input(os.fspath(source), reading.format, engine)
    if isinstance(source, Table):
        return source
    if isinstance(source, Listing) and source.format == ANY_TABLE:
        from basketry.core.io.formats.typed import StoredInput

        return StoredInput(engine, source, reading)
    if isinstance(source, Listing):
        reading = msgspec.structs.replace(reading, format=source.format)
        module, _, name = FORMATS[source.format].table.partition(".")
        table: Table = getattr(import_module(f"basketry.core.io.formats.{module}"), name)(engine, source, reading)
        return table
    if is_spark_frame(source):
        from basketry.core.io.formats.typed import FrameTable

        return FrameTable(engine, source, reading)
    return MemoryTable(engine, source, reading)
