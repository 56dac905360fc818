"""Parquet, Delta and DataFrames, which the engine reads by its own means."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module

import pyarrow as pa

from basketry.core.io.formats.table import Table, passing_files, places_of
from basketry.core.io.locations import File
from basketry.core.io.scan import Filter, Scan
from basketry.core.model.batches import coalesce
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError


class EngineTable(Table):
    def __init__(self, engine: Engine, scan: Scan, version: str | None = None, partitions: Iterable[str] = ()) -> None:
        self._engine, self._scan = engine, scan
        self._reader = import_module(f"basketry.core.io.formats.{engine.name}_scan")
        self.schema, self.version, self.partitions = self._reader.columns(scan, engine), version, tuple(partitions)

    def batches(self, columns: Sequence[str], rows: Filter) -> Chunks[pa.RecordBatch]:
        return self._reader.batches(replace(self._scan, columns=tuple(columns), filter=rows), self._engine).map(
            coalesce
        )

    def estimate_rows(self, rows: Filter) -> int:
        return self._reader.count_rows(replace(self._scan, filter=Filter(window=rows.window)), self._engine)

    def check_files(self, column: str, rows: Filter) -> None:
        files: Sequence[File] = self._scan.listing.files if self._scan.listing else ()
        if len(files) > 1 and column not in self.partitions:
            from basketry.core.io.sql import casts_for

            with suppress(InputError):  # The condition may be in SQL that only the engine knows.
                files = passing_files(files, rows, casts_for(rows.where, self.schema.names))
            self._engine.spread(files).map(partial(_check_footers, column)).collect()


def _check_footers(column: str, files: Iterator[File]) -> tuple[()]:
    from pyarrow import parquet

    for file in files:
        names = parquet.read_schema(file.location.path, filesystem=file.location.filesystem).names
        if not places_of(column, names):
            raise InputError(f"{file.name} has no column {column!r}: its columns are {', '.join(names)}")
    return ()
