"""Numbers and lists, as a sentence spells them."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from basketry.charts.markup import Content, Markup, joined
from basketry.core.io.display import number, shortened

_LONGEST_SETTING = 400


def counted(count: float, unit: str) -> str:
    return f"{round(count):,} {unit.removesuffix('s') if round(count) == 1 else unit}"


def money(value: float) -> str:
    """Without a currency, which the data does not name."""
    return f"{value:,.2f}" if abs(value) < 1000 else f"{value:,.0f}"


def measure(value: float | None) -> str:
    return "undefined" if value is None else "infinite" if math.isinf(value) else number(value)


def times(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 100 else 1 if ratio >= 2 else 2}f} times"


def roughly(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 10 else f"{amount:.2g}"


def listing(parts: Sequence[Content]) -> Markup:
    """a, b and c."""
    gaps = [*[", "] * (len(parts) - 2), " and ", ""][-len(parts) :]
    return joined(zip(parts, gaps, strict=False))


def settings(given: Mapping[str, Any]) -> str:
    """As a pipeline file would spell them."""
    spelt = (f"{key} = {json.dumps(value, ensure_ascii=False, default=_plainly)}" for key, value in given.items())
    return ", ".join(shortened(text, _LONGEST_SETTING) for text in spelt)


def _plainly(value: Any) -> str:
    """A table in memory is named, not shown."""
    return "a table" if hasattr(value, "__len__") or hasattr(value, "schema") else str(value)
