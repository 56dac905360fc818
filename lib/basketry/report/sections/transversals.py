"""Sets that touch every basket: what they are, which products are forced, and the cheapest ranges."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from basketry.charts.markup import Content, tag
from basketry.charts.shapes import coverage_curve
from basketry.core.io.display import percent
from basketry.core.model.dictionary import positions
from basketry.report.columns import COLUMNS
from basketry.report.digest import Digest, Row
from basketry.report.sections import samples
from basketry.report.sections.words import counted, money
from basketry.report.sections.writer import Writer, Writing, columns, figure
from basketry.report.sheets import Sheet, singly

_NAMED = 8
_CONDITIONS = {"require", "exclude", "max_size"}


def transversals(writer: Writer, digest: Digest) -> Writing:
    settings, (mentions,) = digest.section.settings, digest.mentions.values()
    if "cheapest" in settings and ("coverage" in settings or settings.get("curve")):
        return _coverage(writer, digest)
    everywhere = np.flatnonzero(mentions == digest.total)
    forced = _forced(writer, digest, everywhere)
    apart = (everywhere if digest.total > 1 else everywhere[:0]) if forced is None else forced
    (best,) = digest.first(1)
    rest = writer.commonest_first(np.setdiff1d(np.array(best["items"], int), apart)).tolist()
    why = "every set here has" if forced is None else "no set can do without"
    common = f"the {counted(len(apart), 'products')} that {why}"
    example = [
        common if len(apart) else None,
        ", with " if len(apart) and rest else None,
        writer.products(rest, _NAMED),
    ]
    lead = [
        "Each of these sets has a product of every basket, and none to spare. ",
        "So if you stock, check or promote any one set, you reach every basket. ",
        _cost(best, digest) if "cheapest" in settings else f"The smallest here has {counted(best['size'], 'products')}",
        [": ", example, "."] if best["items"] else ".",
    ]
    note = f"Each set also holds {common}. They are not repeated here, but the export has them." if len(apart) else None
    sets = writer.rows(digest, note, apart=apart.tolist(), **_looks(digest))
    if "cheapest" in settings:
        return Writing(lead, [tag("p", _proof(best, digest)), sets, _forced_table(writer, digest, apart, forced)])
    varying, charts = samples.varying(writer, digest, apart)
    lists = columns(_forced_table(writer, digest, apart, forced), varying)
    return Writing(lead, [samples.trust(digest), sets, lists, charts, samples.checks(writer, digest)])


def _looks(digest: Digest) -> dict[str, Any]:
    """Without costs, a set costs its size."""
    sizes = {"cost": COLUMNS["size"]._replace(low=True), "lower_bound": COLUMNS["lower_bound"]._replace(format="count")}
    by_size = "cheapest" in digest.section.settings and "costs" not in digest.section.settings
    return {"page": 5} | ({"headings": sizes, "hidden": ("size",)} if by_size else {})


def _forced(writer: Writer, digest: Digest, everywhere: np.ndarray) -> np.ndarray | None:
    """The products that are alone in some basket, if that can be told. A whole listing has just those in every set."""
    details, settings = digest.details, digest.section.settings
    if "forced_items" in details:
        named = positions(pa.array(details["forced_items"], pa.string()), writer.catalogue.codes)
        return np.intersect1d(named, everywhere)
    if details.get("forced") == 0:
        return everywhere[:0]
    whole = digest.section.record.status == "complete" and not settings.keys() & (_CONDITIONS | {"cheapest"})
    return everywhere if whole or details.get("forced") == len(everywhere) else None


def _forced_table(writer: Writer, digest: Digest, apart: np.ndarray, forced: np.ndarray | None) -> Content:
    if not len(apart):
        return None
    products = writer.commonest_first(apart)
    rows = pa.record_batch({"product": singly(products), "baskets": writer.view.products.counts[products]})
    title, why = "Forced products", "Some basket holds nothing else, so every set must have each of them."
    if forced is None:
        title, why = "In every set here", "Most are forced: some basket holds nothing else. The run did not note which."
    return [
        tag("h3", title),
        writer.table(Sheet(f"{digest.section.name}-forced", title, "products", rows, page=5), why),
    ]


def _price(row: Row, digest: Digest) -> str:
    return counted(row["size"], "products") + (
        f", at a cost of {money(row['cost'])}" * ("costs" in digest.section.settings)
    )


def _cost(best: Row, digest: Digest) -> str:
    return f"The {'cheapest' if best['proven'] else 'cheapest that was found'} has {_price(best, digest)}"


def _proof(row: Row, digest: Digest) -> Content:
    if row["proven"]:
        conditions = " that meets the conditions" * bool(digest.section.settings.keys() & _CONDITIONS)
        return f"It is proven that no set{conditions} costs less."
    bound = row["lower_bound"]
    least = (
        f"cost less than {money(bound)}"
        if "costs" in digest.section.settings
        else f"have under {counted(bound, 'products')}"
    )
    return [tag("strong", "This is not proven to be the cheapest"), f", but no set can {least}."]


def _coverage(writer: Writer, digest: Digest) -> Writing:
    rows, curved = digest.first(100), digest.section.settings.get("curve")
    best = min(rows, key=lambda row: abs(row["covered"] - 0.8)) if curved else rows[0]
    lead: list[Content] = [
        "A basket is touched if it holds at least one product of the range. ",
        f"To touch {percent(best['covered'])} of the baskets takes {_price(best, digest)}: ",
        [writer.products(writer.commonest_first(np.array(best["items"], int)).tolist(), _NAMED), ". "],
    ]
    if not curved:
        return Writing([lead, _proof(best, digest)], writer.rows(digest, **_looks(digest)))
    if (last := rows[-1]) is not best:
        lead.append(f"For {percent(last['covered'])} it takes {_price(last, digest)}. ")
    unproven = sum(not row["proven"] for row in rows)
    lead.append(
        f"Of the {len(rows)} steps, {unproven} may have a cheaper set." if unproven else "Each step is proven cheapest."
    )
    unit = "cost" if "costs" in digest.section.settings else "products"
    chart = coverage_curve(
        "What each share of the baskets takes", [(row["covered"], row["cost"]) for row in rows], unit
    )
    return Writing(lead, [figure(chart), writer.rows(digest, **_looks(digest))])
