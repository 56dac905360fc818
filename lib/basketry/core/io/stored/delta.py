"""A Delta table that this process reaches by itself, through deltalake. Nothing here costs a Spark job."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from basketry.core.io.locations import Location
from basketry.core.io.stored.commits import Written, delta_history, logged, on
from basketry.core.io.stored.table import StoredTable
from basketry.core.model.errors import InputError, first_line
from basketry.core.model.stores import store_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from basketry.core.engines.spark.engine import SparkEngine


def has_table(location: Location) -> bool:
    """False also where a first write was killed before its commit."""
    return location.is_delta() and DeltaTable.is_deltatable(address_of(location), location.storage_options)


def address_of(location: Location) -> str:
    """On HDFS, deltalake would take `a b` for the folder `a%20b`."""
    if store_of(location.scheme) == "hdfs" and (sign := re.search(r"[^\w/=.,+@:-]", location.path, re.ASCII)):
        raise InputError(f"deltalake cannot reach {location.uri}: use --engine spark, or a name without {sign[0]!r}")
    return location.uri


class LocalDelta(StoredTable):
    lists_all_partitions = True

    def __init__(self, location: Location, version: int | None = None) -> None:
        self.location = location
        try:
            self._table = DeltaTable(address_of(location), version, location.storage_options)
        except (DeltaError, OSError) as error:
            raise self._unreadable(error) from error

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema(self._table.schema().to_arrow())

    @property
    def partitions(self) -> list[str]:
        return self._table.metadata().partition_columns

    @property
    def version(self) -> int:
        return self._table.version()

    @property
    def version_name(self) -> str:
        return f"version {self.version} of Delta table {self._table.metadata().id}"

    def at(self, version: int) -> LocalDelta:
        return self if version == self.version else LocalDelta(self.location, version)

    def history(self) -> Iterator[Written]:
        return delta_history(logged(self.location, self.version))

    def partition_values(self, keys: Sequence[str], tests: Sequence[str] = ()) -> list[dict[str, str | None]]:
        return [{key: partition.get(key) for key in keys} for partition in self._table.partitions()]

    def has_files(self, day: date) -> bool:
        return all(Location.of(uri).exists() for uri in self._table.file_uris(file_pruning_predicate=on(day)))

    def count(self) -> int:
        return self._table.count()

    def read(self, columns: Sequence[str], partitions: str | None, tests: Sequence[str] = ()) -> pa.RecordBatchReader:
        """The tests are left to the caller, since deltalake has an SQL of its own."""
        try:
            return pa.RecordBatchReader.from_stream(self._table.scan(list(columns), partitions))
        except (DeltaError, OSError) as error:
            raise self._unreadable(error) from error

    def frame(self, engine: SparkEngine) -> DataFrame:
        from basketry.core.io.stored.catalog import delta_frame

        return delta_frame(engine, self.location, self.version)

    def is_readable(self) -> bool:
        """deltalake opens the log of a table with features that it lacks, such as type widening, but not the rows."""
        try:
            self.read(self.schema.names[:1], "false")
        except InputError:
            return False
        return True

    def has_stream(self, name: str) -> bool:
        return self._table.transaction_version(name) is not None

    def _unreadable(self, error: Exception) -> InputError:
        cause = first_line(error)
        if "feature" in cause.lower() and "support" in cause.lower():
            cause = f"{cause.rpartition('failed: ')[2]}. Spark reads such tables: add --engine spark"
        return InputError(f"cannot read the Delta table {self.location.uri}: {cause}")
