"""Shards that keep their probabilities.

An expected count is at most the plain count, so the plain pair matrix tells which items a bucket can do without.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from basketry.core.mining.prefixes import Family, Layout
from basketry.core.mining.request import Request
from basketry.core.mining.shuffle import Shuffle, partners_in, unmerged_bytes
from basketry.core.model.engine import Chunks, Plan
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.itemsets.uncertain.baskets import Uncertain, uncertain_rows
from basketry.itemsets.uncertain.search import UncertainSearch

_ENTRY_BYTES = 12
_SMALL = 5_000


def explore(search: UncertainSearch, lake: Lake, codes: np.ndarray, run: Run) -> Chunks[Any]:
    """What the search yields, over all prefixes. Rank `k` is the item `codes[k]`."""
    engine, prefixes = lake.engine, search.request.prefixes(range(len(codes)))
    if not prefixes:
        return engine.of([])
    chunks = uncertain_rows(lake, codes)
    if 3 * lake.nbytes(codes) <= engine.shared_memory:
        baskets = Uncertain.concat(chunks.collect())
        workers = 1 if run.in_order or len(baskets.probabilities) < _SMALL else engine.workers
        return engine.search(*search.plan(baskets, prefixes, workers), run)
    partners = partners_in(lake, codes, max(1, search.request.min_count // search.scale.unit), run)
    family = Family((), np.arange(len(codes)), unmerged_bytes(lake, partners, _ENTRY_BYTES))
    shuffle = Shuffle(partial(_project, search.request), partial(_plan, search))
    return shuffle.explore(engine, partners.rows, [family], chunks, run)


def _project(request: Request, layout: Layout, chunks: Iterator[Uncertain]) -> Iterator[tuple[int, Uncertain]]:
    """A bucket gets a basket once, for all its prefixes."""
    partners = layout.partners
    for baskets in chunks:
        holders = baskets.rows.transpose(partners.size)
        for key, bucket in enumerate(filter(None, map(request.prefixes, layout.buckets))):
            own = baskets.take(np.flatnonzero(np.bincount(holders.slice(bucket.start, bucket.stop).items)))
            near = np.zeros(partners.size, np.bool_)
            near[partners.slice(bucket.start, bucket.stop).items] = True
            if own.rows.size:
                yield key, own.keep(near[own.rows.items] & _bearing(request.kind, own, bucket.start))


def _bearing(kind: str, baskets: Uncertain, first: int) -> np.ndarray | bool:
    """The entries that matter. A rank before the prefix is in no set, but may show that one is not of its kind."""
    later = baskets.rows.items >= first
    return later if kind == "all" else kind == "maximal" or later | (baskets.probabilities == 1)


def _plan(search: UncertainSearch, layout: Layout, key: int, chunks: list[Uncertain]) -> Plan:
    return search.plan(Uncertain.concat(chunks), layout.buckets[key])
