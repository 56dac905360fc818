"""Writes to a table, the note that each leaves in its log, and the mark on the tables that basketry made."""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

import pyarrow as pa

from basketry.core.io.locations import Location

FORMAT_KEY, FORMAT_VERSION = "basketry.format", 1
RUN_DATE = "run_date"
NOTE_KEY = "userMetadata"
"""Where Spark puts a writer's own text in a commit."""
AMENDS_KEY = "basketry.amends"
NOTE_PROPERTY = "basketry.note"
"""Where the note goes otherwise: among the properties of a snapshot, or of a new table."""
UNCOUNTED = -1
"""The rows of a commit, where the log does not tell."""
_DELTA_UPKEEP = ("OPTIMIZE", "VACUUM", "SET TBLPROPERTIES")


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
    among: tuple[str, Sequence[str]] | None = None
    """A column and some of its values, which narrow what is replaced to some of the date's rows."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def note(self) -> str:
        stream = {"stream": self.append[0]} if self.append else {}
        facts = {"basketry": self.id, RUN_DATE: self.run_date and str(self.run_date), **stream, **self.facts()}
        return json.dumps(facts, default=str)

    @property
    def predicate(self) -> str | None:
        if not self.run_date or not self.among:
            return on(self.run_date) if self.run_date else None
        column, values = self.among
        listed = ", ".join("'" + value.replace("'", "''") + "'" for value in values)
        return f"{on(self.run_date)} AND {column} IN ({listed})"


@dataclass(frozen=True)
class Written:
    """A commit as the log remembers it. One by another program has an empty note."""

    version: int
    """Delta counts its versions upwards, but Iceberg's are in no order."""
    rows: int
    note: dict[str, Any]
    keeps_rows: bool = False
    """Whether it is upkeep, such as compaction."""
    creates: bool = False


def on(day: date) -> str:
    """The condition for one date's rows."""
    return f"{RUN_DATE} = '{day}'"


def note_in(text: str | None) -> dict[str, Any]:
    return json.loads(text) if text and text.startswith('{"basketry"') else {}


def logged(location: Location, newest: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """What each commit says of itself. deltalake's own history finds none if the path has `#` or `?`."""
    filesystem = location.filesystem
    for version in range(newest, -1, -1):
        try:
            with filesystem.open_input_stream(f"{location.path}/_delta_log/{version:020}.json") as file:
                lines = file.read().splitlines()
        except FileNotFoundError:
            return
        actions = (json.loads(line) for line in lines if b'"commitInfo"' in line)
        yield version, next((action["commitInfo"] for action in actions if "commitInfo" in action), {})


def delta_history(log: Iterable[tuple[int, Mapping[str, Any]]]) -> Iterator[Written]:
    """From what each commit says of itself, newest first. One that only amends another's note is folded into it."""
    amended: dict[str, dict[str, Any]] = {}
    for version, entry in log:
        metrics, note = entry.get("operationMetrics") or {}, note_in(entry.get(NOTE_KEY))
        if not note and entry.get("operation", "").endswith("TABLE AS SELECT"):
            note = note_in(
                json.loads((entry.get("operationParameters") or {}).get("properties", "{}")).get(NOTE_PROPERTY)
            )
        if entry.get(AMENDS_KEY) and note:
            amended[note["basketry"]] = note
            continue
        rows = int(metrics.get("numOutputRows", metrics.get("num_added_rows", UNCOUNTED)))
        upkeep = entry.get("operation", "").startswith(_DELTA_UPKEEP)
        yield Written(version, rows, amended.get(note.get("basketry", ""), note), upkeep, not version)


class IcebergSnapshot(NamedTuple):
    parent: int | None
    operation: str
    summary: Mapping[str, str]


def iceberg_history(snapshots: Mapping[int, IcebergSnapshot], current: int | None) -> Iterator[Written]:
    """The current snapshot and its ancestors. Those of other branches, or that were rolled back, do not count."""
    while current is not None and current in snapshots:
        parent, operation, summary = snapshots[current]
        rows, note = int(summary.get("added-records", 0)), note_in(summary.get(NOTE_PROPERTY))
        yield Written(current, rows, note, operation == "replace", parent is None)
        current = parent
