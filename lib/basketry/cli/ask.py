"""The command that asks one question."""

from __future__ import annotations

import sys
import time
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from basketry.cli.parameters import Output, Sections
from basketry.data.options import Reading
from basketry.errors import InputError, StoppedError
from basketry.options import Options, Question, Setup

if TYPE_CHECKING:
    from basketry.result import Result

_SHOWN_ROWS = 20


def command(question: type[Question]) -> click.Command:
    groups: dict[str, type[Options]] = {"Options": question, "Input": Reading, "Output": Output, "Engine": Setup}
    return Sections(question.name, groups, ["input"], help=question.__doc__, callback=partial(_ask, question))


def _ask(kind: type[Question], /, input: str, **values: Any) -> int:
    question, output = kind.parse(kind.pick(values)), Output.parse(Output.pick(values))
    reading, setup = Reading.parse(Reading.pick(values)), Setup.parse(Setup.pick(values))
    if question.counts_only and output.out:
        raise InputError("--count prints a number, so it takes no --out")
    question.prepare()
    from basketry.baskets import Baskets, start
    from basketry.cli import console
    from basketry.data.targets import Target

    began, run = time.time(), start(question)
    baskets = Baskets(input, reading, setup, output.out)
    if output.out:
        Target.of(output.out, baskets.source.listing).check(output.overwrite)
    with console.progress(run, question.name, output.quiet):
        result = baskets.ask(question, run)
        if question.counts_only:
            click.echo(result.count())
        else:
            emit(result, output)
    if not output.quiet or result.stopped_by:
        console.say_read(baskets.summary)
        seconds = time.time() - began
        console.say_outcome(question.name, result.count(), result.status, result.stopped_by, seconds, result.details)
    return StoppedError.exit_code if result.stopped_by else 0


def emit(result: Result, output: Output) -> None:
    """Write the rows to `--out`, or show the best on a terminal, or pipe them all."""
    from basketry.display import text_sheets

    if output.out:
        result.write(output.out, output.overwrite)
    elif sys.stdout.isatty():
        click.echo(text_sheets(result.sheets(_SHOWN_ROWS)))
        if result.count() > _SHOWN_ROWS:
            click.echo(f"… and {result.count() - _SHOWN_ROWS:,} more: pipe the output, or use --out")
    else:
        result.pipe(sys.stdout.buffer)
