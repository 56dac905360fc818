"""The `runs` table: a row for each section of a date's last finished run."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import pyarrow as pa

from basketry.core.io.delta import Written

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


def rows(execution: Execution, sections: list[Section]) -> pa.RecordBatch:
    records = [asdict(execution) | asdict(section) for section in sections]
    as_text = [{k: json.dumps(v, default=str) if isinstance(v, dict) else v for k, v in r.items()} for r in records]
    return pa.RecordBatch.from_pylist(as_text, SCHEMA)
