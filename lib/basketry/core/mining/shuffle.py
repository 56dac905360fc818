"""Shards for baskets that do not fit in a worker: each basket is sent to each of its items."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from basketry.core.mining import prefixes
from basketry.core.mining.pair_matrix.counting import pair_matrix
from basketry.core.mining.prefixes import Units
from basketry.core.mining.request import Found
from basketry.core.mining.scatter import projected
from basketry.core.mining.shards import Lister, Miner, Shard
from basketry.core.model.balance import cut
from basketry.core.model.engine import Chunks, Plan, Work, nested
from basketry.core.model.errors import StoppedError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of, rechunk
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, u

_CHUNK_BYTES = 1 << 24
_SMALLEST_BUCKET = 1 << 16
_NEVER_TOO_LARGE = 1 << 28


@dataclass(frozen=True)
class _Layout:
    partners: Rows
    together: np.ndarray
    units: Units
    buckets: list[range]
    """The units that travel together."""
    memory: int


def explore_shuffled(
    lake: Lake, codes: np.ndarray, min_count: int, miner: Miner, run: Run, lister: Lister | None, counts_earlier: bool
) -> Chunks[Any]:
    engine, counts = lake.engine, lake.items.counts[codes]
    matrix = pair_matrix(lake, codes, min_count, run)
    if run.stopped_by:
        return engine.of([])
    partners, together = prefixes.partners_of(matrix, counts)
    most = engine.memory // 4 if lister and not run.in_order else math.inf
    units, sizes = prefixes.divide(partners, together, counts, lake.tally["rows"] / max(lake.total, 1), most)
    buckets = cut(sizes, max(2 * engine.workers, int(sizes.sum()) // max(engine.memory // 8, _SMALLEST_BUCKET)))
    layout = _Layout(partners, together, units, buckets, engine.memory)
    scattered = lake.rows(codes).map(partial(_scatter, layout, counts_earlier, run))
    return scattered.explore(partial(_shards, layout, miner, lister), run)


def _scatter(layout: _Layout, counts_earlier: bool, run: Run, chunks: Iterator[Rows]) -> Iterator[tuple[int, Rows]]:
    for rows in rechunk(chunks, min(layout.memory // 8, _CHUNK_BYTES)):
        for keyed in projected(rows, layout.partners, layout.units, layout.buckets, counts_earlier):
            if run.out_of_time():  # Then no shard is mined either, so no partial count passes for a whole one.
                return
            yield keyed


def _shards(layout: _Layout, miner: Miner, lister: Lister | None, key: int, chunks: Iterator[Rows]) -> Plan:
    units, width = layout.units, layout.partners.size
    bucket = layout.buckets[key]
    rows, starts = _by_unit(_held(chunks, layout.memory), width + bucket.start, len(bucket))

    def plan(unit: int) -> Plan:
        item, own = int(units.items[unit]), rows.slice(*starts[unit - bucket.start :][:2])
        if lister is None or units.is_whole(unit):
            return miner(Shard(own, width, range(item, item + 1)))
        own = own if own.size else prefixes.alone(item, layout.partners, layout.together)
        work, tasks = lister.miner(Shard(own, width, range(item, item + 1)))
        return partial(_keeping, work, lambda found: lister.finish(units.owned(unit, found))), tasks

    return nested(plan), bucket


def _held(chunks: Iterator[Rows], memory: int) -> list[Rows]:
    """All of a bucket's chunks. They are merged with each other if they would not fit otherwise."""
    held: list[Rows] = []
    size, room = 0, memory // 3
    for chunk in chunks:
        held.append(chunk)
        size += chunk.nbytes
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


def _by_unit(chunks: list[Rows], first_tag: int, count: int) -> tuple[Rows, np.ndarray]:
    """The rows in order of their tags, without those, and where each unit's begin."""
    sizes = np.zeros((2, count), np.int64)
    for chunk in chunks:
        _measure(chunk, first_tag, sizes)
    starts, entries = offsets_of(sizes[0]), offsets_of(sizes[1])
    out = Rows(np.zeros(starts[-1] + 1, np.int64), np.empty(entries[-1], np.int32), np.empty(starts[-1], np.int64))
    next_row = starts.copy()
    while chunks:
        _place(chunks.pop(), first_tag, next_row, entries, out)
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
