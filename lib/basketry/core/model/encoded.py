"""Baskets turned into integers, a chunk at a time. Each chunk has its own dictionary, so one read is enough."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from basketry.core.model.dictionary import Dictionary, or_missing
from basketry.core.model.rows import Rows
from basketry.core.model.schemas import array
from basketry.core.model.valued import entries_of


@dataclass(frozen=True)
class Encoded:
    """Baskets whose items are places in `items`, distinct but not sorted."""

    rows: Rows
    items: Dictionary
    groups: pa.Array | None = None
    keys: pa.RecordBatch | None = None
    probabilities: np.ndarray | None = None
    """One for each of `rows.items`."""
    dropped: Counter[str] = field(default_factory=Counter)
    values: np.ndarray | None = None
    """One for each of `rows.items`, times its basket's weight, in units of 10^-scale."""
    scale: int = 0
    """A lake's chunks all have its `value_scale`."""
    names: pa.RecordBatch | None = None
    """The names of `--label` that were counted on the way."""

    @staticmethod
    def concat(chunks: Sequence[Encoded]) -> Encoded:
        """Chunks that share one dictionary, as one."""
        joins = {"groups": pa.concat_arrays, "keys": pa.concat_batches}
        joins |= dict.fromkeys(("probabilities", "values"), np.concatenate)
        present = [name for name in joins if getattr(chunks[0], name) is not None]
        columns = {name: joins[name]([getattr(chunk, name) for chunk in chunks]) for name in present}
        return Encoded(Rows.concat([chunk.rows for chunk in chunks]), chunks[0].items, scale=chunks[0].scale, **columns)

    @property
    def nbytes(self) -> int:
        columns = (self.rows, self.items.labels, self.items.counts, self.groups, self.keys, self.names)
        return sum(column.nbytes for column in (*columns, self.probabilities, self.values) if column is not None)

    def take(self, indices: np.ndarray) -> Encoded:
        """Some of the baskets. The dictionary stays as it is."""
        rows = self.rows.take(indices)
        probabilities, values = (
            None if column is None else column[entries_of(self.rows, indices, rows)]
            for column in (self.probabilities, self.values)
        )
        groups, keys = (None if column is None else column.take(array(indices)) for column in (self.groups, self.keys))
        return replace(self, rows=rows, groups=groups, keys=keys, probabilities=probabilities, values=values)

    def rescaled(self, scale: int) -> Encoded:
        """With its values in a unit that is no larger."""
        if self.values is None or scale == self.scale:
            return self
        return replace(self, values=self.values * 10 ** (scale - self.scale), scale=scale)

    def recounted(self) -> Encoded:
        return replace(self, items=Dictionary(self.items.labels, self.rows.item_counts(len(self.items.labels))))

    def relabelled(self, labels: pa.Array) -> Encoded:
        """Baskets whose items are places in `labels`, with a dictionary of just their own."""
        own = array(self.rows.items).dictionary_encode()
        items = Dictionary(labels.take(own.dictionary), np.empty(0, np.int64))
        return replace(self, rows=self.rows._replace(items=or_missing(own.indices)), items=items).recounted()
