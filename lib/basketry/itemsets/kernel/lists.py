"""Sparse nodes: each basket is a list of entries, and each candidate lists the baskets that hold it.

A child costs only the baskets that hold its item, as in LCM's occurrence deliver. They are first copied end to end,
each followed by a mark, so that the passes over them are flat loops: the end of a short basket is a branch that no
CPU predicts.
"""

from typing import Any

from basketry.core.native.jit import mix, popcount, step, u
from basketry.core.native.vectors import (
    LANES,
    below,
    compress,
    counting_from,
    fetch,
    int32s,
    int64s,
    load,
    popcounts,
    splat,
    store,
)
from basketry.itemsets.kernel.state import LISTS, MAXIMAL, Node, Walk, cramped, fill, reserve

_AHEAD = 12
_STRIDE = 4 * LANES
"""How many items are copied at a time."""
_KEPT, _CANDIDATE, _MARK = 1, 2, 4
_TALLIED = (1 << 27) - 1
_MANY = 192
"""So many items make a basket long, and so many entries are worth searching for twins."""


@step
def survey(walk: Walk, parent: Node, child: Node, place: int) -> tuple[int, int]:
    """Count the parent's entries in the child. Returns how many later ones are frequent, and the top earlier count.

    The later ones go to `walk.places`, and the earlier ones become the child's first entries.
    """
    _gather(parent, child, place)
    if cramped(child):
        return 0, 0
    tally, touched, weights, places = int64s(walk.tally), int64s(walk.keys), int64s(walk.weights), int64s(walk.places)
    scattered = parent.end > 6 * child.volume
    seen = _tally(walk, parent, child, place, scattered)
    tally[place] = tally[parent.end] = 0
    in_bits = fits_a_word(parent, child)
    frequent = _drain_touched(walk, seen, in_bits) if scattered else _drain_all(walk, parent.end, in_bits)
    if walk.kind <= MAXIMAL and frequent >= _MANY and (in_bits or _mark_long(walk, parent, child, place, frequent)):
        frequent = _drop_twins(walk, place, frequent)
    names, handles, known = int64s(child.names), int64s(child.handles), int64s(parent.names)
    later = earlier = highest = 0
    for k in range(frequent):
        entry = touched[k]
        places[later], names[earlier], handles[earlier] = entry, known[entry], entry
        highest = max(highest, weights[entry] * (entry < place))
        later += entry > place
        earlier += entry < place
    child.live = earlier if walk.kind <= MAXIMAL else 0
    walk.work += child.volume
    return later, highest


@step
def fits_a_word(parent: Node, child: Node) -> bool:
    """If so, the survey leaves each entry's baskets as bits in `walk.words`, and no projection is needed."""
    return child.height <= 64 and not parent.weights


@step
def are_twins(node: Node, one: int, other: int) -> bool:
    """Whether an entry has the holders of another, which must be among those that are listed."""
    starts, holders = int64s(node.starts), int32s(node.holders)
    size, same = starts[other + 1] - starts[other], 0
    if starts[one + 1] - starts[one] == size:
        while same < size and holders[starts[one] + same] == holders[starts[other] + same]:
            same += 1
    return same == size


