"""From a pipeline's tables, or from an input, to a file."""

import os
from typing import Any

from basketry.baskets import Baskets
from basketry.core.engines import open_engine
from basketry.core.io.locations import Location
from basketry.core.io.named import implied
from basketry.core.io.options import Reading
from basketry.core.io.sinks.endings import names_a_format
from basketry.core.io.sinks.replacing import replacing
from basketry.core.io.sinks.targets import place_for
from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError
from basketry.core.model.options import Setup, flag_of
from basketry.report import direct, stored
from basketry.report.contents import contents_of
from basketry.report.options import Drawing, Input
from basketry.report.page import MARK, render

_MARKED_WITHIN = 200


def write_report(source: Any, given: dict[str, Any]) -> str:
    options, setup = Drawing.among(given), Setup.among(given)
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    mining = {name: value for name, value in Drawing.pick(given).items() if name.startswith("min_")}
    for_input = [*Input.among(given).given(), *mining]
    engine = open_engine(implied(setup, [path]), None, (path, options.out)) if path else None
    if path and engine and stored.is_output(path, engine, bool(for_input)):
        if for_input:
            raise InputError(f"{path} holds a pipeline's finished tables, so {flag_of(for_input[0])} has no use")
        target = _target(options, engine)
        subject = stored.read_run(path, options.date, engine)
    else:
        baskets = _baskets(source, given, options.out)
        if options.group and not baskets.reading.by:
            raise InputError("--group needs --by")
        target = _target(options, baskets.source.engine)
        subject = direct.mine(baskets, mining)
    page = render(contents_of(subject, options.group, setup.memory_bytes()))
    with replacing(target) as stream:
        stream.write(page)
    return target.uri


def _baskets(source: Any, given: dict[str, Any], out: str) -> Baskets:
    if isinstance(source, Baskets):
        return source.using(**Reading.pick(given) | Setup.pick(given))
    return Baskets(source, Reading.among(given), Setup.among(given), out)


def _target(options: Drawing, engine: Engine) -> Location:
    target = place_for(options.out, engine)
    if target.exists() and not _holds_report(target):
        raise InputError(f"{target.uri} exists and is not a report of basketry's, so it is never replaced")
    if names_a_format(target.path) and not target.path.lower().endswith((".html", ".htm")):
        raise InputError(f"the report is HTML, which {target.uri} does not say: end the name in .html")
    if target.exists() and not options.overwrite:
        raise InputError(f"{target.uri} exists: add --overwrite to replace it")
    return target


def _holds_report(target: Location) -> bool:
    """An empty file counts: that is what `mktemp` leaves."""
    if not target.info().is_file:
        return False
    with target.filesystem.open_input_file(target.path) as stream:
        start = stream.read(_MARKED_WITHIN)
    return not start or MARK.encode() in start
