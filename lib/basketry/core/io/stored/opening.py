"""From a path or a name to the stored table that is there, by the cheapest means that can reach it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from basketry.core.engines import as_spark
from basketry.core.io.iceberg_paths import metadata_file
from basketry.core.io.locations import Location
from basketry.core.io.stored.commits import Commit, Written
from basketry.core.io.stored.table import StoredTable
from basketry.core.io.table_names import TableName
from basketry.core.model.engine import Engine
from basketry.core.model.errors import BasketryError, InputError, needs_extra


def find(location: Location, engine: Engine | None = None) -> StoredTable | None:
    """Given an `engine` that is Spark, it also takes over a local Delta table whose rows deltalake cannot read."""
    if isinstance(location, TableName):
        return _in_spark_catalog(location) if location.spark else _in_local_catalog(location)
    if location.is_delta():
        return _delta(location, engine)
    if metadata := metadata_file(location):
        with needs_extra("iceberg", f"the Iceberg table {location.uri}"):
            from basketry.core.io.stored.iceberg import at_path
        return at_path(location, metadata)
    return None


def open_stored(location: Location, version: int | None = None, engine: Engine | None = None) -> StoredTable:
    if not (table := find(location, engine)):
        there = "does not exist" if isinstance(location, TableName) else "holds no table that was ever committed"
        raise InputError(f"{location.uri} {there}")
    return table if version is None else table.at(version)


def written(commit: Commit) -> Written:
    table = open_stored(commit.location)
    for entry in table.history():
        if entry.note.get("basketry") == commit.id:
            return table.counted(entry)
    raise BasketryError(f"the log of {commit.location.uri} does not show the write that just ended: run it again")


def _delta(location: Location, engine: Engine | None) -> StoredTable | None:
    if location.spark:
        from basketry.core.io.stored.catalog import has_delta
        from basketry.core.io.stored.spark_delta import SparkDelta

        if has_delta(location.spark):
            table = SparkDelta(location, None)
            return table if table.exists() else None
    from basketry.core.io.stored.delta import LocalDelta, has_table

    if not has_table(location):
        return None
    if location.spark or not engine or engine.name != "spark":
        return LocalDelta(location)
    with suppress(InputError):
        if (local := LocalDelta(location)).is_readable():
            return local
    return _delta(replace(location, spark=as_spark(engine)), engine)


def _in_spark_catalog(name: TableName) -> StoredTable | None:
    from basketry.core.io.stored.catalog import describe
    from basketry.core.io.stored.spark_delta import SparkDelta
    from basketry.core.io.stored.spark_iceberg import SparkIceberg
    from basketry.core.io.stored.spark_plain import SparkPlain, SparkView

    kinds = {"delta": SparkDelta, "iceberg": SparkIceberg, "plain": SparkPlain, "view": SparkView}
    return kinds[described.kind](name, described) if (described := describe(name)) else None  # type: ignore[abstract]


def _in_local_catalog(name: TableName) -> StoredTable | None:
    with needs_extra("iceberg", f"{name.uri} on the local engine"):
        from basketry.core.io.stored.iceberg import in_catalog
    return in_catalog(name)
