"""The sets that might be worth a variable: closed itemsets, from the itemset miner."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.engines.local.engine import LocalEngine
from basketry.core.io.options import Reading
from basketry.core.io.source import Source
from basketry.core.mining.request import Request
from basketry.core.model import schemas
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets.search import coded, mine

RUNGS = (2**31, 2), (2**31, 16), (8, 2), (4, 2)
"""Ways to mine, by the width of a window and the least count. Each gives fewer sets than the one before."""

_MOST_ITEMS = 20_000_000
_CHECKS_PER_ITEM = 300


class Candidates(NamedTuple):
    sets: Rows
    """Of two or more items, each weighted by a count that it reaches."""
    rarest: np.ndarray
    """The rarest item of each."""
    rung: int


def closed_sets(rows: Rows, rung: int) -> Candidates:
    """Mine by the first way, from `rung` on, that gives few enough sets to try.

    Long rows that overlap have too many at any count. They are cut into windows of neighbouring items, and later
    rounds join what was found in different windows.
    """
    counts = np.bincount(rows.items)
    allowance = len(rows.items) + 100_000
    while True:
        window, min_count = RUNGS[rung]
        sets, whole = _mine(_cut(rows, counts, window), min_count, min(4 * allowance, _MOST_ITEMS))
        last = rung == len(RUNGS) - 1
        if whole or last:
            rarest = np.minimum.reduceat(counts[sets.items] << 32 | sets.items, sets.offsets[:-1]) & 0xFFFFFFFF
            if last or counts[rarest].sum() <= _CHECKS_PER_ITEM * allowance:
                return Candidates(sets, rarest, rung)
        rung += 1


def _cut(rows: Rows, counts: np.ndarray, window: int) -> pa.Array:
    windows = (np.cumsum(counts > 1) // window).astype(np.int32)[rows.items]
    starts = np.zeros(len(rows.items) + 1, np.bool_)
    starts[1:-1] = (windows[1:] != windows[:-1]) & np.repeat(rows.lengths() > window, rows.lengths())[1:]
    starts[rows.offsets] = True
    return schemas.lists(np.flatnonzero(starts), rows.items)


def _mine(baskets: pa.Array, min_count: int, most_items: int) -> tuple[Rows, bool]:
    """The first sets, and whether they are all. They come in a fixed order, so an input is always compressed alike."""
    lake = Source(LocalEngine(threads=1), pa.table([baskets], ["items"]), Reading()).load()
    codes, chunks, size = lake.items.frequent(min_count), [], 0
    for chunk in mine(Request("closed", min_count, 2, len(codes)), lake, codes, Run(serial=True)):
        chunks.append(coded(codes, chunk))
        if (size := size + len(chunk.items)) > most_items:
            break
    found = Rows.concat(chunks)
    return Rows.of(found.offsets, schemas.numbers(lake.items.labels)[found.items], found.weights), size <= most_items
