"""Baskets turned into integers, a block at a time. Each block has its own dictionary, so one read is enough."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.data.dictionary import Dictionary, or_missing
from basketry.data.rows import Rows, offsets_of
from basketry.data.schemas import array, numbers
from basketry.data.values import clean, coded, group_type, whole_numbers
from basketry.errors import InputError
from basketry.jit import bare, u

MAX_BASKET = 1_000_000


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

    @staticmethod
    def of_lists(lists: pa.Array, **columns: pa.Array | None) -> Raw:
        lengths = np.maximum(or_missing(pc.list_value_length(lists)), 0)
        return Raw(offsets_of(lengths), lists.flatten(), **columns)


@dataclass(frozen=True)
class Block:
    """Baskets whose items are places in `items`, distinct but not sorted."""

    rows: Rows
    items: Dictionary
    groups: pa.Array | None = None
    keys: pa.RecordBatch | None = None
    probabilities: np.ndarray | None = None
    """One for each of `rows.items`."""
    dropped: Counter[str] = field(default_factory=Counter)

    @staticmethod
    def concat(blocks: Sequence[Block]) -> Block:
        """Blocks that share one dictionary, as one."""
        joins = {"groups": pa.concat_arrays, "keys": pa.concat_batches, "probabilities": np.concatenate}
        present = [name for name in joins if getattr(blocks[0], name) is not None]
        columns = {name: joins[name]([getattr(block, name) for block in blocks]) for name in present}
        return Block(Rows.concat([block.rows for block in blocks]), blocks[0].items, **columns)

    @property
    def nbytes(self) -> int:
        columns = (self.rows, self.items.labels, self.items.counts, self.groups, self.keys, self.probabilities)
        return sum(column.nbytes for column in columns if column is not None)

    def take(self, indices: np.ndarray) -> Block:
        """Some of the baskets. The dictionary stays as it is."""
        rows, probabilities = self.rows.take(indices), self.probabilities
        if probabilities is not None:
            shifts = np.repeat(self.rows.offsets[indices] - rows.offsets[:-1], rows.lengths())
            probabilities = probabilities[np.arange(len(shifts)) + shifts]
        groups, keys = (None if column is None else column.take(array(indices)) for column in (self.groups, self.keys))
        return Block(rows, self.items, groups, keys, probabilities, self.dropped)

    def recounted(self) -> Block:
        return replace(self, items=Dictionary(self.items.labels, self.rows.item_counts(len(self.items.labels))))

    def relabelled(self, labels: pa.Array) -> Block:
        """Baskets whose items are places in `labels`, with a dictionary of just their own."""
        own = array(self.rows.items).dictionary_encode()
        items = Dictionary(labels.take(own.dictionary), np.empty(0, np.int64))
        return replace(self, rows=self.rows._replace(items=or_missing(own.indices)), items=items).recounted()


def encode(raw: Raw) -> Block:
    """The block takes over the offsets, and changes them."""
    weights = np.ones(len(raw.offsets) - 1, np.int64) if raw.weights is None else whole_numbers(raw.weights)
    indices, mapping, labels = _offset_integers(raw.items) or coded(raw.items)
    probabilities = None
    if raw.probabilities is not None:
        from basketry.data.probabilities import of_distinct_items

        probabilities = of_distinct_items(raw, mapping[indices], labels)
    rows, counts = Rows.of(raw.offsets, indices, weights), np.zeros(len(labels), np.int64)
    repeats, nulls, longest = _encode(rows, mapping, counts, np.full(len(labels), -1, np.int32))
    if longest > MAX_BASKET:
        raise InputError(f"a basket has {longest:,} items, past the limit of {MAX_BASKET:,}: check the basket column")
    rows = rows._replace(items=rows.items[: rows.offsets[-1]])
    groups = None if raw.groups is None else clean(raw.groups).cast(group_type(raw.groups.type))
    block = Block(
        rows, Dictionary(labels, counts), groups, raw.keys, probabilities, Counter(repeats=repeats, nulls=nulls)
    )
    return block if weights.all() else block.take(np.flatnonzero(weights))


def _offset_integers(values: pa.Array) -> tuple[np.ndarray, np.ndarray, pa.Array] | None:
    """Like `coded`, without hashing, for integers that lie close together. Some labels may not occur."""
    if not pa.types.is_signed_integer(values.type) or values.null_count or not len(values):
        return None
    cells = numbers(values)
    low, high = int(cells.min()), int(cells.max())
    if 8 * (high - low) > len(cells):
        return None
    indices = np.subtract(cells, low, out=np.empty(len(cells), np.int32), dtype=np.result_type(cells, np.int32))
    mapping = np.arange(high - low + 1, dtype=np.int32)
    return indices, mapping, array(mapping.astype(np.int64) + low, values.type)


@bare
def _encode(rows: Rows, mapping: np.ndarray, counts: np.ndarray, seen: np.ndarray) -> tuple[int, int, int]:
    """Map the items and count them, closing up over repeats and nulls in place."""
    at = start = nulls = longest = 0
    for r in range(len(rows.weights)):
        weight, stop = rows.weights[r], rows.offsets[r + 1]
        for p in range(start, stop):
            item = mapping[rows.items[u(p)]]
            if item < 0:
                nulls += 1
            elif seen[u(item)] != r:
                seen[u(item)] = r
                counts[u(item)] += weight
                rows.items[u(at)] = item
                at += 1
        rows.offsets[r + 1], start = at, stop
        longest = max(longest, at - rows.offsets[r])
    return start - at - nulls, nulls, longest
