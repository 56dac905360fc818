"""A finished run as `runs` records it, and its tables as they were then."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import takewhile
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from basketry.core.io import delta
from basketry.core.io.locations import Location
from basketry.core.model.batches import coalesce
from basketry.core.model.errors import InputError, first_line
from basketry.pipeline import runs


@dataclass(frozen=True)
class StoredSection:
    """One section's rows for one date."""

    location: Location
    day: date
    record: runs.Section

    @property
    def reading(self) -> dict[str, Any]:
        return dict(self.record.parameters.get("input", {}))

    @cached_property
    def schema(self) -> pa.Schema:
        """It has the columns of all dates: those that this run lacked are null."""
        return pa.schema(self._table.schema().to_arrow())

    @cached_property
    def group(self) -> pa.Field | None:
        """The column of `--by`, which the user may have typed in another letter case."""
        by = self.reading.get("by", "").strip().casefold()
        return next((field for field in self.schema if field.name.casefold() == by), None)

    def batches(self, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Stream those of the columns that the table has."""
        found = 0
        for batch in _scan(self._table, [name for name in columns if name in self.schema.names], self.day):
            found += len(batch)
            yield batch
        if found != self.record.rows:
            raise self._changed()

    @cached_property
    def _table(self) -> DeltaTable:
        """The recorded version. Once Delta has cleaned that away, the newest one, unless the date was written again."""
        if not delta.has_table(self.location):
            raise InputError(f"the run of {self.day} wrote the table {self.location.uri}, which is gone")
        try:
            table = delta.open_table(self.location, self.record.table_version)
            files = [Location.of(uri) for uri in table.file_uris(file_pruning_predicate=_on(self.day))]
            if all(file.exists() for file in files):
                return table
        except InputError:
            pass
        later = takewhile(lambda commit: commit.version > self.record.table_version, delta.history(self.location))
        if any(commit.note.get(delta.RUN_DATE) == str(self.day) for commit in later):
            raise self._changed()
        return delta.open_table(self.location)

    def _changed(self) -> InputError:
        return InputError(f"{self.location.uri} no longer holds what the run of {self.day} wrote: run that date again")


@dataclass(frozen=True)
class StoredRun:
    day: date
    execution: runs.Execution
    sections: dict[str, StoredSection]

    @property
    def first(self) -> StoredSection:
        """Any section knows what was read, since they share one read."""
        return next(iter(self.sections.values()))


def read_run(gold: str, day: date | None) -> StoredRun:
    folder = Location.of(gold)
    table = _runs_table(folder)
    days = sorted(date.fromisoformat(partition[delta.RUN_DATE]) for partition in table.partitions())
    day = day or max(days, default=None)
    rows = [row for batch in _scan(table, runs.SCHEMA.names, day) for row in batch.to_pylist()] if day else []
    if not day or not rows:
        known = f": its runs are of {days[0]} to {days[-1]}" if days else ""
        raise InputError(f"{gold} holds no finished run{f' of {day}' if day else ''}{known}")
    records = [_record(runs.Section, row) for row in rows]
    sections = {record.section: StoredSection(folder / record.section, day, record) for record in records}
    return StoredRun(day, _record(runs.Execution, rows[0]), sections)


def _runs_table(folder: Location) -> DeltaTable:
    location = folder / "runs"
    if not folder.exists():
        raise InputError(f"{folder.uri} does not exist")
    schema = delta.stored_schema(location) if not folder.info().is_file and delta.has_table(location) else pa.schema([])
    if (delta.format_version(schema) or 0) > delta.FORMAT_VERSION:
        raise InputError(f"{location.uri} comes from a newer basketry: upgrade to read it")
    if not {*runs.SCHEMA.names, delta.RUN_DATE} <= set(schema.names):
        raise InputError(f"{folder.uri} has no runs table: give the output folder of `basketry run`")
    return delta.open_table(location)


def _record(kind: Any, row: dict[str, Any]) -> Any:
    values = {name: row[name] for name in kind.__dataclass_fields__}
    return kind(**{name: json.loads(v) if name in ("parameters", "details") else v for name, v in values.items()})


def _on(day: date) -> str:
    return f"{delta.RUN_DATE} = '{day}'"


def _scan(table: DeltaTable, columns: list[str], day: date) -> Iterator[pa.RecordBatch]:
    """One date's rows, in the table's declared types: deltalake's view types suit few Arrow functions."""
    declared = pa.schema(table.schema().to_arrow())
    schema = pa.schema(map(declared.field, columns))
    try:
        stream = table.scan(columns, _on(day))
        yield from coalesce(batch.cast(schema) for batch in pa.RecordBatchReader.from_stream(stream))
    except (DeltaError, OSError, pa.ArrowException) as error:
        raise InputError(f"cannot read the Delta table {table.table_uri}: {first_line(error)}") from error
