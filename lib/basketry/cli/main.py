"""The `basketry` command."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import click

from basketry.cli import ask, compile, compress, demo, gradual, report, run, stream, submit
from basketry.cli.console import say
from basketry.core.model.errors import BasketryError, first_line, require_unpacked
from basketry.core.model.spelling import InputWarning
from basketry.questions import MAIN, MORE

_FIRST = [*map(ask.command, MAIN), run.command, report.command]
_SECOND = [
    *map(ask.command, MORE),
    stream.command,
    submit.command,
    gradual.command,
    compress.command,
    demo.command,
    compile.command,
]


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in (("Commands", _FIRST), ("More commands", _SECOND)):
            with formatter.section(title):
                formatter.write_dl([(str(command.name), command.get_short_help_str(90)) for command in commands])


@click.group(
    cls=_Commands,
    commands=_FIRST + _SECOND,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(package_name="basketry")
def cli() -> None:
    """Mine baskets in Parquet, Delta, CSV or text files, exactly."""


@contextmanager
def _notes() -> Iterator[None]:
    """Show our own warnings as one line each."""
    usual = warnings.showwarning

    def show(message: Warning | str, *details: Any, **more: Any) -> None:
        if isinstance(message, InputWarning):
            say(f"note: {message.flagged}")
        else:
            usual(message, *details, **more)

    with warnings.catch_warnings(action="default", category=InputWarning):
        warnings.showwarning = show
        yield


def execute(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. A failure is one line; BASKETRY_DEBUG=1 shows its traceback."""
    try:
        require_unpacked()
        with _notes():
            return int(cli.main(arguments, "basketry", standalone_mode=False) or 0)
    except click.ClickException as error:
        bare = isinstance(error, click.exceptions.NoArgsIsHelpError)
        click.echo(error.format_message() if bare else f"error: {error.format_message()}", err=True)
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        click.echo("interrupted", err=True)
        return 128 + signal.SIGINT
    except Exception as error:
        if os.environ.get("BASKETRY_DEBUG"):
            raise
        known = isinstance(error, BasketryError)
        say(f"error: {'' if known else f'{type(error).__name__}: '}{first_line(error)}")
        return error.exit_code if isinstance(error, BasketryError) else 1


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    sys.set_int_max_str_digits(0)  # Counts have any size.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that unfinished files are removed.
    gc.set_threshold(200_000)  # Most objects come from imports and from compiling, and few of them are garbage.
    code = execute(arguments)
    gc.freeze()  # Python would search them all for garbage again as it exits.
    sys.exit(code)
