"""Dates and times in text. Without a format, a cell is read only if its column can mean just one thing."""

from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io import sql
from basketry.core.io.values import clean, is_text
from basketry.core.io.written.cells import Spelling, first, matches, on_distinct
from basketry.core.model.errors import InputError

LIKE_A_DATE = r"^(\d{1,4}[./-]\d\d?[./-]\d{1,4}|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}|[A-Za-z]{3,9} \d\d?,? \d{4})([ T,]|$)"
CLOCK = r"^\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?$"

_PARTS = r"^(.*?)(?:[ T,]+(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b)?) ?([^[]*).*)?$"
_CLEAR = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d.%m.%Y"] + [
    layout.replace("#", month) for month in ("%b", "%B") for layout in ("%d # %Y", "%d-#-%Y", "# %d, %Y", "# %d %Y")
]
_PAST_12 = r"(1[3-9]|[23]\d)"
_SHOWN_BY = {"%d/%m/%Y": rf"^{_PAST_12}[/-]\d\d?[/-]\d{{4}}", "%m/%d/%Y": rf"^\d\d?[/-]{_PAST_12}[/-]\d{{4}}"}
_CLOCKS = [layout.replace("#", rest) for layout in ("%H:%M#", "%I:%M#%p") for rest in ("", ":%S", ":%S.%n")]


def days(cells: pa.Array, spelling: Spelling, column: str, zone: str = "UTC") -> pa.Array:
    """Each cell's day. `zone` is for timestamps that have one."""
    if not pa.types.is_temporal(cells.type):
        cells = on_distinct(cells, partial(instants, spelling=spelling, column=column))
    elif getattr(cells.type, "tz", None):
        cells = cells.cast(pa.timestamp(cells.type.unit, zone))
    return cells.cast(pa.date32())


def without_clock(cells: pa.Array, spelling: Spelling) -> pa.Array:
    """Timestamps at their day's start in UTC, and dates in text as YYYY-MM-DD. Other cells stay as they are."""

    def spelt(own: pa.Array) -> pa.Array:
        return pc.coalesce(try_instants(own, spelling).cast(pa.date32()).cast(pa.string()), own)

    if pa.types.is_timestamp(cells.type):
        return days(cells, spelling, "").cast(cells.type)
    return on_distinct(clean(cells), spelt) if is_text(cells.type) else cells


def instants(cells: pa.Array, spelling: Spelling, column: str) -> pa.Array:
    """Timestamps in UTC, without a zone."""
    found = try_instants(cells, spelling)
    if found.null_count > cells.null_count:
        cell = first(cells, pc.and_(found.is_null(), cells.is_valid()))
        raise InputError(
            f"in the column {column!r}, the date {cell} is unclear: "
            "say how it is spelt, as with --date-format %d/%m/%Y or --date-format %m/%d/%Y"
        )
    return found


def try_instants(cells: pa.Array, spelling: Spelling) -> pa.Array:
    """With null for what cannot be read."""
    for zone in () if spelling.date_format else (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.timestamp("us", zone)).cast(pa.timestamp("us"))
    shown = [layout for layout, pattern in _SHOWN_BY.items() if matches(cells, pattern).true_count]
    layouts = [*_CLEAR, shown[0], shown[0].replace("/", "-")] if len(shown) == 1 else _CLEAR
    day = f"try_strptime(day, {_listed([spelling.date_format] if spelling.date_format else layouts)})::DATE"
    zone = r"regexp_replace(zone, '^([A-Za-z]{2})', ' \1')"
    moment = f"TRY_CAST({day} || ' ' || if(clock = '', '00:00:00', {_clock('clock')}) || {zone} AS TIMESTAMPTZ)"
    if spelling.date_format:
        moment = f"coalesce(try_strptime(cell, {sql.literal(spelling.date_format)}), {moment})"
    else:
        moment = rf"if(regexp_full_match(day, '\d{{1,7}}'), NULL, {moment})"
    with sql.input_errors("cannot read the dates"):
        parts = sql.evaluate(f"regexp_extract(cell, '{_PARTS}', ['day', 'clock', 'zone'])", {"cell": cells})
        columns = dict(zip(("cell", "day", "clock", "zone"), (cells, *parts.flatten()), strict=True))
        found = sql.evaluate(f"({moment})::TIMESTAMP", columns)
        return sql.evaluate("if(year(found) >= 1000, found, NULL)", {"found": found})


def clocks(cells: pa.Array) -> pa.Array:
    """Times of day, spelt so that they sort."""
    return sql.evaluate(_clock("cell"), {"cell": cells})


def _clock(column: str) -> str:
    return f"try_strptime(translate({column}, ', ', '.'), {_listed(_CLOCKS)})::TIMESTAMP::TIME::VARCHAR"


def _listed(layouts: list[str]) -> str:
    return f"[{', '.join(map(sql.literal, layouts))}]"
