"""The `runs` table: for each date, a row for each section of each pipeline file's last finished run."""

import json
from dataclasses import asdict, dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from basketry.core.io.finished import records
from basketry.core.io.locations import Location
from basketry.core.io.sinks.tables import write_table
from basketry.core.io.stored.commits import Commit, Written
from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError
from basketry.pipeline.config import Pipeline, load

CENSUS = "census"
"""The column in which one row of a run has the baskets and value of each item and group, as JSON."""
SCHEMA = pa.schema(
    [
        ("run_id", pa.string()),
        ("section", pa.string()),
        ("table_version", pa.int64()),
        ("status", pa.string()),
        ("stopped_by", pa.string()),
        ("rows", pa.int64()),
        ("baskets", pa.int64()),
        ("items", pa.int64()),
        ("parameters", pa.string()),
        ("details", pa.string()),
        ("input", pa.string()),
        ("input_version", pa.string()),
        ("engine", pa.string()),
        ("reused", pa.bool_()),
        ("started_at", pa.timestamp("us", "UTC")),
        ("read_seconds", pa.float64()),
        ("seconds", pa.float64()),
        ("pipeline", pa.string()),
        (CENSUS, pa.string()),
    ]
)


@dataclass(frozen=True)
class Section:
    """What became of one question."""

    section: str
    table_version: int
    status: str
    rows: int
    baskets: int
    items: int
    parameters: dict[str, Any]
    details: dict[str, Any]
    stopped_by: str | None = None
    reused: bool = False
    seconds: float = 0.0

    @staticmethod
    def of(name: str, commit: Written, parameters: dict[str, Any], **later: Any) -> "Section":
        """From the note in its commit, and what was learnt later."""
        noted = {key: commit.note[key] for key in ("status", "baskets", "items", "details")}
        return Section(name, commit.version, rows=commit.rows, parameters=parameters, **noted | later)


@dataclass(frozen=True)
class Execution:
    """What a run's sections share."""

    run_id: str
    input: str
    input_version: str | None
    engine: str
    started_at: datetime
    read_seconds: float
    pipeline: str | None
    """The pipeline file. Runs by 0.1.0 name none."""


def owner(pipeline: Pipeline) -> str:
    return str(Path(pipeline.file).absolute())


def parameters(pipeline: Pipeline, section: str) -> dict[str, Any]:
    return pipeline.questions[section].given() | {"input": pipeline.reading_of(section).given()}


def replaced_sections(table: Location, pipeline: Pipeline) -> list[str]:
    """The date's rows that this run replaces: its sections', and those of sections that its file no longer has.

    A run that would replace another file's result with a different one is refused.
    """
    replaced = set(pipeline.questions)
    for row in records(table, ["section", "pipeline", "input", "parameters"], pipeline.run_date):
        name, other = row["section"], row["pipeline"]
        if other and (_is_same_file(Path(other), Path(pipeline.file)) or _is_copy(pipeline, Path(other))):
            replaced.add(name)
        elif other and name in pipeline.questions and not is_same_question(row, pipeline):
            raise InputError(
                f"{pipeline.table_path(name)} holds what {other} found for {pipeline.run_date}, which would be lost: "
                "give this file a path of its own, or run it under that name"
            )
    return sorted(replaced)


def is_same_question(row: dict[str, Any], pipeline: Pipeline) -> bool:
    return bool(row["input"] == pipeline.input and row["parameters"] == _as_text(parameters(pipeline, row["section"])))


def _is_same_file(recorded: Path, running: Path) -> bool:
    """A cluster copies the file into a new folder for each run, so one that is gone is known by its name."""
    try:
        return recorded.samefile(running)
    except OSError:
        return recorded.name == running.name


def _is_copy(pipeline: Pipeline, recorded: Path) -> bool:
    """Whether the file and its tables were copied together: the recorded file has this name, and writes elsewhere."""
    if recorded.name != Path(pipeline.file).name:
        return False
    try:
        theirs, ours = Path(load(str(recorded), pipeline.run_date, {}).output), Path(pipeline.output)
    except InputError:
        return False
    return theirs.is_absolute() and theirs.is_dir() and ours.is_dir() and not theirs.samefile(ours)


def earlier_census(table: Location, pipeline: Pipeline, version: str | None) -> str | None:
    """That of a finished run which read the same baskets for this date."""
    for row in records(table, ["input", "input_version", "parameters", CENSUS], pipeline.run_date):
        same = json.loads(row["parameters"])["input"] == json.loads(_as_text(pipeline.reading.given()))
        if same and row[CENSUS] and (row["input"], row["input_version"]) == (pipeline.input, version):
            return str(row[CENSUS])
    return None


def record(
    engine: Engine,
    table: Location,
    day: date,
    replaced: list[str],
    execution: Execution,
    sections: list[Section],
    census: str | None,
) -> None:
    """The commit that finishes a run."""
    rows = [{k: _as_text(v) for k, v in (asdict(execution) | asdict(section)).items()} for section in sections]
    rows[0][CENSUS] = census
    commit = Commit(table, SCHEMA, day, among=("section", replaced))
    write_table(engine, engine.of([pa.RecordBatch.from_pylist(rows, SCHEMA)]), commit)


def _as_text(value: Any) -> Any:
    return json.dumps(value, default=str) if isinstance(value, dict) else value
