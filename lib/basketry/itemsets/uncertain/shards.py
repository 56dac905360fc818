"""Shards that keep their probabilities.

Baskets that do not fit in a worker are sent to each bucket of prefixes that they touch. An expected count is at most
the plain count, so the plain pair matrix tells which items a bucket can do without.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from basketry.core.mining.pair_matrix.counting import pair_matrix
from basketry.core.mining.prefixes import partners_of
from basketry.core.model.balance import cut
from basketry.core.model.engine import Chunks, Plan
from basketry.core.model.errors import StoppedError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets.uncertain.baskets import Uncertain, uncertain_rows
from basketry.itemsets.uncertain.search import UncertainSearch

_ROW_BYTES, _ENTRY_BYTES = 16, 12
_SMALL = 5_000
_SMALLEST_BUCKET = 1 << 16
_NEVER_TOO_LARGE = 1 << 28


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
    matrix = pair_matrix(lake, codes, max(1, search.request.min_count // search.scale.unit), run)
    if run.stopped_by:
        return engine.of([])
    partners, _ = partners_of(matrix, lake.items.counts[codes])
    buckets = _buckets(lake, codes[: len(prefixes)])
    scattered = chunks.map(partial(_scatter, search.request.kind, partners, buckets, run))
    return scattered.explore(partial(_plan, search, buckets, engine.memory), run)


def _buckets(lake: Lake, prefixes: np.ndarray) -> list[range]:
    length = 1 + 2 * lake.tally["pairs"] / lake.items.counts.sum(dtype=np.float64)  # Of a basket, as its items see it.
    sizes = lake.items.counts[prefixes] * (lake.tally["rows"] / lake.total * (_ROW_BYTES + _ENTRY_BYTES * length))
    room = max(lake.engine.memory // 4, _SMALLEST_BUCKET)
    return cut(sizes, max(2 * lake.engine.workers, int(sizes.sum()) // room))


def _scatter(
    kind: str, partners: Rows, buckets: list[range], run: Run, chunks: Iterator[Uncertain]
) -> Iterator[tuple[int, Uncertain]]:
    for baskets in chunks:
        holders = baskets.rows.transpose(partners.size)
        for key, bucket in enumerate(buckets):
            if run.out_of_time():
                return
            own = baskets.take(np.flatnonzero(np.bincount(holders.slice(bucket.start, bucket.stop).items)))
            near = np.zeros(partners.size, np.bool_)
            near[partners.slice(bucket.start, bucket.stop).items] = True
            if own.rows.size:
                yield key, own.keep(near[own.rows.items] & _bearing(kind, own, bucket.start))


def _bearing(kind: str, baskets: Uncertain, first: int) -> np.ndarray | bool:
    """The entries that matter. A rank before the prefix is in no set, but may show that one is not of its kind."""
    later = baskets.rows.items >= first
    return later if kind == "all" else kind == "maximal" or later | (baskets.probabilities == 1)


def _plan(search: UncertainSearch, buckets: list[range], memory: int, key: int, chunks: Iterator[Uncertain]) -> Plan:
    held, size = [], 0
    for chunk in chunks:
        held.append(chunk)
        size += chunk.nbytes
        if size > max(memory, _NEVER_TOO_LARGE):
            raise StoppedError(
                f"the uncertain baskets of one item need more than a task's {memory >> 20:,} MB: "
                "raise --memory, or --exclude the commonest items"
            )
    return search.plan(Uncertain.concat(held), buckets[key])
