"""A group's overview: the opening, and then a section for each table of the run."""

from __future__ import annotations

from collections.abc import Callable

from basketry.charts.markup import Content, Markup, joined, tag
from basketry.core.io.display import shortened
from basketry.report.contents import Contents
from basketry.report.digest import Digest
from basketry.report.groups import name_of
from basketry.report.sections import changes, findings, method, patterns, suggestions, transversals
from basketry.report.sections.words import counted, money, settings
from basketry.report.sections.writer import Writer, Writing, columns, points, warning

_WRITERS: dict[str, Callable[[Writer, Digest], Writing]] = {
    "findings": findings.findings,
    "compare": findings.comparison,
    "pairs": patterns.pairs,
    "related": suggestions.related,
    "rules": patterns.rules,
    "top": patterns.top,
    "itemsets": patterns.itemsets,
    "evaluate": suggestions.evaluation,
    "transversals": transversals.transversals,
    "profile": patterns.profile,
}
_TELLING = ("pairs", "rules", "top")
"""Without findings, the page opens with the leads of these."""
_COUNTED = ("pairs", "rules", "itemsets")
_LONGEST_TEXT = 400


def masthead(contents: Contents) -> Markup:
    subject, reading = contents.subject, contents.subject.first.reading
    days = reading.get("window_days", 1) if "date_column" in reading else 1
    source = [
        ["From ", tag("code", shortened(subject.input, _LONGEST_TEXT))],
        f", the {days:,} days up to {'this date' if subject.day else 'today'}" if days > 1 else None,
        [", where ", tag("code", shortened(reading["where"], _LONGEST_TEXT))] if "where" in reading else None,
    ]
    title = tag("a", "Basket report", data_section="")
    return tag("header", tag("h1", title, " ", tag("span", str(subject.day or ""))), tag("p", source))


def overview(writer: Writer) -> Markup:
    written = {digest: _written(writer, digest) for digest in writer.view.digests}
    since = changes.since(writer)
    parts = [(own.section.name, own.kind.title, _body(own, writing)) for own, writing in written.items()]
    if since and since.body:
        place = sum(own.section.question == "findings" for own in written)
        parts.insert(place, ("changes", "Changes", since.body))
    if len(writer.sold):
        parts.append(("products", "Products", _products(writer)))
    parts += [*method.loops(writer), ("run", "How this was computed", method.computed(writer))]
    links = tag("p", [[tag("a", title, data_section=name), " "] for name, title, _ in parts], class_="contents")
    sections = [tag("section", tag("h2", title), body, data_section=name) for name, title, body in parts]
    return joined(_totals(writer), _opening(writer, written, since), links, sections)


def _written(writer: Writer, digest: Digest) -> Writing:
    if digest.total:
        return _WRITERS[digest.section.question](writer, digest)
    given = settings(digest.section.settings)
    nothing = {"findings": findings.NO_FINDINGS, "compare": findings.NO_DIFFERENCES}.get(digest.section.question)
    return Writing(nothing or ["No rows", [" with ", tag("code", given)] if given else None, "."])


def _body(digest: Digest, writing: Writing) -> Content:
    cause = digest.section.record.stopped_by
    stopped = cause and warning(
        f"This search was stopped by its {cause}, so what follows is only a part of the answer."
    )
    return [stopped, tag("p", writing.lead, class_="lead"), writing.body]


def _totals(writer: Writer) -> Markup:
    """Every figure is the group's own."""
    groups, view, record = writer.contents.groups, writer.view, writer.contents.subject.first.record
    sales = view.products
    kinds = record.items if not groups.by else len(writer.sold) if sales.complete else None
    figures = {"baskets": sales.baskets, "products": kinds}
    shown = {name: f"{value:,}" for name, value in figures.items() if value is not None}
    if sales.value is not None and sales.baskets:
        shown |= {"value": money(sales.value), "value per basket": money(sales.value / sales.baskets)}
    shown |= {own.section.name: f"{own.total:,}" for own in view.digests if own.section.name in _COUNTED}
    listed = tag("dl", [tag("div", tag("dt", name), tag("dd", text)) for name, text in shown.items()])
    if not groups.by:
        return tag("div", listed, class_="totals")
    held = f" The page holds {len(groups.baskets)} of {groups.total:,} groups: those asked for, or else the largest."
    note = f"Each group was mined by itself. All together have {counted(record.baskets, 'baskets')}."
    heading = tag("h2", tag("small", ", ".join(groups.by)), " ", tag("bdi", shortened(name_of(view.group), 200)))
    more = held if len(groups.baskets) < groups.total else None
    return tag("div", heading, listed, tag("p", note, more, class_="note"), class_="totals")


def _opening(writer: Writer, written: dict[Digest, Writing], since: Writing | None) -> Content:
    def of(*questions: str) -> list[Digest]:
        return [own for own in written if own.section.question in questions]

    found = [line for own in of("findings") for line in findings.finding_lines(writer, own)]
    found += [findings.NO_FINDINGS] if of("findings") and not found else []
    found += [written[own].lead for own in of(*_TELLING) if own.total] if len(found) <= 1 else []
    stopped = any(own.section.record.stopped_by for own in written)
    left = found and [tag("h2", "What stands out"), points(found)]
    right = [since.lead] if since else []
    right += [
        [tag("h2", findings.comparison_title(own)), points(findings.comparison_lines(writer, own))]
        for own in of("compare")
    ]
    partial = warning("Some searches were stopped early. Their sections say so.") if stopped else None
    first = writer.contents.subject.execution and not right
    alone = tag("p", "There is no earlier run to compare with.", class_="note") if first else None
    return tag("section", partial, columns(left, right), alone, class_="opening") if left or right else None


def _products(writer: Writer) -> Content:
    known = "This run did not count every product, so those here are the ones that its tables name."
    return writer.placed(writer.products_table, None if writer.view.products.complete else known)
