"""What basketry knows of a table that has a log or stands in a catalog, whoever reads it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

import pyarrow as pa

from basketry.core.io.locations import Location
from basketry.core.io.stored.commits import FORMAT_KEY, RUN_DATE, UNCOUNTED, Written, on
from basketry.core.model.batches import coalesce
from basketry.core.model.errors import InputError, first_line

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from basketry.core.engines.spark.engine import SparkEngine


class StoredTable(ABC):
    """One version of a table: the newest, unless it came from `at`. Conditions on it are in DuckDB's SQL."""

    location: Location
    lists_all_partitions = False
    """Whether every row has one of the `partition_values`."""

    @property
    @abstractmethod
    def schema(self) -> pa.Schema: ...

    @property
    @abstractmethod
    def partitions(self) -> list[str]:
        """The columns by whose values the files are kept apart."""

    @property
    @abstractmethod
    def version(self) -> int: ...

    @property
    @abstractmethod
    def version_name(self) -> str | None:
        """Changes whenever the content may have. None where that cannot be known, as for a view."""

    @abstractmethod
    def at(self, version: int) -> StoredTable: ...

    @abstractmethod
    def history(self) -> Iterator[Written]:
        """The commits, newest first, as far back as the log goes."""

    @abstractmethod
    def partition_values(self, keys: Sequence[str], tests: Sequence[str] = ()) -> list[dict[str, str | None]]:
        """As text. Those that fail the `tests` may be left out."""

    @abstractmethod
    def has_files(self, day: date) -> bool:
        """Whether a date's files are still there. An old version outlives them."""

    @abstractmethod
    def count(self) -> int:
        """The number of rows, or somewhat more."""

    @abstractmethod
    def read(self, columns: Sequence[str], partitions: str | None, tests: Sequence[str] = ()) -> pa.RecordBatchReader:
        """The rows of the chosen partitions, in this process. Those that fail the `tests` may be left out."""

    @abstractmethod
    def frame(self, engine: SparkEngine) -> DataFrame:
        """The rows, for Spark's executors."""

    @property
    def format_version(self) -> int | None:
        """From the mark on a table that basketry made."""
        marks = [(column.metadata or {}).get(FORMAT_KEY.encode()) for column in self.schema]
        return next((int(mark.strip(b'"')) for mark in marks if mark), None)

    @property
    def is_dated(self) -> bool:
        """Whether it is ours, with a partition for each date."""
        return bool(self.format_version) and self.partitions[:1] == [RUN_DATE]

    def kept_type(self, kind: pa.DataType) -> pa.DataType:
        """The type that a column has once it is written here."""
        return kind

    def places(self) -> list[Location]:
        """Its other addresses, and those of the tables that its rows come from."""
        return []

    def days(self) -> list[date]:
        named = {partition[RUN_DATE] for partition in self.partition_values([RUN_DATE])}
        return sorted(map(date.fromisoformat, filter(None, named)))

    def scan(self, columns: Sequence[str], day: date | None, large: bool = False) -> Iterator[pa.RecordBatch]:
        """One date's rows, or all, in the declared types. Unless they are `large`, they may be held all at once."""
        schema = pa.schema(map(self.schema.field, columns))
        try:
            yield from coalesce(batch.cast(schema) for batch in self.read(columns, on(day) if day else None))
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"cannot read {self.location.uri}: {first_line(error)}") from error

    def counted(self, commit: Written) -> Written:
        """A commit of ours with its number of rows, which a session can be set to leave out of the log."""
        if commit.rows != UNCOUNTED:
            return commit
        table, day = self.at(commit.version), commit.note.get(RUN_DATE)
        return replace(commit, rows=table._rows_of(day and date.fromisoformat(day)))

    def _rows_of(self, day: date | None) -> int:
        return sum(map(len, self.scan(self.schema.names[:1], day)))
