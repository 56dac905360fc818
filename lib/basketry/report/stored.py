"""A finished run as `runs` records it, and its tables as they were then."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import date
from functools import cache
from typing import Any

import pyarrow as pa

from basketry.core.io import finished
from basketry.core.io.locations import Location
from basketry.core.io.stored.commits import FORMAT_VERSION, RUN_DATE
from basketry.core.io.stored.opening import find
from basketry.core.io.stored.table import StoredTable
from basketry.core.io.table_names import TableName, locate
from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError
from basketry.pipeline import runs
from basketry.pipeline.census import Census
from basketry.pipeline.config import question_of
from basketry.report.kinds import DRAWN
from basketry.report.subject import Section, Subject

Row = dict[str, Any]

_ROWS_AT_ONCE = 500_000


def is_output(path: str, engine: Engine, read_as_input: bool) -> bool:
    """Whether a pipeline wrote there. One of its tables is taken for an input only if the user says how to read it."""
    place = locate(path, engine)
    named = isinstance(place, TableName)
    if not named and (not place.exists() or place.info().is_file):
        return False
    # Under a table's name there can be no other, which the catalog takes for a mistake.
    with suppress(InputError) if named else nullcontext():
        if _runs_table(place):
            return True
    table = find(place)
    if table and table.is_dated and not read_as_input:
        raise InputError(f"{place.uri} has no runs table: give the output {_kind(place)} of `basketry run`")
    # A first run that failed has left tables, but no record.
    sections = () if named or table or read_as_input else (find(place / name) for name in DRAWN)
    return any(own and own.is_dated for own in sections)


def read_run(gold: str, day: date | None, engine: Engine) -> Subject:
    """The date's last run that has something to draw, with the sections of other runs that read the same baskets."""
    folder = locate(gold, engine)
    table = _runs_table(folder)
    if table and (table.format_version or 0) > FORMAT_VERSION:
        raise InputError(f"{table.location.uri} comes from a newer basketry: upgrade to read it")
    days = table.days() if table else []
    day = day or max(days, default=None)
    if not day or not (rows := _records(folder, day)):
        known = f": its runs are of {days[0]} to {days[-1]}" if days else ""
        raise InputError(f"{gold} holds no finished run{f' of {day}' if day else ''}{known}")
    last = _last(rows)
    return replace(_subject(folder, day, rows, last), previous=_previous(folder, day, last))


def _previous(folder: Location, day: date, now: Row) -> Subject | None:
    """The last earlier date of the same pipeline file, or else of the same input."""
    dates = finished.records(folder / finished.RUNS, ["pipeline", "input", RUN_DATE])
    for key in ("pipeline", "input"):
        if earlier := [row[RUN_DATE] for row in dates if row[RUN_DATE] < day and now[key] and row[key] == now[key]]:
            rows = _records(folder, max(earlier))
            return _subject(folder, max(earlier), rows, _last([row for row in rows if row[key] == now[key]]))
    return None


def _records(folder: Location, day: date) -> list[Row]:
    return finished.records(folder / finished.RUNS, runs.SCHEMA.names, day)


def _last(rows: list[Row]) -> Row:
    return max(rows, key=lambda row: (question_of(row["section"]) in DRAWN, row["started_at"]))


def _subject(folder: Location, day: date, rows: list[Row], last: Row) -> Subject:
    own = sorted((row for row in rows if _read_by(row) == _read_by(last)), key=lambda row: row["section"])
    sections = {row["section"]: _section(folder, day, _record(runs.Section, row)) for row in own}
    counted = max((row for row in own if row[runs.CENSUS]), key=lambda row: row["started_at"], default=None)
    census = Census.parse(counted[runs.CENSUS]) if counted else None
    elsewhere = sorted({row["section"] for row in rows} - sections.keys())
    return Subject(last["input"], sections, census, day, _record(runs.Execution, last), elsewhere)


def _section(folder: Location, day: date, record: runs.Section) -> Section:
    location = folder / record.section

    @cache
    def table() -> StoredTable:
        return finished.recorded_version(location, day, record.table_version)

    def scan(columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        found = 0
        for batch in table().scan(columns, day, large=record.rows > _ROWS_AT_ONCE):
            found += len(batch)
            yield batch
        if found != record.rows:
            raise finished.no_longer(location, day)

    return Section(record, lambda: table().schema.names, scan)


def _read_by(row: Row) -> tuple[Any, ...]:
    return row["input"], row["baskets"], row["items"], json.loads(row["parameters"]).get("input")


def _runs_table(folder: Location) -> StoredTable | None:
    table = find(folder / finished.RUNS)
    ours = table and (table.is_dated or {"run_id", "section", "table_version", RUN_DATE} <= set(table.schema.names))
    return table if ours else None


def _kind(place: Location) -> str:
    return "schema" if isinstance(place, TableName) else "folder"


def _record(kind: Any, row: Row) -> Any:
    values = {name: row[name] for name in kind.__dataclass_fields__}
    return kind(**{name: json.loads(v) if name in ("parameters", "details") else v for name, v in values.items()})
