"""A pipeline's table holds many dates, and perhaps the rows of a run that crashed. Readers want one finished date."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from basketry.core.io import delta
from basketry.core.io.listing import Listing
from basketry.core.io.locations import Location
from basketry.core.model.batches import coalesce
from basketry.core.model.errors import InputError, first_line

RUNS = "runs"
"""The table beside the others that records each finished run."""


@dataclass(frozen=True)
class Snapshot:
    """One date's rows at one version of a table. It serves wherever an option takes a table."""

    location: Location
    version: int
    day: date

    def __str__(self) -> str:
        return f"{self.day} in {delta.version_name(self.open())}"

    def open(self) -> DeltaTable:
        return delta.open_table(self.location, self.version)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        """Without the date, and without the columns that only other dates have."""
        table = self.open()
        schema = delta.schema_of(table)
        rows = pa.Table.from_batches(scan(table, schema.names, self.day), schema).drop_columns(delta.RUN_DATE)
        unused = [name for name in rows.schema.names if 0 < rows[name].null_count == len(rows)]
        return rows.drop_columns(unused).__arrow_c_stream__(requested_schema)


def at_last_date(source: Any, until: date | None = None) -> Any:
    """The source itself, unless it is the path of a pipeline's table. Then it is the last finished date.

    Dates after `until` count only if there are no others.
    """
    if not isinstance(source, str | os.PathLike) or not os.fspath(source):
        return source
    location = Location.of(os.fspath(source))
    if not delta.is_dated(location):
        return source
    folder, _, section = location.path.rpartition("/")
    runs = records(location.at(folder) / RUNS, ["section", "table_version", "rows", delta.RUN_DATE])
    finished = {run[delta.RUN_DATE]: run for run in runs if run["section"] == section}
    table = delta.open_table(location)
    days = set(finished) or _written_days(location, table)
    if not days:
        return source
    day = max([day for day in days if not until or day <= until] or days)
    if (run := finished.get(day)) and written_again(location, day, run["table_version"]):
        return Snapshot(location, recorded_version(location, day, run["table_version"]).version(), day)
    if run and run["rows"] and day not in days_of(table):
        raise no_longer(location, day)
    return Snapshot(location, table.version(), day)


def one_date(source: Any, where: str | None) -> tuple[Any, str | None]:
    """What to scan, and under which condition, for the last finished date, unless `where` chooses among the dates."""
    chosen = mentions(where, delta.RUN_DATE)
    found = source if chosen else at_last_date(source)
    if not isinstance(found, Snapshot):
        return source, where
    listing = Listing(found.location, "delta", version=None if chosen else found.version)
    return listing, where if chosen else dated(found.day, where)


def dated(day: Any, where: str | None) -> str:
    on_day = f"{delta.RUN_DATE} = '" + str(day).replace("'", "''") + "'"
    return f"{on_day} AND ({where}\n)" if where else on_day  # The condition may end in a comment.


def mentions(condition: str | None, column: str) -> bool:
    without_text = re.sub(r"'[^']*'", "", condition or "")
    return re.search(rf"(?<!\w){re.escape(column)}(?!\w)", without_text, re.IGNORECASE) is not None


def _written_days(location: Location, table: DeltaTable) -> set[date]:
    """For a table that was moved away from its `runs`. A date without rows shows in the log alone."""
    noted = (commit.note.get(delta.RUN_DATE) for commit in delta.history(location))
    return {*days_of(table), *map(date.fromisoformat, filter(None, noted))}


def days_of(table: DeltaTable) -> list[date]:
    named = (partition[delta.RUN_DATE] for partition in table.partitions())
    return sorted(map(date.fromisoformat, filter(None, named)))


def records(runs: Location, columns: Sequence[str], day: date | None = None) -> list[dict[str, Any]]:
    """Rows of a `runs` table, if there is one. A column that an older version did not write is None."""
    if not delta.is_dated(runs):
        return []
    table = delta.open_table(runs)
    known = [name for name in columns if name in delta.schema_of(table).names]
    return [dict.fromkeys(columns) | row for batch in scan(table, known, day) for row in batch.to_pylist()]


def recorded_version(location: Location, day: date, version: int) -> DeltaTable:
    """The table as a run left it. Once Delta has cleaned that away, the newest, unless the date was written again."""
    if not delta.has_table(location):
        raise InputError(f"the run of {day} wrote the table {location.uri}, which is gone")
    try:
        table = delta.open_table(location, version)
        if all(Location.of(uri).exists() for uri in table.file_uris(file_pruning_predicate=delta.on(day))):
            return table
    except InputError:
        pass
    if written_again(location, day, version):
        raise no_longer(location, day)
    return delta.open_table(location)


def written_again(location: Location, day: date, version: int) -> bool:
    later = takewhile(lambda commit: commit.version > version, delta.history(location))
    return any(commit.note.get(delta.RUN_DATE) == str(day) for commit in later)


def no_longer(location: Location, day: date) -> InputError:
    return InputError(f"{location.uri} no longer holds what the run of {day} wrote: run that date again")


def scan(table: DeltaTable, columns: Sequence[str], day: date | None) -> Iterator[pa.RecordBatch]:
    """One date's rows, or all, in the table's declared types: deltalake's view types suit few Arrow functions."""
    schema = pa.schema(map(delta.schema_of(table).field, columns))
    try:
        stream = table.scan(list(columns), delta.on(day) if day else None)
        yield from coalesce(batch.cast(schema) for batch in pa.RecordBatchReader.from_stream(stream))
    except (DeltaError, OSError, pa.ArrowException) as error:
        raise InputError(f"cannot read the Delta table {table.table_uri}: {first_line(error)}") from error
