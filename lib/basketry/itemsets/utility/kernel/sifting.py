"""Which items matter below a node: its candidates, and for closed sets its witnesses.

An item is perfect for a node if all its baskets hold it. No closed set leaves one out, so a perfect candidate is
absorbed into the node, and a perfect witness ends it. In a hierarchy an item stands for its ancestors too, so neither
holds while one of its descendants is a candidate.
"""

from typing import Any

import numpy as np

from basketry.core.mining.constraints.kernel import can_hold
from basketry.core.native.jit import prefetch, step, u
from basketry.itemsets.utility.kernel.state import ABSORBED, CANDIDATE, GONE, WITNESS, Demands, Table, Workspace

_AHEAD = 6
_WORTH_A_ROUND = 16
"""The tops are summed again if one part in so many of the entries has gone."""


@step
def survey(source: Table, first: int, column: int, space: Workspace) -> None:
    """Draft the rows of a child, and give each later column its count and its bound."""
    state, visit, columns = space.state[0], space.visit[0], space.columns
    offsets, items, values = source.rows.offsets, source.rows.items, source.values
    room, start = state.max_size - visit.size, source.starts[u(first + column)]
    height = source.starts[u(first + column + 1)] - start
    touched = count = value = later = volume = 0
    for k in range(height):
        if k + 2 * _AHEAD < height:
            _fetch(source, source.holders[u(start + k + _AHEAD)], source.holders[u(start + k + 2 * _AHEAD)])
        draft, row = space.drafts[u(k)], np.int64(source.holders[u(start + k)])
        stop, weight = offsets[u(row + 1)], source.rows.weights[u(row)]
        entry, rest = stop - 1, 0
        while items[u(entry)] != column:
            rest += max(values[u(entry)], 0)
            entry -= 1
        base = source.bases[u(row)] + values[u(entry)]
        top = _top(base, rest, values, entry + 1, stop, room)
        draft.row, draft.entry, draft.start, draft.stop = row, entry, entry + 1, stop
        draft.base, draft.top, draft.weight = base, top, weight
        for at in range(entry + 1, stop):
            item = u(items[u(at)])
            columns.touched[u(touched)] = item
            touched += columns.counts[item] == 0
            columns.counts[item] += weight
            columns.bounds[item] += top
        count, value, later, volume = count + weight, value + base, later + stop - entry, volume + stop - offsets[row]
    visit.height, visit.touched, visit.count, visit.value = height, touched, count, value
    visit.volume = volume if state.closed else later
    state.work += 8 * height + 2 * later


@step
def _fetch(source: Table, soon: int, later: int) -> None:
    """A column's rows lie far apart. One of them is asked for, and where another ends."""
    stop = source.rows.offsets[u(soon + 1)]
    prefetch(source.rows.items, stop - 1)
    prefetch(source.values, stop - 1)
    prefetch(source.values, stop - 9)
    prefetch(source.rows.offsets, later + 1)
    prefetch(source.rows.weights, later)
    prefetch(source.bases, later)


@step
def _top(base: int, rest: int, values: np.ndarray, start: int, stop: int, room: int) -> int:
    """`rest` is the sum of the positive values. With room for only some, none but the best beats the second best."""
    if stop - start > room:
        best = second = 0
        for at in range(start, stop if room else start):
            best, second = max(best, values[u(at)]), max(second, min(best, values[u(at)]))
        if float(room) * second < rest:
            rest = min(rest, best + (room - 1) * second)
    return max(base + rest, 0)


@step
def choose_candidates(ranks: np.ndarray, demands: Demands, space: Workspace) -> bool:
    """Give the surveyed columns their roles. Returns whether that took away enough to lower the tops."""
    state, visit, columns = space.state[0], space.visit[0], space.columns
    size, kept, witnesses, before, after = visit.size, 0, 0, 0.0, 0.0
    for column in columns.touched[: visit.touched]:
        rank, count = ranks[u(column)], columns.counts[u(column)]
        before += count
        if columns.bounds[u(column)] < state.floor or count < state.min_count:
            continue
        if _above_chosen(demands.spans, space, rank):
            continue
        allowed = size < state.max_size and not _below_chosen(demands.spans, space, rank)
        if allowed and can_hold(demands.constraints, space.chosen, size, rank):
            columns.roles[u(column)], columns.candidates[u(kept)] = CANDIDATE, column
            kept, after = kept + 1, after + count
        elif state.closed:
            columns.witnesses[u(witnesses)] = column
            witnesses += 1
    visit.candidates, visit.witnesses = kept, witnesses
    state.work += visit.touched * (1 + size * (len(demands.constraints.bounds) + (len(demands.spans) > 0)))
    return _WORTH_A_ROUND * (before - after) > before


@step
def absorb_perfect(ranks: np.ndarray, demands: Demands, space: Workspace) -> None:
    """They stay in the list of candidates until it is narrowed, and so do their ancestors, which go."""
    visit, columns, spans = space.visit[0], space.columns, demands.spans
    for column in columns.candidates[: visit.candidates]:
        if columns.counts[u(column)] == visit.count and not _above_candidate(spans, ranks, space, ranks[u(column)]):
            columns.roles[u(column)], space.chosen[u(visit.size)] = ABSORBED, ranks[u(column)]
            visit.size += 1
    for column in columns.candidates[: visit.candidates if len(spans) else 0]:
        if _above_chosen(spans, space, ranks[u(column)]):
            columns.roles[u(column)] = GONE
        elif columns.roles[u(column)] == CANDIDATE and columns.counts[u(column)] == visit.count:
            visit.closed = False


