"""Run a pipeline: read once, write a table for each section, and then `runs`."""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

import msgspec
import pyarrow as pa

from basketry.baskets import Baskets
from basketry.core.io.finished import RUNS
from basketry.core.io.sinks.targets import Target
from basketry.core.io.source import Source
from basketry.core.io.stored.commits import RUN_DATE
from basketry.core.model.activity import SECTION
from basketry.core.model.errors import TooFewBasketsError
from basketry.core.model.options import Question
from basketry.core.model.run import Run
from basketry.pipeline import census, resume, runs
from basketry.pipeline.config import Pipeline
from basketry.pipeline.overlap import overlapped
from basketry.pipeline.steps import Step, steps_of
from basketry.result import Result

Watch = Callable[[Run, str], AbstractContextManager[None]]
"""Shows a named run's progress while it is entered."""


@dataclass(frozen=True)
class _Plan:
    result: Result
    run: Run
    seconds: float


def check(pipeline: Pipeline) -> None:
    """Make every test that needs no row of the input, and write nothing."""
    baskets = _open(pipeline)[0]
    with pipeline.within("input"):
        baskets.source.check()


def _open(pipeline: Pipeline) -> tuple[Baskets, list[Step], Target, list[str]]:
    """The unread input, the steps, the place of `runs`, and the sections whose rows there are to be replaced."""
    for name, question in pipeline.questions.items():
        with pipeline.within(name):
            question.prepare()
    with pipeline.within("input"):
        baskets = Baskets(pipeline.input, pipeline.reading, pipeline.setup, pipeline.output, pipeline.tables())
    steps, runs_table = steps_of(pipeline, baskets.source.listing, baskets.source.engine)
    for step in steps:
        with pipeline.within(step.name):
            if (reading := pipeline.reading_of(step.name)) != pipeline.reading:
                step.baskets = Baskets(pipeline.input, reading, pipeline.setup, pipeline.output, pipeline.tables())
            (step.baskets or baskets).check(pipeline.questions[step.name])
            step.target.check_dated(pa.schema([]))
    with pipeline.within("output"):
        runs_table.check_dated(runs.SCHEMA)
        return baskets, steps, runs_table, runs.replaced_sections(runs_table.location, pipeline)


def execute(
    pipeline: Pipeline, watch: Watch, report: Callable[[runs.Section], None], force: bool = False
) -> list[runs.Section]:
    """The sections are checked and planned before the first is written, so bad input writes nothing."""
    started = datetime.now(UTC)
    baskets, steps, runs_table, replaced = _open(pipeline)
    source, runner = baskets.source, _Runner(pipeline, baskets, watch, force)
    for step in steps:
        runner.resume(step)
    runner.check_baskets(steps)
    read_seconds = (datetime.now(UTC) - started).total_seconds()
    for step in steps:
        runner.plan(step)
    sections = []
    for wave in _waves(steps, pipeline):
        for step in wave:
            runner.catch_up(step)
        for section in overlapped([partial(runner.finish, step) for step in wave], source.engine.commits_at_once):
            sections.append(section)
            report(section)
    SECTION.set(RUNS)
    execution = runs.Execution(
        uuid.uuid4().hex,
        pipeline.input,
        source.version,
        source.engine.name,
        started,
        read_seconds,
        runs.owner(pipeline),
    )
    table = runs_table.location
    counted = census.take(baskets).text() if source.loaded else runs.earlier_census(table, pipeline, source.version)
    runs.record(source.engine, table, pipeline.run_date, replaced, execution, sections, counted)
    return sections


def _waves(steps: list[Step], pipeline: Pipeline) -> Iterator[list[Step]]:
    """Steps that may be written side by side: none reads another's table, and one with a timeout runs alone."""
    wave: list[Step] = []
    for step in steps:
        if wave and (not step.ready or any(pipeline.questions[own.name].timeout for own in (step, wave[-1]))):
            yield wave
            wave = []
        wave.append(step)
    yield wave


