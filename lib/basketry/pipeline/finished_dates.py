"""The dates that a range can skip."""

from datetime import date
from typing import Any

from basketry.core.engines import open_engine
from basketry.core.io import delta
from basketry.core.io.finished import RUNS, days_of, records
from basketry.core.io.locations import Location
from basketry.pipeline import runs
from basketry.pipeline.config import Pipeline

_KEPT = {"parameters": {}, "details": {}, "reused": True, "seconds": 0.0}


def finished_dates(pipeline: Pipeline) -> dict[date, list[runs.Section]]:
    """Those on which every section ran to its end with these settings, and whose rows are still the tables' newest."""
    engine = open_engine(pipeline.setup, pipeline.input, (pipeline.input, pipeline.output))
    recorded = records(Location.of(pipeline.table_path(RUNS), engine), [*runs.SCHEMA.names, delta.RUN_DATE])
    found: dict[date, list[runs.Section]] = {}
    for name in pipeline.questions:
        rows = [row for row in recorded if row["section"] == name and _answers(row, pipeline)]
        for row in _standing(rows, Location.of(pipeline.table_path(name), engine)):
            facts = {key: row[key] for key in runs.Section.__dataclass_fields__}
            found.setdefault(row[delta.RUN_DATE], []).append(runs.Section(**facts | _KEPT))
    return {day: sections for day, sections in found.items() if len(sections) == len(pipeline.questions)}


def _answers(row: dict[str, Any], pipeline: Pipeline) -> bool:
    return row["stopped_by"] != "timeout" and runs.is_same_question(row, pipeline.on(row[delta.RUN_DATE]))


def _standing(rows: list[dict[str, Any]], table: Location) -> list[dict[str, Any]]:
    """Without the records whose rows were deleted, or replaced by a run that did not finish."""
    if not rows or not delta.is_dated(table):
        return []
    held, last = set(days_of(delta.open_table(table))), dict[str | None, int]()
    for commit in delta.history(table):
        last.setdefault(commit.note.get(delta.RUN_DATE), commit.version)
    return [
        row
        for row in rows
        if last.get(str(row[delta.RUN_DATE]), row["table_version"]) == row["table_version"]
        and (row[delta.RUN_DATE] in held or not row["rows"])
    ]
