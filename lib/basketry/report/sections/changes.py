"""What changed since the previous run, in plain words and in tables."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.charts.markup import Content, Markup, tag
from basketry.core.io.display import percent
from basketry.report.changes import WATCHED, Moves, Turnover, moves, surprise
from basketry.report.columns import Column
from basketry.report.digest import Row
from basketry.report.kinds import Kind
from basketry.report.products import Products
from basketry.report.sections.words import counted, listing, money
from basketry.report.sections.writer import Writer, Writing, points
from basketry.report.sheets import Sheet, listed, singly

_TOLD, _LISTED = 2, 200
_SURPRISE, _CLEAR_SURPRISE = "surprise", 4
"""In standard errors. Chance hardly moves any of the watched rows so far."""
_CLEAR = Column("beyond chance", "text", "Whether chance would hardly move any of the products so far", brief=True)


def since(writer: Writer) -> Writing | None:
    """The lead goes into the page's opening. None without a previous run."""
    subject, view = writer.contents.subject, writer.view
    if not subject.previous:
        return None
    lines: list[Content] = []
    tables: list[Content] = []
    if view.before and view.before.baskets and view.products.baskets:
        moved = moves(view.before, view.products)
        lines += [_totals(view.before, view.products), *_moves(writer, moved, view.before)]
        tables += [_moves_table(writer, moved, view.before)] if len(moved.products) else []
        told = len(lines)
        for turnover in view.turnovers:
            rows = _differing(turnover, view.before.baskets, view.products.baskets)
            lines += _turnover(writer, turnover, rows) if len(lines) < told + _TOLD else ()
            tables += [_turnover_table(writer, turnover, rows)] if rows else []
    elif view.before:
        lines.append("One of the two runs has no baskets here, so there is nothing to compare.")
    if obstacle := writer.contents.obstacle:
        lines.append(f"{'Some of that run' if lines else 'That run'} cannot be compared: {obstacle}.")
    elif differing := _differing_reading(subject.previous.first.reading, subject.first.reading):
        lines.insert(
            0, ["That run read its input with another ", listing([tag("code", key) for key in differing]), "."]
        )
    return Writing([tag("h2", "What changed since ", tag("time", str(subject.previous.day))), points(lines)], tables)


def _differing_reading(before: dict[str, object], now: dict[str, object]) -> list[str]:
    return sorted(key for key in (before.keys() | now.keys()) - {"date", "by"} if before.get(key) != now.get(key))


def _totals(before: Products, now: Products) -> Content:
    assert before.baskets and now.baskets
    baskets = ["Baskets ", _went(before.baskets, now.baskets, f"{before.baskets:,}", f"{now.baskets:,}"), "."]
    if before.value is None or now.value is None:
        return baskets
    return [baskets, " Their value ", _went(before.value, now.value, money(before.value), money(now.value)), "."]


def _went(before: float, now: float, old: str, new: str) -> Content:
    if before == now:
        return f"stayed at {new}"
    step = f" by {_step(abs(now - before) / before)}," if before > 0 else ""
    return [f"{'rose' if now > before else 'fell'}{step} from {old} to ", tag("strong", new)]


def _step(share: float) -> str:
    return percent(share) if share < 0.9995 else f"{share:,.0%}"


def _moves(writer: Writer, moved: Moves, before: Products) -> Iterator[Content]:
    now = writer.view.products
    assert before.baskets and now.baskets
    if len(moved.products) and not moved.clear.any():
        yield "No product's share of the baskets moved by more than chance would explain."
    for rose in (True, False):
        for product in moved.products[moved.clear & (moved.rose == rose)][:_TOLD].tolist():
            old, new = before.counts[product] / before.baskets, now.counts[product] / now.baskets
            values = before.values[product], now.values[product]
            worth = (
                None if np.isnan(values).any() else f" Its value went from {money(values[0])} to {money(values[1])}."
            )
            step = f" {'rose' if rose else 'fell'} from {percent(float(old))} to {percent(float(new))} of baskets."
            yield [writer.product(product), step, worth]


