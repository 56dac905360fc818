"""The kinds of chart. Each mark has a title, which a browser shows on pointing at it."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from basketry.charts.axes import HEIGHT, INK, PALE, RUST, SOFT, TEAL, Frame, Scale, share, short
from basketry.charts.markup import Content, Markup, tag
from basketry.core.io.display import number, shortened
from basketry.core.model.errors import InputError

_MARK = "basketry-chart"
_WIDTH, _TITLE_HEIGHT = 760, 30
_MOST_COLUMNS = 100
_BAR_HEIGHT, _LONGEST_LABEL, _LONGEST_TIP = 38, 110, 300


@dataclass(frozen=True)
class Chart:
    """A picture that a notebook shows by itself."""

    title: str
    marks: Markup
    height: int = HEIGHT

    @property
    def svg(self) -> str:
        """The chart with its title, as a whole SVG document."""
        heading = tag("text", self.title, x=0, y=18, font_size=14, font_weight=600)
        body = tag("g", self.marks, transform=f"translate(0 {_TITLE_HEIGHT})")
        inner = tag("svg", heading, body, x=12, y=6, width=_WIDTH - 24, height="100%")
        paper = tag("rect", width="100%", height="100%", fill="white")
        return self._element(_WIDTH, self.height + _TITLE_HEIGHT + 12, paper, inner)

    def inline(self) -> Markup:
        """Without the title, and as wide as its place in a page."""
        return self._element("100%", self.height, self.marks)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.svg` file. Only an earlier chart is replaced."""
        file = Path(path)
        if file.suffix.lower() != ".svg":
            raise InputError(f"a chart is SVG, which {file} does not say: end the name in .svg")
        if file.exists() and not (file.is_file() and file.read_bytes().startswith(f'<svg class="{_MARK} '.encode())):
            raise InputError(f"{file} exists and is not a chart of basketry's, so it is never replaced")
        file.write_text(self.svg, "utf-8")

    def __repr__(self) -> str:
        return f"<basketry chart: {self.title}>"

    def _repr_svg_(self) -> str:
        return str(self.svg)

    def _repr_html_(self) -> str:
        return str(self.svg)

    def _element(self, width: int | str, height: int, *parts: Content) -> Markup:
        """The other classes keep Jupyter from typesetting what stands between two dollar signs."""
        return tag(
            "svg",
            *parts,
            class_=f"{_MARK} tex2jax_ignore mathjax_ignore",
            xmlns="http://www.w3.org/2000/svg",
            width=width,
            height=height,
            role="img",
            aria_label=self.title,
            fill=INK,
            font_size=12,
            font_family="system-ui, Helvetica, Arial, sans-serif",
        )


class Bar(NamedTuple):
    label: str
    value: float
    against: float | None = None
    """Another value to mark on the bar."""


class Point(NamedTuple):
    x: float
    y: float
    tip: str
    colour: str = TEAL


def bars(title: str, rows: Sequence[Bar], spell: Callable[[float], str] = number, against: str = "") -> Chart:
    """A bar for each row, under its label. An infinite value fills the width."""
    sizes = [abs(value) for row in rows for value in row[1:] if isinstance(value, int | float) and math.isfinite(value)]
    longest = max(sizes, default=0) or 1

    def reach(value: float, more: float = 0) -> str:
        return f"{84 * min(abs(value) / longest, 1) + more:.2f}%"

    marks = [] if rows else [tag("text", "No rows.", x=0, y=14, fill=SOFT)]
    for place, (label, value, other) in enumerate(rows):
        top, colour = place * _BAR_HEIGHT + 18, RUST if value < 0 else PALE if against else TEAL
        marks += [
            tag("text", shortened(label, _LONGEST_LABEL), x=0, y=top - 4),
            tag("rect", _tip(label), x=0, y=top, width=reach(value), height=13, fill=colour),
            tag("text", spell(value), x=reach(max(abs(value), other or 0), 1.5), y=top + 11, fill=SOFT),
        ]
        if other is not None:
            marks.append(_dot(reach(other), top + 6.5, f"{against}: {spell(other)}", RUST))
    height = max(len(rows), 1) * _BAR_HEIGHT
    legend = [tag("text", f"● {against}", x=0, y=height + 14, fill=RUST)] if against and rows else []
    return Chart(title, tag("g", marks, legend), height + 20 * len(legend))


