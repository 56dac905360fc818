"""Rows into a table, by the means of the engine that holds them."""

import warnings
from dataclasses import replace

import pyarrow as pa

from basketry.core.engines import as_spark
from basketry.core.io.locations import Location
from basketry.core.io.stored.commits import RUN_DATE, Commit
from basketry.core.io.table_names import TableName
from basketry.core.model.decoder import Decoder
from basketry.core.model.engine import Chunks, Engine


def write_coded(engine: Engine, coded: Chunks[pa.RecordBatch], decode: Decoder, commit: Commit) -> None:
    """`write_table` for rows that still hold item codes, from which Parquet is made fastest."""
    if engine.name == "local" and not isinstance(commit.location, TableName):
        from basketry.core.io.sinks import delta_files

        if delta_files.suits(commit):
            _claim(commit.location)
            return delta_files.write(coded, decode, commit, engine.memory)
    return write_table(engine, coded.each(decode), commit)


def write_table(engine: Engine, rows: Chunks[pa.RecordBatch], commit: Commit) -> None:
    """Commit the rows, with the run date as a last column if there is one."""
    if commit.run_date:
        day = pa.scalar(commit.run_date, pa.date32())
        rows = rows.each(lambda batch: batch.append_column(RUN_DATE, pa.repeat(day, len(batch))))
        commit = replace(commit, schema=commit.schema.append(pa.field(RUN_DATE, pa.date32())))
    if isinstance(commit.location, TableName):
        from basketry.core.io.sinks.spark_tables import write_named

        return write_named(commit.location, rows, commit)
    _claim(commit.location)
    if engine.name == "spark":
        from basketry.core.io.sinks.spark_tables import write_path
        from basketry.core.io.stored.catalog import NO_DELTA, has_delta

        if has_delta(as_spark(engine)):
            return write_path(as_spark(engine), rows, commit)
        warnings.warn(f"{NO_DELTA}; until then the rows are written through the driver", stacklevel=2)
    from basketry.core.io.sinks import local_delta

    return local_delta.write_delta(rows, commit)


def _claim(location: Location) -> None:
    """The log's folder tells a later run whose files a killed first write left."""
    if not location.scheme:
        location.filesystem.create_dir((location / "_delta_log").path)
