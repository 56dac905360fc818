"""A few rows, for a terminal or a notebook."""

import html
from typing import Any

import pyarrow as pa

_WIDEST_CELL = 70


def text_table(table: pa.Table) -> str:
    columns = []
    for field in table.schema:
        cells = [_cell(field.name), *map(_cell, table[field.name].to_pylist())]
        numeric = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def html_table(table: pa.Table, caption: str) -> str:
    def row(tag: str, cells: Any) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(_cell(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row("td", values.values()) for values in table.to_pylist())
    head = f"<caption>{html.escape(caption)}</caption><thead>{row('th', table.column_names)}</thead>"
    return f"<table>{head}<tbody>{body}</tbody></table>"


def printable(text: str) -> str:
    """Control characters in a user's data would be commands to the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
    text = (
        ", ".join(map(_cell, value[:_WIDEST_CELL])) if isinstance(value, list) else "" if value is None else str(value)
    )
    return printable(text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…")
