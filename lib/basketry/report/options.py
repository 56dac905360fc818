from datetime import date as Date
from typing import Annotated, Any, Literal

from basketry.core.model.options import Options, about


class Reporting(Options, frozen=True, kw_only=True):
    """Which run to draw, and where."""

    date: Annotated[Date | None, about("The run's date.  [default: the latest]", "YYYY-MM-DD")] = None
    group: Annotated[tuple[Any, ...], about("Show this value of the run's --by. May be repeated.", "VALUE")] = ()
    out: Annotated[str, about("The HTML file to write.", "PATH")] = "report.html"
    overwrite: Annotated[bool, about("Replace an earlier report at --out.")] = False
    engine: Annotated[
        Literal["local", "spark"] | None, about("What reads the tables.  [default: spark for table:NAME, else local]")
    ] = None
    master: Annotated[str | None, about("Spark master, or a Spark Connect sc:// address.", "URL")] = None
