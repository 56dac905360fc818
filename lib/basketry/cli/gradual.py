"""The `gradual` command."""

from functools import partial
from typing import Any

from basketry.cli.ask import deliver
from basketry.cli.parameters import Sections
from basketry.core.io.options import Reading
from basketry.core.model.options import Output, Setup
from basketry.gradual_patterns.options import Gradual, Table


def _gradual(table: str, **values: Any) -> int:
    question, output = Gradual.among(values), Output.among(values)
    reading, setup = Reading.among(values), Setup.among(values)
    from basketry.numeric_tables import ask

    return deliver(question, partial(ask, table, question, reading, setup), output)


command = Sections(
    Gradual.name,
    {"Options": Gradual, "Input": Table, "Output": Output, "Engine": Setup},
    ["table"],
    help=Gradual.purpose(),
    callback=_gradual,
)
