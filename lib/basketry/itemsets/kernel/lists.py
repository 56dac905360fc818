"""Sparse nodes: each basket is a list of entries, and each candidate lists the baskets that hold it.

A child costs only the baskets that hold its item, as in LCM's occurrence deliver. They are first copied end to end,
each followed by a mark, so that the passes over them are flat loops: the end of a short basket is a branch that no
CPU predicts.
"""

from basketry.core.native.jit import mix, popcount, prefetch, step, u
from basketry.core.native.pointers import Int32s, Int64s, as_int32s, part
from basketry.core.native.vectors import VECTOR_WORDS, append, below, counting_from, load, popcounts, splat, store
from basketry.itemsets.kernel.state import LISTS, Node, Walk, cramped, fill, reserve, takes_closures

_AHEAD = 12
_STRIDE = 4 * VECTOR_WORDS
"""How many items are copied at a time."""
_KEPT, _CANDIDATE, _MARK = 1, 2, 4
_TALLY_BITS = 27
_MANY = 192
"""So many items make a basket long, and so many entries are worth searching for twins."""


@step
def survey(walk: Walk, parent: Node, child: Node, place: int) -> tuple[int, int]:
    """Count the parent's entries in the child. Returns how many later ones are frequent, and the top earlier count.

    The later ones go to `walk.later`, and the earlier ones become the child's first entries.
    """
    _gather(parent, child, place)
    if cramped(child):
        return 0, 0
    tally, touched, counts, places = walk.tally, walk.touched, walk.counts, walk.later
    scattered = parent.end > 6 * child.volume
    seen = _tally(walk, parent, child, place, scattered)
    tally[place] = tally[parent.end] = 0
    in_bits = fits_a_word(walk, child)
    frequent = _drain_touched(walk, seen, in_bits) if scattered else _drain_all(walk, parent.end, in_bits)
    if takes_closures(walk) and frequent >= _MANY and (in_bits or _mark_long(walk, parent, child, place, frequent)):
        frequent = _drop_twins(walk, place, frequent)
    ranks, handles, known = child.ranks, child.handles, parent.ranks
    later = earlier = highest = 0
    for k in range(frequent):
        entry = touched[k]
        places[later], ranks[earlier], handles[earlier] = entry, known[entry], entry
        highest = max(highest, counts[entry] * (entry < place))
        later += entry > place
        earlier += entry < place
    child.live = earlier if takes_closures(walk) else 0
    walk.work += child.volume
    return later, highest


@step
def fits_a_word(walk: Walk, child: Node) -> bool:
    """If so, the survey leaves each entry's baskets as bits in `walk.bitsets`, and no projection is needed."""
    return child.height <= 64 and not walk.weighted


@step
def are_twins(node: Node, one: int, other: int) -> bool:
    """Whether an entry has the occurrences of another, which must be among those that are listed."""
    starts, occurrences = node.starts, node.occurrences
    size, same = starts[other + 1] - starts[other], 0
    if starts[one + 1] - starts[one] == size:
        while same < size and occurrences[starts[one] + same] == occurrences[starts[other] + same]:
            same += 1
    return same == size


@step
def length_of(node: Node, occurrence: int) -> int:
    """The number of entries in the basket of an occurrence."""
    row = node.occurrences[occurrence]
    return node.offsets[row + 1] - node.offsets[row]


