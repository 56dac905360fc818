"""The dates that a range can skip."""

from datetime import date
from typing import Any

from basketry.core.io.finished import RUNS, records
from basketry.core.io.locations import Location
from basketry.core.io.named import engine_of_run
from basketry.core.io.stored.commits import RUN_DATE
from basketry.core.io.stored.opening import find
from basketry.core.io.table_names import locate
from basketry.pipeline import runs
from basketry.pipeline.config import Pipeline

_KEPT: dict[str, Any] = {"parameters": {}, "details": {}, "reused": True, "seconds": 0.0}


def finished_dates(pipeline: Pipeline) -> dict[date, list[runs.Section]]:
    """Those on which every section ran to its end with these settings, and whose rows are still the tables' newest."""
    engine = engine_of_run(pipeline.setup, pipeline.input, pipeline.reading, pipeline.output, pipeline.tables())
    columns = [name for name in runs.SCHEMA.names if name != runs.CENSUS]
    recorded = records(locate(pipeline.table_path(RUNS), engine), [*columns, RUN_DATE])
    found: dict[date, list[runs.Section]] = {}
    for name in pipeline.questions:
        rows = [row for row in recorded if row["section"] == name and _answers(row, pipeline)]
        for row in _standing(rows, locate(pipeline.table_path(name), engine)):
            facts = {key: row[key] for key in runs.Section.__dataclass_fields__}
            found.setdefault(row[RUN_DATE], []).append(runs.Section(**facts | _KEPT))
    return {day: sections for day, sections in found.items() if len(sections) == len(pipeline.questions)}


def _answers(row: dict[str, Any], pipeline: Pipeline) -> bool:
    return row["stopped_by"] != "timeout" and runs.is_same_question(row, pipeline.on(row[RUN_DATE]))


def _standing(rows: list[dict[str, Any]], location: Location) -> list[dict[str, Any]]:
    """Without the records whose rows were deleted, or replaced by a run that did not finish."""
    if not rows or not (table := find(location)) or not table.is_dated:
        return []
    held, last = set(table.days()), dict[str | None, int]()
    for commit in table.history():
        last.setdefault(commit.note.get(RUN_DATE), commit.version)
    return [
        row
        for row in rows
        if last.get(str(row[RUN_DATE]), row["table_version"]) == row["table_version"]
        and (row[RUN_DATE] in held or not row["rows"])
    ]