@step
def narrow(source: Table, space: Workspace, again: bool) -> None:
    """Move the drafts to the scratch with only their candidates, of which those that fall below the floor go too."""
    state, visit, columns = space.state[0], space.visit[0], space.columns
    items, values = source.rows.items, source.values
    while True:
        if again:
            for column in columns.candidates[: visit.candidates]:
                columns.bounds[u(column)] = 0
        _sift(items, values, space, again)
        items, values = space.scratch.items, space.scratch.values
        kept, before, lost = 0, 0.0, 0.0
        for column in columns.candidates[: visit.candidates]:
            before += columns.counts[u(column)]
            if columns.roles[u(column)] != CANDIDATE:
                columns.roles[u(column)] = GONE
            elif columns.bounds[u(column)] < state.floor:
                columns.roles[u(column)] = GONE
                lost += columns.counts[u(column)]
            else:
                columns.candidates[u(kept)] = column
                kept += 1
        visit.candidates, again = kept, _WORTH_A_ROUND * lost > before
        if not kept or not lost:
            return


@step
def _sift(items: np.ndarray, values: np.ndarray, space: Workspace, summing: bool) -> None:
    state, visit, columns, scratch = space.state[0], space.visit[0], space.columns, space.scratch
    room, end, value, work = state.max_size - visit.size, 0, 0, 0
    for k in range(visit.height):
        draft = space.drafts[u(k)]
        start, base, rest, key = end, draft.base, 0, 0
        for at in range(draft.start, draft.stop):
            item, own = items[u(at)], values[u(at)]
            role: Any = np.int64(columns.roles[u(item)])  # None is a witness yet, so it is a bit or none.
            scratch.items[u(end)], scratch.values[u(end)] = item, own
            end += role & CANDIDATE
            rest += max(own, 0) & -(role & CANDIDATE)
            base += own & -(role >> 1)
            key += _share_of_key(item) & -(role & CANDIDATE)
        work += 8 + draft.stop - draft.start
        top = _top(base, rest, scratch.values, start, end, room)
        draft.start, draft.stop, draft.base, draft.top = start, end, base, top
        draft.key, value = key, value + base
        if summing:
            for at in range(start, end):
                columns.bounds[u(scratch.items[u(at)])] += top
    visit.value = value
    state.work += work + end


@step
def _share_of_key(item: int) -> int:
    """Cheap, and with few collisions among the sums for the low numbers of a dense table."""
    return int(np.int64(item) + 1 << (item & 31))


@step
def choose_witnesses(source: Table, ranks: np.ndarray, demands: Demands, space: Workspace) -> bool:
    """List the columns that may be perfect for an answer below the node. False if one is for them all."""
    state, visit, columns, items = space.state[0], space.visit[0], space.columns, source.rows.items
    listed = visit.witnesses
    for k in range(visit.height):
        draft = space.drafts[u(k)]
        weight, top = draft.weight, draft.top
        for at in range(source.rows.offsets[u(draft.row)], draft.entry):
            item = u(items[u(at)])
            columns.witnesses[u(listed)] = item
            listed += columns.counts[item] == 0
            columns.counts[item] += weight
            columns.bounds[item] += top
    for column in columns.witnesses[visit.witnesses : listed]:
        columns.touched[u(visit.touched)] = column
        visit.touched += 1
    state.work += visit.volume
    visit.witnesses = 0
    for column in columns.witnesses[:listed]:
        rank, count = ranks[u(column)], columns.counts[u(column)]
        if columns.bounds[u(column)] < state.floor or count < state.min_count:
            continue
        if _above_chosen(demands.spans, space, rank):
            continue
        if count == visit.count:
            visit.closed = False
            if not _above_candidate(demands.spans, ranks, space, rank):
                return False
        columns.roles[u(column)], columns.witnesses[u(visit.witnesses)] = WITNESS, column
        visit.witnesses += 1
    return True


@step
def forget(space: Workspace) -> None:
    columns = space.columns
    for column in columns.touched[: space.visit[0].touched]:
        at = u(column)
        columns.roles[at] = columns.counts[at] = columns.bounds[at] = columns.heights[at] = 0


@step
def _is_above(spans: np.ndarray, one: int, other: int) -> bool:
    return bool(spans[u(one), 0] < spans[u(other), 0] < spans[u(one), 1])


@step
def _above_chosen(spans: np.ndarray, space: Workspace, rank: int) -> bool:
    found = False
    for k in range(space.visit[0].size if len(spans) else 0):
        found |= _is_above(spans, rank, space.chosen[u(k)])
    return found


@step
def _below_chosen(spans: np.ndarray, space: Workspace, rank: int) -> bool:
    found = False
    for k in range(space.visit[0].size if len(spans) else 0):
        found |= _is_above(spans, space.chosen[u(k)], rank)
    return found


@step
def _above_candidate(spans: np.ndarray, ranks: np.ndarray, space: Workspace, rank: int) -> bool:
    found = False
    for k in range(space.visit[0].candidates if len(spans) else 0):
        found |= _is_above(spans, rank, ranks[u(space.columns.candidates[u(k)])])
    return found
