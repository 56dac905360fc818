"""From baskets as they were read to integers."""

from __future__ import annotations

from collections import Counter

import numpy as np
import pyarrow as pa

from basketry.core.io import netting
from basketry.core.io.raw import Raw
from basketry.core.io.values import clean, coded, group_type, whole_numbers
from basketry.core.model import grouping
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.encoded import Encoded
from basketry.core.model.errors import InputError
from basketry.core.model.lake import check_total
from basketry.core.model.rows import Rows
from basketry.core.model.schemas import array, numbers
from basketry.core.native.jit import bare, u

MAX_BASKET = 1_000_000


def encode(raw: Raw) -> Encoded:
    """The chunk takes over the offsets, and changes them."""
    weights = np.ones(len(raw.offsets) - 1, np.int64) if raw.weights is None else whole_numbers(raw.weights)
    check_total(weights.sum(dtype=np.float64))
    indices, mapping, labels = _offset_integers(raw.items) or coded(raw.items)
    probabilities = None
    if raw.probabilities is not None:
        from basketry.core.io.shapes.probabilities import of_distinct_items

        probabilities = of_distinct_items(raw, mapping[indices], labels)
    rows, counts = Rows.of(raw.offsets, indices, weights), np.zeros(len(labels), np.int64)
    values, noted, kept = None, raw.noted, weights > 0
    if raw.values is not None or raw.quantities is not None:
        rows, values, netted = _net(raw, rows, mapping)
        mapping, noted = np.arange(len(labels), dtype=np.int32), noted + netted
    if raw.quantities is not None:
        noted["return_baskets"] = int(np.count_nonzero(kept & (rows.lengths() == 0)))
        kept &= rows.lengths() > 0
    repeats, nulls, longest = _encode(rows, mapping, counts, np.full(len(labels), -1, np.int32))
    if longest > MAX_BASKET:
        raise InputError(f"a basket has {longest:,} items, past the limit of {MAX_BASKET:,}: check the basket column")
    rows = rows._replace(items=rows.items[: rows.offsets[-1]])
    groups, noted = None if raw.groups is None else _groups(raw.groups), Counter(repeats=repeats, nulls=nulls) + noted
    chunk = Encoded(
        rows, Dictionary(labels, counts), groups, raw.keys, probabilities, noted, values, raw.scale, raw.names
    )
    return chunk if kept.all() else chunk.take(np.flatnonzero(kept))


def _net(raw: Raw, rows: Rows, mapping: np.ndarray) -> netting.Net:
    for amounts, scale, option in ((raw.values, raw.scale, "--value"), (raw.quantities, 0, "--quantity")):
        if amounts is not None:
            netting.check_sums(amounts, scale, option)
    net = netting.added_up(rows, mapping, raw.values, raw.quantities)
    if net.values is None or raw.weights is None:
        return net
    return net._replace(values=netting.weighted(net.rows, net.values, raw.scale))


def _groups(cells: pa.Array) -> pa.Array:
    columns = [clean(column).cast(group_type(column.type)) for column in grouping.columns_of(cells)]
    return grouping.joined(columns, [field.name for field in cells.type] if len(columns) > 1 else [])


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