@step
def _copy(source: int, target: int, size: int) -> None:
    """Copy items from one address to another, in whole strides and one at least."""
    for at in range(0, size // 2 + 1, _STRIDE // 2):
        store(int64s(target), at, load(int64s(source), at))
        store(int64s(target), at + LANES, load(int64s(source), at + LANES))


@step
def _gather(parent: Node, child: Node, place: int) -> None:
    """Put the baskets that hold an entry in `child.items`. The mark is the number after the last entry's."""
    offsets, items, holders = int64s(parent.offsets), parent.items, int32s(parent.holders)
    start, stop = int64s(parent.starts)[place], int64s(parent.starts)[place + 1]
    out, room, readable, mark = child.used, (child.limit - child.used) // 4 - 2 * _STRIDE, parent.volume, parent.end
    volume = 0
    for h in range(start, stop):
        fetch(parent.offsets + 8 * holders[min(h + 2 * _AHEAD, stop - 1)])
        soon = items + 4 * offsets[holders[min(h + _AHEAD, stop - 1)]]
        fetch(soon), fetch(soon + 64), fetch(soon + 127)
        first, last = offsets[holders[h]], offsets[holders[h] + 1]
        if volume + last - first < room:
            if last + _STRIDE <= readable:
                _copy(items + 4 * first, out + 4 * volume, last - first)
            else:
                for k in range(last - first):
                    int32s(out)[volume + k] = int32s(items)[first + k]
            int32s(out)[volume + last - first] = mark
        volume += last - first + 1
    child.height, child.volume, child.items = stop - start, volume, reserve(child, volume // 2 + _STRIDE + 1)


@step
def _tally(walk: Walk, parent: Node, child: Node, place: int, scattered: bool) -> int:
    """Sum the gathered baskets into `walk.tally`: their weights, or a bit for each.

    If they touch few of the entries, list those in `walk.keys`, and return how many.
    """
    tally, touched, items, mark = int64s(walk.tally), int64s(walk.keys), int32s(child.items), parent.end
    seen, amount, holder = 0, 1, int64s(parent.starts)[place]
    in_bits = fits_a_word(parent, child)
    if parent.weights:
        for at in range(child.volume):
            seen = _add(tally, items[at], _weight(parent, holder), touched, seen)
            holder += items[at] == mark
    elif scattered:
        for at in range(child.volume):
            entry = items[at]
            seen = _add(tally, entry, amount, touched, seen)
            amount <<= (entry == mark) & in_bits
    else:
        for at in range(child.volume):
            entry = items[at]
            tally[entry] += amount
            amount <<= (entry == mark) & in_bits
    return seen


@step
def _add(tally: Any, entry: int, amount: int, touched: Any, seen: int) -> int:
    touched[seen] = entry
    seen += tally[entry] == 0
    tally[entry] += amount
    return seen


@step
def _drain_touched(walk: Walk, seen: int, in_bits: bool) -> int:
    """Move the tally to `walk.weights` and `walk.words`. Returns how many entries are frequent: see `walk.keys`."""
    tally, touched, weights, words = int64s(walk.tally), int64s(walk.keys), int64s(walk.weights), int64s(walk.words)
    min_count, frequent = walk.min_count, 0
    for k in range(seen):
        entry = touched[k]
        count = popcount(tally[entry]) if in_bits else tally[entry]
        touched[frequent], weights[entry], words[entry], tally[entry] = entry, count, tally[entry], 0
        frequent += count >= min_count
    return frequent


@step
def _drain_all(walk: Walk, entries: int, in_bits: bool) -> int:
    tally, keys, weights, words = int64s(walk.tally), int64s(walk.keys), int64s(walk.weights), int64s(walk.words)
    rare, frequent = splat(walk.min_count - 1), 0
    for at in range(0, entries, LANES):
        sums = store(words, at, load(tally, at))
        kept = below(rare, store(weights, at, popcounts(sums) if in_bits else sums))
        store(tally, at, splat(0)), store(keys, frequent, compress(kept, counting_from(at)))
        frequent += popcount(kept)
    return frequent


@step
def _mark_long(walk: Walk, parent: Node, child: Node, place: int, frequent: int) -> bool:
    """If a few baskets are long, give each a bit in `walk.words`. The sign bit stands for all the short ones."""
    offsets, holders = int64s(parent.offsets), int32s(parent.holders + 4 * int64s(parent.starts)[place])
    words, items, long, at = int64s(walk.words), int32s(child.items), 0, 0
    for row in range(child.height):
        long += offsets[holders[row] + 1] - offsets[holders[row]] >= _MANY
    if not 0 < long < 64:
        return False
    for k in range(frequent):
        words[int64s(walk.keys)[k]] = 0
    for row in range(child.height):
        length = offsets[holders[row] + 1] - offsets[holders[row]]
        long -= length >= _MANY
        bit = 1 << (long if length >= _MANY else 63)
        for k in range(at, at + length):
            words[items[k]] |= bit
        at += length + 1
    return True


@step
def _drop_twins(walk: Walk, place: int, frequent: int) -> int:
    """Drop the entries that have the baskets of an earlier one. Returns how many are left.

    No closed or maximal set below can hold such an entry, and whatever it would refute, the earlier one does.
    """
    keys, words, owners, kept = int64s(walk.keys), int64s(walk.words), int64s(walk.buckets), 0
    fill(owners, 256, -1)
    for k in range(frequent):
        if keys[k] < place and words[keys[k]] > 0:
            owners[mix(u(words[keys[k]])) >> u(56)] = keys[k]
    for k in range(frequent):
        entry = keys[kept] = keys[k]
        owner = owners[mix(u(words[entry])) >> u(56)]
        kept += owner < 0 or owner == entry or words[owner] != words[entry]
    return kept


@step
def _weight(node: Node, holder: int) -> int:
    return int64s(node.weights)[int32s(node.holders)[holder]]


@step
def project(walk: Walk, parent: Node, child: Node, place: int) -> None:
    """Make the gathered baskets the child's, over its entries. One without a candidate matters to no descendant."""
    gathered, height, child.form = child.items, child.height, LISTS
    child.offsets = reserve(child, height + 1)
    child.weights = reserve(child, height) if parent.weights else 0
    if cramped(child):
        return
    ends = int64s(child.offsets + 8)
    child.items = reserve(child, _renumber(walk, parent, child, ends) // 2 + _STRIDE)
    if cramped(child):
        return
    offsets, holder = int64s(child.offsets), int64s(parent.starts)[place]
    kept = volume = before = offsets[0] = 0
    for row in range(height):
        after = ends[row]
        size, useful = (after >> 27) - (before >> 27), (after ^ before) & _TALLIED != 0
        _copy(gathered + 4 * (before >> 27), child.items + 4 * volume, size)
        if child.weights:
            int64s(child.weights)[kept] = _weight(parent, holder + row)
        volume += size * useful
        offsets[kept + 1], before = volume, after
        kept += useful
    walk.work += child.volume
    child.height, child.volume = kept, volume


@step
def _renumber(walk: Walk, parent: Node, child: Node, ends: Any) -> int:
    """Leave only the child's entries in the gathered baskets, under their new numbers. Returns how many are left.

    `ends[row]` gets where the row ends, above a running tally of the candidates.
    """
    slots, handles, items = int64s(walk.slots), int64s(child.handles), int32s(child.items)
    for entry in range(child.end):
        slots[handles[entry]] = entry << 3 | _CANDIDATE * (entry >= child.live) | _KEPT
    slots[parent.end] = _MARK
    row = volume = candidates = 0
    for at in range(child.volume):
        slot = slots[items[at]]
        items[volume] = slot >> 3
        volume += slot & _KEPT
        candidates += slot & _CANDIDATE
        ends[row] = volume << 27 | candidates & _TALLIED
        row += slot >> 2 & 1
    for entry in range(child.end):
        slots[handles[entry]] = 0
    slots[parent.end] = 0
    return volume


@step
def index(walk: Walk, node: Node, wanted: Any) -> None:
    """List the holders of the entries that are marked 1."""
    offsets, items, cursors = int64s(node.offsets), int32s(node.items), int64s(walk.keys)
    node.starts = reserve(node, node.end + 1)
    if cramped(node):
        return
    starts, sizes = int64s(node.starts), int64s(node.counts if node.size == 0 and not node.weights else walk.sorted)
    if node.size or node.weights:  # Else they are the root's counts.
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
