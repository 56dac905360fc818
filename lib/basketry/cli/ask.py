"""The command that asks one question."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from basketry.cli.parameters import Sections
from basketry.core.io.options import Reading
from basketry.core.model.errors import InputError, StoppedError
from basketry.core.model.options import Options, Output, Question, Setup

if TYPE_CHECKING:
    from basketry.core.model.run import Run
    from basketry.result import Result

_SHOWN_ROWS = 20


def command(question: type[Question]) -> click.Command:
    groups: dict[str, type[Options]] = {"Options": question, "Input": Reading, "Output": Output, "Engine": Setup}
    return Sections(question.name, groups, ["input"], help=question.purpose(), callback=partial(_ask, question))


def _ask(kind: type[Question], /, input: str, **values: Any) -> int:
    question, output = kind.among(values), Output.among(values)
    reading, setup = Reading.among(values), Setup.among(values)
    if question.counts_only and output.out:
        raise InputError("--count prints a number, so it takes no --out")
    question.prepare()
    from basketry.baskets import Baskets
    from basketry.cli import console
    from basketry.core.io.sinks.targets import Target

    baskets = Baskets(input, reading, setup, output.out, question.tables().values())
    if output.out:
        Target.of(output.out, *baskets.origin(question).reads(), engine=baskets.source.engine).check(output.overwrite)
    return deliver(
        question,
        partial(baskets.ask, question),
        output,
        lambda: console.say_read(baskets.source_of(question).summary(), bool(reading.value or reading.quantity)),
    )


def deliver(
    question: Question, ask: Callable[[Run], Result], output: Output, preface: Callable[[], None] | None = None
) -> int:
    """Ask with progress, put out the rows, and say how it went. Returns the exit code."""
    from basketry.cli import console

    began, run = time.time(), question.start()
    with console.progress(run, question.name, output.quiet):
        result = ask(run)
        if question.counts_only:
            click.echo(result.count())
        else:
            _emit(result, output)
    if not output.quiet or result.stopped_by:
        if preface:
            preface()
        seconds = time.time() - began
        console.say_outcome(question.name, result.count(), result.status, result.stopped_by, seconds, result.details)
    return StoppedError.exit_code if result.stopped_by else 0


def _emit(result: Result, output: Output) -> None:
    """Write the rows to `--out`, or show the best on a terminal, or pipe them all."""
    from basketry.core.io.display import text_panels

    if output.out:
        result.write(output.out, output.overwrite)
    elif sys.stdout.isatty():
        click.echo(text_panels(result.panels(_SHOWN_ROWS)))
        if result.count() > _SHOWN_ROWS:
            click.echo(f"… and {result.count() - _SHOWN_ROWS:,} more: pipe the output, or use --out")
    else:
        result.pipe(sys.stdout.buffer)
