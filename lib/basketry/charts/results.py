"""The chart of each question's result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from basketry.charts.shapes import Bar, Chart, bars, coverage_curve
from basketry.core.io.display import number, percent
from basketry.core.model.ordering import Order

Row = dict[str, Any]

_CURVE_STEPS = 20
_SHARES = ("support", "confidence", "against_support", "hit_rate", "covered")
_BETWEEN = {"consequent": " → ", "related": " → ", "b": " + ", "down": " rise, as these fall: "}
_NAMING = ("items", "a", "b", "antecedent", "consequent", "item", "related", "up", "down")


@dataclass(frozen=True)
class Plotted:
    """What a chart needs of a result."""

    question: str
    columns: Sequence[str]
    """Without those of the groups."""
    groups: Sequence[str]
    order: Order
    best: Callable[[int, Order], pa.Table]
    batches: Callable[[], Iterator[pa.RecordBatch]]


def plot(result: Plotted, rows: int) -> Chart:
    """A question that has no chart of its own gets bars of the measure by which its rows are ordered."""
    return _OWN.get(result.question, _ranked)(result, rows)


def _ranked(
    result: Plotted, rows: int, measure: str | None = None, against: str = "", order: Order | None = None
) -> Chart:
    best = result.best(rows, order or result.order)
    figures = [name for name in result.columns if _is_figure(best.schema.field(name))]
    wanted = [measure, *dict(result.order), "count", *figures]
    measure = next((name for name in wanted if name in figures), None)
    drawn = [
        Bar(_label(result, row), row[measure] if measure else 1, row.get(against))
        for row in best.to_pylist()
        if not measure or row[measure] is not None
    ]
    title = f"{result.question}: {(measure or 'rows').replace('_', ' ')}"
    return bars(title, drawn, percent if measure in _SHARES else number, against.replace("_", " "))


def _is_figure(field: pa.Field) -> bool:
    return field.name not in _NAMING and (pa.types.is_integer(field.type) or pa.types.is_floating(field.type))


def _label(result: Plotted, row: Row) -> str:
    naming = [name for name in result.columns if name in _NAMING and row[name] not in (None, [])]
    text = "".join(_BETWEEN.get(name, ": ") * bool(place) + _names(row, name) for place, name in enumerate(naming))
    if not any(name in _NAMING for name in result.columns):
        text = _names(row, result.columns[0])
    return _in_group(result, row, text or "(no item)")


def _in_group(result: Plotted, row: Row, text: str) -> str:
    return "".join(f"{row[name]}: " for name in result.groups) + text


def _names(row: Row, column: str) -> str:
    return " + ".join(_named(row, column)[:50])


def _named(row: Row, column: str) -> list[str]:
    many = isinstance(row[column], list)
    items = row[column] if many else [row[column]]
    labels = (row.get(f"{column}_labels") if many else [row.get(f"{column}_label")]) or [None] * len(items)
    return [str(item if label is None else label) for item, label in zip(items, labels, strict=True)]


def _profile(result: Plotted, rows: int) -> Chart:
    drawn = [
        Bar(_in_group(result, row, name), count)
        for row in result.best(rows, (("baskets", "descending"),)).to_pylist()
        for name, count in zip(_named(row, "commonest"), row["commonest_counts"], strict=True)
    ]
    return bars("profile: the baskets of the commonest items", sorted(drawn, key=lambda bar: -bar.value)[:rows])


def _transversals(result: Plotted, rows: int) -> Chart:
    if "coverage" in result.columns and not result.groups and len(steps := result.best(_CURVE_STEPS, result.order)):
        points = [(row["covered"], row["cost"]) for row in steps.to_pylist()]
        return coverage_curve("transversals: the cost of each coverage", points, "cost")
    if "cost" in result.columns:
        return _ranked(result, rows, "cost")
    counts, total = _tally(result, "items")
    varying = [Bar(name, count / total) for (_, name), count in counts if count < total]
    always = f", apart from {len(counts) - len(varying):,} in every set" if 0 < len(varying) < len(counts) else ""
    drawn = varying or [Bar(name, 1) for (_, name), _ in counts]
    return bars(f"transversals: each item's share of the sets{always}", drawn[:rows], percent)


def _recommend(result: Plotted, rows: int) -> Chart:
    counts, _ = _tally(result, "item")
    return bars("recommend: how often each item is suggested", [Bar(name, n) for (_, name), n in counts[:rows]])


def _tally(result: Plotted, column: str) -> tuple[list[tuple[tuple[str, str], int]], int]:
    """Each item with its name and the number of its rows, commonest first, and the number of all rows."""
    counts, total = Counter[tuple[str, str]](), 0
    for batch in result.batches():
        total += len(batch)
        named = next((name for name in (f"{column}_label", f"{column}_labels") if name in result.columns), column)
        items, labels = (pc.list_flatten(c) if pa.types.is_list(c.type) else c for c in (batch[column], batch[named]))
        found = pc.value_counts(items)
        names = labels.take(pc.index_in(found.field("values"), items)).to_pylist()
        for (item, count), name in zip((row.values() for row in found.to_pylist()), names, strict=True):
            counts[str(item), str(item if name is None else name)] += count
    return sorted(counts.items(), key=lambda entry: (-entry[1], entry[0])), total


_FIRST_COMPANIONS: Order = (("rank", "ascending"), ("item_count", "descending"))
_OWN: dict[str, Callable[[Plotted, int], Chart]] = {
    "profile": _profile,
    "transversals": _transversals,
    "recommend": _recommend,
    "findings": lambda result, rows: _ranked(result, rows, "count", "expected"),
    "compare": lambda result, rows: _ranked(result, rows, "against_support", "base_support"),
    "related": lambda result, rows: _ranked(result, rows, "score", order=_FIRST_COMPANIONS),
    "evaluate": lambda result, rows: _ranked(result, rows, "hit_rate"),
    "verify": lambda result, rows: _ranked(result, rows, "covered"),
    "counts": lambda result, rows: _ranked(result, rows, "count", order=(("count", "descending"),)),
}
