"""Run a pipeline file for one date or a range of them, in one process and so in one Spark application."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import date, timedelta
from typing import Any, NamedTuple

import pyarrow as pa

from basketry.core.io.filters.filter import today
from basketry.core.model.errors import InputError, TooFewBasketsError
from basketry.core.model.options import Setup
from basketry.core.model.run import Run
from basketry.core.model.spelling import public
from basketry.pipeline import config, runs
from basketry.pipeline.config import Pipeline
from basketry.pipeline.execute import check, execute
from basketry.pipeline.finished_dates import finished_dates
from basketry.pipeline.options import Running

_SHOWN = ("section", "table_version", "status", "stopped_by", "rows", "baskets", "items", "reused", "seconds")
_OUTCOME = pa.schema([("run_date", pa.date32()), *map(runs.SCHEMA.field, _SHOWN)])
_DATES_NAMED = 10


class Listener:
    """Is told how a run is getting on. This one says nothing."""

    def progress(self, run: Run, section: str) -> AbstractContextManager[None]:
        return nullcontext()

    def wrote(self, section: runs.Section) -> None:
        """A section is committed, or was kept from an earlier run."""

    def finished(self, pipeline: Pipeline, sections: list[runs.Section], skipped: bool) -> None:
        """A date is finished, now or by an earlier run."""

    def checked(self, pipeline: Pipeline) -> None:
        """The check found no fault."""


class _Done(NamedTuple):
    day: date
    sections: list[runs.Section]


@public
def run_file(conf: str, given: Mapping[str, Any], listener: Listener) -> pa.Table:
    """A row for each date and section. `given` holds the options of `Running` and of `Setup`."""
    running = Running.among(given)
    first = running.from_date or running.date or today()
    overrides = Setup.pick(given) | ({} if running.seed is None else {"seed": running.seed})
    pipeline = config.load(conf, first, overrides)
    if running.to_date and not pipeline.reading.date:
        with pipeline.within("input"):
            raise InputError("a range of dates needs a date_column, or each date would get the same rows")
    done: list[_Done] = []
    if running.dry_run:
        check(pipeline)
        listener.checked(pipeline)
    elif running.to_date:
        done += _run_range(pipeline, running.to_date, running.force, listener)
    else:
        done.append(_run_date(pipeline, running.force, listener))
    rows = [{"run_date": day} | vars(section) for day, sections in done for section in sections]
    return pa.Table.from_pylist(rows, _OUTCOME)


def _run_date(pipeline: Pipeline, force: bool, listener: Listener) -> _Done:
    sections = execute(pipeline, listener.progress, listener.wrote, force)
    listener.finished(pipeline, sections, skipped=False)
    return _Done(pipeline.run_date, sections)


def _run_range(start: Pipeline, last: date, force: bool, listener: Listener) -> Iterator[_Done]:
    """A date with too few baskets, such as a holiday, fails the run only after the others have had their turn."""
    with start.within("output"):
        earlier = {} if force else finished_dates(start)
    short: dict[date, TooFewBasketsError] = {}
    for day in (start.run_date + timedelta(n) for n in range((last - start.run_date).days + 1)):
        pipeline = start.on(day)
        if sections := earlier.get(day):
            listener.finished(pipeline, sections, skipped=True)
            yield _Done(day, sections)
            continue
        try:
            yield _run_date(pipeline, force, listener)
        except TooFewBasketsError as error:
            short[day] = error
    if short:
        named = ", ".join(map(str, list(short)[:_DATES_NAMED]))
        more = f" and {len(short) - _DATES_NAMED:,} more" if len(short) > _DATES_NAMED else ""
        first = next(iter(short.values()))
        first.args = (f"{first}. All dates are finished except {named}{more}",)
        raise first
