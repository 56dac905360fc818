"""Pairs, rules, bundles and the baskets themselves."""

from __future__ import annotations

import math

import numpy as np

from basketry.charts.axes import Scale, share
from basketry.charts.markup import Content, Markup, tag
from basketry.charts.shapes import Point, histogram, scatter
from basketry.core.io.display import percent, shortened
from basketry.core.model import schemas
from basketry.report.columns import COLUMNS
from basketry.report.digest import Digest, Row, as_rows
from basketry.report.heat_map import HeatMap
from basketry.report.sections.words import counted, measure, money, roughly, times
from basketry.report.sections.writer import Writer, Writing, columns, figure
from basketry.report.sheets import Sheet, listed

_BUNDLES, _CANDIDATES, _LARGE = 10, 500, 5
_POINTS = 400
_LIFT_COLOURS = ("#e9b44c", "#3c9aa0", "#12304d")
_MAPPED_ON_A_PHONE, _MAPPED_ON_PAPER = 8, 16
_KINDS = {
    "closed": "closed itemsets: adding any product would lose baskets",
    "maximal": "maximal itemsets: adding any product would make them rare",
    "generators": "generators: dropping any product would gain baskets",
    "rare": "minimal rare itemsets: dropping any product would make them frequent",
}


def _together(row: Row) -> Content:
    worth = None if row.get("value") is None else [", worth ", tag("strong", money(row["value"]))]
    return [f"{counted(row['count'], 'baskets')} ({percent(row['support'])})", worth]


def pairs(writer: Writer, digest: Digest) -> Writing:
    (best,) = digest.first(1)
    lead = [
        ["The commonest pair is ", writer.products(best["a"] + best["b"]), ", in ", _together(best), ". "],
        f"That is {times(best['lift'])} as many baskets as their popularity alone would give: their lift.",
    ]
    return Writing(lead, [_heat_map(writer, writer.contents.heat_maps[digest]), writer.rows(digest)])


def _heat_map(writer: Writer, heat: HeatMap) -> Markup:
    """Lift on a logarithmic scale, so that half and twice as often look equally far from chance."""
    names = {product: writer.catalogue.name(product) for product in heat.products}
    reach = max([1.0, *(abs(math.log(row["lift"])) for row in heat.cells.values())])

    def room(product: int) -> str:
        rank = heat.ranks[product]
        return "wide" if rank >= _MAPPED_ON_PAPER else "medium" if rank >= _MAPPED_ON_A_PHONE else "narrow"

    def cell(one: int, other: int) -> Markup:
        if not (row := heat.cells.get((one, other))):
            return tag("span", class_=room(other))
        lift, strength = row["lift"], math.log(row["lift"]) / reach
        colour = f"{'18 115 127' if strength > 0 else '194 98 45'}/{0.06 + 0.94 * abs(strength):.2f}"
        style = f"background:rgb({colour}){';color:#fff' * (abs(strength) > 0.7)}"
        tip = f"{shortened(names[one], 40)} + {shortened(names[other], 40)}: {counted(row['count'], 'baskets')}"
        return tag("span", f"{lift:.{1 if lift < 9.95 else 0}f}", class_=room(other), style=style, title=tip)

    def line(product: int) -> Markup:
        label = tag("b", writer.product(product, kind=None))
        return tag("div", label, [cell(product, other) for other in heat.products], class_=room(product))

    head = tag("div", tag("b"), [tag("span", tag("bdi", _cut(names[own])), class_=room(own)) for own in heat.products])
    note = "1 is chance. Products that go together stand together. A blank cell is a pair that the table does not hold."
    caption = tag("figcaption", "Lift among the products of the commonest pairs")
    grid = tag("div", head, map(line, heat.products), class_="heat")
    return tag("figure", caption, grid, tag("p", note, class_="note"))


def _cut(name: str) -> str:
    """In the middle, since the names in a range of products differ at their ends."""
    return name if len(name) <= 22 else f"{name[:10]}…{name[-11:]}"


def rules(writer: Writer, digest: Digest) -> Writing:
    (best,) = digest.first(1)
    column, score = COLUMNS[digest.kind.measure], best[digest.kind.measure]
    name = {"count": "count", "support": "support"}.get(digest.kind.measure, column.title)
    shown = "below 1e-300" if column.format == "chance" and score == 0 else measure(score)
    shown = percent(score) if column.format == "percent" and score is not None else shown
    lead = [
        f"The rule of {'lowest' if column.low else 'highest'} {name} ({shown}): ",
        [f"{percent(best['confidence'])} of the baskets with ", writer.products(best["antecedent"]), " also hold "],
        [
            writer.products(best["consequent"]),
            f", against {percent(best['confidence'] / best['lift'])} of all baskets. ",
        ],
        ["It holds in ", _together(best), "."],
    ]
    return Writing(lead, [writer.rows(digest), _rule_chart(writer, digest) if digest.total > 1 else None])


