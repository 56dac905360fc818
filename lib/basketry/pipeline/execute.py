"""Run a pipeline: read once, write a Delta table for each section, and then `runs`."""

import time
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from basketry.baskets import Baskets
from basketry.core.io import delta
from basketry.core.io.locations import Location
from basketry.core.io.sinks.tables import write_table
from basketry.core.io.sinks.targets import Target
from basketry.core.model.options import Question
from basketry.core.model.run import Run
from basketry.pipeline import resume, runs
from basketry.pipeline.config import Pipeline
from basketry.result import Result

Watch = Callable[[Run, str], AbstractContextManager[None]]
"""Shows a named run's progress while it is entered."""


@dataclass(frozen=True)
class _Planned:
    question: Question
    result: Result
    run: Run
    seconds: float


def execute(pipeline: Pipeline, watch: Watch, report: Callable[[runs.Section], None]) -> list[runs.Section]:
    """Every section is checked and planned before the first is written, so bad input writes nothing."""
    started, day = datetime.now(UTC), pipeline.run_date
    for question in pipeline.questions:
        question.prepare()
    baskets = Baskets(pipeline.input, pipeline.reading, pipeline.setup, pipeline.output)
    source = baskets.source
    names = [question.name for question in pipeline.questions]
    targets = {name: Target.of(f"{pipeline.output}/{name}", source.listing) for name in [*names, "runs"]}
    targets["runs"].check_dated(runs.SCHEMA)
    keys = {question.name: resume.key_of(question, pipeline.reading, source) for question in pipeline.questions}
    done = {name: resume.finished(targets[name].location, day, keys[name]) for name in names}
    summary = {} if all(done.values()) else baskets.summary
    read_seconds = (datetime.now(UTC) - started).total_seconds()
    planned = {q.name: _plan(baskets, q, watch) for q in pipeline.questions if not done[q.name]}
    for name, plan in planned.items():
        targets[name].check_dated(plan.result.schema)
    sections = []
    for question in pipeline.questions:
        name, parameters = question.name, question.given() | {"input": pipeline.reading.given()}
        if commit := done[name]:
            sections.append(runs.Section.of(name, commit, parameters, reused=True))
        else:
            facts = {"key": keys[name], "baskets": summary["baskets"], "items": summary["items"]}
            commit, outcome = _write(planned.pop(name), targets[name].location, day, facts, watch)
            sections.append(runs.Section.of(name, commit, parameters, **outcome))
        report(sections[-1])
    execution = runs.Execution(
        uuid.uuid4().hex, pipeline.input, source.version, source.engine.name, started, read_seconds
    )
    record = delta.Commit(targets["runs"].location, runs.SCHEMA, day)
    write_table(source.engine, source.engine.of([runs.rows(execution, sections)]), record)
    return sections


def _plan(baskets: Baskets, question: Question, watch: Watch) -> _Planned:
    began, run = time.time(), question.start()
    with watch(run, question.name):
        return _Planned(question, baskets.ask(question, run), run, time.time() - began)


def _write(
    plan: _Planned, table: Location, day: date, facts: dict[str, Any], watch: Watch
) -> tuple[delta.Written, dict[str, Any]]:
    """The commit, and what is known of the run only after it."""
    began, run, timeout = time.time() - plan.seconds, plan.run, plan.question.timeout
    run.deadline = timeout and began + timeout  # The time of other sections does not count.
    with watch(run, plan.question.name):
        commit = plan.result.commit(table, day, facts)
    seconds = time.time() - began
    return commit, {"status": run.outcome, "stopped_by": run.stopped_by, "details": run.details, "seconds": seconds}
