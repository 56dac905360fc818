"""The command that runs a pipeline file."""

from datetime import date as Date
from functools import partial
from typing import Annotated, Any

from basketry.cli.parameters import Sections
from basketry.core.model.errors import StoppedError
from basketry.core.model.options import Options, Setup, about


class Running(Options, frozen=True, kw_only=True):
    date: Annotated[
        Date | None, about("The run's date, where the window ends.  [default: today, UTC]", "YYYY-MM-DD")
    ] = None
    seed: Annotated[int | None, about("The seed of sections that name none.", "N", ge=0)] = None
    quiet: Annotated[bool, about("Print no progress and no summary.")] = False


def _run(conf: str, **values: Any) -> int:
    """Answer every section of a pipeline file from one read, into Delta tables.

    The tables are partitioned by run_date, and a rerun replaces that date alone.
    """
    from basketry.core.io.filters.filter import today
    from basketry.pipeline import config

    running = Running.among(values)
    overrides = Setup.pick(values) | ({} if running.seed is None else {"seed": running.seed})
    pipeline = config.load(conf, running.date or today(), overrides)
    from basketry.cli import console
    from basketry.pipeline.execute import execute
    from basketry.pipeline.runs import Section

    def report(done: Section) -> None:
        if done.reused and not running.quiet:
            console.say(f"{done.section}: {done.rows:,} rows, kept from an earlier run of the same input and settings")
        elif done.stopped_by or not running.quiet:
            console.say_outcome(done.section, done.rows, done.status, done.stopped_by, done.seconds, done.details)

    sections = execute(pipeline, partial(console.progress, quiet=running.quiet), report)
    if not running.quiet:
        read = f"{sections[0].baskets:,} baskets and {sections[0].items:,} items"
        console.say(f"{pipeline.output} holds the tables for {pipeline.run_date}, from {read}")
    return StoppedError.exit_code if any(section.stopped_by for section in sections) else 0


command = Sections("run", {"Options": Running, "Engine": Setup}, ["conf"], help=_run.__doc__, callback=_run)
