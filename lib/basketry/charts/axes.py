"""Scales and their ticks. Across a chart places are percentages, so it fits any width and its text keeps its size."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from basketry.charts.markup import Content, Markup, tag

INK, SOFT, GRID, TEAL, PALE, RUST = "#1d2a33", "#55656f", "#e1e7eb", "#12737f", "#a9d6d9", "#b4531f"
HEIGHT = 270

_LEFT, _RIGHT, _TOP, _BOTTOM = 13, 95, 44, HEIGHT - 44
_TICKS = 5


def short(value: float) -> str:
    for size, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return f"{value / (1e3 if letter == 'k' else size):.4g}{letter}"
    return f"{value:,.6g}"


def share(value: float) -> str:
    return f"{value * 100:.3g}%"


@dataclass(frozen=True)
class Scale:
    title: str
    low: float
    high: float
    ticks: Sequence[float]
    spell: Callable[[float], str] = short
    logarithmic: bool = False

    @staticmethod
    def linear(
        title: str, low: float, high: float, spell: Callable[[float], str] = short, whole: bool = False
    ) -> Scale:
        """From a round number to a round number. `whole` keeps the ticks to integers."""
        high = high if high > low else low + 1
        power = 10.0 ** math.floor(math.log10((high - low) / _TICKS))
        step = max(next(k * power for k in (1, 2, 5, 10) if k * power * _TICKS >= high - low), whole)
        ticks = [k * step for k in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]
        return Scale(title, ticks[0], ticks[-1], ticks, spell)

    @staticmethod
    def spanning(title: str, low: float, high: float, spell: Callable[[float], str] = short) -> Scale:
        """For positive values, and logarithmic if they lie far apart."""
        if high < 20 * low:
            return Scale.linear(title, 0, high, spell)
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = [10.0**power for power in powers]
        return Scale(title, ticks[0], ticks[-1], ticks[:: len(ticks) // 6 + 1], spell, logarithmic=True)

    def fraction(self, value: float) -> float:
        bend = math.log if self.logarithmic else float
        return (bend(value) - bend(self.low)) / (bend(self.high) - bend(self.low))


@dataclass(frozen=True)
class Frame:
    across: Scale
    up: Scale

    def x(self, value: float) -> str:
        return f"{_LEFT + (_RIGHT - _LEFT) * self.across.fraction(value):.2f}%"

    def width(self, span: float) -> str:
        return f"{(_RIGHT - _LEFT) * span / (self.across.high - self.across.low):.2f}%"

    def y(self, value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * self.up.fraction(value), 1)

    def around(self, *marks: Content) -> Markup:
        """The marks, over the grid and the axes' labels."""
        grid = [tag("line", x1=0, x2="100%", y1=self.y(v), y2=self.y(v), stroke=GRID) for v in self.up.ticks]
        left = [tag("text", self.up.spell(v), x=0, y=self.y(v) - 4) for v in self.up.ticks]
        below = [tag("text", self.across.spell(v), x=self.x(v), y=_BOTTOM + 17) for v in self.across.ticks]
        below.append(tag("text", self.across.title, x=f"{(_LEFT + _RIGHT) / 2}%", y=_BOTTOM + 36))
        labels = tag("g", tag("text", self.up.title, x=0, y=14), left, tag("g", below, text_anchor="middle"), fill=SOFT)
        return tag("g", grid, labels, *marks)
