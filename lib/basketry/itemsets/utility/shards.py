"""Shards that keep their values.

No set is worth more than the baskets that hold it. So with each basket weighted by its value, the counts of items and
of pairs tell which of them can be in an answer: they are the transaction-weighted utilities of the literature.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from basketry.core.mining.prefixes import Family, Layout
from basketry.core.mining.request import Request
from basketry.core.mining.shuffle import Shuffle, by_bucket, partners_in, unmerged_bytes
from basketry.core.model.dictionary import or_missing
from basketry.core.model.encoded import Encoded
from basketry.core.model.engine import Chunks, Plan
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of, row_sums, sort_key
from basketry.core.model.run import Run
from basketry.core.model.valued import Valued
from basketry.core.native.jit import bare, u
from basketry.itemsets.utility.search import ValueSearch

_ENTRY_BYTES = 12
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
        return engine.search(*search.plan(Valued.concat(chunks.collect()), range(len(codes)), workers, workers), run)
    higher = search.floor * lake.total > request.min_count * by_value.total
    weighted, threshold = (by_value, search.floor) if higher else (lake, request.min_count)
    partners = partners_in(weighted, codes, threshold, run)
    family = Family((), np.arange(len(codes)), unmerged_bytes(weighted, partners, _ENTRY_BYTES))
    shuffle = Shuffle(partial(_project, request), partial(_plan, search, workers), _Bucket.merged)
    return shuffle.explore(engine, partners.rows, [family], chunks, run)


class _Bucket(NamedTuple):
    """Baskets for the prefixes from `first` on. An earlier rank is in no set, but may show that one is not closed."""

    baskets: Valued
    first: int

    @property
    def nbytes(self) -> int:
        return self.baskets.nbytes

    @staticmethod
    def merged(chunks: list[_Bucket]) -> _Bucket:
        """Rows with the same later ranks become one, which keeps the earlier ranks that they all hold."""
        baskets, first = Valued.concat([chunk.baskets for chunk in chunks]), chunks[0].first
        rows, later = baskets.rows, baskets.rows.items >= first
        keys = sort_key(offsets_of(later)[rows.offsets], rows.items[later]).dictionary_encode()
        kinds = or_missing(keys.indices)
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(kinds), prepend=-1))
        own = rows.take(firsts)._replace(weights=np.zeros(len(firsts), np.int64))
        merged, shared = Valued(own, np.zeros(len(own.items), np.int64)), np.ones(len(own.items), np.bool_)
        _add_rows(baskets, kinds, merged, shared)
        kept = Rows.of(offsets_of(shared)[own.offsets], own.items[shared], own.weights)
        return _Bucket(Valued(kept, merged.values[shared]), first)


@bare
def _add_rows(baskets: Valued, kinds: np.ndarray, merged: Valued, shared: np.ndarray) -> None:
    """Add each basket to its kind's row, and unflag the entries of that which it lacks."""
    rows = baskets.rows
    for r in range(len(kinds)):
        kind, at = kinds[r], rows.offsets[r]
        merged.rows.weights[kind] += rows.weights[r]
        for own in range(merged.rows.offsets[kind], merged.rows.offsets[kind + 1]):
            while at + 1 < rows.offsets[r + 1] and rows.items[u(at)] < merged.rows.items[u(own)]:
                at += 1
            shared[u(own)] &= rows.items[u(at)] == merged.rows.items[u(own)]
            merged.values[u(own)] += baskets.values[u(at)] * shared[u(own)]


def _project(request: Request, layout: Layout, chunks: Iterator[Valued]) -> Iterator[tuple[int, _Bucket]]:
    for baskets in chunks:
        for key, holders, near in by_bucket(request, layout, baskets.rows):
            first = layout.buckets[key].start
            near[:first] &= request.kind == "closed"
            own = baskets.take(holders).recode(np.where(near, np.arange(len(near)), -1), 1)
            yield key, _Bucket.merged([_Bucket(own, first)])


def _plan(search: ValueSearch, workers: int, layout: Layout, key: int, chunks: list[_Bucket]) -> Plan:
    baskets = Valued.concat([chunk.baskets for chunk in chunks])
    chunks.clear()
    return search.plan(baskets, layout.buckets[key], workers, shares=1)
