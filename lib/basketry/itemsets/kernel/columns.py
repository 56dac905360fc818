"""Dense nodes: each entry is a bitset of baskets, and a count is the popcount of its meet with the node's cover.

A child shares its parent's columns until its cover has thinned out enough to pay for packing them. A column is one
word, kept in place of its address, or whole vectors. Weights are further columns, one for each binary digit.
"""

from typing import Any, NamedTuple

from basketry.core.native.jit import popcount, step, u
from basketry.core.native.vectors import (
    LANES,
    below,
    choose,
    compress,
    counting_from,
    equal,
    extract,
    int32s,
    int64s,
    load,
    popcounts,
    splat,
    store,
    total,
)
from basketry.itemsets.kernel.state import COLUMNS, Node, Walk, cramped, fill, reserve

_PACKING_COST = 24


class Cover(NamedTuple):
    bits: Any
    words: int
    planes: int
    plane_count: int


def suits(height: int, width: int, volume: int, digits: int) -> bool:
    """Whether so many baskets, entries and items in all are quicker as columns, for weights of so many digits."""
    density = volume / max(height * width, 1)
    return height <= 64 or density * density * height > (0.5 + height / 3000) * digits


@step
def _words_for(height: int) -> int:
    return 1 if height <= 64 else (height + 511) // 512 * LANES


suits_step = step(suits)


@step
def _cover_of(node: Node) -> Cover:
    return Cover(int64s(node.cover), node.words, node.planes, node.plane_count)


@step
def column_of(node: Node, entry: int) -> int:
    """The address of an entry's column."""
    return node.handles + 8 * entry if node.words == 1 else int64s(node.handles)[entry]


@step
def _weigh(cover: Cover, column: Any) -> int:
    """The count of the cover's baskets that are in the column."""
    if cover.plane_count:
        count = 0
        for digit in range(cover.plane_count):
            plane, ones = int64s(cover.planes + 8 * digit * cover.words), 0
            for at in range(cover.words):
                ones += popcount(cover.bits[at] & column[at] & plane[at])
            count += ones << digit
        return count
    if cover.words == 1:
        return popcount(cover.bits[0] & column[0])
    sums, at = popcounts(load(cover.bits, 0) & load(column, 0)), LANES
    while at < cover.words:
        sums += popcounts(load(cover.bits, at) & load(column, at))
        at += LANES
    return total(sums)


@step
def _meet(out: Any, left: Any, right: Any, words: int) -> None:
    if words == 1:
        out[0] = left[0] & right[0]
    else:
        for at in range(0, words, LANES):
            store(out, at, load(left, at) & load(right, at))


@step
def from_lists(walk: Walk, node: Node) -> None:
    """Turn a node's lists into columns."""
    weights, heaviest, digits = int64s(node.weights), 0, 0
    for row in range(node.height if node.weights else 0):
        heaviest |= weights[row]
    while heaviest > 1 and heaviest >> digits:
        digits += 1
    words = _words_for(node.height)
    bits = _lay_out(node, words, digits)
    if cramped(node):
        return
    offsets, items = int64s(node.offsets), int32s(node.items)
    for row in range(node.height):
        word, bit = int64s(bits + 8 * (row >> 6)), 1 << (row & 63)
        for at in range(offsets[row], offsets[row + 1]):
            word[items[at] * words] |= bit
        for digit in range(digits):
            word[(digit - digits) * words] |= bit * (weights[row] >> digit & 1)
    _point_at(node, bits)
    walk.work += node.volume


@step
def _point_at(node: Node, bits: int) -> None:
    handles = int64s(node.handles + 8 * node.first)
    for k in range(node.end - node.first):
        handles[k] = int64s(bits)[k] if node.words == 1 else bits + 8 * k * node.words


