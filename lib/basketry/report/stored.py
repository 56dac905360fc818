"""A finished run as `runs` records it, and its tables as they were then."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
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
from basketry.pipeline.config import question_of

DRAWN = ("pairs", "top", "rules", "itemsets", "profile", "transversals")
_ROWS_AT_ONCE = 500_000


@dataclass(frozen=True)
class StoredSection:
    """One section's rows for one date."""

    location: Location
    day: date
    record: runs.Section

    @property
    def question(self) -> str:
        return question_of(self.record.section)

    @property
    def reading(self) -> dict[str, Any]:
        return dict(self.record.parameters.get("input", {}))

    @cached_property
    def schema(self) -> pa.Schema:
        """It has the columns of all dates: those that this run lacked are null."""
        return self._table.schema

    @cached_property
    def group(self) -> pa.Field | None:
        """The column of `--by`, which the user may have typed in another letter case."""
        by = "".join(self.reading.get("by", "")).strip().casefold()
        return next((field for field in self.schema if field.name.casefold() == by), None)

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Stream those of the columns that the table has."""
        found = 0
        known = [name for name in columns if name in self.schema.names]
        for batch in self._table.scan(known, self.day, large=self.record.rows > _ROWS_AT_ONCE):
            found += len(batch)
            yield batch
        if found != self.record.rows:
            raise finished.no_longer(self.location, self.day)

    @cached_property
    def _table(self) -> StoredTable:
        return finished.recorded_version(self.location, self.day, self.record.table_version)


@dataclass(frozen=True)
class StoredRun:
    day: date
    execution: runs.Execution
    sections: dict[str, StoredSection]
    elsewhere: list[str]
    """The date's sections from runs that read other baskets, which cannot share the page."""

    @property
    def first(self) -> StoredSection:
        """Any section knows what was read, since they share one read."""
        return next(iter(self.sections.values()))


def read_run(gold: str, day: date | None, engine: Engine | None = None) -> StoredRun:
    """The date's last run that has something to draw, with the sections of other runs that read the same baskets."""
    folder = locate(gold, engine)
    days = _runs_table(folder).days()
    day = day or max(days, default=None)
    rows = finished.records(folder / finished.RUNS, runs.SCHEMA.names, day) if day else []
    if not day or not rows:
        known = f": its runs are of {days[0]} to {days[-1]}" if days else ""
        raise InputError(f"{gold} holds no finished run{f' of {day}' if day else ''}{known}")
    last = max(rows, key=lambda row: (question_of(row["section"]) in DRAWN, row["started_at"]))
    records = [_record(runs.Section, row) for row in rows if _read_by(row) == _read_by(last)]
    sections = {record.section: StoredSection(folder / record.section, day, record) for record in records}
    elsewhere = sorted({row["section"] for row in rows} - sections.keys())
    return StoredRun(day, _record(runs.Execution, last), sections, elsewhere)


def _read_by(row: dict[str, Any]) -> tuple[Any, ...]:
    return row["input"], row["baskets"], row["items"], json.loads(row["parameters"]).get("input")


def _runs_table(folder: Location) -> StoredTable:
    named = isinstance(folder, TableName)
    if not named and not folder.exists():
        raise InputError(f"{folder.uri} does not exist")
    table = find(folder / finished.RUNS) if named or not folder.info().is_file else None
    if table and (table.format_version or 0) > FORMAT_VERSION:
        raise InputError(f"{table.location.uri} comes from a newer basketry: upgrade to read it")
    if not table or not {"run_id", "section", "table_version", RUN_DATE} <= set(table.schema.names):
        kind = "schema" if named else "folder"
        raise InputError(f"{folder.uri} has no runs table: give the output {kind} of `basketry run`")
    return table


def _record(kind: Any, row: dict[str, Any]) -> Any:
    values = {name: row[name] for name in kind.__dataclass_fields__}
    return kind(**{name: json.loads(v) if name in ("parameters", "details") else v for name, v in values.items()})
