"""Parquet files and stored tables for the local engine, read by DuckDB."""

from __future__ import annotations

from collections.abc import Iterator
from glob import escape
from itertools import accumulate, groupby
from posixpath import commonpath

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.fs import PyFileSystem

from basketry.core.io import sql
from basketry.core.io.formats import partitions
from basketry.core.io.formats.scan import Alike, Partitions, Scan
from basketry.core.io.listing import File
from basketry.core.io.values import is_text
from basketry.core.model.engine import Chunks, Engine

_LIST_ROWS, _FLAT_ROWS = 1 << 18, 1 << 20
_FETCHED_BYTES = 1 << 26
_SQL_TYPES = {pa.date32(): "DATE", pa.timestamp("us"): "TIMESTAMP"}


def batches(scan: Scan, engine: Engine) -> Chunks[pa.RecordBatch]:
    return engine.stream(lambda: _batches(scan, engine), in_order=False)


def count_rows(scan: Scan, _engine: Engine) -> int:
    """All those of a stored table."""
    assert isinstance(scan.source, Partitions)
    return scan.source.table.count()


def _batches(scan: Scan, engine: Engine) -> Iterator[pa.RecordBatch]:
    places = {name: place for place, name in enumerate(scan.schema.names, 1)}
    for source in [scan.source] if isinstance(scan.source, Partitions) else _portions(scan.source):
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


def _portions(groups: list[Alike]) -> Iterator[Alike]:
    """A few files at a time, where they must be held whole."""
    for alike in groups:
        if not _is_fetched(alike):
            yield alike
            continue
        ends = accumulate(file.size for file in alike.files)
        for _, own in groupby(zip(alike.files, ends, strict=True), lambda pair: pair[1] // _FETCHED_BYTES):
            yield alike._replace(files=[file for file, _ in own])


def _is_fetched(source: Alike) -> bool:
    """Arrow's threads must not call a file system that is written in Python: that can abort the process."""
    return isinstance(source.files[0].location.filesystem, PyFileSystem)


def _content(file: File) -> pa.Buffer:
    """In Arrow's own memory, which its threads can free without Python."""
    held = pa.BufferOutputStream()
    with file.location.reaching(), file.location.filesystem.open_input_file(file.location.path) as stream:
        while part := stream.read(_FETCHED_BYTES):
            held.write(part)
    return held.getvalue()


def _name(source: Alike | Partitions) -> str:
    if isinstance(source, Partitions):
        return source.table.location.uri
    return source.files[0].location.at(commonpath([file.location.path for file in source.files])).uri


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
    form = dataset.ParquetFileFormat()
    if _is_fetched(source):
        held = zip(map(_content, source.files), numbered, strict=True)
        fragments = [form.make_fragment(content, partition_expression=number) for content, number in held]
        rows = dataset.FileSystemDataset(fragments, columns, form)
    else:
        rows = dataset.FileSystemDataset.from_paths(paths, columns, form, location.filesystem, numbered)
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
