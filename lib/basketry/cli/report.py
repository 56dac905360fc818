"""The command that draws a pipeline's run."""

from typing import Any

from basketry.cli.parameters import Sections
from basketry.report import report
from basketry.report.options import Reporting


def _report(gold: str, **values: Any) -> None:
    """Draw a pipeline's run as one HTML file that opens offline.

    GOLD is the pipeline's output folder, or its schema as table:NAME.
    """
    from basketry.cli.console import say

    say(f"wrote {report(gold, **Reporting.pick(values))}")


command = Sections("report", {"Options": Reporting}, ["gold"], help=_report.__doc__, callback=_report)
