"""The command that writes a report."""

from typing import Any

from basketry.cli.parameters import Sections
from basketry.core.model.options import Options, Setup
from basketry.report import report
from basketry.report.options import Drawing, Input, Reporting


def _report(input: str, **values: Any) -> None:
    """Write one HTML file in which to explore a run, offline.

    INPUT is a pipeline's output folder, or its schema as table:NAME. It may also be baskets, as for any question.
    Those are mined now, at thresholds that suit them.
    """
    from basketry.cli.console import say

    say(f"wrote {report(input, **Reporting.pick(values))}")


_GROUPS: dict[str, type[Options]] = {"Options": Drawing, "Input": Input, "Engine": Setup}
command = Sections("report", _GROUPS, ["input"], help=_report.__doc__, callback=_report)
