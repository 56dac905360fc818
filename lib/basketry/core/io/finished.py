"""A pipeline's table holds many dates, and perhaps the rows of a run that crashed. Readers want one finished date."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from typing import Any

import pyarrow as pa

from basketry.core.io.listing import Listing
from basketry.core.io.locations import Location
from basketry.core.io.registry import ANY_TABLE, STORED
from basketry.core.io.stored.commits import RUN_DATE
from basketry.core.io.stored.opening import find, open_stored
from basketry.core.io.stored.table import StoredTable
from basketry.core.io.table_names import folder_and_name, locate
from basketry.core.model.engine import Engine
from basketry.core.model.errors import BasketryError, InputError

RUNS = "runs"
"""The table beside the others that records each finished run."""


@dataclass(frozen=True)
class Snapshot:
    """One date's rows at one version of a table. It serves wherever an option takes a table."""

    location: Location
    version: int
    day: date

    def __str__(self) -> str:
        return f"{self.day} in {self.open().version_name or f'version {self.version} of {self.location.uri}'}"

    def open(self) -> StoredTable:
        return open_stored(self.location, self.version)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        """Without the date, and without the columns that only other dates have."""
        table = self.open()
        rows = pa.Table.from_batches(table.scan(table.schema.names, self.day), table.schema).drop_columns(RUN_DATE)
        unused = [name for name in rows.schema.names if 0 < rows[name].null_count == len(rows)]
        return rows.drop_columns(unused).__arrow_c_stream__(requested_schema)


def at_last_date(source: Any, until: date | None = None, engine: Engine | None = None) -> Any:
    """The source itself, unless it names a pipeline's table. Then it is the last finished date.

    Dates after `until` count only if there are no others.
    """
    if isinstance(source, Listing) and source.format in STORED:
        location = source.root
    elif isinstance(source, str | os.PathLike) and os.fspath(source):
        location = locate(os.fspath(source), engine)
    else:
        return source
    if not (table := find(location)) or not table.is_dated:
        return source
    folder, section = folder_and_name(location)
    runs = records(folder / RUNS, ["section", "table_version", "rows", RUN_DATE])
    finished = {run[RUN_DATE]: run for run in runs if (folder / run["section"]) == (folder / section)}
    days = set(finished) or _written_days(table)
    if not days:
        return source
    day = max([day for day in days if not until or day <= until] or days)
    if (run := finished.get(day)) and _written_again(table, day, run["table_version"]):
        return Snapshot(location, recorded_version(location, day, run["table_version"]).version, day)
    if run and run["rows"] and day not in table.days():
        raise no_longer(location, day)
    return Snapshot(location, table.version, day)


def one_date(source: Any, where: str | None) -> tuple[Any, str | None]:
    """What to scan, and under which condition, for the last finished date, unless `where` chooses among the dates."""
    chosen = mentions(where, RUN_DATE)
    found = source if chosen else at_last_date(source)
    if not isinstance(found, Snapshot):
        return source, where
    listing = Listing(found.location, ANY_TABLE, version=None if chosen else found.version)
    return listing, where if chosen else dated(found.day, where)


def dated(day: Any, where: str | None) -> str:
    on_day = f"{RUN_DATE} = '" + str(day).replace("'", "''") + "'"
    return f"{on_day} AND ({where}\n)" if where else on_day  # The condition may end in a comment.


def mentions(condition: str | None, column: str) -> bool:
    without_text = re.sub(r"'[^']*'", "", condition or "")
    return re.search(rf"(?<!\w){re.escape(column)}(?!\w)", without_text, re.IGNORECASE) is not None


def _written_days(table: StoredTable) -> set[date]:
    """For a table that was moved away from its `runs`. A date without rows shows in the log alone."""
    noted = (commit.note.get(RUN_DATE) for commit in table.history())
    return {*table.days(), *map(date.fromisoformat, filter(None, noted))}


def records(runs: Location, columns: Sequence[str], day: date | None = None) -> list[dict[str, Any]]:
    """Rows of a `runs` table, if there is one. A column that an older version did not write is None."""
    if not (table := find(runs)) or not table.is_dated:
        return []
    known = [name for name in columns if name in table.schema.names]
    return [dict.fromkeys(columns) | row for batch in table.scan(known, day) for row in batch.to_pylist()]


def recorded_version(location: Location, day: date, version: int) -> StoredTable:
    """The table as a run left it. Once that has been cleaned away, the newest, unless the date was written again."""
    if not (newest := find(location)):
        raise InputError(f"the run of {day} wrote the table {location.uri}, which is gone")
    with suppress(BasketryError):
        table = newest.at(version)
        if (location.spark and newest.version == version) or table.has_files(day):
            return table
    if _written_again(newest, day, version):
        raise no_longer(location, day)
    return newest.at(newest.version)


def _written_again(table: StoredTable, day: date, version: int) -> bool:
    later = takewhile(lambda commit: commit.version != version, table.history())
    return any(commit.note.get(RUN_DATE) == str(day) for commit in later)


def no_longer(location: Location, day: date) -> InputError:
    return InputError(f"{location.uri} no longer holds what the run of {day} wrote: run that date again")
