"""What both engines know of Delta tables: their log, and the mark on those that basketry wrote."""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from basketry.core.io.locations import Location
from basketry.core.model.errors import BasketryError, InputError, first_line

FORMAT_KEY, FORMAT_VERSION = "basketry.format", 1
RUN_DATE = "run_date"
NOTE_KEY = "userMetadata"
"""Where Spark puts a writer's own text in a commit."""
AMENDS_KEY = "basketry.amends"


@dataclass(frozen=True)
class Commit:
    """A write that replaces the whole table or, with a `run_date`, that date's partition."""

    location: Location
    schema: pa.Schema
    run_date: date | None = None
    facts: Callable[[], dict[str, Any]] = dict
    """What the note says of the rows. Some facts are known only when the last row has been read."""
    append: tuple[str, int] | None = None
    """A stream's name and batch number: the rows bring their own dates, and are added unless that batch has been."""
    among: str | None = None
    """A condition that narrows what is replaced to some of the date's rows."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def note(self) -> str:
        return json.dumps(
            {"basketry": self.id, RUN_DATE: self.run_date and str(self.run_date), **self.facts()}, default=str
        )

    @property
    def predicate(self) -> str | None:
        return " AND ".join(filter(None, [on(self.run_date), self.among])) if self.run_date else None


@dataclass(frozen=True)
class Written:
    """A commit as the log remembers it. One by another program has an empty note."""

    version: int
    rows: int
    note: dict[str, Any]
    operation: str


def on(day: date) -> str:
    """The condition for one date's rows."""
    return f"{RUN_DATE} = '{day}'"


def open_table(location: Location, version: int | None = None) -> DeltaTable:
    try:
        return DeltaTable(location.uri, version, location.storage_options)
    except (DeltaError, OSError) as error:
        raise InputError(f"cannot read the Delta table {location.uri}: {first_line(error)}") from error


def version_name(table: DeltaTable) -> str:
    return f"version {table.version()} of Delta table {table.metadata().id}"


def has_table(location: Location) -> bool:
    """False also where a first write was killed before its commit."""
    return location.is_delta() and DeltaTable.is_deltatable(location.uri, location.storage_options)


def stored_schema(location: Location) -> pa.Schema:
    return schema_of(open_table(location))


def schema_of(table: DeltaTable) -> pa.Schema:
    return pa.schema(table.schema().to_arrow())


def is_dated(location: Location) -> bool:
    """Whether a table of ours with a partition for each date is there."""
    if not has_table(location):
        return False
    table = open_table(location)
    return table.metadata().partition_columns == [RUN_DATE] and bool(format_version(schema_of(table)))


def format_version(schema: pa.Schema) -> int | None:
    marks = [(column.metadata or {}).get(FORMAT_KEY.encode()) for column in schema]
    return next((int(mark.strip(b'"')) for mark in marks if mark), None)


def history(location: Location) -> Iterator[Written]:
    """A table's commits, newest first. One that only amends another's note is folded into it."""
    amended: dict[str, dict[str, Any]] = {}
    for version, entry in _log(location):
        metrics, text = entry.get("operationMetrics") or {}, entry.get(NOTE_KEY) or ""
        rows = int(metrics.get("numOutputRows") or metrics.get("num_added_rows") or 0)
        note = json.loads(text) if text.startswith('{"basketry"') else {}
        if entry.get(AMENDS_KEY):
            amended[note["basketry"]] = note
        else:
            yield Written(version, rows, amended.get(note.get("basketry", ""), note), entry.get("operation", ""))


def _log(location: Location) -> Iterator[tuple[int, dict[str, Any]]]:
    """What each commit says of itself, as far back as the log goes. deltalake finds none if the path has `#` or `?`."""
    filesystem = location.filesystem
    for version in range(open_table(location).version(), -1, -1) if has_table(location) else ():
        try:
            with filesystem.open_input_stream(f"{location.path}/_delta_log/{version:020}.json") as file:
                lines = file.read().splitlines()
        except FileNotFoundError:
            return
        actions = (json.loads(line) for line in lines if b'"commitInfo"' in line)
        yield version, next((action["commitInfo"] for action in actions if "commitInfo" in action), {})


def written(commit: Commit) -> Written:
    for entry in history(commit.location):
        if entry.note.get("basketry") == commit.id:
            return entry
    raise BasketryError(f"the log of {commit.location.uri} does not show the write that just ended: run it again")
