"""What a report is about: the sections of one run, whether they are stored or have just been mined."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import pyarrow as pa

from basketry.core.model import grouping
from basketry.pipeline import runs
from basketry.pipeline.census import Census, Group
from basketry.pipeline.config import question_of


@dataclass(frozen=True)
class Section:
    record: runs.Section
    columns: Callable[[], Sequence[str]]
    """A stored table has the columns of all dates: those that this run lacked are null."""
    scan: Callable[[Sequence[str]], Iterator[pa.RecordBatch]]

    @property
    def name(self) -> str:
        return self.record.section

    @property
    def question(self) -> str:
        return question_of(self.name)

    @property
    def reading(self) -> dict[str, Any]:
        return dict(self.record.parameters.get("input", {}))

    @property
    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.record.parameters.items() if key != "input"}

    @cached_property
    def by(self) -> tuple[str, ...]:
        """Its columns of `--by`. 0.1.0 recorded one, as text."""
        given = self.reading.get("by", ())
        return grouping.among([given] if isinstance(given, str) else given, self.columns()) if given else ()

    def details_of(self, group: Group) -> dict[str, Any]:
        """The run's details, or with groups those that were kept for this one."""
        if not self.by:
            return {"status": self.record.status} | self.record.details
        return next((own for own in self.record.details.get("by_group", ()) if tuple(own["group"]) == group), {})


@dataclass(frozen=True)
class Subject:
    input: str
    sections: dict[str, Section]
    census: Census | None
    """Runs by 0.1.0 took none."""
    day: date | None = None
    execution: runs.Execution | None = None
    """None without a pipeline."""
    elsewhere: list[str] = field(default_factory=list)
    """The date's sections from runs that read other baskets, which cannot share the page."""
    previous: Subject | None = None

    @property
    def first(self) -> Section:
        """Any section knows what was read, since they share one read."""
        return next(iter(self.sections.values()))
