"""Parquet and Delta tables for the local engine."""

from __future__ import annotations

from collections.abc import Iterator
from glob import escape
from typing import TYPE_CHECKING

import pyarrow as pa

from basketry.core.io import sql
from basketry.core.io.locations import Listing
from basketry.core.io.scan import Scan
from basketry.core.model.engine import Chunks, Engine

if TYPE_CHECKING:
    import duckdb


_LIST_ROWS, _FLAT_ROWS = 1 << 18, 1 << 20


def columns(scan: Scan, _engine: Engine) -> pa.Schema:
    with sql.input_errors(_context(scan)):
        return _relation(sql.cursor(), scan).limit(0).to_arrow_table().schema


def count_rows(scan: Scan, _engine: Engine) -> int:
    assert scan.listing
    if scan.listing.format == "delta":
        from basketry.core.io import delta

        return delta.open_table(scan.listing.root, scan.version).count()
    with sql.input_errors(_context(scan)):
        return len(sql.filtered(_relation(sql.cursor(), scan), scan.filter))


def batches(scan: Scan, engine: Engine) -> Chunks[pa.RecordBatch]:
    return engine.stream(lambda: _batches(scan, engine), in_order=False)


def _batches(scan: Scan, engine: Engine) -> Iterator[pa.RecordBatch]:
    with sql.cursor(engine.workers) as connection, sql.input_errors(_context(scan)):
        relation = sql.filtered(_relation(connection, scan), scan.filter).select(
            ", ".join(map(sql.quote, scan.columns))
        )
        listed = any(kind.id in ("list", "array") for kind in relation.types)
        rows = _LIST_ROWS if listed else _FLAT_ROWS // max(1, len(scan.columns) // 4)
        yield from relation.to_arrow_reader(min(rows, max(2048, engine.memory >> 11)))


def _context(scan: Scan) -> str:
    assert scan.listing
    return f"cannot read {scan.listing.root.uri}"


def _relation(connection: duckdb.DuckDBPyConnection, scan: Scan) -> duckdb.DuckDBPyRelation:
    assert scan.listing
    if scan.listing.format == "delta":
        return connection.from_arrow(_delta_rows(scan.listing, scan))
    paths = [file.location.path for file in scan.listing.files]
    hive = bool(scan.listing.files[0].partition)
    if not scan.listing.root.scheme:
        files = ", ".join(sql.literal(escape(path)) for path in paths)
        return connection.sql(f"FROM read_parquet([{files}], hive_partitioning = {hive}, union_by_name = true)")
    from pyarrow import dataset

    root = scan.listing.root
    options = {"filesystem": root.filesystem, "partition_base_dir": root.path, "partitioning": "hive" if hive else None}
    return connection.from_arrow(dataset.dataset(paths, format="parquet", **options))


def _delta_rows(listing: Listing, scan: Scan) -> pa.RecordBatchReader:
    """The needed columns of the partitions that may pass. deltalake's own SQL differs, so it gets only their values."""
    from basketry.core.io import delta

    table = delta.open_table(listing.root, scan.version)
    schema, keys = pa.schema(table.schema().to_arrow()), table.metadata().partition_columns
    needed = list(dict.fromkeys([*scan.columns, *sql.mentioned(scan.filter, schema.names)])) if scan.columns else None
    tests = []
    if keys and scan.filter:
        keys = [key for key in keys if str(schema.field(key).type).startswith(("int", "string", "date"))]
        text = pa.Table.from_pylist(table.partitions(), pa.schema([(key, pa.string()) for key in keys]))
        passing = sql.passing_partitions(text.cast(pa.schema(map(schema.field, keys))), scan.filter) if keys else []
        for key in keys:
            spell = str if pa.types.is_integer(schema.field(key).type) else sql.literal
            values = sorted({spell(value) for index in passing if (value := text[key][index].as_py())})
            listed = f"{sql.quote(key)} IN ({', '.join(values)}) OR " if values else ""
            tests.append(f"({listed}{sql.quote(key)} IS NULL)")
    return pa.RecordBatchReader.from_stream(table.scan(needed, " AND ".join(tests) or None))