def _rule_chart(writer: Writer, digest: Digest) -> Markup:
    rows = as_rows(digest.rows.take(np.arange(0, len(digest.rows), math.ceil(len(digest.rows) / _POINTS))))
    lifts, supports = sorted(row["lift"] for row in rows), [row["support"] for row in rows]
    steps = lifts[len(lifts) // 3], lifts[2 * len(lifts) // 3]

    def point(row: Row) -> Point:
        rule = " → ".join(shortened(writer.catalogue.names(row[side]), 90) for side in digest.kind.items)
        colour = _LIFT_COLOURS[sum(row["lift"] >= step for step in steps)]
        return Point(row["support"], row["confidence"], f"{rule}: lift {row['lift']:,.2f}", colour)

    names = (f"lift under {steps[0]:,.1f}", "between", f"from {steps[1]:,.1f}")
    scales = (
        Scale.spanning("share of baskets", min(supports), max(supports), share),
        Scale.linear("confidence", min(0.9, *(row["confidence"] for row in rows)), 1, share),
    )
    chart = scatter(
        "Confidence against share", [*map(point, rows[::-1])], *scales, dict(zip(names, _LIFT_COLOURS, strict=True))
    )
    some = f"{len(rows)} of {digest.total:,} rules, evenly spaced among the best. " if len(rows) < digest.total else ""
    return figure(chart, f"{some}Point at a dot for its rule.")


def top(writer: Writer, digest: Digest) -> Writing:
    (best,) = digest.first(1)
    conditions = " which meets the conditions" * bool(
        digest.section.settings.keys() & {"require", "exclude", "constraint"}
    )
    proof: Content = f"It is proven that no set of this size{conditions} is commoner."
    if not best["proven"]:
        proof = [tag("strong", "This is not proven to be the best:"), " another set of this size may be commoner."]
    verb = " are together in " if best["items"][1:] else " is in "
    return Writing(
        [writer.products(best["items"], 30), verb, _together(best), ". ", proof], writer.rows(digest, bar="count")
    )


def itemsets(writer: Writer, digest: Digest) -> Writing:
    by = digest.kind.measure
    what = _KINDS.get(digest.section.settings.get("kind", "all" if by == "expected_count" else "closed"), "itemsets")
    lead = f"The table holds {digest.total:,} {what}. The largest has {counted(max(digest.sizes), 'products')}."
    shown = dict.fromkeys(["items", by, *(["value"] if "value" in digest.kind.figures else [])])
    rows = listed([{name: row[name] for name in shown} for row in _distinct(digest)])
    sheet = Sheet(
        f"{digest.section.name}-distinct", "Bundles that differ from each other", "bundles", rows, bar=by, page=5
    )
    note = "Picked among the best of each size, large ones first, leaving out any that half repeats another."
    chart = figure(histogram("All itemsets by size", digest.sizes, "products", "itemsets"))
    distinct = [tag("h3", sheet.title), writer.table(sheet, note)]
    return Writing(lead, [columns(distinct, chart), tag("h3", "The whole table"), writer.rows(digest)])


def _distinct(digest: Digest) -> list[Row]:
    """Without this, one bundle's subsets would fill the list. All sets of `_LARGE` or more items are one size."""
    picked: list[Row] = []
    sizes = np.minimum(schemas.numbers(digest.rows["size"]), _LARGE)
    for size in sorted(set(sizes.tolist()) - {1} or {1}, reverse=True):
        room = min(len(picked) + _BUNDLES // 2 if size > 2 else _BUNDLES, _BUNDLES)
        for row in as_rows(digest.rows.take(np.flatnonzero(sizes == size)[:_CANDIDATES])):
            own = set(row["items"])
            if len(picked) < room and all(2 * len(own.intersection(other["items"])) < len(own) for other in picked):
                picked.append(row)
    return sorted(picked, key=lambda row: -row[digest.kind.measure])


def profile(writer: Writer, digest: Digest) -> Writing:
    (row,) = digest.first(1)
    if not row["baskets"]:
        return Writing("The input has 0 baskets.")
    whose = "This group" if writer.contents.groups.by else "The input"
    lead = f"{whose} has {counted(row['baskets'], 'baskets')}, of {roughly(row['mean_size'])} products on average."
    sizes, reached = {}, 0
    for size, count in zip(row["sizes"], row["size_counts"], strict=True):
        if size <= 30 or reached < 0.99 * row["baskets"]:
            sizes[size], reached = count, reached + count
    beyond = f"Not drawn: {counted(row['baskets'] - reached, 'baskets')} of up to {row['sizes'][-1]:,} products."
    chart = histogram("Baskets by size", sizes, "products", "baskets")
    return Writing(lead, figure(chart, beyond if reached < row["baskets"] else None))
