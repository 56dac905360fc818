"""Shards for baskets that do not fit in a worker.

Each basket is sent to each of its items, with only that item's frequent partners left in it: no other item can be
in a frequent set with it, or close one. In dense data most baskets then equal others, and are merged.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from basketry.data.lake import Lake
from basketry.data.rows import Rows, offsets_of, slabs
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
_TRY_MERGING_EVERY = 12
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
    buckets = cut(sizes, max(2 * engine.workers, int(sizes.sum()) // max(engine.memory // 8, _SMALLEST_BUCKET)))
    layout = _Layout(partners, together, units, buckets, engine.memory)
    return lake.rows(codes).map(partial(_scatter, layout, run)).explore(partial(_shards, layout, miner, lister), run)


def _scatter(layout: _Layout, run: Run, pieces: Iterator[Rows]) -> Iterator[tuple[int, Rows]]:
    marks, skipped = np.zeros(layout.partners.size, np.uint8), 0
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
                part = out.slice(0, size)
                merged.append(Rows(*map(np.copy, part)) if skipped else part.merge_equal(copy=True))
                skipped = 0 if 4 * merged[-1].size <= 3 * size else (skipped + 1) % _TRY_MERGING_EVERY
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
    bucket = layout.buckets[key]
    rows, starts = _by_unit(_held(pieces, layout.memory), width + bucket.start, len(bucket))

    def plan(unit: int) -> Plan:
        item, own = int(units.items[unit]), rows.slice(*starts[unit - bucket.start :][:2])
        if lister is None or units.is_whole(unit):
            return miner(Shard(own, width, range(item, item + 1)))
        own = own if own.size else prefixes.alone(item, layout.partners, layout.together)
        work, tasks = lister.miner(Shard(own, width, range(item, item + 1)))
        return partial(_keeping, work, lambda found: lister.finish(units.owned(unit, found))), tasks

    return nested(plan), bucket


def _held(pieces: Iterator[Rows], memory: int) -> list[Rows]:
    """All of a bucket's pieces. They are merged with each other if they would not fit otherwise."""
    held: list[Rows] = []
    size, room = 0, memory // 3
    for piece in pieces:
        held.append(piece)
        size += piece.nbytes
        if size > room:
            held = [Rows.concat(held)]
            held = [held[0].merge_equal()]
            size = held[0].nbytes
            room = max(room, 3 * size // 2)
        if size > max(memory, _NEVER_TOO_LARGE):
            raise StoppedError(
                f"the baskets of one item take over {size >> 20:,} MB, and a task has {memory >> 20:,} MB: "
                "raise --memory or the threshold, or --exclude the commonest items"
            )
    return held


def _by_unit(pieces: list[Rows], first_tag: int, count: int) -> tuple[Rows, np.ndarray]:
    """The rows in order of their tags, without those, and where each unit's begin."""
    sizes = np.zeros((2, count), np.int64)
    for piece in pieces:
        _measure(piece, first_tag, sizes)
    starts, entries = offsets_of(sizes[0]), offsets_of(sizes[1])
    out = Rows(np.zeros(starts[-1] + 1, np.int64), np.empty(entries[-1], np.int32), np.empty(starts[-1], np.int64))
    next_row = starts.copy()
    while pieces:
        _place(pieces.pop(), first_tag, next_row, entries, out)
    return out, starts


@bare
def _measure(rows: Rows, first_tag: int, sizes: np.ndarray) -> None:
    for r in range(len(rows.weights)):
        unit = rows.items[u(rows.offsets[r + 1] - 1)] - first_tag
        sizes[0, unit] += 1
        sizes[1, unit] += rows.offsets[r + 1] - rows.offsets[r] - 1


@bare
def _place(rows: Rows, first_tag: int, next_row: np.ndarray, next_entry: np.ndarray, out: Rows) -> None:
    for r in range(len(rows.weights)):
        start, last = rows.offsets[r], rows.offsets[r + 1] - 1
        unit = u(rows.items[u(last)] - first_tag)
        row, at = next_row[unit], next_entry[unit]
        for k in range(last - start):
            out.items[u(at + k)] = rows.items[u(start + k)]
        next_row[unit], next_entry[unit] = row + 1, at + last - start
        out.offsets[u(row + 1)], out.weights[u(row)] = at + last - start, rows.weights[r]


def _keeping(work: Work, keep: Callable[[Found], Any], task: Any, should_split: Callable[[], bool]) -> Iterator[Any]:
    return (keep(event) if isinstance(event, Found) else event for event in work(task, should_split))
