"""Dense nodes: each entry is a bitset of baskets, and a count is the popcount of its meet with the node's cover.

A child shares its parent's columns until its cover has thinned out enough to pay for packing them. A column is
either one word, which is then its entry's handle, or whole vectors, and the handle says where in `columns` they
start. Weights are further columns, one for each binary digit.
"""

from typing import NamedTuple

from basketry.core.native.jit import popcount, step, u
from basketry.core.native.pointers import Int64s, part
from basketry.core.native.vectors import (
    VECTOR_WORDS,
    Vector,
    append,
    below,
    choose,
    counting_from,
    equal,
    extract,
    load,
    popcounts,
    splat,
    store,
    total,
)
from basketry.itemsets.kernel.state import COLUMNS, Node, Walk, cramped, fill, reserve

_PACKING_COST = 24


class Cover(NamedTuple):
    bits: Int64s
    words: int
    columns: Int64s
    digits: int


def suits(height: int, width: int, volume: int, digits: int) -> bool:
    """Whether so many baskets, entries and items in all are quicker as columns, for weights of so many digits."""
    density = volume / max(height * width, 1)
    return height <= 64 or density * density * height > (0.5 + height / 3000) * digits


@step
def _words_for(height: int) -> int:
    return 1 if height <= 64 else (height + 511) // 512 * VECTOR_WORDS


suits_step = step(suits)


@step
def _cover_of(node: Node) -> Cover:
    return Cover(node.cover, node.words, node.columns, node.digits)


@step
def _column_of(node: Node, entry: int) -> Int64s:
    return part(node.handles + entry if node.words == 1 else node.columns + node.handles[entry], 0, node.words)


@step
def _weigh(cover: Cover, column: Int64s) -> int:
    """The count of the cover's baskets that are in the column."""
    if cover.digits:
        count = 0
        for digit in range(cover.digits):
            plane, ones = cover.columns + digit * cover.words, 0
            for at in range(cover.words):
                ones += popcount(cover.bits[at] & column[at] & plane[at])
            count += ones << digit
        return count
    if cover.words == 1:
        return popcount(cover.bits[0] & column[0])
    sums, at = popcounts(load(cover.bits, 0) & load(column, 0)), VECTOR_WORDS
    while at < cover.words:
        sums += popcounts(load(cover.bits, at) & load(column, at))
        at += VECTOR_WORDS
    return total(sums)


@step
def _meet(out: Int64s, left: Int64s, right: Int64s, words: int) -> None:
    if words == 1:
        out[0] = left[0] & right[0]
    else:
        for at in range(0, words, VECTOR_WORDS):
            store(out, at, load(left, at) & load(right, at))


@step
def from_lists(walk: Walk, node: Node) -> None:
    """Turn a node's lists into columns."""
    weights, heaviest, digits = node.weights, 0, 0
    for row in range(node.height if walk.weighted else 0):
        heaviest |= weights[row]
    while heaviest > 1 and heaviest >> digits:
        digits += 1
    words = _words_for(node.height)
    _lay_out(node, words, digits)
    if cramped(node):
        return
    offsets, items = node.offsets, node.items
    for row in range(node.height):
        planes, bit = node.columns + (row >> 6), 1 << (row & 63)
        entries = planes + digits * words
        for at in range(offsets[row], offsets[row + 1]):
            entries[items[at] * words] |= bit
        for digit in range(digits):
            planes[digit * words] |= bit * (weights[row] >> digit & 1)
    _set_handles(node)
    walk.work += node.volume


@step
def _set_handles(node: Node) -> None:
    handles, columns, words, digits = node.handles + node.first, node.columns, node.words, node.digits
    for k in range(node.end - node.first):
        handles[k] = columns[digits + k] if words == 1 else (digits + k) * words


@step
def from_words(walk: Walk, node: Node) -> None:
    """Make columns of the words that a survey of lists has left."""
    node.form, node.words, node.digits = COLUMNS, 1, 0
    node.cover[0] = ~u(0) >> u(64 - node.height)
    for entry in range(node.end):
        node.handles[entry] = walk.bitsets[node.handles[entry]]


@step
def _lay_out(node: Node, words: int, digits: int) -> None:
    """Make room for a full cover and empty columns."""
    size = words * (1 + digits + node.end - node.first)
    room = reserve(node, size)
    node.form, node.words, node.digits = COLUMNS, words, digits
    node.cover, node.columns = part(room, 0, words), part(room, words, size - words)
    if not cramped(node):
        fill(room, size, 0)
        fill(node.cover, node.height >> 6, -1)
        if node.height & 63:
            node.cover[node.height >> 6] = (1 << (node.height & 63)) - 1


