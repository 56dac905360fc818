"""One HTML page for a pipeline's run. `basketry` imports this module at once, so it loads nothing heavy."""

from __future__ import annotations

import os
from collections.abc import Iterable
from datetime import date as Date
from typing import Any, Literal


def report(
    gold: str | os.PathLike[str],
    out: str | os.PathLike[str] = "report.html",
    *,
    date: Date | str | None = None,
    group: Any | Iterable[Any] = None,
    overwrite: bool = False,
    engine: Literal["local", "spark"] | None = None,
    master: str | None = None,
) -> str:
    """Draw the run that a pipeline wrote under `gold`, as one HTML file that opens offline, and return its path.

    >>> basketry.report("gold", "today.html").endswith("/today.html")
    True

    Args:
        gold: The pipeline's output folder, or its schema as `table:NAME`.
        out: The HTML file to write.
        date: The run's date. By default the latest.
        group: The values of `by` to show. By default those with the most rows.
        overwrite: Replace an earlier report at `out`.
        engine: What reads the tables. By default Spark for a schema, and else this process.
        master: Spark master, or a Spark Connect sc:// address.
    """
    from basketry.report.write import write_report

    given = {"out": out, "date": date, "group": group, "overwrite": overwrite, "engine": engine, "master": master}
    return write_report(os.fspath(gold), given)
