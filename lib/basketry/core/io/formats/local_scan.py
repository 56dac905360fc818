"""Parquet files and stored tables for the local engine, read by DuckDB."""

from __future__ import annotations

from collections.abc import Iterator
from glob import escape
from posixpath import commonpath

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io import sql
from basketry.core.io.formats import partitions
from basketry.core.io.formats.scan import Alike, Partitions, Scan
from basketry.core.io.values import is_text
from basketry.core.model.engine import Chunks, Engine

_LIST_ROWS, _FLAT_ROWS = 1 << 18, 1 << 20
_SQL_TYPES = {pa.date32(): "DATE", pa.timestamp("us"): "TIMESTAMP"}


def batches(scan: Scan, engine: Engine) -> Chunks[pa.RecordBatch]:
    return engine.stream(lambda: _batches(scan, engine), in_order=False)


def count_rows(scan: Scan, _engine: Engine) -> int:
    """All those of a stored table."""
    assert isinstance(scan.source, Partitions)
    return scan.source.table.count()


def _batches(scan: Scan, engine: Engine) -> Iterator[pa.RecordBatch]:
    places = {name: place for place, name in enumerate(scan.schema.names, 1)}
    for source in [scan.source] if isinstance(scan.source, Partitions) else scan.source:
        with sql.cursor(engine.workers) as connection, sql.input_errors(f"cannot read {_name(source)}"):
            if isinstance(source, Partitions):
                relation = _stored(connection, source, scan)
            else:
                relation = _parquet(connection, source, scan.schema)
            for condition in scan.conditions:
                relation = relation.filter(duckdb.SQLExpression(condition))
            relation = relation.select(", ".join(f"#{places[name]}" for name in scan.columns))
            listed = any(kind.id in ("list", "array") for kind in relation.types)
            rows = _LIST_ROWS if listed else _FLAT_ROWS // max(1, len(scan.columns) // 4)
            yield from relation.to_arrow_reader(min(rows, max(2048, engine.memory >> 11)))


def _name(source: Alike | Partitions) -> str:
    if isinstance(source, Partitions):
        return source.table.location.uri
    return source.files[0].location.scheme + commonpath([file.location.path for file in source.files])


def _stored(connection: duckdb.DuckDBPyConnection, source: Partitions, scan: Scan) -> duckdb.DuckDBPyRelation:
    names = scan.schema.names
    rows = source.table.read(names, source.chosen, scan.conditions)
    return connection.from_arrow(rows).select(", ".join(map(sql.quote, names)))


def _parquet(connection: duckdb.DuckDBPyConnection, source: Alike, schema: pa.Schema) -> duckdb.DuckDBPyRelation:
    cells = [_cell(source, place, field) for place, field in zip(source.places, schema, strict=True)]
    select = ", ".join(f"{cell} AS {sql.quote(name)}" for cell, name in zip(cells, schema.names, strict=True))
    paths, location = [file.location.path for file in source.files], source.files[0].location
    if not location.scheme:
        files = ", ".join(sql.literal(escape(path)) for path in paths)
        return connection.sql(f"SELECT {select} FROM read_parquet([{files}], hive_partitioning = false)")
    from pyarrow import dataset

    numbered = [pc.field("file_index") == number for number in range(len(paths))]
    columns = source.schema.append(pa.field("file_index", pa.int64()))
    rows = dataset.FileSystemDataset.from_paths(
        paths, columns, dataset.ParquetFileFormat(), location.filesystem, numbered
    )
    return connection.from_arrow(rows).select(select)


def _cell(source: Alike, place: int | None, field: pa.Field) -> str:
    if place is not None:
        stored = source.schema.field(place).type
        return f"#{place + 1}::VARCHAR" if is_text(field.type) and stored != field.type else f"#{place + 1}"
    if field.name.casefold() not in partitions.of_file(source.files[0]):
        return "NULL::VARCHAR"
    values = (partitions.of_file(file)[field.name.casefold()] for file in source.files)
    listed = ", ".join("NULL" if value is None else sql.literal(value) for value in values)
    kind = "BIGINT" if pa.types.is_integer(field.type) else _SQL_TYPES.get(field.type, "VARCHAR")
    return f"([{listed}]::{kind}[])[file_index::BIGINT + 1]"
