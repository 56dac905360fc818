"""From a pipeline's folder or schema to a file."""

from typing import Any

from basketry.core.engines import open_engine
from basketry.core.io.locations import Location
from basketry.core.io.named import implied
from basketry.core.io.sinks.endings import names_a_format
from basketry.core.io.sinks.replacing import replacing
from basketry.core.io.sinks.targets import place_for
from basketry.core.model.errors import InputError, needs_extra
from basketry.core.model.options import Setup
from basketry.core.model.spelling import public
from basketry.report.options import Reporting
from basketry.report.stored import read_run
from basketry.report.views import views_of

_MARK = b'<meta name="generator" content="basketry report">'
_MARKED_WITHIN = 200


@public
def write_report(gold: str, given: dict[str, Any]) -> str:
    options, setup = Reporting.among(given), Setup.among(given)
    with needs_extra("report", "the report"):
        from basketry.report.page import render

    engine = open_engine(implied(setup, [gold]), None, (gold, options.out))
    target = place_for(options.out, engine)
    _check(target, options.overwrite)
    run = read_run(gold, options.date, engine)
    page = render(run, views_of(run, options.group))
    with replacing(target) as stream:
        stream.write(page.encode())
    return target.uri


def _check(target: Location, overwrite: bool) -> None:
    if target.exists() and not _holds_report(target):
        raise InputError(f"{target.uri} exists and is not a report of basketry's, so it is never replaced")
    if names_a_format(target.path) and not target.path.lower().endswith((".html", ".htm")):
        raise InputError(f"the report is HTML, which {target.uri} does not say: end the name in .html")
    if target.exists() and not overwrite:
        raise InputError(f"{target.uri} exists: add --overwrite to replace it")


def _holds_report(target: Location) -> bool:
    """An empty file counts: that is what `mktemp` leaves."""
    if not target.info().is_file:
        return False
    with target.filesystem.open_input_file(target.path) as stream:
        start = stream.read(_MARKED_WITHIN)
    return not start or _MARK in start
