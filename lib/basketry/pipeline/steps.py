"""A pipeline's sections as steps: where each writes, which it must follow, and what it is given to read."""

from __future__ import annotations

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

import msgspec

from basketry.baskets import Baskets
from basketry.core.io.finished import RUNS, Snapshot, at_last_date, recorded_version
from basketry.core.io.listing import Listing, list_input
from basketry.core.io.sinks.targets import Target, with_sources
from basketry.core.io.stored.commits import Written
from basketry.core.io.table_names import locate
from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError
from basketry.core.model.options import Question
from basketry.pipeline.config import Pipeline, heading


@dataclass
class Step:
    name: str
    target: Target
    needs: dict[str, Step]
    """For each option that names another section's table, that section."""
    commit: Written | None = None
    """What holds this run's rows, once something does."""
    baskets: Baskets | None = None
    """The input as this step reads it, if that differs from how the others do."""

    @property
    def ready(self) -> bool:
        return all(step.commit for step in self.needs.values())

    def question(self, pipeline: Pipeline, engine: Engine) -> Question:
        """With this run's rows for another section's table, and a finished date for another pipeline's."""
        question, day = pipeline.questions[self.name], pipeline.run_date
        tables: dict[str, Any] = {"date": day} if "date" in question.fields() else {}
        for option, path in question.tables().items():
            if (step := self.needs.get(option)) and step.commit:
                table = recorded_version(step.target.location, day, step.commit.version)
                tables[option] = Snapshot(step.target.location, table.version, day)
            elif not step:
                tables[option] = at_last_date(path, day, engine)
        return msgspec.structs.replace(question, **tables)


def steps_of(pipeline: Pipeline, source: Listing | None, engine: Engine) -> tuple[list[Step], Target]:
    """The steps, each after those that it reads, and the place of `runs`. None may replace what the run reads."""
    with pipeline.within("output"):
        writers = {locate(pipeline.table_path(name), engine): name for name in pipeline.questions}
    needs: dict[str, dict[str, str]] = {name: {} for name in ("input", *pipeline.questions)}
    reads = [source]
    for name, options in {"input": pipeline.reading, **pipeline.questions}.items():
        with pipeline.within(name):
            for option, path in options.tables().items():
                if name != "input" and (writer := writers.get(locate(path, engine))):
                    needs[name][option] = writer
                else:
                    reads.append(list_input(path, None, engine))
    steps: dict[str, Step] = {}
    order = _in_order(pipeline, {name: list(needs[name].values()) for name in pipeline.questions})
    with pipeline.within("output"):
        sources = with_sources(reads)
        for name in order:
            target = Target.of(pipeline.table_path(name), *sources, engine=engine)
            steps[name] = Step(name, target, {option: steps[writer] for option, writer in needs[name].items()})
        return list(steps.values()), Target.of(pipeline.table_path(RUNS), *sources, engine=engine)


def _in_order(pipeline: Pipeline, needs: dict[str, list[str]]) -> list[str]:
    sorter = TopologicalSorter[str](dict.fromkeys(needs, ()))  # So that sections that need none keep the file's order.
    for name, writers in needs.items():
        sorter.add(name, *writers)
    try:
        return list(sorter.static_order())
    except CycleError as error:
        circle = " reads ".join(map(heading, reversed(error.args[1])))
        raise InputError(f"{pipeline.file}: {circle}, so none can come first: name another table") from None
