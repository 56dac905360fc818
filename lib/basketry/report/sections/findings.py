"""Findings and comparisons, in plain words."""

from __future__ import annotations

import re

from basketry.charts.markup import Content, tag
from basketry.core.io.display import percent, shortened
from basketry.report.columns import COLUMNS
from basketry.report.digest import Digest, Row
from basketry.report.sections.words import counted, money, roughly, times
from basketry.report.sections.writer import Writer, Writing

NO_FINDINGS = "No bundle differs clearly from what chance would give."
NO_DIFFERENCES = "Nothing differs by more than chance would explain."

_TOLD = 5
_FDR = 0.05
_CHANGES = {
    "sold more": ("is in more baskets", "are together in more baskets"),
    "sold less": ("is in fewer baskets", "are together in fewer baskets"),
    "more attached": ("", "go together more"),
    "less attached": ("", "go together less"),
}


def findings(writer: Writer, digest: Digest) -> Writing:
    what = "pairs meet less" if digest.section.settings.get("negative") else "bundles are bought together more"
    first = "Those with the most money at stake" if digest.kind.measure == "excess_value" else "The largest gaps"
    lead = f"These {what} often than their products' popularity and the baskets' sizes explain. {first} come first. "
    headings = {"ratio": COLUMNS["ratio"]._replace(meaning="Baskets over those expected")}
    return Writing([lead, _false_share(digest)], writer.rows(digest, headings=headings))


def finding_lines(writer: Writer, digest: Digest) -> list[Content]:
    return [_finding(writer, row) for row in digest.first(_TOLD)]


def _finding(writer: Writer, row: Row) -> Content:
    products, baskets, chance = (
        writer.products(row["items"]),
        counted(row["count"], "baskets"),
        roughly(row["expected"]),
    )
    extra = row.get("excess_value")
    if row["ratio"] < 1:
        lost = extra and [" The gap is worth ", tag("strong", money(abs(extra))), "."]
        return [products, f" avoid each other: they share {baskets}, where chance would give {chance}.", lost or None]
    worth = extra and [
        f" They are worth {money(row['value'])} there, ",
        tag("strong", money(extra)),
        " of it beyond chance.",
    ]
    often = (
        f"{times(row['ratio'])} the {chance} that chance would give"
        if row["expected"] >= 1
        else "which chance hardly gives"
    )
    return [products, f" are together in {baskets}, {often}.", worth or None]


def comparison(writer: Writer, digest: Digest) -> Writing:
    base, against = _sides(digest)
    named = {
        f"{side}_{figure}": COLUMNS[f"{side}_{figure}"]._replace(title=f"{word}, {shortened(name, 24)}")
        for side, name in (("base", base), ("against", against))
        for figure, word in (("support", "share"), ("count", "baskets"), ("value", "value"))
        if not digest.section.settings.get("previous")
    }
    named["ratio"] = COLUMNS["ratio"]._replace(meaning="The second share over the first")
    lead = [
        f"How {against} differs from {base}, surest first. “Attached” products go together more, or less, ",
        "than the change in their own sales explains. ",
        _false_share(digest),
    ]
    return Writing(lead, writer.rows(digest, headings=named, hidden=("rank",)))


def comparison_title(digest: Digest) -> str:
    base, against = _sides(digest)
    previous = digest.section.settings.get("previous")
    return "What changed since the window before" if previous else f"How {against} differs from {base}"


def comparison_lines(writer: Writer, digest: Digest) -> list[Content]:
    return [_difference(writer, row) for row in digest.first(_TOLD)] or [NO_DIFFERENCES]


def _difference(writer: Writer, row: Row) -> Content:
    how = _CHANGES[row["change"]][len(row["items"]) > 1]
    shares = f"{percent(row['against_support'])} of baskets, against {percent(row['base_support'])}"
    valued = row.get("against_value") is not None and row.get("base_value") is not None
    worth = (
        [" Worth ", tag("strong", money(row["against_value"])), f", against {money(row['base_value'])}."]
        if valued
        else None
    )
    return [writer.products(row["items"]), f" {how}: {shares}.", worth]


def _sides(digest: Digest) -> tuple[str, str]:
    known = (
        {"base": "the window before", "against": "this window"}
        | digest.section.settings
        | digest.section.record.details
    )
    base, against = (re.sub(r"(?<=\d)\.\.(?=\d)", " to ", str(known[side])) for side in ("base", "against"))
    return shortened(base, 80), shortened(against, 80)


def _false_share(digest: Digest) -> str:
    return f"At most {percent(digest.section.settings.get('fdr', _FDR))} of them are expected to be flukes."
