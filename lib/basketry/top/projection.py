"""The root of a prefix's tree: its baskets and later items, thinned against each other, as bitsets."""

import numpy as np

from basketry.core.mining.pair_matrix.sieve import sift
from basketry.core.model.rows import Rows
from basketry.core.native.bits import bit
from basketry.core.native.jit import lowest_bit, prefetch, step, u
from basketry.top.state import WEIGHT_BITS, Entries, Problem, Scratch, Stack

_AHEAD = 12


@step
def project(problem: Problem, scratch: Scratch, prefix: int, floor: int) -> tuple[Rows, int, int, int, int]:
    """Keep the baskets with enough items, and the items that reach `floor` in them, until little changes.

    Returns the rows that `live` numbers, how many of it and of `seen` are kept, the baskets' weight, and the work done.
    Kept items have a `slot`, their place in `seen` plus one, and a `tally`.
    """
    rows, needed = problem.rows, problem.size - problem.fixed - 1
    baskets, total = _long_enough(problem, scratch.live, prefix, needed)
    work = 8 * (problem.occurrences.offsets[prefix + 1] - problem.occurrences.offsets[prefix])
    if total < floor or needed == 0:
        return rows, 0, 0, total, work
    if len(problem.table):
        work += baskets * (problem.table.shape[1] - (prefix >> 6))
        if sift(problem.table, rows.weights, scratch.sieve, scratch.live[:baskets], prefix, floor):
            rows = scratch.sieve.rows
    items, entries = _tally(rows, scratch, prefix, baskets)
    before = 2 * baskets
    while True:
        items, work = _keep_frequent(scratch, items, floor), work + 6 * entries
        if items < needed or 8 * baskets >= 7 * before:
            return rows, baskets, items, total, work
        before = baskets
        baskets, lost = _drop_short(rows, scratch, prefix, baskets, needed)
        total -= lost


@step
def _long_enough(problem: Problem, live: np.ndarray, prefix: int, needed: int) -> tuple[int, int]:
    """List the prefix's baskets with `needed` later items. Returns their number and weight."""
    rows, occurrences = problem.rows, problem.occurrences
    baskets = total = 0
    for h in range(occurrences.offsets[prefix], occurrences.offsets[prefix + 1]):
        _look_ahead(rows, occurrences.items, h, len(occurrences.items))
        row = occurrences.items[u(h)]
        place = rows.offsets[u(row + 1)] - 1 - needed
        if place >= rows.offsets[u(row)] and rows.items[u(place)] >= prefix:
            live[u(baskets)] = row
            baskets += 1
            total += rows.weights[u(row)]
    return baskets, total


@step
def _tally(rows: Rows, scratch: Scratch, prefix: int, baskets: int) -> tuple[int, int]:
    """Count the later items of the live baskets. Returns the number of distinct ones, and of all."""
    items = entries = 0
    for k in range(baskets):
        _look_ahead(rows, scratch.live, k, baskets)
        weight, p = rows.weights[u(scratch.live[k])], rows.offsets[u(scratch.live[k] + 1)] - 1
        while rows.items[u(p)] != prefix:
            item = u(rows.items[u(p)])
            scratch.seen[u(items)] = item
            items += scratch.tally[item] == 0
            scratch.tally[item] += weight
            p, entries = p - 1, entries + 1
    return items, entries


@step
def _drop_short(rows: Rows, scratch: Scratch, prefix: int, baskets: int, needed: int) -> tuple[int, int]:
    """Take out the baskets with under `needed` kept items. Returns the number left, and the weight lost."""
    live, slot = scratch.live, scratch.slot
    kept = lost = 0
    for k in range(baskets):
        _look_ahead(rows, live, k, baskets)
        weight, last = rows.weights[u(live[k])], rows.offsets[u(live[k] + 1)] - 1
        p, held = last, 0
        while rows.items[u(p)] != prefix:
            held += slot[u(rows.items[u(p)])] > 0
            p -= 1
        if held >= needed:
            live[u(kept)] = live[k]
            kept += 1
        else:
            lost += weight
            for q in range(p + 1, last + 1):
                scratch.tally[u(rows.items[u(q)])] -= weight * (slot[u(rows.items[u(q)])] > 0)
    return kept, lost


@step
def _look_ahead(rows: Rows, baskets: np.ndarray, at: int, stop: int) -> None:
    """A prefix's baskets lie far apart, so each would be a wait for memory."""
    if at + 2 * _AHEAD < stop:
        prefetch(rows.offsets, np.int64(baskets[u(at + 2 * _AHEAD)]) + 1)
        prefetch(rows.weights, np.int64(baskets[u(at + _AHEAD)]))
        end = rows.offsets[u(baskets[u(at + _AHEAD)] + 1)]
        prefetch(rows.items, end - 1)
        prefetch(rows.items, end - 12)


@step
def _keep_frequent(scratch: Scratch, items: int, floor: int) -> int:
    kept = 0
    for k in range(items):
        item = u(scratch.seen[k])
        frequent = scratch.tally[item] >= floor
        scratch.seen[u(kept)] = item
        kept += frequent
        scratch.slot[item] = kept * frequent
        scratch.tally[item] *= frequent
    return kept


@step
def forget(scratch: Scratch, items: int) -> None:
    for k in range(items):
        scratch.tally[u(scratch.seen[k])] = scratch.slot[u(scratch.seen[k])] = 0


@step
def lay_out(weights: np.ndarray, stack: Stack, baskets: int) -> int:
    """Give each set bit of each weight a place, in words of one power of two. Returns the number of words."""
    planes = stack.scratch.planes
    for plane in range(WEIGHT_BITS):
        planes[plane] = 0
    for k in range(baskets):
        weight = weights[u(stack.scratch.live[k])]
        while weight:
            planes[lowest_bit(np.uint64(weight))] += 1
            weight &= weight - 1
    words = 0
    for plane in range(WEIGHT_BITS):
        first, words = words, words + (planes[plane] + 63) // 64
        planes[plane] = 64 * first
        for w in range(first, words):
            stack.shifts[u(w)] = plane
    return words


@step
def fill(rows: Rows, codes: np.ndarray, stack: Stack, prefix: int, baskets: int, items: int, words: int) -> None:
    """Write the entries and their bitsets. The first bitset takes the bits of items that were dropped."""
    scratch, bits = stack.scratch, stack.bits
    for w in range((items + 1) * words):
        bits[w] = 0
    for k in range(baskets):
        _look_ahead(rows, scratch.live, k, baskets)
        weight = rows.weights[u(scratch.live[k])]
        while weight:
            plane = lowest_bit(np.uint64(weight))
            weight &= weight - 1
            word, own = scratch.planes[plane] >> 6, bit(scratch.planes[plane])
            scratch.planes[plane] += 1
            p = rows.offsets[u(scratch.live[k] + 1)] - 1
            while rows.items[u(p)] != prefix:
                bits[u(scratch.slot[u(rows.items[u(p)])] * words + word)] |= own
                p -= 1
    for k in range(items):
        item = u(scratch.seen[k])
        put(stack.entries, k, codes[item], scratch.tally[item], (k + 1) * words)


@step
def put(entries: Entries, at: int, item: int, count: int, place: int) -> None:
    entries.items[u(at)], entries.counts[u(at)], entries.places[u(at)] = item, count, place
