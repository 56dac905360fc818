"""One HTML page in which to explore a run. `basketry` imports this module at once, so it loads nothing heavy."""

from __future__ import annotations

from os import PathLike
from typing import Any

from basketry.core.model.keywords import keywords
from basketry.report.options import Reporting


@keywords(Reporting)
def report(gold: Any, out: str | PathLike[str] = "report.html", **options: Any) -> str:
    """Write one HTML file that opens offline, and return its path.

    `gold` is a pipeline's output folder, or its schema as `table:NAME`. It may also be any input that `read` takes,
    or the baskets that it returns. Those are mined now, at thresholds that suit them.

    >>> basketry.report("gold", "today.html").endswith("/today.html")
    True
    """
    from basketry.report.write import write_report

    return write_report(gold, options | {"out": out})
