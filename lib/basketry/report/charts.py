"""The report's plotly figures.

plotly reads tags and entities in any text, and takes names that look like dates or numbers for such. So users' text
goes through `_text`, axes are numbered with names as tick text, and no name enters a hover template.
"""

import html
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, groupby
from typing import Any

import numpy as np
import plotly.graph_objects as go

from basketry.core.io.display import number, percent, shortened
from basketry.report.digests import Item, Pairs, Row, item_of, items_of

CHARTED_STEPS = 200
_MOST_BARS, _MOST_TICKS = 120, 50
_HOVERED_ITEMS = 8

_INK, _GREY, _GRID, _TEAL, _PALE, _RUST = "#1d2a33", "#8a98a3", "#e8edf0", "#12737f", "#c5e3e5", "#c2622d"
_SHADES = [[0, "#e3f1f1"], [0.5, "#4aa3a8"], [1, "#08414d"]]
_DIVERGING = [[0, _RUST], [0.5, "#f1f0ec"], [0.75, "#5fb0b3"], [1, "#0a5561"]]
_AXIS = {
    "automargin": True,
    "gridcolor": _GRID,
    "zeroline": False,
    "separatethousands": True,
    "ticklabelstandoff": 4,
    "title": {"standoff": 8},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", "size": 12, "color": _INK},
        "margin": {"l": 8, "r": 8, "t": 24, "b": 8},
        "hoverlabel": {"bgcolor": "white", "bordercolor": _GREY, "font": {"color": _INK}, "align": "left"},
        "hovermode": "closest",
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def _text(value: Any, most: int = 60) -> str:
    return html.escape(shortened(str(value), most), quote=False)


def _tick(item: Item, most: int) -> str:
    """A name cut in the middle, since the names in a range of products differ at their ends."""
    name, half = item.name, most // 2
    return _text(name if len(name) <= most else f"{name[: half - 1]}…{name[-half:]}")


def _caption(items: Sequence[Item]) -> list[str]:
    """A set's names on up to three lines."""
    text = " + ".join(item.name for item in items[:100])
    return [_text(line, 99) for line in textwrap.wrap(text, 72, max_lines=3, placeholder=" …")]


def _listed(items: Sequence[Item]) -> str:
    more = [f"and {len(items) - _HOVERED_ITEMS:,} more"] if items[_HOVERED_ITEMS:] else []
    return "<br>".join([*(f"<b>{_text(item)}</b>" for item in items[:_HOVERED_ITEMS]), *more])


def _hover(lines: Iterable[Any]) -> dict[str, Any]:
    return {"hovertext": list(lines), "hoverinfo": "text"}


def _ticks(texts: Sequence[str]) -> dict[str, Any]:
    return {"tickvals": list(range(len(texts))), "ticktext": list(texts), "showgrid": False}


def _bar(title: str, **settings: Any) -> dict[str, Any]:
    return {"title": {"text": title}, "thickness": 10, "len": 0.6, "outlinewidth": 0, **settings}


def _figure(height: int, *traces: Any, **layout: Any) -> go.Figure:
    return go.Figure(list(traces), {"template": _TEMPLATE, "height": height, "showlegend": False, **layout})


def heat_map(pairs: Pairs) -> go.Figure:
    """Lift on a logarithmic scale, so that half and twice as often look equally far from chance."""
    width, place = len(pairs.items), {item.value: k for k, item in enumerate(pairs.items)}
    lifts, counts = np.full((2, width, width), np.nan)
    notes = np.full((width, width), "", object)
    for row in pairs.cells:
        cell = [place[row["a"]], place[row["b"]]]
        both = cell, cell[::-1]
        lifts[both], counts[both] = math.log2(row["lift"]), row["count"]
        facts = f"{row['count']:,} baskets ({percent(row['support'])})<br>lift {row['lift']:.2f}"
        notes[both] = f"{_listed([item_of(row, side) for side in 'ab'])}<br>{facts}"
    order = _clustered(np.nan_to_num(lifts))
    lifts, counts, notes = (values[np.ix_(order, order)].tolist() for values in (lifts, counts, notes))
    reach = math.ceil(max(1, np.nanmax(np.abs(lifts))))
    marks = [mark for mark in range(-reach, reach + 1) if mark % math.ceil(reach / 4) == 0]
    by_lift = {"z": lifts, "colorscale": _DIVERGING, "zmin": -reach, "zmax": reach}
    by_lift["colorbar"] = _bar("lift", tickvals=list(marks), ticktext=[number(2.0**mark) for mark in marks])
    by_count = {"z": counts, "colorscale": _SHADES, "zmin": 0, "zmax": np.nanmax(counts), "colorbar": _bar("baskets")}
    buttons = [
        {"label": label, "method": "restyle", "args": [{key: [value] for key, value in style.items()}]}
        for label, style in (("Lift", by_lift), ("Baskets", by_count))
    ]
    longest = min(24, max(len(item.name) for item in pairs.items))
    axis = _ticks([_tick(pairs.items[k], 24) for k in order]) | {"constrain": "domain", "tickfont": {"size": 11}}
    return _figure(
        max(360, 100 + 16 * width + 7 * longest),
        go.Heatmap(**by_lift, **_hover(notes), xgap=1, ygap=1, hoverongaps=False),
        xaxis=axis | {"tickangle": -50 if longest < 16 else -90},
        yaxis=axis | {"autorange": "reversed"},
        updatemenus=[
            {"type": "buttons", "direction": "right", "buttons": buttons, "pad": {"b": 6}, "bordercolor": _GRID}
            | {"x": 0, "xanchor": "left", "y": 1, "yanchor": "bottom"}
        ],
    )


def _clustered(likeness: np.ndarray) -> list[int]:
    """An order in which items that go together stand together: join the two groups most alike, until one is left."""
    groups = [[k] for k in range(len(likeness))]
    while len(groups) > 1:
        sizes = np.array([len(group) for group in groups])
        members = np.array([np.bincount(group, minlength=len(likeness)) for group in groups]) / sizes[:, None]
        means = members @ likeness @ members.T
        first, second = max(combinations(range(len(groups)), 2), key=means.__getitem__)
        groups[first] += groups.pop(second)
    return groups[0]


def ranked_sets(sets: Sequence[Sequence[Item]], counts: Sequence[float], measure: str = "baskets") -> go.Figure:
    """A bar for each set. Its names are written over the bar, where there is room for long ones."""
    places = list(range(len(sets)))
    captions = list(map(_caption, sets))
    names = list(map("<br>".join, captions))
    notes = (f"{_listed(items)}<br>{number(count)} {measure}" for items, count in zip(sets, counts, strict=True))
    return _figure(
        70 + (9 + 18 * max(map(len, captions))) * len(sets),
        go.Bar(x=list(counts), y=places, orientation="h", marker_color=_PALE, **_hover(notes)),
        go.Scatter(
            x=[max(counts) / 100] * len(sets), y=places, text=names, mode="text", textposition="middle right"
        ).update(hoverinfo="skip"),
        xaxis={"title": measure, "range": [0, max(counts) * 1.03 or 1], "fixedrange": True},
        yaxis=_ticks(list(map(number, counts))) | {"range": [len(sets) - 0.5, -0.5]},
        bargap=0.18,
    )


def histogram(
    counts: Mapping[int, float], unit: str, whole: Mapping[int, float] | None = None, axis: str = "items"
) -> go.Figure:
    """How many sets have each value. `whole` is the share of each among all sets, where these are a sample."""
    every = [*counts, *(whole or ())]
    step = math.ceil((max(every) - min(every) + 1) / _MOST_BARS)
    bars = _binned(counts, step)
    spans = [f"{value:,}" if step == 1 else f"{value:,} to {value + step - 1:,}" for value in bars]
    notes = (f"{span}: {number(count)} {unit}" for span, count in zip(spans, bars.values(), strict=True))
    figure = _figure(
        320,
        go.Bar(x=list(bars), y=list(bars.values()), width=0.8 * step, marker_color=_TEAL, **_hover(notes)),
        xaxis={"title": axis, "showgrid": False, "dtick": 1 if max(every) - min(every) < 12 else None},
        yaxis={"title": unit, "dtick": 1 if max(bars.values()) < 5 else None},
    )
    if whole:
        shares, total = _binned(whole, step), sum(counts.values())
        _compare(figure, list(shares), [share * total for share in shares.values()])
    return figure


def _binned(amounts: Mapping[int, float], step: int) -> dict[int, float]:
    bins = groupby(sorted(amounts), lambda value: value // step * step)
    return {start: sum(amounts[value] for value in values) for start, values in bins}


def distribution(criterion: Mapping[str, Any] | None, side: str, scale: int = 1) -> dict[Any, float] | None:
    """The `sample` or `whole` side of one of the criteria of `representativeness`, if it is known."""
    if not criterion or criterion[side] is None:
        return None
    return {value: share * scale for value, share in zip(criterion["values"], criterion[side], strict=True)}


def frequencies(shares: Mapping[Item, float], whole: Mapping[Any, float] | None = None) -> go.Figure:
    places = list(range(len(shares)))
    notes = (f"{_listed([item])}<br>in {percent(share)} of the sets" for item, share in shares.items())
    named = places[:: math.ceil(len(places) / _MOST_TICKS)]
    names = [_tick(item, 18) for item in shares]
    figure = _figure(
        320,
        go.Bar(x=places, y=list(shares.values()), marker_color=_TEAL, **_hover(notes)),
        xaxis=_ticks([names[k] for k in named]) | {"tickvals": named, "tickangle": -60, "tickfont": {"size": 10}},
        yaxis={"title": "share of the sets", "tickformat": "~%"},
    )
    if whole:
        by_text = {str(value): share for value, share in whole.items()}  # `runs` holds dates and decimals as text.
        _compare(figure, places, [by_text.get(str(item.value)) for item in shares])
    return figure


def _compare(figure: go.Figure, x: Sequence[float], y: Sequence[float | None]) -> None:
    figure.update_traces(name="the sample").update_layout(showlegend=True)
    figure.add_scatter(x=x, y=y, name="all sets", mode="markers", marker_color=_RUST, hoverinfo="y")


def rule_scatter(rules: Sequence[Row]) -> go.Figure:
    """A point for each row of the rule table, from the last: so those of high lift lie on top."""
    rules = rules[::-1]
    support, confidence, lift = ([rule[name] for rule in rules] for name in ("support", "confidence", "lift"))
    notes = (
        f"{_listed(items_of(rule, 'antecedent'))}<br>leads to<br>{_listed(items_of(rule, 'consequent'))}<br>"
        f"{rule['count']:,} baskets, confidence {percent(rule['confidence'])}, lift {rule['lift']:.2f}"
        for rule in rules
    )
    shades = list(map(math.log, lift))
    ticks = np.linspace(min(shades), max(shades), 5).tolist()
    marks = {"tickvals": ticks, "ticktext": [f"{math.exp(tick):,.1f}" for tick in ticks]}
    marker = {"color": shades, "colorscale": [[0, "#e9b44c"], [0.45, "#3c9aa0"], [1, "#12304d"]], "opacity": 0.8}
    marker |= {"size": 7 if len(rules) > 200 else 10, "colorbar": _bar("lift", len=0.9, **marks)}
    scale = {"type": "log", "dtick": "D2"} if max(support) > 10 * min(support) else {}
    return _figure(
        340,
        go.Scatter(x=support, y=confidence, mode="markers", marker=marker, **_hover(notes)).update(
            unselected_marker={"opacity": 0.12, "color": _GREY}
        ),
        xaxis={"title": "support", "tickformat": ".3~p", **scale},
        yaxis={"title": "confidence", "tickformat": "~%"},
    )


def loop_trace(steps: Sequence[Row], needed: int) -> go.Figure:
    """The threshold at each step. A mark bears the size of the clique that the sampler found."""
    numbered = list(enumerate(steps[:CHARTED_STEPS], 1))
    line = {"color": _GREY, "width": 1}
    figure = _figure(
        320,
        go.Scatter(x0=1, dx=1, y=[step["threshold"] for _, step in numbered], mode="lines", line=line),
        xaxis={"title": "step", "showgrid": False, "dtick": 1 if len(numbered) < 25 else None},
        yaxis={"title": "least count of a pair"},
        showlegend=True,
    ).update_traces(hoverinfo="skip", showlegend=False)
    for found, name, colour in ((True, f"a clique of {needed} or more", _TEAL), (False, "none that large", _RUST)):
        own = {place: step for place, step in numbered if (step["clique"] >= needed) == found}
        facts = "threshold {threshold:,}<br>{vertices:,} items and {edges:,} pairs<br>clique of {clique:,}"
        figure.add_scatter(
            x=list(own),
            y=[step["threshold"] for step in own.values()],
            text=[str(step["clique"] or "") for step in own.values()],
            name=name,
            mode="markers+text" if len(numbered) < 40 else "markers",
            marker={"color": colour, "size": 20 if len(numbered) < 40 else 6},
            textfont={"color": "white", "size": 11},
            **_hover(facts.format(**step) for step in own.values()),
        )
    return figure
