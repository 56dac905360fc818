from datetime import date as Date
from typing import Annotated, Any

from basketry.core.model.options import Options, about


class Reporting(Options, frozen=True, kw_only=True):
    """Which run to draw, and where."""

    date: Annotated[Date | None, about("The run's date.  [default: the latest]", "YYYY-MM-DD")] = None
    group: Annotated[tuple[Any, ...], about("Show this value of the run's --by. May be repeated.", "VALUE")] = ()
    out: Annotated[str, about("The HTML file to write.", "PATH")] = "report.html"
    overwrite: Annotated[bool, about("Replace an earlier report at --out.")] = False
