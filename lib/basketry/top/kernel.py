"""Branch and bound for the commonest sets of one size.

A node's count bounds every set below it. A node extends by one entry, and keeps the entries before that one: so the
commonest items are tried first, and a rare item carries the long list of candidates. Items in every basket of a
node cost nothing to add, so they are chosen last and in item order, where the first set that fails ends them all.
"""

import numpy as np

from basketry.core.mining.constraints.kernel import can_satisfy
from basketry.core.native.jit import bare, popcount, step, u
from basketry.top.projection import fill, forget, lay_out, project, put
from basketry.top.state import DONE, OUT_OF_ROOM, PAUSED, Bar, Entries, Level, Problem, Progress, Stack

_PATIENCE = 200_000
_NEVER = 0x7FFFFFFF


@bare
def advance(
    problem: Problem, stack: Stack, bar: Bar, sets: np.ndarray, counts: np.ndarray, budget: int
) -> tuple[int, int, int]:
    """Write sets that beat the bar until `sets` is full. Returns why it ended, and the entries and words it needs."""
    progress: Progress = stack.progress[0]
    for item in bar.items:
        stack.scratch.in_bar[u(item)] = 1
    progress.found = work = entries = words = 0
    outcome = PAUSED
    while outcome == PAUSED and progress.found < len(counts) and work < budget:
        _put_off_if_hard(stack)
        if progress.depth < 0 and progress.queued == progress.queue_end:
            outcome = DONE
            break
        if progress.depth < 0:
            cost, entries, words = _open_prefix(problem, stack, bar)
        else:
            cost, entries, words = _branch(problem, stack, bar)
            progress.spent += cost
        work += cost
        if entries:
            outcome = OUT_OF_ROOM
        elif progress.depth == problem.size - 1:
            for k in range(problem.size):
                sets[progress.found, k] = stack.chosen[k]
            counts[progress.found] = stack.levels[progress.depth].count
            progress.found += 1
            progress.depth = progress.depth - 1 if progress.depth > problem.fixed else -1
    for item in bar.items:
        stack.scratch.in_bar[u(item)] = 0
    return outcome, entries, words


@step
def _put_off_if_hard(stack: Stack) -> None:
    """On its first turn, a prefix that takes long goes to the back of the queue, to meet a higher bar."""
    progress: Progress = stack.progress[0]
    if progress.depth >= 0 and progress.spent > _PATIENCE and 0 < progress.queued <= progress.patient_from:
        stack.queue[progress.queue_end] = stack.queue[progress.queued - 1]
        progress.queue_end += 1
        progress.depth = -1


@step
def _open_prefix(problem: Problem, stack: Stack, bar: Bar) -> tuple[int, int, int]:
    """Make the next prefix the root, unless it cannot beat the bar. Returns the work, and the room lacking."""
    progress: Progress = stack.progress[0]
    depth, prefix = problem.fixed, stack.queue[progress.queued]
    rows, baskets, items, total, work = project(problem, stack.scratch, prefix, bar.least)
    stack.chosen[depth] = problem.codes[prefix]
    if total >= bar.least and items >= problem.size - depth - 1:
        progress.words = words = lay_out(rows.weights, stack, baskets)
        if items > len(stack.entries.items) or (items + 1) * words > len(stack.bits):
            forget(stack.scratch, items)
            return work, items, (items + 1) * words
        fill(rows, problem.codes, stack, prefix, baskets, items, words)
        if _floor(problem, stack, bar, depth, 0, items) <= total and _allowed(problem, stack, depth, 0, items):
            _settle(stack, depth, 0, items, total, (items + 1) * words)
            progress.spent = -4 * work  # Putting it off would mean projecting it again.
    forget(stack.scratch, items)
    progress.queued += 1
    return work + 16, 0, 0


