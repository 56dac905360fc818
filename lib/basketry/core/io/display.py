"""A few rows, for a terminal or a notebook."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from decimal import ROUND_DOWN, Context
from typing import TYPE_CHECKING, Any
from unicodedata import combining, east_asian_width

from basketry.core.model.options import Panel

if TYPE_CHECKING:
    import pyarrow as pa

FIGURES = {b"basketry.align": b"right"}
"""The metadata of a text column that holds formatted numbers."""

_WIDEST_CELL = 70
_WHOLE_UP_TO = 10**15
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def text_panels(panels: Iterable[Panel]) -> str:
    return "\n\n".join((f"{printable(title)}\n" if title else "") + text_table(table) for title, table in panels)


def html_panels(panels: Iterable[Panel], caption: str) -> str:
    """`caption` stands for a missing title."""
    return "".join(html_table(table, title or caption) for title, table in panels)


def text_table(table: pa.Table) -> str:
    columns = []
    for name, cells, numeric in _columns(table):
        width = max(map(_width, [name, *cells]))
        gaps = ((cell, " " * (width - _width(cell))) for cell in [name, *cells])
        columns.append([gap + cell if numeric else cell + gap for cell, gap in gaps])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def html_table(table: pa.Table, caption: str) -> str:
    """The classes keep Jupyter from typesetting what stands between two dollar signs."""
    columns = []
    for name, cells, numeric in _columns(table):
        style = f'style="text-align:{"right" if numeric else "left"}"'
        columns.append(
            [f"<th {style}>{html.escape(name)}</th>", *(f"<td {style}>{html.escape(c)}</td>" for c in cells)]
        )
    head, *body = (f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
    title = f'<caption style="caption-side:top;text-align:left;white-space:nowrap">{html.escape(caption)}</caption>'
    content = f"{title}<thead>{head}</thead><tbody>{''.join(body)}</tbody>"
    return f'<table class="tex2jax_ignore mathjax_ignore">{content}</table>'


def printable(text: str) -> str:
    """Control characters in a user's data would be commands to the terminal, or turn the text after them around."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def number(value: float) -> str:
    """Every digit of a count, and four of a measure."""
    if isinstance(value, int) or 1000 <= abs(value) < _WHOLE_UP_TO:
        return f"{int(value):,}"
    return f"{_cut(value, 4):.4g}"


def percent(share: float) -> str:
    """Three digits, and more where nearly all are meant."""
    digits = 3 if share < 0.9995 else 8
    return f"{_cut(share, digits) * 100:.{digits}g}%"


def _cut(value: float, digits: int) -> float:
    """Never rounded up, so that a row meets the figure shown for it as a threshold."""
    return float(Context(digits, ROUND_DOWN).create_decimal(str(value)))


def _columns(table: pa.Table) -> Iterable[tuple[str, list[str], bool]]:
    """Each column's name, its cells, and whether it holds numbers."""
    import pyarrow as pa

    for field in table.schema:
        numeric = pa.types.is_integer(field.type) or pa.types.is_floating(field.type) or field.metadata == FIGURES
        yield _cell(field.name), list(map(_cell, table[field.name].to_pylist())), numeric


def _cell(value: Any, nested: bool = False) -> str:
    """Integers stay as they are, since they may be items."""
    if isinstance(value, list):
        text = ", ".join(_cell(part, nested=True) for part in value[:_WIDEST_CELL])
        text = f"[{text}]" if nested else text
    else:
        text = number(value).replace(",", "") if isinstance(value, float) else "" if value is None else str(value)
    return printable(shortened(text, _WIDEST_CELL))


def _width(text: str) -> int:
    return sum(0 if combining(letter) else 2 if east_asian_width(letter) in "WF" else 1 for letter in text)