def _moves_table(writer: Writer, moved: Moves, before: Products) -> Markup:
    now, products = writer.view.products, moved.products[:_LISTED]
    columns = {"product": singly(products)}
    for side, sales in (("base", before), ("against", now)):
        columns[f"{side}_support"] = sales.counts[products] / (sales.baskets or np.nan)
    for figure, old, new in (("count", before.counts, now.counts), ("value", before.values, now.values)):
        columns |= {f"base_{figure}": old[products], f"against_{figure}": new[products]}
    rows = pa.record_batch(columns | {"clear": moved.clear[:_LISTED]})
    sheet = Sheet("product-changes", "Products that moved", "products", rows, {"clear": _CLEAR}, page=5)
    note = f"The surest {len(products)} of {len(moved.products):,}." if len(products) < len(moved.products) else None
    return tag("div", tag("h3", sheet.title), writer.table(sheet, note))


def _differing(turnover: Turnover, then: int, baskets: int) -> list[Row]:
    """The clearest changes first. A row that a table lacks is taken to have just missed its threshold."""
    kind, given = turnover.now.kind, turnover.now.section.settings
    least, share = given.get("min_count", 1), Fraction(given.get("min_support", 0))
    floors = [min(max(least, math.ceil(share * n)) - 1, n) for n in (then, baskets)]
    rows: list[Row] = []
    for old, new in turnover.pairs:
        if not (known := new or old) or not (turnover.comparable or (old and new)):
            continue
        before, now = (own["count"] if own else floor for own, floor in zip((old, new), floors, strict=True))
        score = float(surprise(np.array([before], float), then, np.array([now], float), baskets)[0])
        change = "new" if not old else "gone" if not new else "up" if score > 0 else "down" if score < 0 else None
        row = {name: known[name] for name in kind.items} | {"change": change, _SURPRISE: abs(score)}
        sides = (("base", old or {}, then), ("against", new or {}, baskets))
        row |= {f"{side}_support": own["count"] / total if own else None for side, own, total in sides}
        row |= {f"{side}_{name}": own.get(name) for name in ("count", "value") for side, own, _ in sides}
        rows += [row] if change else []
    return sorted(rows, key=lambda row: -row[_SURPRISE])


def _turnover(writer: Writer, turnover: Turnover, rows: list[Row]) -> Iterator[Content]:
    """Findings are few, so that one came or went is news. Of other rows, only a clear change is."""
    kind, found = turnover.now.kind, turnover.now.section.question == "findings"
    if not turnover.comparable:
        yield f"The two runs searched for {kind.unit} differently, so none is called new or gone."
    for changes in (("new", "up"), ("gone", "down")):
        news = [row for row in rows if row["change"] in changes]
        if found:
            news = sorted((row for row in news if row["change"] == changes[0]), key=lambda row: -_known(row, "count"))
        for row in news[:1] if found or (news and news[0][_SURPRISE] > _CLEAR_SURPRISE) else ():
            more = f" Under Changes there {'are' if news[2:] else 'is'} {len(news) - 1:,} more." * (
                found and bool(news[1:])
            )
            yield [_change(writer, row, kind), more]


def _known(row: Row, figure: str) -> Any:
    return row[f"{'base' if row['change'] == 'gone' else 'against'}_{figure}"]


def _change(writer: Writer, row: Row, kind: Kind) -> Content:
    named, value = _named(writer, row, kind.items), _known(row, "value")
    worth = "." if value is None else [", worth ", tag("strong", money(value)), "."]
    if row["change"] in ("up", "down"):
        shares = f"from {percent(row['base_support'])} to {percent(row['against_support'])} of baskets"
        return ["Together, ", named, f" {'rose' if row['change'] == 'up' else 'fell'} {shares}", worth]
    words, when = ("New", "") if row["change"] == "new" else ("No longer", "then ")
    return [f"{words} among the {kind.unit}: ", named, f", {when}in {counted(_known(row, 'count'), 'baskets')}", worth]


def _named(writer: Writer, row: Row, columns: tuple[str, ...]) -> Content:
    if "antecedent" in columns:
        return [writer.products(row["antecedent"]), " leading to ", writer.products(row["consequent"])]
    return writer.products([product for name in columns for product in row[name]])


def _turnover_table(writer: Writer, turnover: Turnover, rows: list[Row]) -> Markup:
    now, unit = turnover.now, turnover.now.kind.unit
    sheet = Sheet(
        f"{now.section.name}-changes",
        f"{unit.capitalize()} that changed",
        unit,
        listed(rows),
        hidden=(_SURPRISE,),
        page=5,
    )
    among = f"Among the {WATCHED} commonest of each run. " if max(now.total, turnover.before.total) > WATCHED else ""
    note = f"{among}A row is new or gone if only one of the runs lists it, however narrowly the other missed it."
    return tag("div", tag("h3", sheet.title), writer.table(sheet, note))
