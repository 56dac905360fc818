"""The `gradual` command."""

import time
from typing import Any

from basketry.cli.ask import emit
from basketry.cli.parameters import Output, Sections
from basketry.data.options import Reading
from basketry.errors import StoppedError
from basketry.gradual_patterns.options import Gradual, Table
from basketry.options import Setup


def _gradual(table: str, **values: Any) -> int:
    question, output = Gradual.parse(Gradual.pick(values)), Output.parse(Output.pick(values))
    reading, setup = Reading.parse(Reading.pick(values)), Setup.parse(Setup.pick(values))
    from basketry.baskets import start
    from basketry.cli import console
    from basketry.gradual_patterns.plan import ask

    began, run = time.time(), start(question)
    with console.progress(run, question.name, output.quiet):
        result = ask(table, question, reading, setup, run)
        emit(result, output)
    if not output.quiet or result.stopped_by:
        seconds = time.time() - began
        console.say_outcome(question.name, result.count(), result.status, result.stopped_by, seconds, result.details)
    return StoppedError.exit_code if result.stopped_by else 0


command = Sections(
    Gradual.name,
    {"Options": Gradual, "Input": Table, "Output": Output, "Engine": Setup},
    ["table"],
    help=Gradual.__doc__,
    callback=_gradual,
)
