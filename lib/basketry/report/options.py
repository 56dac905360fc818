from datetime import date as Date
from typing import Annotated, Any, cast

from msgspec import defstruct
from msgspec.structs import fields

from basketry.core.io.options import Reading
from basketry.core.model.options import Options, Setup, Share, about


class Drawing(Options, frozen=True, kw_only=True):
    """What to draw, and where."""

    date: Annotated[
        Date | None, about("The run's date, or where an input's window ends.  [default: the latest run]", "YYYY-MM-DD")
    ] = None
    group: Annotated[tuple[Any, ...], about("Show this value of the run's --by. May be repeated.", "VALUE")] = ()
    out: Annotated[str, about("The HTML file to write.", "PATH")] = "report.html"
    overwrite: Annotated[bool, about("Replace an earlier report at --out.")] = False
    min_count: Annotated[int | None, about("Mine an input at this threshold.  [default: chosen]", "N", ge=1)] = None
    min_support: Annotated[Share | None, about("The same, as a share of the baskets.", "F", gt=0, le=1)] = None


def _joined(name: str, *groups: type[Options], without: tuple[str, ...] = ()) -> type[Options]:
    own = [(f.name, f.type, f.default) for group in groups for f in fields(group) if f.name not in without]
    return cast(type[Options], defstruct(name, own, bases=(Options,)))


Input = _joined("Input", Reading, without=("date",))
"""How to read an input that comes without a pipeline."""
Reporting = _joined("Reporting", Drawing, Input, Setup)
