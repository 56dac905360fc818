"""Shards for baskets that do not fit in a worker.

Each basket is sent to each of its items, with only that item's frequent partners left in it: no other item can be
in a frequent set with it, or close one. Most baskets then equal others, and are merged before they travel.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from basketry.data.lake import Lake
from basketry.data.rows import Rows, offsets_of, slabs
from basketry.engines.base import Parts, Plan, nested
from basketry.itemsets.shards import Miner, Shard
from basketry.jit import bare, prefetch, u
from basketry.pairs.counting import cut, pair_matrix
from basketry.pairs.kernel import Matrix
from basketry.run import Run

_BUFFER = 1 << 21
_SMALLEST_BUCKET = 1 << 16


def explore_shuffled(lake: Lake, codes: np.ndarray, min_count: int, miner: Miner, run: Run) -> Parts[Any]:
    engine, width = lake.engine, len(codes)
    matrix = pair_matrix(lake, codes, min_count, run)
    if run.stopped_by:
        return engine.of([])
    partners, sizes = _partners(matrix, lake.items.counts[codes], lake.tally["rows"] / max(lake.total, 1))
    buckets = cut(sizes, max(2 * engine.workers, int(sizes.sum()) // max(engine.memory // 4, _SMALLEST_BUCKET)))
    pieces = lake.rows(codes).map(partial(_scatter, partners, buckets, engine.memory // 8, run))
    return pieces.explore(partial(_shards, miner, width, engine.memory // 8), run)


def _partners(matrix: Matrix, counts: np.ndarray, rows_per_basket: float) -> tuple[Rows, np.ndarray]:
    """Each item with its frequent partners, and about how many bytes its baskets take before they are merged."""
    own = np.arange(len(counts), dtype=np.int32)
    item, partner = np.concatenate([matrix.a, matrix.b, own]), np.concatenate([matrix.b, matrix.a, own])
    entries = np.bincount(item, np.concatenate([matrix.counts, matrix.counts, 6.0 * counts]), len(counts))
    partners = Rows.of(offsets_of(np.bincount(item, minlength=len(counts))), partner[np.argsort(item, kind="stable")])
    return partners, 4 * entries * rows_per_basket


def _scatter(
    partners: Rows, buckets: list[range], nbytes: int, run: Run, pieces: Iterator[Rows]
) -> Iterator[tuple[int, Rows]]:
    width = partners.size
    wanted = np.zeros(width, np.uint8)
    for rows in slabs(pieces, nbytes):
        holders = rows.transpose(width)
        room = min(_BUFFER, 4 * len(rows.items)) + int(rows.lengths().max(initial=0)) + 4
        out = Rows(np.zeros(room // 2 + 2, np.int64), np.empty(room, np.int32), np.empty(room // 2 + 1, np.int64))
        for key, bucket in enumerate(buckets):
            item, at, merged = bucket.start, holders.offsets[bucket.start], []
            while item < bucket.stop:
                if run.out_of_time():  # Then no shard is mined either, so no partial count passes for a whole one.
                    return
                item, at, size = _project(rows, holders, partners, item, bucket.stop, at, wanted, out)
                merged.append(out.slice(0, size).merge_equal(copy=True))
            yield key, Rows.concat(merged)


@bare
def _project(
    rows: Rows, holders: Rows, partners: Rows, item: int, stop: int, at: int, wanted: np.ndarray, out: Rows
) -> tuple[int, int, int]:
    """Write each holder of each item, from holder `at` of `item` on, until `out` is full.

    A row ends in a tag, the number of ranks plus its item, so that rows for different items are never merged.
    """
    size = end = 0
    while item < stop:
        for p in range(partners.offsets[item], partners.offsets[item + 1]):
            wanted[partners.items[p]] = 1
        alone = 0
        while at < holders.offsets[item + 1]:
            r = u(holders.items[u(at)])
            if at + 16 < len(holders.items):
                prefetch(rows.offsets, holders.items[u(at + 16)])
                prefetch(rows.weights, holders.items[u(at + 16)])
                prefetch(rows.items, rows.offsets[u(holders.items[u(at + 8)])])
            first, last, start = rows.offsets[r], rows.offsets[r + u(1)], end
            if end + last - first + 3 > len(out.items):
                break
            for p in range(first, last):
                out.items[u(end)] = rows.items[u(p)]
                end += wanted[u(rows.items[u(p)])]
            if end == start + 1:
                alone, end = alone + rows.weights[r], start
            else:
                out.items[u(end)], out.weights[u(size)] = len(wanted) + item, rows.weights[r]
                end, size = end + 1, size + 1
                out.offsets[u(size)] = end
            at += 1
        if alone:
            out.items[end], out.items[end + 1], out.weights[size] = item, len(wanted) + item, alone
            end, size = end + 2, size + 1
            out.offsets[size] = end
        for p in range(partners.offsets[item], partners.offsets[item + 1]):
            wanted[partners.items[p]] = 0
        if at < holders.offsets[item + 1]:
            break
        item += 1
    return item, at, size


def _shards(miner: Miner, width: int, nbytes: int, _key: int, pieces: Iterator[Rows]) -> Plan:
    rows = Rows.concat([slab.merge_equal() for slab in slabs(pieces, nbytes)]).merge_equal()
    tags = rows.items[rows.offsets[1:] - 1] - width
    members = Rows.grouping(tags, width)
    untagged = np.concatenate([np.arange(width, dtype=np.int32), np.full(width, -1, np.int32)])
    rows = rows.take(members.items).recode(untagged)

    def plan(item: int) -> Plan:
        return miner(Shard(rows.slice(*members.offsets[item : item + 2]), width, range(item, item + 1)))

    return nested(plan), np.flatnonzero(members.lengths()).tolist()