@step
def _branch(problem: Problem, stack: Stack, bar: Bar) -> tuple[int, int, int]:
    """Try the deepest node's next entry. Returns the work, and the room lacking."""
    progress: Progress = stack.progress[0]
    entries, depth = stack.entries, progress.depth
    level: Level = stack.levels[depth]
    entry, perfect_end = level.next, level.perfect_end
    if entry >= level.end or entries.counts[u(entry)] < bar.least:
        progress.depth = depth - 1 if depth > problem.fixed else -1
        return 4, 0, 0
    first, end = (entry + 1, perfect_end) if entry < perfect_end else (level.first, entry)
    needed, count = problem.size - depth - 2, entries.counts[u(entry)]
    free, free_bits = level.free, level.free_bits
    if free + end - first > len(entries.items) or free_bits + (end - first) * progress.words > len(stack.bits):
        return 4, free + end - first + 1, free_bits + (end - first) * progress.words
    level.next = entry + 1
    if end - first < needed:
        return 4, 0, 0
    stack.chosen[depth + 1] = entries.items[u(entry)]
    end = end if needed else first
    floor = _floor(problem, stack, bar, depth + 1, first, end)
    work = 32 + 4 * (end - first) * (1 + len(problem.constraints.bounds))
    if count < floor:
        level.next = max(entry + 1, perfect_end)
    if count < floor or not _allowed(problem, stack, depth + 1, first, end):
        return work, 0, 0
    if entry < perfect_end:
        _descend(stack, depth + 1, first, end, end, count, free, free_bits)
    else:
        kept, words = _intersect(stack, entry, first, end, perfect_end, needed, floor, free, free_bits)
        if kept >= needed and _allowed(problem, stack, depth + 1, free, free + kept):
            _settle(stack, depth + 1, free, free + kept, count, free_bits + words)
        work += (end - first) * (progress.words // 4 + 8)
    return work, 0, 0


@step
def _intersect(
    stack: Stack, entry: int, first: int, end: int, perfect_end: int, needed: int, floor: int, free: int, place: int
) -> tuple[int, int]:
    """Add entries from `free` for those of `first:end` that reach the floor together with `entry`.

    Returns their number and the words they take. The rarest go first, to give up early when too many fail.
    """
    entries, words = stack.entries, stack.progress[0].words
    own, whole, start, kept = entries.places[u(entry)], entries.counts[u(entry)], place, 0
    for other in range(end - 1, first - 1, -1):
        count = _write_both(stack, own, entries.places[u(other)], place, words) if other >= perfect_end else whole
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
def _write_both(stack: Stack, own: int, theirs: int, place: int, words: int) -> int:
    """Write the intersection of two bitsets at `place`, and return its weight."""
    if words == 1:  # The vector loop below takes longer to set up.
        stack.bits[u(place)] = both = stack.bits[u(own)] & stack.bits[u(theirs)]
        return popcount(both) << int(np.int64(stack.shifts[0]))
    total = np.uint64(0)
    for w in range(words):
        both = stack.bits[u(own + w)] & stack.bits[u(theirs + w)]
        stack.bits[u(place + w)] = both
        total += np.uint64(popcount(both)) << stack.shifts[w]
    return int(np.int64(total))


@step
def _settle(stack: Stack, depth: int, first: int, end: int, count: int, free_bits: int) -> None:
    """Put fresh entries in order and make them the deepest level."""
    _sort(stack.entries, first, end)
    perfect_end = first
    while perfect_end < end and stack.entries.counts[u(perfect_end)] == count:
        perfect_end += 1
    _descend(stack, depth, first, perfect_end, end, count, end, free_bits)


@step
def _descend(
    stack: Stack, depth: int, first: int, perfect_end: int, end: int, count: int, free: int, free_bits: int
) -> None:
    level: Level = stack.levels[depth]
    level.first, level.perfect_end, level.end = first, perfect_end, end
    level.next, level.count = first, count
    level.free, level.free_bits = free, free_bits
    stack.progress[0].depth = depth


@step
def _allowed(problem: Problem, stack: Stack, depth: int, first: int, end: int) -> bool:
    """Whether `chosen[: depth + 1]`, filled up from the entries `first:end`, may still meet the constraints."""
    needed = problem.size - depth - 1
    return can_satisfy(problem.constraints, stack.chosen, depth + 1, stack.entries.items[first:end], needed, needed)


@step
def _floor(problem: Problem, stack: Stack, bar: Bar, depth: int, first: int, end: int) -> int:
    """The count that a set needs, if it is `chosen[: depth + 1]` and some of the entries `first:end`.

    A tie is enough only if such a set precedes the bar's. For that, up to the least item at hand that the bar lacks,
    all the bar's items must be at hand, with room to take them. With no entries the test is exact.
    """
    if len(bar.items) == 0:
        return bar.least
    chosen, items, in_bar = stack.chosen, stack.entries.items, stack.scratch.in_bar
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