class _Runner:
    """Takes steps from their keys to their commits. One that reads another's table waits for that commit."""

    def __init__(self, pipeline: Pipeline, baskets: Baskets, watch: Watch, force: bool) -> None:
        self._pipeline, self._baskets, self._watch, self._force = pipeline, baskets, watch, force
        self._questions: dict[str, Question] = {}
        self._keys: dict[str, str | None] = {}
        self._plans: dict[str, _Plan] = {}

    def resume(self, step: Step) -> None:
        """Settle what the step reads, and take over the commit of an earlier run that had just the same."""
        SECTION.set(step.name)
        if step.ready:
            pipeline = self._pipeline
            with pipeline.within(step.name):
                question = self._questions[step.name] = step.question(pipeline, self._baskets.source.engine)
                baskets = step.baskets or self._baskets
                source = own if isinstance(own := baskets.source_of(question), Source) else baskets.source
                key = self._keys[step.name] = resume.key_of(question, baskets.reading, source)
                step.commit = resume.finished(step.target.location, pipeline.run_date, None if self._force else key)

    def check_baskets(self, steps: list[Step]) -> None:
        """A feed that is late or half loaded must not pass for a day's answer."""
        pipeline, commits = self._pipeline, [step.commit for step in steps if step.commit]
        with pipeline.within("input"):
            found = (commits[0].note if len(commits) == len(steps) else self._baskets.summary)["baskets"]
            if found < (least := pipeline.feed.min_baskets):
                where = f"the window that ends on {pipeline.run_date}" if pipeline.reading.date else "the input"
                raise TooFewBasketsError(
                    f"{where} has {found:,} baskets, and min_baskets is {least:,}: "
                    f"run it again when the data is there, or set min_baskets = {found}"
                )

    def plan(self, step: Step) -> None:
        if step.commit:
            return
        with self._pipeline.within(step.name):
            if step.ready:
                began, question = time.time(), self._questions[step.name]
                run = replace(question.start(), section=step.name)
                with self._watch(run, step.name):
                    result = (step.baskets or self._baskets).ask(question, run)
                self._plans[step.name] = _Plan(result, run, time.time() - began)
                step.target.check_dated(result.schema)
            else:
                step.target.check_dated(self._rehearse(step))

    def _rehearse(self, step: Step) -> pa.Schema:
        """The columns of a step that must wait. Rules can be tried out without rows; other tables cannot."""
        if list(step.needs) != ["rules"] or not (plan := self._plans.get(step.needs["rules"].name)):
            return pa.schema([])
        no_rules = plan.result.schema.append(pa.field(RUN_DATE, pa.date32())).empty_table()
        question = step.question(self._pipeline, self._baskets.source.engine)
        return self._baskets.ask(msgspec.structs.replace(question, rules=no_rules)).schema

    def catch_up(self, step: Step) -> None:
        """Plan a step that had to wait for another's commit."""
        if step.name not in self._keys:
            self.resume(step)
            self.plan(step)

    def finish(self, step: Step) -> runs.Section:
        pipeline, parameters = self._pipeline, runs.parameters(self._pipeline, step.name)
        if step.commit:
            return runs.Section.of(step.name, step.commit, parameters, reused=True)
        plan, summary = self._plans.pop(step.name), self._baskets.summary
        began, run, timeout = time.time() - plan.seconds, plan.run, pipeline.questions[step.name].timeout
        run.deadline = timeout and began + timeout  # The time of other sections does not count.
        run.details.update({key: summary[key] for key in ("passed_over", "split_baskets") if summary.get(key)})
        facts = {"key": self._keys[step.name], "baskets": summary["baskets"], "items": summary["items"]}
        with pipeline.within(step.name), self._watch(run, step.name):
            step.commit = plan.result.commit(step.target.location, pipeline.run_date, facts)
        outcome = {"status": run.outcome, "stopped_by": run.stopped_by, "details": run.details}
        return runs.Section.of(step.name, step.commit, parameters, seconds=time.time() - began, **outcome)
