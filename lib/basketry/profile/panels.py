"""A profile laid out for reading: four small tables for one input, and a line each for many groups."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.io.display import FIGURES, Panel, number, percent

_SIZE_CLASSES = 12
_BAR_WIDTH = 30
_TOTALS = ("baskets", "items", "entries", "empty", "mean_size", "median_size", "max_size")
_NOT_FIGURES = ("item", "name", "")


def panels(rows: pa.Table) -> list[Panel]:
    grouped = rows.schema.names[0] != "baskets"
    if grouped or not len(rows):
        named = "commonest_labels" if "commonest_labels" in rows.schema.names else "commonest"
        return [("", rows.select([*rows.schema.names[:grouped], *_TOTALS, named]))]
    (row,) = rows.to_pylist()
    totals = {name.replace("_", " "): [None if row[name] is None else number(row[name])] for name in _TOTALS}
    parts: dict[str, dict[str, Any]] = {
        "Totals": totals,
        "Basket sizes": _sizes(row),
        "The commonest items": _commonest(row),
        "Itemsets at each threshold (~ marks an estimate; all else is exact)": _thresholds(row),
    }
    return [(title, table) for title, columns in parts.items() if len(table := _table(columns))]


def _table(columns: dict[str, Sequence[Any]]) -> pa.Table:
    fields = [pa.field(name, pa.string(), metadata=None if name in _NOT_FIGURES else FIGURES) for name in columns]
    return pa.table(columns, pa.schema(fields))


def _counted(counts: Sequence[int], total: int) -> dict[str, Sequence[Any]]:
    return {
        "baskets": list(map(number, counts)),
        "share": [percent(count / total) for count in counts],
        "": ["█" * round(_BAR_WIDTH * count / max(counts)) for count in counts],
    }


def _sizes(row: dict[str, Any]) -> dict[str, Sequence[Any]]:
    """Classes that widen with the size, since a few baskets are often far longer than the rest."""
    sizes, counts = row["sizes"], row["size_counts"]
    cuts: Sequence[int] = range(len(sizes) + 1)
    if len(sizes) > _SIZE_CLASSES:
        edges = np.geomspace(sizes[0] + 1, sizes[-1] + 2, _SIZE_CLASSES + 1).round() - 1
        cuts = np.unique(np.searchsorted(sizes, edges)).tolist()
    spans = [f"{sizes[a]:,}" + (f" to {sizes[b - 1]:,}" if b > a + 1 else "") for a, b in pairwise(cuts)]
    return {"size": spans, **_counted([sum(counts[a:b]) for a, b in pairwise(cuts)], row["baskets"])}


def _commonest(row: dict[str, Any]) -> dict[str, Sequence[Any]]:
    names = {"name": row["commonest_labels"]} if "commonest_labels" in row else {}
    return {"item": list(map(str, row["commonest"])), **names, **_counted(row["commonest_counts"], row["baskets"])}


def _thresholds(row: dict[str, Any]) -> dict[str, Sequence[Any]]:
    return {
        "min count": list(map(number, row["min_counts"])),
        "support": [percent(count / max(row["baskets"], 1)) for count in row["min_counts"]],
        "items": list(map(number, row["frequent_items"])),
        "closed itemsets": list(map(_figure, row["closed_itemsets"], row["closed_exact"])),
        "all itemsets": list(map(_figure, row["all_itemsets"], row["all_exact"])),
    }


def _figure(count: int | None, exact: bool) -> str:
    text = "over 9e18" if count is None else number(count)
    return text if exact else f"~ {text}"
