"""Related products, and how well each way to suggest them works."""

from __future__ import annotations

from basketry.charts.markup import Content, tag
from basketry.core.io.display import percent
from basketry.report.columns import COLUMNS
from basketry.report.digest import Digest, Row
from basketry.report.sections.words import counted, times
from basketry.report.sections.writer import Writer, Writing

_K = 10
_TELLING_FROM = 100
_METHODS = {
    "best_sellers": "best sellers",
    "rules": "rules",
    "ease": "related products by the default model, ease",
}


def related(writer: Writer, digest: Digest) -> Writing:
    (best,) = digest.first(1)
    model = digest.section.settings.get("model", "ease")
    lead = [
        "What a shop would suggest beside each product, scored by ",
        "a model that learns to predict the rest of a basket" if model == "ease" else model,
        [". With ", writer.products(best["item"]), " it suggests ", writer.products(best["related"]), " first."],
    ]
    return Writing(lead, writer.rows(digest, "A product's own view has its whole list."))


def evaluation(writer: Writer, digest: Digest) -> Writing:
    rows, known = digest.first(digest.total), digest.section.settings | digest.section.record.details
    best = rows[0]
    if not best["baskets"] or best["hit_rate"] is None:
        return Writing("No later basket has two products, so nothing could be tested.")
    later = f"from {known['split']} on" if "split" in known else "of the last days"
    lead = [
        f"One product was hidden in each of {counted(best['baskets'], 'baskets')} {later}. ",
        f"Each method learnt from the earlier baskets alone, and made {counted(known.get('k', _K), 'suggestions')}. ",
        _winner(rows) if best["hit_rate"] else "None of them ever found the hidden product.",
        " So few baskets say little about which method is best." if best["baskets"] < _TELLING_FROM else None,
    ]
    headings = {"baskets": COLUMNS["baskets"]._replace(minor=True)}
    return Writing(lead, writer.rows(digest, bar="hit_rate", headings=headings))


def _winner(rows: list[Row]) -> Content:
    best, plain = rows[0], next((row for row in rows if row["method"] == "best_sellers"), None)
    lead: list[Content] = [
        ["The hidden product was among them most often with ", tag("strong", _name(best["method"]))],
        f": {percent(best['hit_rate'])} of the time",
    ]
    if plain and plain is not best and plain["hit_rate"]:
        lead.append(f", {times(best['hit_rate'] / plain['hit_rate'])} as often as with best sellers")
    close = [row for row in rows[1:2] if best["hit_rate"] - row["hit_rate"] <= 2 * (best.get("error") or 0)]
    return [lead, ".", *(f" The next, {_name(row['method'])}, is too close to tell apart." for row in close)]


def _name(method: str) -> str:
    return _METHODS.get(method, f"related products by {method}")
