"""The HTML page. Its text is escaped, its data is base64, and its policy lets only its own script run."""

from __future__ import annotations

import base64
import hashlib
import re
from importlib.resources import files
from typing import Any

import numpy as np

from basketry.charts.markup import Markup, joined, tag
from basketry.core.io.display import printable
from basketry.report import sections
from basketry.report.contents import Contents
from basketry.report.digest import Digest
from basketry.report.groups import name_of
from basketry.report.packing import Packer, packed
from basketry.report.sections.writer import Tables, Writer
from basketry.report.sheets import bytes_per_row

MARK = '<meta name="generator" content="basketry report">'
MOST_BYTES = 24_000_000

_FILES = files("basketry.report")
_MODULES = ("address", "data", "formats", "search", "sorting", "csv", "dom", "table", "product", "results", "main")
_OTHER_BYTES = 3_000_000
"""A first guess at all that is not a section's rows."""


def render(contents: Contents) -> bytes:
    """The largest tables give up rows until the page is small enough, but each product keeps its best."""
    digests = list(dict.fromkeys(own for view in contents.views for own in view.digests if own.total))
    costs = {own: bytes_per_row(own) * np.cumsum(np.bincount(own.depths, minlength=own.depth)) for own in digests}
    _spend(costs, MOST_BYTES - _OTHER_BYTES)
    while len(page := _page(contents).encode()) > MOST_BYTES:
        if not _spend(costs, _spent(costs) - 1.1 * (len(page) - MOST_BYTES)):
            break
    return page


def script() -> str:
    """The modules as one script. Browsers load no module from a file, so they share one scope."""
    sources = ((_FILES / "script" / f"{name}.js").read_text("utf-8") for name in _MODULES)
    body = re.sub(r"^(import .*\n|export )", "", "\n".join(sources), flags=re.MULTILINE)
    return f'"use strict";\n{{\n{body}}}\n'


def _spent(costs: dict[Digest, np.ndarray]) -> float:
    return sum(cost[own.depth - 1] for own, cost in costs.items())


def _spend(costs: dict[Digest, np.ndarray], budget: float) -> bool:
    """Returns whether any table was cut."""
    cut = False
    while _spent(costs) > budget and (deep := [own for own in costs if own.depth > 1]):
        max(deep, key=lambda own: costs[own][own.depth - 1]).depth -= 1
        cut = True
    return cut


def _page(contents: Contents) -> str:
    tables, packer, code = Tables(), Packer(), script()
    writers = [Writer(contents, view, tables) for view in contents.views]
    overviews = [tag("div", sections.overview(writer), class_="overview") for writer in writers]
    body = [
        sections.masthead(contents),
        _bar(contents),
        tag("noscript", tag("p", "The search and the tables need JavaScript.", class_="warning")),
        tag("main", overviews[0]),
        [tag("template", overview) for overview in overviews[1:]],
        tag("script", Markup(packed(_manifest(contents, writers, tables, packer))), type="text/plain", id="manifest"),
        tag("script", Markup(packer.text()), type="text/plain", id="arrays"),
        tag("script", Markup(code)),
    ]
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{digest}'"
    day = contents.subject.day
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
{MARK}
<meta http-equiv="Content-Security-Policy" content="{policy}; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
{tag("title", f"Basket report, {day}" if day else "Basket report")}
<style>{(_FILES / "page.css").read_text("utf-8")}</style>
</head>
{tag("body", body)}
</html>
"""


def _bar(contents: Contents) -> Markup:
    """The browser must not restore the controls: the address does."""
    box = (
        '<input id="search" type="search" placeholder="Find a product" aria-label="Find a product" autocomplete="off">'
    )
    options = [tag("option", name, value=name) for name in _group_names(contents)]
    menu = tag(
        "label", tag("span", ", ".join(contents.groups.by)), tag("select", options, id="group", autocomplete="off")
    )
    return tag("nav", joined(Markup(box), menu if contents.groups.by else None), class_="bar")


def _group_names(contents: Contents) -> list[str]:
    """They stand in the address, so no two are the same."""
    names: list[str] = []
    for view in contents.views:
        name = printable(name_of(view.group))
        names.append(f"{name} ({len(names) + 1})" if name in names else name)
    return names


def _manifest(contents: Contents, writers: list[Writer], tables: Tables, packer: Packer) -> dict[str, Any]:
    catalogue = contents.catalogue
    views = [
        {
            "name": name,
            "baskets": writer.view.products.baskets,
            "complete": writer.view.products.complete,
            "products": writer.products_table,
            "sections": writer.section_tables,
        }
        for name, writer in zip(_group_names(contents), writers, strict=True)
    ]
    return {
        "codes": list(map(printable, catalogue.codes.to_pylist())),
        "labels": [printable(label or "") for label in catalogue.labels],
        "by": printable(", ".join(contents.groups.by)),
        "views": views,
        "tables": [sheet.packed(packer) for sheet in tables.sheets],
    }
