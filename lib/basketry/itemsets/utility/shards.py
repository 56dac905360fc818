"""Shards that keep their values.

No set is worth more than the baskets that hold it. So with each basket weighted by its value, the counts of items and
of pairs tell which of them can be in an answer: they are the transaction-weighted utilities of the literature.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from basketry.core.mining.prefixes import Family, Layout
from basketry.core.mining.shuffle import Shuffle, partners_in, unmerged_bytes
from basketry.core.model.encoded import Encoded
from basketry.core.model.engine import Chunks, Plan
from basketry.core.model.lake import Lake
from basketry.core.model.rows import row_sums
from basketry.core.model.run import Run
from basketry.core.model.valued import Valued
from basketry.itemsets.utility.scatter import Projected, projected
from basketry.itemsets.utility.search import ValueSearch
from basketry.itemsets.utility.walker import table_of

_ENTRY_BYTES, _CHUNK_BYTES = 12, 1 << 25
_TABLE_TIMES = 4
"""A table, with its values and its holders, is so many times as large as plain rows."""


def weighted_by_value(lake: Lake) -> Lake:
    """The lake in which a basket weighs as much as its positive values, and at least 1."""
    return lake.part(lake.engine, lake.chunks.each(_reweighted))


def _reweighted(chunk: Encoded) -> Encoded:
    assert chunk.values is not None
    weights = np.maximum(row_sums(chunk.rows.offsets, np.maximum(chunk.values, 0)), 1)
    return replace(chunk, rows=chunk.rows._replace(weights=weights), values=None).recounted()


def explore(search: ValueSearch, lake: Lake, by_value: Lake, run: Run) -> Chunks[Any]:
    """What the search yields, over all prefixes."""
    engine, request, codes = lake.engine, search.request, search.codes
    if not request.prefixes(range(len(codes))):
        return engine.of([])
    chunks, workers = lake.valued_rows(codes), 1 if run.in_order else engine.workers
    if _TABLE_TIMES * lake.nbytes(codes) <= engine.shared_memory:
        root = table_of(Valued.concat(chunks.collect()), np.arange(len(codes)))
        return engine.search(*search.plan(root, range(len(codes)), workers, workers), run)
    higher = search.floor * lake.total > request.min_count * by_value.total
    weighted, threshold = (by_value, search.floor) if higher else (lake, request.min_count)
    partners = partners_in(weighted, codes, threshold, run)
    family = Family((), np.arange(len(codes)), unmerged_bytes(weighted, partners, _ENTRY_BYTES))
    project = partial(projected, request, min(engine.memory // 8, _CHUNK_BYTES))
    shuffle = Shuffle(project, partial(_plan, search, workers), _merged, unit_bytes=0)
    return shuffle.explore(engine, partners.rows, [family], chunks, run)


def _merged(chunks: list[Projected]) -> Projected:
    rows = Projected.concat(chunks)
    chunks.clear()
    return rows.merged()


def _plan(search: ValueSearch, workers: int, layout: Layout, key: int, chunks: list[Projected]) -> Plan:
    return search.plan(_merged(chunks).table(len(search.codes)), layout.buckets[key], workers, shares=1)
