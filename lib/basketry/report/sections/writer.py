"""What every section is written with: one group's view, links to products, and places for tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.charts.markup import Content, Markup, joined, tag
from basketry.charts.shapes import Chart
from basketry.report.columns import COLUMNS
from basketry.report.contents import Contents, View
from basketry.report.digest import Digest
from basketry.report.sections.words import counted, listing
from basketry.report.sheets import Sheet, singly


class Writing(NamedTuple):
    """A section: its gist in a sentence or two, and the rest."""

    lead: Content
    body: Content = None


@dataclass
class Tables:
    """The whole page's. A section without groups has one table, which every view shares."""

    sheets: list[Sheet] = field(default_factory=list)
    of_digest: dict[Digest, int] = field(default_factory=dict)

    def add(self, sheet: Sheet) -> int:
        self.sheets.append(sheet)
        return len(self.sheets) - 1


class Writer:
    def __init__(self, contents: Contents, view: View, tables: Tables) -> None:
        self.contents, self.view, self.catalogue, self._tables = contents, view, contents.catalogue, tables
        self.section_tables: list[int] = []
        self.sold = self._sold()
        self.products_table = tables.add(self._products())

    def product(self, product: int, text: str | None = None, kind: str | None = "item") -> Markup:
        """The script gives it its address."""
        name, code = self.catalogue.name(product), self.catalogue.code(product)
        return tag("a", tag("bdi", text or name), class_=kind, data_product=code)

    def products(self, products: Sequence[int], most: int = 8) -> Markup:
        more = [f"{len(products) - most:,} more"] if len(products) > most else []
        return listing([*map(self.product, products[:most]), *more])

    def table(self, sheet: Sheet, note: Content = None) -> Markup:
        return self.placed(self._tables.add(sheet), note)

    def placed(self, number: int, note: Content = None) -> Markup:
        return joined(tag("div", data_table=number), note and tag("p", note, class_="note"))

    def rows(self, digest: Digest, note: Content = None, **looks: Any) -> Markup:
        """A section's own table."""
        if digest not in self._tables.of_digest:
            sheet = Sheet(digest.section.name, digest.kind.title, digest.kind.unit, digest.held, digest=digest, **looks)
            self._tables.of_digest[digest] = self._tables.add(sheet)
        if digest.kind.parts:
            self.section_tables.append(self._tables.of_digest[digest])
        said = list(filter(None, (note, _left_out(digest))))
        return self.placed(self._tables.of_digest[digest], [[part, " "] for part in said] or None)

    def commonest_first(self, products: np.ndarray) -> np.ndarray:
        return products[np.argsort(-np.nan_to_num(self.view.products.counts[products]), kind="stable")]

    def _sold(self) -> np.ndarray:
        """The products that are known to be in this group, commonest first."""
        known = self.view.products.counts > 0
        for digest in (own for own in self.view.digests if own.group == self.view.group):
            for mentions in digest.mentions.values():
                known[np.flatnonzero(mentions)] = True
        return self.commonest_first(np.flatnonzero(known))

    def _products(self) -> Sheet:
        now, before, sold = self.view.products, self.view.before, self.sold
        columns = {"product": singly(sold), "baskets": now.counts[sold]}
        columns |= {"share": now.counts[sold] / (now.baskets or np.nan), "value": now.values[sold]}
        columns |= {"base_count": before.counts[sold]} if before else {}
        headings = {"value": COLUMNS["value"]._replace(meaning="What it is worth in all its baskets")}
        return Sheet("products", "Products", "products", pa.record_batch(columns), headings, bar="baskets")


def figure(chart: Chart, note: Content = None) -> Markup:
    return tag("figure", tag("figcaption", chart.title), chart.inline(), note and tag("p", note, class_="note"))


def columns(*parts: Content) -> Markup:
    """Side by side where there is room."""
    return tag("div", [tag("div", part) for part in parts if part], class_="columns")


def points(lines: Sequence[Content]) -> Markup:
    return tag("ul", [tag("li", line) for line in lines], class_="points")


def warning(*parts: Content) -> Markup:
    return tag("p", *parts, class_="warning")


def _left_out(digest: Digest) -> str | None:
    held, kind = int(np.count_nonzero(digest.depths < digest.depth)), digest.kind
    if held == digest.total:
        return None
    measures = [COLUMNS[ranking.order[0][0]].title for ranking in kind.rankings if not ranking.within]
    own = f", and each product's own best {digest.depth}" if any(part.orders for part in kind.parts) else ""
    return f"The page holds {held:,} of {counted(digest.total, kind.unit)}: the best by {listing(measures)}{own}."
