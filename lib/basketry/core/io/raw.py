"""Baskets as they were read, before their items are numbered."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.model.dictionary import or_missing
from basketry.core.model.rows import offsets_of


@dataclass(frozen=True)
class Raw:
    """Baskets as they were read: `items[offsets[r]:offsets[r + 1]]`, with any repeats and nulls."""

    offsets: np.ndarray
    items: pa.Array
    weights: pa.Array | None = None
    groups: pa.Array | None = None
    keys: pa.RecordBatch | None = None
    """The columns that name each basket."""
    probabilities: pa.Array | None = None
    """One for each of `items`."""
    noted: Counter[str] = field(default_factory=Counter)
    """What the reader counted on its way, for the lake's tally."""
    values: np.ndarray | None = None
    """One for each of `items`, in units of 10^-scale."""
    scale: int = 0
    quantities: np.ndarray | None = None
    names: pa.RecordBatch | None = None

    @staticmethod
    def of_lists(lists: pa.Array, **columns: Any) -> Raw:
        lengths = np.maximum(or_missing(pc.list_value_length(lists)), 0)
        return Raw(offsets_of(lengths), lists.flatten(), **columns)


def basket_name(keys: pa.RecordBatch | None, row: int) -> str:
    if keys is None:
        return "of a group"
    return ", ".join(f"{name}={keys[name][int(row)]}" for name in keys.schema.names)
