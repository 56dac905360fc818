"""An Iceberg table of a Spark session's catalog."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import pyarrow as pa
from pyspark.sql import functions as sf

from basketry.core.engines.spark.actions import action
from basketry.core.io.stored import catalog
from basketry.core.io.stored.commits import FORMAT_KEY, IcebergSnapshot, Written, iceberg_history
from basketry.core.io.stored.spark_table import SparkTable
from basketry.core.model.errors import InputError


class SparkIceberg(SparkTable):
    @property
    def version(self) -> int:
        if (found := self._current if self._asked is None else self._asked) is None:
            raise InputError(f"nothing has been written to {self.location.uri}")
        return found

    @property
    def version_name(self) -> str | None:
        return None if self._pinned is None else f"snapshot {self.version} of Iceberg table {self.location.path}"

    @property
    def format_version(self) -> int | None:
        return int(self._properties.get(FORMAT_KEY, 0)) or None

    def kept_type(self, kind: pa.DataType) -> pa.DataType:
        if pa.types.is_list(kind):
            return pa.list_(self.kept_type(kind.value_type))
        return pa.int32() if kind in (pa.int8(), pa.int16()) else kind

    def history(self) -> Iterator[Written]:
        current = self._current
        statement = f"SELECT snapshot_id, parent_id, operation, summary FROM {self._name.quoted}.snapshots"
        rows = catalog.query(self._engine, statement, "read a table's log")
        return iceberg_history({row[0]: IcebergSnapshot(*row[1:]) for row in rows}, current)

    def partition_values(self, keys: Sequence[str], tests: Sequence[str] = ()) -> list[dict[str, str | None]]:
        """From the manifests. Files from before a column became a partition have no value for it."""
        with action(self._engine.session, "list a table's partitions"):
            found = self._engine.session.table(f"{self._name.quoted}.partitions")
            if "partition" not in found.columns or not set(keys) <= set(found.select("partition.*").columns):
                return []
            rows = found.select(*(sf.col("partition")[key].cast("string") for key in keys)).collect()
        return [dict(zip(keys, row, strict=True)) for row in rows]

    @cached_property
    def _properties(self) -> dict[str, str]:
        return catalog.properties(self._name)

    @property
    def _current(self) -> int | None:
        snapshot = self._properties.get("current-snapshot-id", "none")
        return None if snapshot == "none" else int(snapshot)
