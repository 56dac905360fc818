"""Tables of every kind, behind the interface in `base`."""

from typing import Any

from basketry.core.engines import is_spark_frame
from basketry.core.io.formats.memory import MemoryTable
from basketry.core.io.formats.table import Table
from basketry.core.io.formats.text_table import TextTable
from basketry.core.io.formats.typed import EngineTable
from basketry.core.io.locations import Listing
from basketry.core.io.options import Reading
from basketry.core.io.scan import Scan
from basketry.core.model.engine import Engine

__all__ = ["Table", "open_table"]


def open_table(engine: Engine, source: Any, reading: Reading) -> Table:

    if not isinstance(source, Listing):
        return EngineTable(engine, Scan(frame=source)) if is_spark_frame(source) else MemoryTable(engine, source)
    if source.format == "delta":
        from basketry.core.io import delta

        table = delta.open_table(source.root, source.version)
        version = delta.version_name(table)
        return EngineTable(engine, Scan(source, table.version()), version, table.metadata().partition_columns)
    if source.format == "parquet":
        return EngineTable(engine, Scan(source), source.fingerprint(), source.files[0].partition)
    return TextTable(engine, source, reading)
