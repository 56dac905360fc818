"""How far some transversals stand for all of them: in words, by the sampler's checks, and beside the whole."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.charts.markup import Content, tag
from basketry.charts.shapes import Bar, histogram, shares
from basketry.core.model import grouping
from basketry.core.model.dictionary import positions
from basketry.report.columns import Column
from basketry.report.digest import Digest
from basketry.report.sections.words import counted
from basketry.report.sections.writer import Writer, columns, figure, warning
from basketry.report.sheets import Sheet, listed, singly

_TYPICAL_FROM = 30
_CHARTED = 100
_SHARES = {
    "sample": Column("in these sets", "percent", "The share of these sets that hold it"),
    "whole": Column("in all sets", "percent", "The share of all sets that hold it"),
}
_CHECKS = {"check": Column("check", "text"), "result": Column("result", "number"), "meaning": Column("meaning", "text")}
_REFERENCES = {
    "exact": "All sets were listed for this comparison.",
    "estimated": "“All sets” is estimated from a second, uniform sample, which has some noise of its own.",
    "rough": "“All sets” is only a rough guess: it comes from a second sample, too short to pass its checks.",
}


def trust(digest: Digest) -> Content:
    settings, sets = digest.section.settings, counted(digest.total, "sets")
    if digest.details.get("status", digest.section.record.status) == "complete":
        conditions = " that meet the conditions" * bool(settings.keys() & {"require", "exclude", "max_size"})
        return tag("p", f"There are no others{conditions}: the table has every one, {digest.total:,} in all.")
    if "sample" not in settings:
        return warning(f"The search found {sets} before it stopped. They need not be typical of the rest.")
    if settings.get("method") == "local-search":
        return warning(
            f"Local search gave {sets}. It is not uniform, so read them as examples: they need not be typical."
        )
    if settings.get("method") == "diverse":
        return warning(f"The {sets} were chosen to differ from each other. They are alternatives, and not typical.")
    drawn = f"This is a sample of {sets}, drawn at random so that any set was as likely as any other."
    if digest.total < _TYPICAL_FROM:
        return warning(f"{drawn} That is too few to tell what is typical, so read them as examples.")
    margin = 98 / math.sqrt(digest.total)
    return tag(
        "p",
        f"{drawn} A product's share of them is within {margin:.2g} points of its share of all sets, 19 times in 20.",
    )


def varying(writer: Writer, digest: Digest, apart: np.ndarray) -> tuple[Content, Content]:
    """A table of the products that are in some sets only, and the charts."""
    (mentions,) = digest.mentions.values()
    compared = digest.details.get("representativeness") or {}
    products = np.setdiff1d(np.flatnonzero(mentions), apart)
    products = products[np.argsort(-mentions[products], kind="stable")]
    own, whole = mentions[products] / digest.total, _whole_shares(writer, compared)[products]
    sizes = histogram("Sets by size", digest.sizes, "products", "sets", _side(compared, "size", "whole"))
    if not len(products):
        return None, figure(sizes)
    rows = pa.record_batch({"product": singly(products), "sample": own, "whole": whole})
    sheet = Sheet(
        f"{digest.section.name}-shares", "Products that vary", "products", rows, _SHARES, bar="sample", page=5
    )
    known = np.flatnonzero(~np.isnan(whole))
    charted = (known if len(known) else np.arange(len(products)))[:_CHARTED].tolist()
    bars = [Bar(writer.catalogue.name(products[k]), own[k], whole[k] if len(known) else None) for k in charted]
    some = f"{len(bars)} of the {len(products):,} products that vary. " if len(bars) < len(products) else ""
    chart = shares("How often each product is used", bars, "products, most used first", "share of the sets")
    charts = columns(figure(sizes), figure(chart, f"{some}Point at a column for its name."))
    return [tag("h3", sheet.title), writer.table(sheet)], charts


def checks(writer: Writer, digest: Digest) -> Content:
    compared = digest.details.get("representativeness") or {}
    rows = [dict(zip(_CHECKS, row, strict=True)) for row in _checks(digest.details, compared)]
    exact = "No check of the draw is needed: every set could be visited, so it is exact. "
    walked = "Independent searches were run until they agreed, which is the check of the draw. "
    notes = [
        {"exact": exact, "checked": walked}.get(digest.details.get("uniformity", "")),
        compared and _REFERENCES.get(compared["reference"], "All sets were out of reach, so there is no comparison."),
    ]
    if not rows and not any(notes):
        return None
    title = "The sample's checks"
    table = rows and writer.table(Sheet(f"{digest.section.name}-checks", title, "checks", listed(rows), _CHECKS))
    ranks = _side(compared, "rank", "sample")
    counts = {value: share * digest.total for value, share in (ranks or {}).items()}
    whole = _side(compared, "rank", "whole")
    chart = figure(histogram("Sets by dictionary order", counts, "interval", "sets", whole)) if counts else None
    return [tag("h3", title), tag("p", [note or None for note in notes]), columns(table, chart)]


def _checks(details: dict[str, Any], compared: dict[str, Any]) -> Iterator[tuple[str, float, str]]:
    if r_hat := details.get("r_hat"):
        yield "agreement (R-hat)", max(r_hat.values()), "1 if the independent searches agree; up to 1.05 passes"
        worth = min(details["effective_sample_size"].values())
        yield "effective size", worth, "independent sets that they are worth, for the slowest product"
    if gaps := details.get("distance"):
        yield "least difference", gaps["least"], "products by which the two closest sets differ"
    if compared.get("reference"):
        noise = "0 is a match with all sets and 1 the worst; a small sample leaves some by chance"
        yield "distance in sizes", compared["size"]["distance"], noise
        yield "distance in products", compared["item"]["distance"], "the largest gap in any product's share"
        yield "distance in order", compared["rank"]["distance"], "as for sizes, by the sets' dictionary order"


def _side(compared: dict[str, Any], criterion: str, side: str) -> dict[Any, float] | None:
    if not compared.get("reference"):
        return None
    return dict(zip(compared[criterion]["values"], compared[criterion][side] or (), strict=False))


def _whole_shares(writer: Writer, compared: dict[str, Any]) -> np.ndarray:
    """By product number, with NaN where it is not known."""
    found, known = np.full(len(writer.catalogue) + 1, np.nan), _side(compared, "item", "whole") or {}
    found[positions(pa.array(grouping.texts_of(known), pa.string()), writer.catalogue.codes)] = list(known.values())
    return found[:-1]
