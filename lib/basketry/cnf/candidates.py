"""The sets that might be worth a variable: closed itemsets, from the itemset miner."""

import numpy as np
import pyarrow as pa

from basketry.baskets import read
from basketry.data import schemas
from basketry.data.rows import Rows

_WINDOWS = 2**31, 32, 8, 4
_MOST_SETS = 2_000_000
_CHECKS_PER_ITEM = 100


def closed_sets(rows: Rows, shortest: int) -> tuple[Rows, np.ndarray]:
    """Sets of two or more items with counts that they reach, and the rarest item of each. Short rows are passed over.

    Long rows that overlap have too many closed sets to list. Then each is cut into windows of neighbouring items,
    as wide as will do, and later rounds join what was found in different windows.
    """
    rows = rows.take(np.flatnonzero(rows.lengths() >= shortest))
    counts = np.bincount(rows.items)
    allowance = len(rows.items) + 100_000
    for window in _WINDOWS:
        found = _mine(_cut(rows, counts, window), min(allowance, _MOST_SETS), window == _WINDOWS[-1])
        if found is not None:
            keys = counts[found.items] << 32 | found.items
            rarest = np.minimum.reduceat(keys, found.offsets[:-1]) & 0xFFFFFFFF
            if window <= 8 or counts[rarest].sum() <= _CHECKS_PER_ITEM * allowance:
                break
    assert found is not None
    return found, rarest


def _cut(rows: Rows, counts: np.ndarray, window: int) -> pa.Array:
    windows = (np.cumsum(counts > 1) // window).astype(np.int32)[rows.items]
    starts = np.zeros(len(rows.items) + 1, np.bool_)
    starts[1:-1] = (windows[1:] != windows[:-1]) & np.repeat(rows.lengths() > window, rows.lengths())[1:]
    starts[rows.offsets] = True
    return schemas.lists(np.flatnonzero(starts), rows.items)


def _mine(baskets: pa.Array, limit: int, keep_part: bool) -> Rows | None:
    """With a limit the miner's rows come in a fixed order, so the same input is always compressed alike."""
    result = read(pa.table([baskets], ["items"])).itemsets(kind="closed", min_count=2, min_size=2, limit=limit)
    if result.stopped_by and not keep_part:
        return None
    pieces = (Rows.of(*schemas.flat(batch["items"]), schemas.numbers(batch["count"])) for batch in result.batches())
    return Rows.concat(list(pieces))