@step
def _copy(source: Int32s, target: Int32s, size: int) -> None:
    """Copy items in whole strides, and one at least."""
    for at in range(0, size + 1, _STRIDE):
        store(target, at, load(source, at))
        store(target, at + _STRIDE // 2, load(source, at + _STRIDE // 2))


@step
def _gather(parent: Node, child: Node, place: int) -> None:
    """Put the baskets that hold an entry in `child.gathered`. The mark is the number after the last entry's."""
    offsets, items, occurrences = parent.offsets, parent.items, parent.occurrences
    start, stop, free = parent.starts[place], parent.starts[place + 1], child.limit - child.used
    out, room = as_int32s(part(child.block, child.used, free)), 2 * free - 2 * _STRIDE
    readable, mark, volume = parent.volume, parent.end, 0
    for at in range(start, stop):
        prefetch(offsets, occurrences[min(at + 2 * _AHEAD, stop - 1)])
        soon = items + offsets[occurrences[min(at + _AHEAD, stop - 1)]]
        for ahead in (0, _STRIDE // 2, _STRIDE - 1):
            prefetch(soon, ahead)
        first, last = offsets[occurrences[at]], offsets[occurrences[at] + 1]
        if volume + last - first < room:
            if last + _STRIDE <= readable:
                _copy(items + first, out + volume, last - first)
            else:
                for k in range(last - first):
                    out[volume + k] = items[first + k]
            out[volume + last - first] = mark
        volume += last - first + 1
    child.height, child.volume = stop - start, volume
    child.gathered = as_int32s(reserve(child, volume // 2 + _STRIDE + 1))


@step
def _tally(walk: Walk, parent: Node, child: Node, place: int, scattered: bool) -> int:
    """Sum the gathered baskets into `walk.tally`: their weights, or a bit for each.

    If they touch few of the entries, list those in `walk.touched`, and return how many.
    """
    tally, touched, items, mark = walk.tally, walk.touched, child.gathered, parent.end
    seen, addend, occurrence = 0, 1, parent.starts[place]
    in_bits = fits_a_word(walk, child)
    if walk.weighted:
        for at in range(child.volume):
            seen = _add(tally, items[at], _weight(parent, occurrence), touched, seen)
            occurrence += items[at] == mark
    elif scattered:
        for at in range(child.volume):
            entry = items[at]
            seen = _add(tally, entry, addend, touched, seen)
            addend <<= (entry == mark) & in_bits
    else:
        for at in range(child.volume):
            entry = items[at]
            tally[entry] += addend
            addend <<= (entry == mark) & in_bits
    return seen


@step
def _add(tally: Int64s, entry: int, addend: int, touched: Int64s, seen: int) -> int:
    touched[seen] = entry
    seen += tally[entry] == 0
    tally[entry] += addend
    return seen


@step
def _drain_touched(walk: Walk, seen: int, in_bits: bool) -> int:
    """Move the tally to `walk.counts` and `walk.bitsets`. Returns how many entries are frequent: see `walk.touched`."""
    tally, touched, counts, words = walk.tally, walk.touched, walk.counts, walk.bitsets
    min_count, frequent = walk.min_count, 0
    for k in range(seen):
        entry = touched[k]
        count = popcount(tally[entry]) if in_bits else tally[entry]
        touched[frequent], counts[entry], words[entry], tally[entry] = entry, count, tally[entry], 0
        frequent += count >= min_count
    return frequent


@step
def _drain_all(walk: Walk, entries: int, in_bits: bool) -> int:
    tally, touched, counts, words = walk.tally, walk.touched, walk.counts, walk.bitsets
    rare, frequent = splat(walk.min_count - 1), 0
    for at in range(0, entries, VECTOR_WORDS):
        sums = store(words, at, load(tally, at))
        kept = below(rare, store(counts, at, popcounts(sums) if in_bits else sums))
        store(tally, at, splat(0))
        frequent = append(touched, frequent, kept, counting_from(at))
    return frequent


@step
def _mark_long(walk: Walk, parent: Node, child: Node, place: int, frequent: int) -> bool:
    """If a few baskets are long, give each a bit in `walk.bitsets`. The sign bit stands for all the short ones."""
    words, items, start, long, at = walk.bitsets, child.gathered, parent.starts[place], 0, 0
    for row in range(child.height):
        long += length_of(parent, start + row) >= _MANY
    if not 0 < long < 64:
        return False
    for k in range(frequent):
        words[walk.touched[k]] = 0
    for row in range(child.height):
        length = length_of(parent, start + row)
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
    touched, words, owners, kept = walk.touched, walk.bitsets, walk.owners, 0
    fill(owners, 256, -1)
    for k in range(frequent):
        if touched[k] < place and words[touched[k]] > 0:
            owners[_byte_hash(words[touched[k]])] = touched[k]
    for k in range(frequent):
        entry = touched[kept] = touched[k]
        owner = owners[_byte_hash(words[entry])]
        kept += owner < 0 or owner == entry or words[owner] != words[entry]
    return kept


@step
def _byte_hash(word: int) -> int:
    return mix(u(word)) >> u(56)


@step
def _weight(node: Node, occurrence: int) -> int:
    return node.weights[node.occurrences[occurrence]]


@step
def project(walk: Walk, parent: Node, child: Node, place: int) -> None:
    """Make the gathered baskets the child's, over its entries. One without a candidate matters to no descendant."""
    height, weighted, child.form = child.height, walk.weighted, LISTS
    ends, offsets, weights = reserve(child, height), reserve(child, height + 1), reserve(child, height * weighted)
    if cramped(child):
        return
    items = as_int32s(reserve(child, _renumber(walk, parent, child, ends) // 2 + _STRIDE))
    if cramped(child):
        return
    gathered, start = child.gathered, parent.starts[place]
    kept = volume = before = offsets[0] = 0
    for row in range(height):
        after = ends[row]
        size, useful = _items_until(after) - _items_until(before), _has_candidates(before, after)
        _copy(gathered + _items_until(before), items + volume, size)
        if weighted:
            weights[kept] = _weight(parent, start + row)
        volume += size * useful
        offsets[kept + 1], before = volume, after
        kept += useful
    walk.work += child.volume
    child.offsets, child.items, child.weights, child.height, child.volume = offsets, items, weights, kept, volume


@step
def _renumber(walk: Walk, parent: Node, child: Node, ends: Int64s) -> int:
    """Leave only the child's entries in the gathered baskets, under their new numbers. Returns how many are left."""
    slots, handles, items = walk.slots, child.handles, child.gathered
    for entry in range(child.end):
        slots[handles[entry]] = _slot(entry, _KEPT | _CANDIDATE * (entry >= child.live))
    slots[parent.end] = _slot(0, _MARK)
    row = volume = candidates = 0
    for at in range(child.volume):
        slot = slots[items[at]]
        items[volume] = _new_number(slot)
        volume += slot & _KEPT
        candidates += slot & _CANDIDATE
        ends[row] = _row_end(volume, candidates)
        row += slot & _MARK != 0
    for entry in range(child.end):
        slots[handles[entry]] = 0
    slots[parent.end] = 0
    return volume


@step
def _slot(new_number: int, flags: int) -> int:
    """What becomes of one of the parent's entries. The slot 0 drops it."""
    return new_number << 3 | flags


@step
def _new_number(slot: int) -> int:
    return slot >> 3


@step
def _row_end(items: int, candidates: int) -> int:
    """Two running totals in one word, which saves a store for each item. The second may wrap around."""
    return items << _TALLY_BITS | candidates & (1 << _TALLY_BITS) - 1


@step
def _items_until(row_end: int) -> int:
    return row_end >> _TALLY_BITS


@step
def _has_candidates(previous_end: int, row_end: int) -> bool:
    return (previous_end ^ row_end) & (1 << _TALLY_BITS) - 1 != 0


@step
def index(walk: Walk, node: Node) -> None:
    """List the occurrences of the entries that are 1 in `walk.wanted`."""
    offsets, items, wanted, cursors = node.offsets, node.items, walk.wanted, walk.cursors
    starts = node.starts = reserve(node, node.end + 1)
    if cramped(node):
        return
    sizes = node.counts
    if node.size or walk.weighted:  # Only at the root, and without weights, do the counts tell the sizes.
        sizes = walk.sizes
        fill(sizes, node.end, 0)
        for at in range(node.volume):
            sizes[items[at]] += 1
    starts[0] = 1
    for entry in range(node.end):
        starts[entry + 1] = starts[entry] + wanted[entry] * sizes[entry]
        cursors[entry] = wanted[entry] * _cursor(starts[entry])
    occurrences = node.occurrences = as_int32s(reserve(node, starts[node.end] // 2 + 1))
    if cramped(node):
        return
    for row in range(node.height):
        for at in range(offsets[row], offsets[row + 1]):
            cursor = cursors[items[at]]
            occurrences[_position(cursor)] = row
            cursors[items[at]] = _advanced(cursor)


@step
def _cursor(position: int) -> int:
    """A cursor that moves. The cursor 0 stays at position 0, which takes the unwanted occurrences without a branch."""
    return 2 * position + 1


@step
def _position(cursor: int) -> int:
    return cursor >> 1


@step
def _advanced(cursor: int) -> int:
    return cursor + 2 * (cursor & 1)
