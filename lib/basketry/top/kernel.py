"""Branch and bound for the commonest sets of one size.

A node's count bounds every set below it. A node extends by one entry, and keeps the entries before that one: so the
commonest items are tried first, and a rare item carries the long list of candidates. Items in every basket of a
node cost nothing to add, so they are chosen last and in item order, where the first set that fails ends them all.
"""

import numpy as np

from basketry.core.mining.constraints.kernel import can_satisfy
from basketry.core.native.jit import bare, popcount, step, u
from basketry.top.projection import fill, forget, lay_out, project, put
from basketry.top.state import (
    COUNT,
    DEPTH,
    DONE,
    END,
    FIRST,
    FOUND,
    FREE,
    FREE_BITS,
    NEXT,
    OUT_OF_ROOM,
    PATIENT_FROM,
    PAUSED,
    PERFECT_END,
    QUEUE_END,
    QUEUED,
    SPENT,
    WORDS,
    Bar,
    Entries,
    Problem,
    Stack,
)

_PATIENCE = 200_000
_NEVER = 0x7FFFFFFF


@bare
def advance(
    problem: Problem, search: Stack, bar: Bar, sets: np.ndarray, counts: np.ndarray, budget: int
) -> tuple[int, int, int]:
    """Write sets that beat the bar until `sets` is full. Returns why it ended, and the entries and words it needs."""
    at = search.at
    for item in bar.items:
        search.scratch.in_bar[u(item)] = 1
    at[FOUND] = work = entries = words = 0
    outcome = PAUSED
    while outcome == PAUSED and at[FOUND] < len(counts) and work < budget:
        _put_off_if_hard(search)
        if at[DEPTH] < 0 and at[QUEUED] == at[QUEUE_END]:
            outcome = DONE
            break
        if at[DEPTH] < 0:
            cost, entries, words = _open_prefix(problem, search, bar)
        else:
            cost, entries, words = _branch(problem, search, bar)
            at[SPENT] += cost
        work += cost
        if entries:
            outcome = OUT_OF_ROOM
        elif at[DEPTH] == problem.size - 1:
            for k in range(problem.size):
                sets[at[FOUND], k] = search.chosen[k]
            counts[at[FOUND]] = search.levels[at[DEPTH], COUNT]
            at[FOUND] += 1
            at[DEPTH] = at[DEPTH] - 1 if at[DEPTH] > problem.fixed else -1
    for item in bar.items:
        search.scratch.in_bar[u(item)] = 0
    return outcome, entries, words


@step
def _put_off_if_hard(search: Stack) -> None:
    """On its first turn, a prefix that takes long goes to the back of the queue, to meet a higher bar."""
    at = search.at
    if at[DEPTH] >= 0 and at[SPENT] > _PATIENCE and 0 < at[QUEUED] <= at[PATIENT_FROM]:
        search.queue[at[QUEUE_END]] = search.queue[at[QUEUED] - 1]
        at[QUEUE_END] += 1
        at[DEPTH] = -1


@step
def _open_prefix(problem: Problem, search: Stack, bar: Bar) -> tuple[int, int, int]:
    """Make the next prefix the root, unless it cannot beat the bar. Returns the work, and the room lacking."""
    at, depth, prefix = search.at, problem.fixed, search.queue[search.at[QUEUED]]
    rows, baskets, items, total, work = project(problem, search.scratch, prefix, bar.least)
    search.chosen[depth] = problem.codes[prefix]
    if total >= bar.least and items >= problem.size - depth - 1:
        at[WORDS] = words = lay_out(rows.weights, search, baskets)
        if items > len(search.entries.items) or (items + 1) * words > len(search.bits):
            forget(search.scratch, items)
            return work, items, (items + 1) * words
        fill(rows, problem.codes, search, prefix, baskets, items, words)
        if _floor(problem, search, bar, depth, 0, items) <= total and _allowed(problem, search, depth, 0, items):
            _settle(search, depth, 0, items, total, (items + 1) * words)
            at[SPENT] = -4 * work  # Putting it off would mean projecting it again.
    forget(search.scratch, items)
    at[QUEUED] += 1
    return work + 16, 0, 0


