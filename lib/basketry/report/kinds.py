"""For each question: which columns of its table the page shows, and which of its rows are the best."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from basketry.core.model.ordering import Order
from basketry.report.columns import COLUMNS
from basketry.report.selection import Ranking
from basketry.report.subject import Section

_LEAD, _OTHER, _OF_A_SIZE, _LONG_SETS = 400, 20, 10, 20
"""How many of the best rows of the whole table are kept, for each one that is kept of every product."""


class Part(NamedTuple):
    """A table in a product's view: the rows that have it in one of `columns`."""

    title: str
    columns: tuple[str, ...]
    orders: tuple[Order, ...]
    """The product's best rows by each of these are kept."""
    least: int = 1
    """Rows with fewer items there do not count."""


class Kind(NamedTuple):
    title: str
    unit: str
    items: tuple[str, ...]
    figures: tuple[str, ...]
    order: Order
    parts: tuple[Part, ...] = ()
    more: tuple[Ranking, ...] = ()
    long: bool = False
    """Whether a row may have hundreds of products."""

    @property
    def measure(self) -> str:
        return self.order[0][0]

    @property
    def rankings(self) -> list[Ranking]:
        own = [Ranking(order, part.columns, least=part.least) for part in self.parts for order in part.orders]
        return [Ranking(self.order, rows=_LONG_SETS if self.long else _LEAD), *self.more, *own]


def by(*measures: str) -> Order:
    """Best first."""
    return tuple((name, "ascending" if COLUMNS[name].low else "descending") for name in dict.fromkeys(measures))


def kind_of(section: Section) -> Kind:
    kind = _KINDS[section.question](section)
    present = set(section.columns()) - set(section.by)
    name = section.name.partition("_")[2]
    figures = tuple(figure for figure in dict.fromkeys(kind.figures) if figure in present)
    parts = tuple(part._replace(title=f"{part.title}: {name}") for part in kind.parts) if name else kind.parts
    return kind._replace(title=f"{kind.title}: {name}" if name else kind.title, figures=figures, parts=parts)


def _valued(section: Section) -> bool:
    return "value" in section.reading and "value" in section.columns()


def _also(*measures: str) -> tuple[Ranking, ...]:
    return tuple(Ranking(by(measure, "count"), rows=_OTHER) for measure in measures)


def _findings(section: Section) -> Kind:
    measure, avoiding = "excess_value" if _valued(section) else "excess", section.settings.get("negative")
    order: Order = ((measure, "ascending" if avoiding else "descending"),)
    figures = ("count", "expected", "ratio", "excess", "value", "excess_value", "q_value")
    title = "Products that avoid each other" if avoiding else "Findings"
    return Kind(title, "findings", ("items",), figures, order, (Part(title, ("items",), (order,)),))


def _compare(section: Section) -> Kind:
    order = by("rank")
    counts = ("base_support", "against_support", "ratio", "base_count", "against_count")
    figures = ("change", *counts, "base_value", "against_value", "q_value", "rank")
    return Kind("Comparison", "differences", ("items",), figures, order, (Part("Comparison", ("items",), (order,)),))


def _pairs(section: Section) -> Kind:
    order, part = by("count", "lift"), Part("Bought with", ("a", "b"), (by("count", "lift"), by("lift", "count")))
    more = _also("lift", *["value"] * _valued(section))
    figures = ("count", "support", "lift", "value")
    return Kind("What is bought together", "pairs", ("a", "b"), figures, order, (part,), more)


def _related(section: Section) -> Kind:
    order, part = by("rank", "item_count"), Part("What to suggest with it", ("item",), (by("rank"),))
    figures = ("rank", "score", "count", "item_count")
    return Kind("Related products", "suggestions", ("item", "related"), figures, order, (part,))


def _rules(section: Section) -> Kind:
    measure = section.settings.get("measure", "lift")
    exact = ["log10_p_value"] if measure == "p_value" and "log10_p_value" in section.columns() else []
    order = by(measure, *exact, "count", "lift")
    figures = ("count", "support", "confidence", "lift", "value", "leverage", "conviction", "p_value", measure, *exact)
    parts = (Part("Rules from it", ("antecedent",), (order,)), Part("Rules to it", ("consequent",), (order,)))
    others = [name for name in ("lift", "confidence", "count", "leverage") if name != measure]
    more = _also(*others, *["value"] * _valued(section))
    return Kind("Rules", "rules", ("antecedent", "consequent"), figures, order, parts, more)


def _top(section: Section) -> Kind:
    order = by("count")
    part = Part("Top bundles", ("items",), (order,))
    return Kind("Top bundles", "sets", ("items",), ("count", "support", "value", "proven"), order, (part,))


def _itemsets(section: Section) -> Kind:
    by_value = _valued(section) and (section.settings.get("measure") == "value" or "min_value" in section.settings)
    measure = "value" if by_value else "expected_count" if "probability" in section.reading else "count"
    order = by(measure, "size")
    figures = ("size", measure, "count", "support", "value")
    part, of_each_size = Part("Bundles", ("items",), (order,), least=2), Ranking(order, ("size",), _OF_A_SIZE)
    return Kind("Frequent itemsets", "itemsets", ("items",), figures, order, (part,), (of_each_size,))


def _evaluate(section: Section) -> Kind:
    figures = ("method", "hit_rate", "error", "mrr", "coverage", "baskets")
    return Kind("How well suggestions work", "methods", (), figures, by("hit_rate", "mrr"))


def _transversals(section: Section) -> Kind:
    cheapest = "cheapest" in section.settings
    title = "The cheapest range" if cheapest else "Sets that touch every basket"
    figures = ("size", "covered", "cost", "lower_bound", "proven") if cheapest else ("size",)
    order: Order = (*(by("cost") if cheapest else ()), ("size", "ascending"))
    return Kind(title, "sets", ("items",), figures, order, (Part(title, ("items",), ()),), long=True)


def _profile(section: Section) -> Kind:
    figures = ("baskets", "mean_size", "sizes", "size_counts", "commonest_counts")
    return Kind("The baskets", "rows", ("commonest",), figures, by("baskets"))


_KINDS: dict[str, Callable[[Section], Kind]] = {
    "findings": _findings,
    "compare": _compare,
    "pairs": _pairs,
    "related": _related,
    "rules": _rules,
    "top": _top,
    "itemsets": _itemsets,
    "evaluate": _evaluate,
    "transversals": _transversals,
    "profile": _profile,
}
DRAWN = tuple(_KINDS)
"""In the page's order."""
