"""HTML and SVG in which text stays text: whatever is not already `Markup` is escaped."""

from collections.abc import Iterable
from html import escape
from typing import Any

from basketry.core.io.display import printable


class Markup(str):
    """Text that is safe to put in a page as it is."""


Content = str | None | Iterable[Any]
"""Text, markup, nothing, or any nesting of those."""


def joined(*parts: Content) -> Markup:
    return Markup("".join(map(_piece, parts)))


def tag(name: str, /, *parts: Content, **attributes: Any) -> Markup:
    """`class_` and `data_x` stand for `class` and `data-x`. An attribute that is None is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(printable(str(value)))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{joined(*parts)}</{name}>")


def _piece(part: Content) -> str:
    if part is None or isinstance(part, Markup):
        return part or ""
    return escape(printable(part), quote=False) if isinstance(part, str) else joined(*part)
