"""What the command says while a pipeline runs."""

from contextlib import AbstractContextManager

from basketry.cli import console
from basketry.core.model.run import Run
from basketry.pipeline.config import Pipeline
from basketry.pipeline.dates import Listener
from basketry.pipeline.runs import Section


class Narrator(Listener):
    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet

    def progress(self, run: Run, section: str) -> AbstractContextManager[None]:
        return console.progress(run, section, self._quiet)

    def wrote(self, section: Section) -> None:
        name, rows = section.section, section.rows
        if section.reused:
            self._say(f"{name}: {rows:,} rows, kept from an earlier run of the same input and settings")
        elif section.stopped_by or not self._quiet:
            console.say_outcome(name, rows, section.status, section.stopped_by, section.seconds, section.details)

    def finished(self, pipeline: Pipeline, sections: list[Section], skipped: bool) -> None:
        read = f"{sections[0].baskets:,} baskets and {sections[0].items:,} items"
        if skipped:
            self._say(f"{pipeline.run_date} is finished already, from {read}: --force runs it again")
        else:
            self._say(f"{pipeline.output} holds the tables for {pipeline.run_date}, from {read}")

    def checked(self, pipeline: Pipeline) -> None:
        self._say(
            f"{pipeline.file} fits its input, and would write {', '.join(pipeline.questions)} to {pipeline.output}"
        )

    def _say(self, line: str) -> None:
        if not self._quiet:
            console.say(line)