def histogram(
    title: str, counts: Mapping[int, float], across: str, unit: str, whole: Mapping[int, float] | None = None
) -> Chart:
    """How many have each value. Where they are a sample, `whole` is each value's share of all."""
    every, total = [*counts, *(whole or ())], sum(counts.values())
    step = math.ceil((max(every) - min(every) + 1) / _MOST_COLUMNS)
    heights, expected = _binned(counts, step), _binned({k: v * total for k, v in (whole or {}).items()}, step)
    low, high = min(every) // step * step - step, max(every) + step
    ticks = [tick for tick in Scale.linear(across, low, high, whole=True).ticks if low < tick < high]
    up = Scale.linear(unit, 0, max([*heights.values(), *expected.values()]), whole=True)
    frame = Frame(Scale(across, low, high, range(low + 1, high) if high - low < 12 else ticks), up)

    def tip(start: int, amount: float) -> str:
        return f"{start:,}{f' to {start + step - 1:,}' if step > 1 else ''}: {number(amount)} {unit}"

    columns, dots = ([Point(x, y, tip(x, y)) for x, y in side.items()] for side in (heights, expected))
    return Chart(title, _columns(frame, columns, step, dots))


def shares(title: str, rows: Sequence[Bar], across: str, up: str) -> Chart:
    """A column for each row, in their order. The names are in the tips."""
    highest = max(max(row.value, row.against or 0) for row in rows)
    frame = Frame(Scale(across, -1, len(rows), ()), Scale.linear(up, 0, highest, share))
    columns = [Point(x, row.value, f"{row.label}: {share(row.value)}") for x, row in enumerate(rows)]
    dots = [Point(x, y, f"{label}: {share(y)}") for x, (label, _, y) in enumerate(rows) if y is not None]
    return Chart(title, _columns(frame, columns, 1, dots))


def scatter(title: str, points: Sequence[Point], across: Scale, up: Scale, legend: Mapping[str, str]) -> Chart:
    frame = Frame(across, up)
    dots = [_dot(frame.x(point.x), frame.y(point.y), point.tip, point.colour) for point in points]
    return Chart(title, frame.around(tag("g", dots, fill_opacity=0.8), _legend(legend)))


def curve(title: str, points: Sequence[Point], across: Scale, up: Scale, legend: Mapping[str, str]) -> Chart:
    frame, dots = Frame(across, up), scatter(title, points, across, up, legend)
    steps = [
        tag("line", x1=frame.x(one.x), y1=frame.y(one.y), x2=frame.x(other.x), y2=frame.y(other.y))
        for one, other in pairwise(points)
    ]
    return replace(dots, marks=tag("g", tag("g", steps, stroke=PALE, stroke_width=2), dots.marks))


def coverage_curve(title: str, steps: Sequence[tuple[float, float]], unit: str) -> Chart:
    """For each step, the share of the baskets that is touched, and what that costs."""
    points = [Point(x, y, f"{share(x)} of the baskets: {short(y)} {unit}") for x, y in sorted(steps)]
    up = Scale.linear(unit, 0, max(point.y for point in points), whole=unit != "cost")
    return curve(title, points, Scale("baskets touched", 0, 1, (0, 0.25, 0.5, 0.75, 1), share), up, {})


def _columns(frame: Frame, columns: Sequence[Point], step: int, dots: Sequence[Point]) -> Markup:
    size = {"width": frame.width(0.8 * step), "fill": PALE if dots else TEAL}
    drawn = [
        tag(
            "rect", _tip(tip), x=frame.x(x - 0.4 * step), y=frame.y(y), height=round(frame.y(0) - frame.y(y), 1), **size
        )
        for x, y, tip, _ in columns
    ]
    radius = 4 if len(dots) < 30 else 2
    marked = [_dot(frame.x(x), frame.y(y), f"Of all sets, {tip}", RUST, radius) for x, y, tip, _ in dots]
    return frame.around(drawn, marked, _legend({"all sets": RUST} if dots else {}))


def _binned(amounts: Mapping[int, float], step: int) -> dict[int, float]:
    bins = groupby(sorted(amounts), lambda value: value // step * step)
    return {start: sum(amounts[value] for value in values) for start, values in bins}


def _dot(x: str, y: float, tip: str, colour: str, radius: float = 4) -> Markup:
    return tag("circle", _tip(tip), cx=x, cy=y, r=radius, fill=colour)


def _tip(text: str) -> Markup:
    return tag("title", shortened(text, _LONGEST_TIP))


def _legend(colours: Mapping[str, str]) -> Markup:
    entries = [tag("tspan", tag("tspan", " ● ", fill=colour), name) for name, colour in colours.items()]
    return tag("text", entries, x="100%", y=14, text_anchor="end", fill=SOFT)
