"""Making a node's table of its drafts."""

import numpy as np

from basketry.core.native.jit import bare, step, u
from basketry.itemsets.utility.kernel.state import WITNESS, Demands, Draft, Frame, Scratch, Table, Workspace

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@step
def merge(source: Table, space: Workspace) -> None:
    """Drafts with the same candidates become one, with the witnesses that they share. Those with none go."""
    visit, columns, scratch = space.visit[0], space.columns, space.scratch
    bits = 1
    while 1 << bits < 2 * visit.height:
        bits += 1
    for slot in range(1 << bits):
        space.slots[u(slot)] = 0
    kept = entries = witnessed = 0
    for k in range(visit.height):
        draft = space.drafts[u(k)]
        start, stop = draft.start, draft.stop
        if start == stop:
            continue
        like = _draft_like(space, start, stop, draft.key, bits, kept)
        own = space.drafts[u(like)]
        if like == kept:
            first, witnessed = witnessed, _copy_witnesses(source, draft.row, space, witnessed)
            own.start, own.stop, own.base, own.weight = start, stop, draft.base, draft.weight
            own.first, own.last, own.key = first, witnessed, draft.key
            for at in range(start, stop):
                columns.heights[u(scratch.items[u(at)])] += 1
            kept, entries = kept + 1, entries + stop - start
        else:
            own.base, own.weight, shift = own.base + draft.base, own.weight + draft.weight, own.start - start
            for at in range(start, stop):
                scratch.values[u(at + shift)] += scratch.values[u(at)]
            if own.first < own.last:
                _intersect_witnesses(source, draft.row, space, own)
    space.state[0].work += 16 * visit.height + 4 * (entries + witnessed)
    visit.height, visit.volume = kept, entries + witnessed


@step
def _draft_like(space: Workspace, start: int, stop: int, key: int, bits: int, new: int) -> int:
    """The kept draft whose candidates are those from `start` to `stop`, or else `new`, which is entered for them."""
    items, slot = space.scratch.items, np.int64(np.uint64(key) * _MULTIPLIER >> np.uint64(64 - bits))
    while space.slots[u(slot)]:
        k = np.int64(space.slots[u(slot)] - 1)
        other = space.drafts[u(k)]
        if other.key == key and other.stop - other.start == stop - start:
            at, shift = start, other.start - start
            while at < stop and items[u(at)] == items[u(at + shift)]:
                at += 1
            if at == stop:
                return int(k)
        slot = (slot + 1) & ((1 << bits) - 1)
    space.slots[u(slot)] = new + 1
    return new


@step
def _copy_witnesses(source: Table, row: int, space: Workspace, end: int) -> int:
    if space.visit[0].witnesses:
        for at in range(source.rows.offsets[u(row)], source.rows.offsets[u(row + 1)]):
            space.scratch.witnesses[u(end)] = item = source.rows.items[u(at)]
            end += space.columns.roles[u(item)] == WITNESS
    return end


@step
def _intersect_witnesses(source: Table, row: int, space: Workspace, own: Draft) -> None:
    stamps, witnesses, end = space.columns.stamps, space.scratch.witnesses, own.first
    for at in range(own.first, own.last):
        stamps[u(witnesses[u(at)])] = 0
    for at in range(source.rows.offsets[u(row)], source.rows.offsets[u(row + 1)]):
        stamps[u(source.rows.items[u(at)])] = 1
    for at in range(own.first, own.last):
        witnesses[u(end)] = item = witnesses[u(at)]
        end += stamps[u(item)]
    own.last = end


@step
def sort_candidates(ranks: np.ndarray, demands: Demands, space: Workspace) -> None:
    """Required items first, and then the rarest, so that the children with many candidates have few rows.

    Unlike bounds, counts do not depend on how the baskets were shuffled, and so neither does the order of the answers.
    """
    columns, size = space.columns, space.visit[0].candidates
    keys, listed = columns.counts, columns.candidates
    for column in listed[:size]:
        if demands.required[u(ranks[u(column)])]:
            keys[u(column)] = -1
    gap = size
    while gap > 1:  # Shell's sort.
        gap = gap * 3 // 8 + 1 if gap > 24 else 1
        for k in range(gap, size):
            column, at = listed[u(k)], k
            while at >= gap and _precedes(keys, ranks, column, listed[u(at - gap)]):
                listed[u(at)] = listed[u(at - gap)]
                at -= gap
            listed[u(at)] = column


@step
def _precedes(keys: np.ndarray, ranks: np.ndarray, one: int, other: int) -> bool:
    return keys[u(one)] < keys[u(other)] or (keys[u(one)] == keys[u(other)] and ranks[u(one)] < ranks[u(other)])


@step
def build(ranks: np.ndarray, parent: Frame, space: Workspace) -> None:
    """Put the node's table after its parent's. The entries are sorted by going to their columns and back."""
    visit, columns, path, scratch = space.visit[0], space.columns, space.path, space.scratch
    first, width, lowest = parent.last, visit.witnesses + visit.candidates, space.path.starts[u(parent.last)]
    for place in range(width):
        column = columns.witnesses[place] if place < visit.witnesses else columns.candidates[place - visit.witnesses]
        start = path.starts[u(first + place)]
        columns.places[u(column)], path.ranks[u(first + place)] = place, ranks[u(column)]
        path.starts[u(first + place + 1)], columns.heights[u(column)] = start + columns.heights[u(column)], start
    for k in range(visit.height):
        draft, row = space.drafts[u(k)], parent.rows + k
        end = path.rows.offsets[u(row)]
        for at in range(draft.first, draft.last):
            path.rows.items[u(end)] = columns.places[u(scratch.witnesses[u(at)])]
            end += 1
        for at in range(draft.start, draft.stop):
            item = u(scratch.items[u(at)])
            to = columns.heights[item]
            path.holders[u(to)], scratch.by_column[u(to - lowest)], columns.heights[item] = (
                row,
                scratch.values[at],
                to + 1,
            )
        path.rows.offsets[u(row + 1)] = draft.stop = end + draft.stop - draft.start
        path.rows.weights[u(row)], path.bases[u(row)], draft.top = draft.weight, draft.base, draft.base
    for place in range(width - 1, visit.witnesses - 1, -1):
        _fill_column(path, first, place, scratch, lowest, space.drafts, parent.rows)


@step
def _fill_column(
    path: Table, first: int, place: int, scratch: Scratch, lowest: int, drafts: np.ndarray, rows: int
) -> None:
    """Rows are filled from their ends. So a draft's top is of just the later columns, as the column's bound needs."""
    bound = 0
    for at in range(path.starts[u(first + place)], path.starts[u(first + place + 1)]):
        draft, value = drafts[u(path.holders[u(at)] - rows)], scratch.by_column[u(at - lowest)]
        entry, top = draft.stop - 1, draft.top
        path.rows.items[u(entry)], path.values[u(entry)] = place, value
        bound += max(top + value, 0)
        draft.stop, draft.top = entry, top + max(value, 0)
    path.bounds[u(first + place)] = bound


@bare
def bound_columns(table: Table) -> None:
    """Sum the bounds of a table that was made outside the search."""
    for row in range(len(table.bases)):
        top = table.bases[row]
        for at in range(table.rows.offsets[row + 1] - 1, table.rows.offsets[row] - 1, -1):
            table.bounds[u(table.rows.items[u(at)])] += max(top + table.values[u(at)], 0)
            top += max(table.values[u(at)], 0)
