"""Tables that are reached through a Spark session, with the cluster's catalog and credentials."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property, reduce
from inspect import signature
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sf
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import StructField

from basketry.core.engines.spark.actions import action
from basketry.core.engines.spark.engine import SparkEngine
from basketry.core.engines.spark.versions import to_arrow
from basketry.core.io.columns import settled_type
from basketry.core.io.locations import Location
from basketry.core.io.spark_names import column
from basketry.core.io.stored import catalog
from basketry.core.io.stored.commits import FORMAT_KEY, on
from basketry.core.io.stored.table import StoredTable
from basketry.core.io.table_names import TableName
from basketry.core.model.errors import BasketryError


class SparkTable(StoredTable):
    """Each fact is asked for when it is first needed, since some cost a job."""

    def __init__(self, location: Location, described: catalog.Description | None, version: int | None = None) -> None:
        """A path has no description."""
        self.location, self._described, self._asked = location, described, version
        self._engine = catalog.spark_of(location)

    @cached_property
    def schema(self) -> pa.Schema:
        with action(self._engine.session, "open a table"):
            return pa.schema(map(_field, self._load(self._asked).schema))

    @property
    def partitions(self) -> list[str]:
        assert self._described
        return self._described.partitions

    def at(self, version: int) -> SparkTable:
        return type(self)(self.location, self._described, version)

    def partition_values(self, keys: Sequence[str], tests: Sequence[str] = ()) -> list[dict[str, str | None]]:
        with action(self._engine.session, "list a table's partitions"):
            rows = self._where(tests).select(*(column(key).cast("string") for key in keys)).distinct().collect()
        return [dict(zip(keys, row, strict=True)) for row in rows]

    def has_files(self, day: date) -> bool:
        try:
            with action(self._engine.session, "check an old version's files"):
                self._where([on(day)]).select(sf.max(sf.hash(column(self.schema.names[0])))).collect()
        except BasketryError:
            return False
        return True

    def count(self) -> int:
        return self._rows_of(None)

    def read(self, columns: Sequence[str], partitions: str | None, tests: Sequence[str] = ()) -> pa.RecordBatchReader:
        with action(self._engine.session, "fetch a table"):
            rows = to_arrow(self._where([partitions, *tests]).select(*map(column, columns)))
        return rows.to_reader()

    def scan(self, columns: Sequence[str], day: date | None, large: bool = False) -> Iterator[pa.RecordBatch]:
        if not large:
            return super().scan(columns, day)
        with action(self._engine.session, "open a table"):
            rows = self._engine.rows_of(self._where([on(day) if day else None]).select(*map(column, columns)))
        return (batch.cast(pa.schema(map(self.schema.field, columns))) for batch in rows)

    def frame(self, engine: SparkEngine) -> DataFrame:
        with action(self._engine.session, "open a table"):
            return self._load(self._asked) if self._pinned is None else self._pinned

    def places(self) -> list[Location]:
        folder = self._described and self._described.folder
        with suppress(BasketryError):  # A store that only the catalog can address is no path's either.
            return [Location.of(folder, self._engine)] if folder else []
        return []

    @cached_property
    def _pinned(self) -> DataFrame | None:
        """The rows of `version`, if the table allows time travel and that version has the present columns."""
        with suppress(BasketryError), action(self._engine.session, "open a table"):
            frame = self._load(self.version)
            if frame.schema == self._load(self._asked).schema:
                return frame
        return None

    @property
    def _name(self) -> TableName:
        assert isinstance(self.location, TableName)
        return self.location

    def _load(self, version: int | None) -> DataFrame:
        if version is None:
            return self._engine.session.table(self._name.quoted)
        return self._engine.session.sql(f"SELECT * FROM {self._name.quoted} VERSION AS OF {version:d}")

    def _where(self, tests: Sequence[str | None]) -> DataFrame:
        from basketry.core.io.filters.where import for_spark

        return reduce(lambda rows, test: rows.where(for_spark(test)), filter(None, tests), self._load(self._asked))

    def _rows_of(self, day: date | None) -> int:
        with action(self._engine.session, "count a table's rows"):
            return self._where([on(day) if day else None]).count()


def _field(own: StructField) -> pa.Field:
    """A column that Arrow has no type for matters only if it is read. Newer Sparks must be told the time zone."""
    zone: dict[str, Any] = {"timezone": "UTC"} if "timezone" in signature(to_arrow_type).parameters else {}
    try:
        kind = settled_type(to_arrow_type(own.dataType, **zone))
    except TypeError:
        return pa.field(own.name, pa.null())
    marked = FORMAT_KEY in own.metadata
    return pa.field(own.name, kind, metadata={FORMAT_KEY: str(own.metadata[FORMAT_KEY])} if marked else None)