@step
def survey(walk: Walk, parent: Node, child: Node, place: int) -> int:
    """Count the parent's later entries in the child. Returns how many are frequent; they go to `walk.later`."""
    child.form, child.words, child.columns, child.digits = COLUMNS, parent.words, parent.columns, parent.digits
    counts, places = walk.counts, walk.later
    cover, min_count, later = _cover_of(child), walk.min_count, 0
    _meet(cover.bits, parent.cover, _column_of(parent, place), cover.words)
    walk.work += (parent.end - parent.first) * (1 + cover.words * max(1, cover.digits) // 8) // 4
    if place == parent.tail:
        for entry in range(place + 1, parent.end):
            _meet(cover.bits, cover.bits, _column_of(parent, entry), cover.words)
        child.support = _weigh(cover, cover.bits)
    elif cover.words == 1 and not cover.digits:
        for at in range(place + 1, parent.end, VECTOR_WORDS):
            eight = store(counts, at, _eight_counts(parent, cover, at, parent.end))
            later = append(places, later, below(splat(min_count - 1), eight), counting_from(at))
        return later
    for entry in range(place + 1, parent.end):
        count = child.support if place == parent.tail else _weigh(cover, _column_of(parent, entry))
        counts[entry], places[later] = count, entry
        later += count >= min_count
    return later


@step
def _eight_counts(parent: Node, cover: Cover, at: int, end: int) -> Vector:
    """Of unweighted one-word columns. Those from `end` on count 0."""
    counts = popcounts(load(parent.handles, at) & splat(cover.bits[0]))
    return choose(below(counting_from(at), splat(end)), counts, splat(0))


@step
def sift(walk: Walk, parent: Node, child: Node, place: int, bar: int) -> bool:
    """Give the child the parent's earlier entries that stay frequent. False if the count of one reaches the bar."""
    handles, ranks = parent.handles, parent.ranks
    new_handles, new_ranks = child.handles, child.ranks
    cover, min_count = _cover_of(child), walk.min_count
    if cover.words == 1 and not cover.digits:
        kept = barred = 0
        for at in range(parent.first, place, VECTOR_WORDS):
            counts = _eight_counts(parent, cover, at, place)
            frequent = below(splat(min_count - 1), counts)
            append(new_handles, kept, frequent, load(handles, at))
            kept = append(new_ranks, kept, frequent, load(ranks, at))
            barred |= below(splat(bar - 1), counts)
        child.live = kept
        return not barred
    first = child.live = place - parent.first
    for entry in range(place - 1, parent.first - 1, -1):  # The latest are the commonest, so likeliest to end it.
        count = _weigh(cover, _column_of(parent, entry))
        if count >= bar:
            return False
        new_handles[first - 1], new_ranks[first - 1] = handles[entry], ranks[entry]
        first -= count >= min_count
    child.first = first
    return True


@step
def pack(walk: Walk, node: Node) -> None:
    """Drop the baskets outside the cover from the columns, if the subtree looks large enough to gain by it."""
    old, live = _cover_of(node), node.end - node.live
    height = _weigh(Cover(old.bits, old.words, old.columns, old.digits * 0), old.bits)
    words = _words_for(height)
    if live * live * (old.words - words) < _PACKING_COST * old.words or 4 * words > 3 * old.words:
        return
    node.height = height
    _lay_out(node, words, old.digits)
    if cramped(node):
        return
    sources, handles, size = walk.sources, node.handles, old.digits + node.end - node.first
    for digit in range(old.digits):
        sources[digit] = digit * old.words
    for k in range(node.end - node.first):
        sources[old.digits + k] = handles[node.first + k]
    filled = 0
    for at in range(old.words):
        mask, shift, source, out = old.bits[at], filled & 63, old.columns + at, node.columns + (filled >> 6)
        filled += popcount(mask)
        if shift + popcount(mask) > 64:
            for k in range(size):
                packed = extract(source[sources[k]], mask)
                out[k * words] |= packed << shift
                out[k * words + 1] = u(packed) >> u(64 - shift)
        elif mask:
            for k in range(size):
                out[k * words] |= extract(source[sources[k]], mask) << shift
    _set_handles(node)
    walk.work += size * old.words


@step
def look_ahead(walk: Walk, node: Node) -> None:
    """Find the last candidates that are frequent all together. Of the sets among them, only their union is maximal."""
    cover = _cover_of(node)
    common = Cover(reserve(node, cover.words), cover.words, cover.columns, cover.digits)
    if cramped(node):
        return
    tail = node.end - 1
    _meet(common.bits, cover.bits, _column_of(node, tail), cover.words)
    while tail > node.live and _weigh(common, _column_of(node, tail - 1)) >= walk.min_count:
        tail -= 1
        _meet(common.bits, common.bits, _column_of(node, tail), cover.words)
    node.tail, node.stop = tail, min(node.stop, tail + 1)


@step
def word_of(node: Node, entry: int) -> int:
    """An entry's baskets, in a node whose columns are one word."""
    return node.cover[0] & node.handles[entry]


@step
def are_twins(node: Node, one: int, other: int) -> bool:
    left, right, at = _column_of(node, one), _column_of(node, other), 0
    while at < node.words and not (left[at] ^ right[at]) & node.cover[at]:
        at += 1
    return at == node.words


@step
def is_generator(walk: Walk, node: Node, size: int) -> bool:
    """Whether for each item on the trail some basket lacks that one alone. The trail's columns must not be packed."""
    trail, unproved, first, columns, words = walk.trail, walk.unproved, walk.witnessed_from, node.columns, node.words
    left = size - 1 - first  # The last item needs no proof: its count is below its parent's.
    for k in range(left):
        unproved[k] = trail[first + k]
    for at in range(0, words if left > 0 else 0, VECTOR_WORDS):
        holds_all, lacks_one, none = splat(-1), splat(0), splat(0)
        for k in range(first, size):
            column = _vector_of(columns, trail[k], at, words)
            holds_all, lacks_one = holds_all & column, lacks_one & column | holds_all - (holds_all & column)
        kept = 0
        for k in range(left):
            unproved[kept] = unproved[k]
            kept += equal(lacks_one - (lacks_one & _vector_of(columns, unproved[k], at, words)), none) == 255
        left = kept
        walk.work += 2 * size
        if not left:
            break
    return left <= 0


@step
def _vector_of(columns: Int64s, handle: int, at: int, words: int) -> Vector:
    return splat(handle) if words == 1 else load(columns, handle + at)