@step
def _branch(problem: Problem, search: Stack, bar: Bar) -> tuple[int, int, int]:
    """Try the deepest node's next entry. Returns the work, and the room lacking."""
    at, levels, entries, depth = search.at, search.levels, search.entries, search.at[DEPTH]
    entry, perfect_end = levels[depth, NEXT], levels[depth, PERFECT_END]
    if entry >= levels[depth, END] or entries.counts[u(entry)] < bar.least:
        at[DEPTH] = depth - 1 if depth > problem.fixed else -1
        return 4, 0, 0
    first, end = (entry + 1, perfect_end) if entry < perfect_end else (levels[depth, FIRST], entry)
    needed, count = problem.size - depth - 2, entries.counts[u(entry)]
    free, free_bits = levels[depth, FREE], levels[depth, FREE_BITS]
    if free + end - first > len(entries.items) or free_bits + (end - first) * at[WORDS] > len(search.bits):
        return 4, free + end - first + 1, free_bits + (end - first) * at[WORDS]
    levels[depth, NEXT] = entry + 1
    if end - first < needed:
        return 4, 0, 0
    search.chosen[depth + 1] = entries.items[u(entry)]
    end = end if needed else first
    floor = _floor(problem, search, bar, depth + 1, first, end)
    work = 32 + 4 * (end - first) * (1 + len(problem.constraints.bounds))
    if count < floor:
        levels[depth, NEXT] = max(entry + 1, perfect_end)
    if count < floor or not _allowed(problem, search, depth + 1, first, end):
        return work, 0, 0
    if entry < perfect_end:
        _descend(search, depth + 1, first, end, end, count, free, free_bits)
    else:
        kept, words = _intersect(search, entry, first, end, perfect_end, needed, floor, free, free_bits)
        if kept >= needed and _allowed(problem, search, depth + 1, free, free + kept):
            _settle(search, depth + 1, free, free + kept, count, free_bits + words)
        work += (end - first) * (at[WORDS] // 4 + 8)
    return work, 0, 0


@step
def _intersect(
    search: Stack, entry: int, first: int, end: int, perfect_end: int, needed: int, floor: int, free: int, place: int
) -> tuple[int, int]:
    """Add entries from `free` for those of `first:end` that reach the floor together with `entry`.

    Returns their number and the words they take. The rarest go first, to give up early when too many fail.
    """
    entries, words = search.entries, search.at[WORDS]
    own, whole, start, kept = entries.places[u(entry)], entries.counts[u(entry)], place, 0
    for other in range(end - 1, first - 1, -1):
        count = _write_both(search, own, entries.places[u(other)], place, words) if other >= perfect_end else whole
        if count >= floor:
            put(entries, free + kept, entries.items[u(other)], count, place)
            place += words * (count < whole)
            kept += 1
        elif kept + other - first < needed:
            break
    for k in range(kept // 2):
        low, high = u(free + k), u(free + kept - 1 - k)
        item, count, at = entries.items[low], entries.counts[low], entries.places[low]
        put(entries, low, entries.items[high], entries.counts[high], entries.places[high])
        put(entries, high, item, count, at)
    return kept, place - start


@step
def _write_both(search: Stack, own: int, theirs: int, place: int, words: int) -> int:
    """Write the intersection of two bitsets at `place`, and return its weight."""
    if words == 1:  # The vector loop below takes longer to set up.
        search.bits[u(place)] = both = search.bits[u(own)] & search.bits[u(theirs)]
        return popcount(both) << int(np.int64(search.shifts[0]))
    total = np.uint64(0)
    for w in range(words):
        both = search.bits[u(own + w)] & search.bits[u(theirs + w)]
        search.bits[u(place + w)] = both
        total += np.uint64(popcount(both)) << search.shifts[w]
    return int(np.int64(total))


@step
def _settle(search: Stack, depth: int, first: int, end: int, count: int, free_bits: int) -> None:
    """Put fresh entries in order and make them the deepest level."""
    _sort(search.entries, first, end)
    perfect_end = first
    while perfect_end < end and search.entries.counts[u(perfect_end)] == count:
        perfect_end += 1
    _descend(search, depth, first, perfect_end, end, count, end, free_bits)


@step
def _descend(
    search: Stack, depth: int, first: int, perfect_end: int, end: int, count: int, free: int, free_bits: int
) -> None:
    levels = search.levels
    levels[depth, FIRST], levels[depth, PERFECT_END], levels[depth, END] = first, perfect_end, end
    levels[depth, NEXT], levels[depth, COUNT] = first, count
    levels[depth, FREE], levels[depth, FREE_BITS] = free, free_bits
    search.at[DEPTH] = depth


@step
def _allowed(problem: Problem, search: Stack, depth: int, first: int, end: int) -> bool:
    """Whether `chosen[: depth + 1]`, filled up from the entries `first:end`, may still meet the constraints."""
    needed = problem.size - depth - 1
    return can_satisfy(problem.constraints, search.chosen, depth + 1, search.entries.items[first:end], needed, needed)


@step
def _floor(problem: Problem, search: Stack, bar: Bar, depth: int, first: int, end: int) -> int:
    """The count that a set needs, if it is `chosen[: depth + 1]` and some of the entries `first:end`.

    A tie is enough only if such a set precedes the bar's. For that, up to the least item at hand that the bar lacks,
    all the bar's items must be at hand, with room to take them. With no entries the test is exact.
    """
    if len(bar.items) == 0:
        return bar.least
    chosen, items, in_bar = search.chosen, search.entries.items, search.scratch.in_bar
    earliest = least = _NEVER
    for k in range(depth + 1):
        earliest = min(earliest, chosen[k])
    for k in range(first, end):
        earliest = min(earliest, items[u(k)])
    if earliest != bar.items[0]:
        return bar.least + (earliest > bar.items[0])
    for k in range(depth + 1):
        least = min(least, _NEVER if in_bar[u(chosen[k])] else chosen[k])
    for k in range(first, end):
        least = min(least, _NEVER if in_bar[u(items[u(k)])] else items[u(k)])
    taken = lacking = 0
    for k in range(first, end):
        taken += items[u(k)] < least
    for k in range(depth + 1):
        lacking -= chosen[k] < least
    for item in bar.items:
        lacking += item < least
    precedes = least < _NEVER and lacking == taken and depth + taken < problem.size
    return bar.least + (not precedes)


@step
def _sort(entries: Entries, first: int, end: int) -> None:
    """Shell's sort, by falling count and then by item."""
    items, counts, places = entries
    gap = 1
    while 9 * gap < end - first:
        gap = 3 * gap + 1
    while gap:
        for k in range(first + gap, end):
            item, count, place, at = items[u(k)], counts[u(k)], places[u(k)], k
            while at - gap >= first and (counts[u(at - gap)], item) < (count, items[u(at - gap)]):
                put(entries, at, items[u(at - gap)], counts[u(at - gap)], places[u(at - gap)])
                at -= gap
            put(entries, at, item, count, place)
        gap //= 3
