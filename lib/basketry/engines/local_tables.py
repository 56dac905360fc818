"""Parquet and Delta tables for the local engine."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from glob import escape
from threading import Event
from typing import TYPE_CHECKING

import pyarrow as pa

from basketry.data import sql
from basketry.data.locations import Listing
from basketry.data.scan import Scan
from basketry.engines.base import Engine, Parts
from basketry.engines.threads import cancelled_by
from basketry.errors import BasketryError, first_line

if TYPE_CHECKING:
    import duckdb

    from basketry.data.delta import Commit

_LIST_ROWS, _FLAT_ROWS = 1 << 18, 1 << 20
_FILE_BYTES = 1 << 26


def columns(scan: Scan) -> pa.Schema:
    with sql.input_errors(_context(scan)):
        return _relation(sql.cursor(), scan).limit(0).to_arrow_table().schema


def count_rows(scan: Scan) -> int:
    assert scan.listing
    if scan.listing.format == "delta":
        from basketry.data import delta

        return delta.open_table(scan.listing.root, scan.version).count()
    with sql.input_errors(_context(scan)):
        return len(sql.filtered(_relation(sql.cursor(), scan), scan.filter))


def batches(scan: Scan, engine: Engine) -> Iterator[pa.RecordBatch]:
    with sql.cursor(engine.workers) as connection, sql.input_errors(_context(scan)):
        relation = sql.filtered(_relation(connection, scan), scan.filter).select(
            ", ".join(map(sql.quote, scan.columns))
        )
        listed = any(kind.id in ("list", "array") for kind in relation.types)
        rows = _LIST_ROWS if listed else _FLAT_ROWS // max(1, len(scan.columns) // 4)
        yield from relation.to_arrow_reader(min(rows, max(2048, engine.memory >> 11)))


def write_delta(batches: Parts[pa.RecordBatch], commit: Commit) -> None:
    from deltalake import CommitProperties, write_deltalake

    from basketry.data import delta

    first = commit.schema.field(0).with_metadata({delta.FORMAT_KEY: str(delta.FORMAT_VERSION)})
    schema = commit.schema.set(0, first)
    failures: list[BaseException] = []
    interrupted = Event()

    def rows() -> Iterator[pa.RecordBatch]:
        try:
            for batch in cancelled_by(interrupted, batches):
                yield pa.RecordBatch.from_arrays(batch.columns, schema=schema)
        except Exception as error:  # deltalake would hand it back as text.
            failures.append(error)
            raise

    # If two writers create a table at once, deltalake retries the loser as an append, and every row is there twice.
    retries = None if delta.has_table(commit.location) else 0
    # deltalake does not return to Python for a Ctrl-C, so it works in another thread while this one waits.
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(
                write_deltalake,
                commit.location.uri,
                pa.RecordBatchReader.from_batches(schema, rows()),
                mode="overwrite",
                schema_mode="merge" if commit.run_date else "overwrite",
                partition_by=[delta.RUN_DATE] if commit.run_date else None,
                predicate=commit.predicate,
                storage_options=delta.storage_options(commit.location),
                target_file_size=_FILE_BYTES,
                commit_properties=CommitProperties({delta.NOTE_KEY: commit.note}, retries),
            ).result()
        except KeyboardInterrupt:
            interrupted.set()
            raise
        except Exception as error:  # Some of deltalake's errors have no narrower class.
            cause = BasketryError(f"cannot write {commit.location.uri}: {first_line(error)}")
            raise next(iter(failures), cause) from None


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
    from basketry.data import delta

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
