"""Sparse nodes: each basket is a list of entries, and each candidate lists the baskets that hold it.

A child costs only the baskets that hold its item, as in LCM's occurrence deliver.
"""

from typing import Any

from basketry.itemsets.kernel.machine import fetch, int32s, int64s
from basketry.itemsets.kernel.state import LISTS, MAXIMAL, Node, Walk, cramped, fill, reserve
from basketry.jit import step

_AHEAD = 12


@step
def survey(walk: Walk, parent: Node, child: Node, place: int) -> tuple[int, int]:
    """Count the parent's entries in the child. Returns how many later ones are frequent, and the top earlier count.

    The later ones go to `walk.places`, and the earlier ones become the child's first entries.
    """
    tally, touched, weights, places = int64s(walk.tally), int64s(walk.keys), int64s(walk.weights), int64s(walk.places)
    seen = _tally(walk, parent, child, place)
    tally[place] = 0
    min_count, frequent = walk.min_count, 0
    for k in range(seen):
        entry = touched[k]
        touched[frequent], weights[entry] = entry, tally[entry]
        frequent += tally[entry] >= min_count
        tally[entry] = 0
    names, handles, known = int64s(child.names), int64s(child.handles), int64s(parent.names)
    later = earlier = highest = 0
    for k in range(frequent):
        entry = touched[k]
        places[later], names[earlier], handles[earlier] = entry, known[entry], entry
        highest = max(highest, weights[entry] * (entry < place))
        later += entry > place
        earlier += entry < place
    child.first, child.live = 0, earlier if walk.kind <= MAXIMAL else 0
    walk.work += 2 * child.volume
    return later, highest


@step
def _tally(walk: Walk, parent: Node, child: Node, place: int) -> int:
    """Sum the child's baskets into `walk.tally`, and list the entries that occur in `walk.keys`."""
    tally, touched = int64s(walk.tally), int64s(walk.keys)
    offsets, items, weights = int64s(parent.offsets), int32s(parent.items), int64s(parent.weights)
    holders, start, stop = int32s(parent.holders), int64s(parent.starts)[place], int64s(parent.starts)[place + 1]
    crowded = 4 * (stop - start) > parent.end
    seen = volume = 0
    for h in range(start, stop):
        far, near = holders[min(h + 2 * _AHEAD, stop - 1)], holders[min(h + _AHEAD, stop - 1)]
        fetch(parent.offsets + 8 * far)
        fetch(parent.items + 4 * offsets[near])
        fetch(parent.items + 4 * offsets[near + 1] - 4)
        row = holders[h]
        weight = weights[row] if parent.weights else 1
        volume += offsets[row + 1] - offsets[row]
        if crowded:
            for at in range(offsets[row], offsets[row + 1]):
                tally[items[at]] += weight
        else:
            for at in range(offsets[row], offsets[row + 1]):
                entry = items[at]
                touched[seen] = entry
                seen += tally[entry] == 0
                tally[entry] += weight
    if crowded:
        for entry in range(parent.end):
            touched[entry] = entry
        seen = parent.end
    child.height, child.volume = stop - start, volume
    return seen


@step
def project(walk: Walk, parent: Node, child: Node, place: int) -> None:
    """Give the child its baskets, over its own entries. One without a candidate matters to no descendant."""
    child.form = LISTS
    child.offsets, child.items = reserve(child, child.height + 1), reserve(child, child.volume // 2 + 1)
    child.weights = reserve(child, child.height) if parent.weights else 0
    if cramped(child):
        return
    slots, handles, live = int64s(walk.slots), int64s(child.handles), child.live
    for entry in range(child.end):
        slots[handles[entry]] = entry + 1
    offsets, items, holders = int64s(parent.offsets), int32s(parent.items), int32s(parent.holders)
    new_offsets, new_items = int64s(child.offsets), int32s(child.items)
    height = volume = new_offsets[0] = 0
    for h in range(int64s(parent.starts)[place], int64s(parent.starts)[place + 1]):
        row, end, last = holders[h], volume, 0
        for at in range(offsets[row], offsets[row + 1]):
            slot = slots[items[at]]
            new_items[end] = slot - 1
            end += slot > 0
            last = max(last, slot)
        if child.weights:
            int64s(child.weights)[height] = int64s(parent.weights)[row]
        new_offsets[height + 1] = end
        volume = end if last > live else volume
        height += last > live
    for entry in range(child.end):
        slots[handles[entry]] = 0
    walk.work += 2 * child.volume
    child.height, child.volume = height, volume


@step
def index(walk: Walk, node: Node, wanted: Any) -> None:
    """List the holders of the entries that are marked 1."""
    offsets, items, cursors = int64s(node.offsets), int32s(node.items), int64s(walk.keys)
    node.starts = reserve(node, node.end + 1)
    if cramped(node):
        return
    starts, sizes = int64s(node.starts), int64s(walk.sorted)
    fill(sizes, node.end, 0)
    for at in range(node.volume):
        sizes[items[at]] += 1
    # A cursor is twice a position, plus 1 if it moves. Those that do not all write to position 0.
    starts[0] = 1
    for entry in range(node.end):
        starts[entry + 1] = starts[entry] + wanted[entry] * sizes[entry]
        cursors[entry] = wanted[entry] * (2 * starts[entry] + 1)
    node.holders = reserve(node, starts[node.end] // 2 + 1)
    if cramped(node):
        return
    holders = int32s(node.holders)
    for row in range(node.height):
        for at in range(offsets[row], offsets[row + 1]):
            cursor = cursors[items[at]]
            holders[cursor >> 1] = row
            cursors[items[at]] = cursor + 2 * (cursor & 1)
