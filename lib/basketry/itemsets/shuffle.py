"""Shards for baskets that do not fit in a worker.

Each basket is sent to each of its items, with only that item's frequent partners left in it: no other item can be
in a frequent set with it, or close one. Most baskets then equal others, and are merged before they travel.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from basketry.data.lake import Lake
from basketry.data.rows import Rows, slabs
from basketry.engines.base import Parts, Plan, Work, nested
from basketry.errors import StoppedError
from basketry.itemsets import prefixes
from basketry.itemsets.prefixes import Units
from basketry.itemsets.request import Found
from basketry.itemsets.shards import Lister, Miner, Shard
from basketry.jit import bare, prefetch, u
from basketry.pairs.counting import cut, pair_matrix
from basketry.run import Run

_BUFFER = 1 << 18
_SLAB_BYTES = 1 << 26
_SMALLEST_BUCKET = 1 << 16
_NEVER_TOO_LARGE = 1 << 28
_KEPT, _NEEDED = 1, 2


@dataclass(frozen=True)
class _Layout:
    partners: Rows
    together: np.ndarray
    units: Units
    buckets: list[range]
    """The units that travel together."""
    memory: int


def explore_shuffled(
    lake: Lake, codes: np.ndarray, min_count: int, miner: Miner, run: Run, lister: Lister | None
) -> Parts[Any]:
    engine, counts = lake.engine, lake.items.counts[codes]
    matrix = pair_matrix(lake, codes, min_count, run)
    if run.stopped_by:
        return engine.of([])
    partners, together = prefixes.partners_of(matrix, counts)
    most = engine.memory // 4 if lister and not run.in_order else math.inf
    units, sizes = prefixes.divide(partners, together, counts, lake.tally["rows"] / max(lake.total, 1), most)
    buckets = cut(sizes, max(2 * engine.workers, int(sizes.sum()) // max(engine.memory // 4, _SMALLEST_BUCKET)))
    layout = _Layout(partners, together, units, buckets, engine.memory)
    return lake.rows(codes).map(partial(_scatter, layout, run)).explore(partial(_shards, layout, miner, lister), run)


def _scatter(layout: _Layout, run: Run, pieces: Iterator[Rows]) -> Iterator[tuple[int, Rows]]:
    marks = np.zeros(layout.partners.size, np.uint8)
    for rows in slabs(pieces, min(layout.memory // 8, _SLAB_BYTES)):
        holders = rows.transpose(len(marks))
        room = min(_BUFFER, 4 * len(rows.items)) + int(rows.lengths().max(initial=0)) + 4
        out = Rows(np.zeros(room // 2 + 2, np.int64), np.empty(room, np.int32), np.empty(room // 2 + 1, np.int64))
        for key, bucket in enumerate(layout.buckets):
            unit, done, merged = bucket.start, 0, []
            while unit < bucket.stop:
                if run.out_of_time():  # Then no shard is mined either, so no partial count passes for a whole one.
                    return
                unit, done, size = _project(
                    rows, holders, layout.partners, layout.units, unit, bucket.stop, done, marks, out
                )
                merged.append(out.slice(0, size).merge_equal(copy=True))
            yield key, Rows.concat(merged)


@bare
def _project(
    rows: Rows,
    holders: Rows,
    partners: Rows,
    units: Units,
    unit: int,
    stop: int,
    done: int,
    marks: np.ndarray,
    out: Rows,
) -> tuple[int, int, int]:
    """Write each unit's baskets, after the first `done` holders of `unit`, until `out` is full.

    A row ends in a tag, the number of ranks plus its unit, so that rows for different units are never merged.
    """
    size = end = 0
    while unit < stop:
        item, tag, alone = units.items[unit], len(marks) + unit, 0
        for p in range(partners.offsets[item], partners.offsets[item + 1]):
            other = partners.items[p]
            marks[other] = _KEPT + _NEEDED * (units.starts[unit] <= other < units.stops[unit])
        at, last = holders.offsets[item] + done, holders.offsets[item + 1]
        while at < last and units.starts[unit] < units.stops[unit]:
            r = holders.items[u(at)]
            if at + 16 < len(holders.items):
                prefetch(rows.offsets, holders.items[u(at + 16)])
                prefetch(rows.weights, holders.items[u(at + 16)])
                prefetch(rows.items, rows.offsets[u(holders.items[u(at + 8)])])
                prefetch(rows.items, rows.offsets[u(holders.items[u(at + 8)])] + 12)
            start, seen = end, 0
            if end + rows.offsets[u(r + 1)] - rows.offsets[u(r)] + 3 > len(out.items):
                break
            for p in range(rows.offsets[u(r)], rows.offsets[u(r + 1)]):
                out.items[u(end)] = rows.items[u(p)]
                end += marks[u(rows.items[u(p)])] & _KEPT
                seen |= marks[u(rows.items[u(p)])]
            if not seen & _NEEDED:
                end = start
            elif end == start + 1:
                alone, end = alone + rows.weights[u(r)], start
            else:
                out.items[u(end)], out.weights[u(size)] = tag, rows.weights[u(r)]
                end, size = end + 1, size + 1
                out.offsets[u(size)] = end
            at += 1
        else:
            at = last
        if alone:
            out.items[end], out.items[end + 1], out.weights[size] = item, tag, alone
            end, size = end + 2, size + 1
            out.offsets[size] = end
        for p in range(partners.offsets[item], partners.offsets[item + 1]):
            marks[partners.items[p]] = 0
        if at < last:
            return unit, at - holders.offsets[item], size
        unit, done = unit + 1, 0
    return unit, 0, size


def _shards(layout: _Layout, miner: Miner, lister: Lister | None, key: int, pieces: Iterator[Rows]) -> Plan:
    units, width = layout.units, layout.partners.size
    rows = _merged(pieces, layout.memory)
    members = Rows.grouping(rows.items[rows.offsets[1:] - 1] - width, len(units.items))
    untagged = np.concatenate([np.arange(width, dtype=np.int32), np.full(len(units.items), -1, np.int32)])
    rows = rows.take(members.items).recode(untagged)

    def plan(unit: int) -> Plan:
        item, own = int(units.items[unit]), rows.slice(*members.offsets[unit : unit + 2])
        if lister is None or units.is_whole(unit):
            return miner(Shard(own, width, range(item, item + 1)))
        own = own if own.size else prefixes.alone(item, layout.partners, layout.together)
        work, tasks = lister.miner(Shard(own, width, range(item, item + 1)))
        return partial(_keeping, work, lambda found: lister.finish(units.owned(unit, found))), tasks

    return nested(plan), layout.buckets[key]


def _merged(pieces: Iterator[Rows], memory: int) -> Rows:
    rows = Rows.concat([])
    for slab in slabs(pieces, memory // 4):
        rows = (Rows.concat([rows, slab]) if rows.size else slab).merge_equal()
        if rows.nbytes > max(memory, _NEVER_TOO_LARGE):
            raise StoppedError(
                f"the baskets of one item take over {rows.nbytes >> 20:,} MB, and a task has {memory >> 20:,} MB: "
                "raise --memory or the threshold, or --exclude the commonest items"
            )
    return rows


def _keeping(work: Work, keep: Callable[[Found], Any], task: Any, should_split: Callable[[], bool]) -> Iterator[Any]:
    return (keep(event) if isinstance(event, Found) else event for event in work(task, should_split))