@step
def from_words(walk: Walk, node: Node) -> None:
    """Make columns of the words that a survey of lists has left."""
    node.form, node.words, node.plane_count = COLUMNS, 1, 0
    int64s(node.cover)[0] = ~u(0) >> u(64 - node.height)
    for entry in range(node.end):
        int64s(node.handles)[entry] = int64s(walk.words)[int64s(node.handles)[entry]]


@step
def _lay_out(node: Node, words: int, plane_count: int) -> int:
    """Room for a full cover, then empty planes and columns. Returns the address of the columns."""
    size = words * (1 + plane_count + node.end - node.first)
    node.form, node.words, node.plane_count = COLUMNS, words, plane_count
    node.cover = reserve(node, size)
    node.planes = node.cover + 8 * words
    if not cramped(node):
        cover = int64s(node.cover)
        fill(cover, size, 0)
        fill(cover, node.height >> 6, -1)
        if node.height & 63:
            cover[node.height >> 6] = (1 << (node.height & 63)) - 1
    return node.planes + 8 * words * plane_count


@step
def survey(walk: Walk, parent: Node, child: Node, place: int) -> int:
    """Count the parent's later entries in the child. Returns how many are frequent; they go to `walk.places`."""
    child.form, child.words, child.planes, child.plane_count = COLUMNS, parent.words, parent.planes, parent.plane_count
    weights, places = int64s(walk.weights), int64s(walk.places)
    cover, min_count, later = _cover_of(child), walk.min_count, 0
    _meet(cover.bits, int64s(parent.cover), int64s(column_of(parent, place)), cover.words)
    walk.work += (parent.end - parent.first) * (1 + cover.words * max(1, cover.plane_count) // 8) // 4
    if place == parent.tail:
        for entry in range(place + 1, parent.end):
            _meet(cover.bits, cover.bits, int64s(column_of(parent, entry)), cover.words)
        child.support = _weigh(cover, cover.bits)
    elif cover.words == 1 and not cover.plane_count:
        for at in range(place + 1, parent.end, LANES):
            counts = store(weights, at, _eight_counts(parent, cover, at, parent.end))
            frequent = below(splat(min_count - 1), counts)
            store(places, later, compress(frequent, counting_from(at)))
            later += popcount(frequent)
        return later
    for entry in range(place + 1, parent.end):
        count = child.support if place == parent.tail else _weigh(cover, int64s(column_of(parent, entry)))
        weights[entry], places[later] = count, entry
        later += count >= min_count
    return later


@step
def _eight_counts(parent: Node, cover: Cover, at: int, end: int) -> Any:
    """Of unweighted one-word columns. Those from `end` on count 0."""
    counts = popcounts(load(int64s(parent.handles), at) & splat(cover.bits[0]))
    return choose(below(counting_from(at), splat(end)), counts, splat(0))


@step
def sift(walk: Walk, parent: Node, child: Node, place: int, bar: int) -> bool:
    """Give the child the parent's earlier entries that stay frequent. False if the count of one reaches the bar."""
    handles, names = int64s(parent.handles), int64s(parent.names)
    new_handles, new_names = int64s(child.handles), int64s(child.names)
    cover, min_count = _cover_of(child), walk.min_count
    if cover.words == 1 and not cover.plane_count:
        kept = barred = 0
        for at in range(parent.first, place, LANES):
            counts = _eight_counts(parent, cover, at, place)
            frequent = below(splat(min_count - 1), counts)
            store(new_handles, kept, compress(frequent, load(handles, at)))
            store(new_names, kept, compress(frequent, load(names, at)))
            kept += popcount(frequent)
            barred |= below(splat(bar - 1), counts)
        child.live = kept
        return not barred
    first = child.live = place - parent.first
    for entry in range(place - 1, parent.first - 1, -1):  # The latest are the commonest, so likeliest to end it.
        count = _weigh(cover, int64s(column_of(parent, entry)))
        if count >= bar:
            return False
        new_handles[first - 1], new_names[first - 1] = handles[entry], names[entry]
        first -= count >= min_count
    child.first = first
    return True


@step
def pack(walk: Walk, node: Node) -> None:
    """Drop the baskets outside the cover from the columns, if the subtree looks large enough to gain by it."""
    old, live = _cover_of(node), node.end - node.live
    height = _weigh(Cover(old.bits, old.words, old.planes, old.plane_count * 0), old.bits)
    words = _words_for(height)
    if live * live * (old.words - words) < _PACKING_COST * old.words or 4 * words > 3 * old.words:
        return
    node.height = height
    bits = _lay_out(node, words, old.plane_count)
    if cramped(node):
        return
    sources, handles, size = int64s(walk.keys), int64s(node.handles), old.plane_count + node.end - node.first
    for digit in range(old.plane_count):
        sources[digit] = old.planes + 8 * digit * old.words
    for k in range(node.end - node.first):
        sources[old.plane_count + k] = handles[node.first + k]
    filled = 0
    for at in range(old.words):
        mask, shift, out = old.bits[at], filled & 63, int64s(node.planes + 8 * (filled >> 6))
        filled += popcount(mask)
        if shift + popcount(mask) > 64:
            for k in range(size):
                packed = extract(int64s(sources[k])[at], mask)
                out[k * words] |= packed << shift
                out[k * words + 1] = u(packed) >> u(64 - shift)
        elif mask:
            for k in range(size):
                out[k * words] |= extract(int64s(sources[k])[at], mask) << shift
    _point_at(node, bits)
    walk.work += size * old.words


@step
def look_ahead(walk: Walk, node: Node) -> None:
    """Find the last candidates that are frequent all together. Of the sets among them, only their union is maximal."""
    cover = _cover_of(node)
    common = Cover(int64s(reserve(node, cover.words)), cover.words, cover.planes, cover.plane_count)
    if cramped(node):
        return
    tail = node.end - 1
    _meet(common.bits, cover.bits, int64s(column_of(node, tail)), cover.words)
    while tail > node.live and _weigh(common, int64s(column_of(node, tail - 1))) >= walk.min_count:
        tail -= 1
        _meet(common.bits, common.bits, int64s(column_of(node, tail)), cover.words)
    node.tail, node.stop = tail, min(node.stop, tail + 1)


@step
def word_of(node: Node, entry: int) -> int:
    """An entry's baskets, in a node whose columns are one word."""
    return int64s(node.cover)[0] & int64s(node.handles)[entry]


@step
def are_twins(node: Node, one: int, other: int) -> bool:
    left, right, at = int64s(column_of(node, one)), int64s(column_of(node, other)), 0
    while at < node.words and not (left[at] ^ right[at]) & int64s(node.cover)[at]:
        at += 1
    return at == node.words


@step
def is_generator(walk: Walk, words: int, size: int) -> bool:
    """Whether for each item on the trail some basket lacks that one alone. The trail's columns must not be packed."""
    trail, unproved, first = int64s(walk.trail), int64s(walk.places), walk.witnessed_from
    left = size - 1 - first  # The last item needs no proof: its count is below its parent's.
    for k in range(left):
        unproved[k] = trail[first + k]
    for at in range(0, words if left > 0 else 0, LANES):
        holds_all, lacks_one, none = splat(-1), splat(0), splat(0)
        for k in range(first, size):
            column = _lanes_of(trail[k], at, words)
            holds_all, lacks_one = holds_all & column, lacks_one & column | holds_all - (holds_all & column)
        kept = 0
        for k in range(left):
            unproved[kept] = unproved[k]
            kept += equal(lacks_one - (lacks_one & _lanes_of(unproved[k], at, words)), none) == 255
        left = kept
        walk.work += 2 * size
        if not left:
            break
    return left <= 0


@step
def _lanes_of(column: int, at: int, words: int) -> Any:
    return splat(int64s(column)[0]) if words == 1 else load(int64s(column), at)
