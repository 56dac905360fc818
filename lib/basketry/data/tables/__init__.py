"""Tables of every kind, behind the interface in `base`."""

from typing import Any

from basketry.data.locations import Listing
from basketry.data.options import Reading
from basketry.data.scan import Scan
from basketry.data.tables.base import Table
from basketry.data.tables.memory import MemoryTable
from basketry.data.tables.text import TextTable
from basketry.data.tables.typed import EngineTable
from basketry.engines import is_spark_frame
from basketry.engines.base import Engine

__all__ = ["Table", "open_table"]


def open_table(engine: Engine, source: Any, reading: Reading) -> Table:

    if not isinstance(source, Listing):
        return EngineTable(engine, Scan(frame=source)) if is_spark_frame(source) else MemoryTable(engine, source)
    if source.format == "delta":
        from basketry.data import delta

        table = delta.open_table(source.root)
        version = delta.version_name(table)
        return EngineTable(engine, Scan(source, table.version()), version, table.metadata().partition_columns)
    if source.format == "parquet":
        return EngineTable(engine, Scan(source), source.fingerprint(), source.files[0].partition)
    return TextTable(engine, source, reading)
