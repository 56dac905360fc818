"""The root of a prefix's tree: its baskets and later items, thinned against each other, as bitsets."""

import numpy as np

from basketry.jit import lowest_bit, step, u
from basketry.top.state import WEIGHT_BITS, Entries, Problem, Scratch, Search


@step
def thin(problem: Problem, scratch: Scratch, prefix: int, floor: int) -> tuple[int, int, int, int]:
    """Keep the baskets with enough items, and the items that reach `floor` in them, until little changes.

    Returns how many of `live` and of `seen` are kept, the baskets' weight, and the work done.
    Kept items have a `slot`, their place in `seen` plus one, and a `tally`.
    """
    rows, live, seen, tally, slot = problem.rows, scratch.live, scratch.seen, scratch.tally, scratch.slot
    needed = problem.size - problem.fixed - 1
    baskets = items = total = work = 0
    for h in range(problem.holders.offsets[prefix], problem.holders.offsets[prefix + 1]):
        row = u(problem.holders.items[u(h)])
        last = rows.offsets[row + u(1)] - 1
        if last - needed >= rows.offsets[row] and rows.items[u(last - needed)] >= prefix:
            live[u(baskets)] = row
            baskets += 1
            total += rows.weights[row]
        work += 4
    if total < floor or needed == 0:
        return 0, 0, total, work
    for k in range(baskets):
        weight, p = rows.weights[u(live[k])], rows.offsets[u(live[k] + 1)] - 1
        while rows.items[u(p)] != prefix:
            item = u(rows.items[u(p)])
            seen[u(items)] = item
            items += tally[item] == 0
            tally[item] += weight
            p -= 1
            work += 4
    before = 2 * baskets
    while True:
        items = _keep_frequent(scratch, items, floor)
        if items < needed or 8 * baskets >= 7 * before:
            return baskets, items, total, 3 * work
        before, baskets = baskets, 0
        for k in range(before):
            weight, last = rows.weights[u(live[k])], rows.offsets[u(live[k] + 1)] - 1
            p, held = last, 0
            while rows.items[u(p)] != prefix:
                held += slot[u(rows.items[u(p)])] > 0
                p -= 1
            if held >= needed:
                live[u(baskets)] = live[k]
                baskets += 1
            else:
                total -= weight
                for q in range(p + 1, last + 1):
                    tally[u(rows.items[u(q)])] -= weight * (slot[u(rows.items[u(q)])] > 0)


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
def lay_out(weights: np.ndarray, search: Search, baskets: int) -> int:
    """Give each set bit of each weight a place, in words of one power of two. Returns the number of words."""
    planes = search.scratch.planes
    for plane in range(WEIGHT_BITS):
        planes[plane] = 0
    for k in range(baskets):
        weight = weights[u(search.scratch.live[k])]
        while weight:
            planes[lowest_bit(np.uint64(weight))] += 1
            weight &= weight - 1
    words = 0
    for plane in range(WEIGHT_BITS):
        first, words = words, words + (planes[plane] + 63) // 64
        planes[plane] = 64 * first
        for w in range(first, words):
            search.shifts[u(w)] = plane
    return words


@step
def fill(problem: Problem, search: Search, prefix: int, baskets: int, items: int, words: int) -> None:
    """Write the entries and their bitsets. The first bitset takes the bits of items that were dropped."""
    rows, scratch, bits = problem.rows, search.scratch, search.bits
    for w in range((items + 1) * words):
        bits[w] = 0
    for k in range(baskets):
        weight = rows.weights[u(scratch.live[k])]
        while weight:
            plane = lowest_bit(np.uint64(weight))
            weight &= weight - 1
            word, bit = scratch.planes[plane] >> 6, np.uint64(1) << np.uint64(scratch.planes[plane] & 63)
            scratch.planes[plane] += 1
            p = rows.offsets[u(scratch.live[k] + 1)] - 1
            while rows.items[u(p)] != prefix:
                bits[u(scratch.slot[u(rows.items[u(p)])] * words + word)] |= bit
                p -= 1
    for k in range(items):
        item = u(scratch.seen[k])
        put(search.entries, k, problem.codes[item], scratch.tally[item], (k + 1) * words)


@step
def put(entries: Entries, at: int, item: int, count: int, place: int) -> None:
    entries.items[u(at)], entries.counts[u(at)], entries.places[u(at)] = item, count, place
