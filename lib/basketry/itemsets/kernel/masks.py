"""Nodes of at most 64 entries and many baskets: a basket is one word, with a bit for each entry.

Baskets with the same candidates are merged. Of their other bits the intersection is kept, which is all that
closedness asks about, so this form is for closed sets and for all sets.
"""

from basketry.core.native.jit import popcount, step, u
from basketry.core.native.pointers import Bytes, Int64s, as_bytes, as_int32s
from basketry.core.native.vectors import VECTOR_WORDS, Vector, choose, extract, splat, store
from basketry.itemsets.kernel.state import CLOSED, MASKS, Node, Walk, cramped, fill, reserve

HASH_BITS = 15
_GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)


@step
def bits_of(node: Node, first: int, end: int) -> int:
    """The mask of some entries."""
    mask = 0
    for entry in range(first, end):
        mask |= node.handles[entry]
    return mask


@step
def from_columns(walk: Walk, node: Node) -> None:
    """Transpose a node's columns, eight baskets at a time."""
    height, size = 0, node.end - node.first
    for at in range(node.words):
        height += popcount(node.cover[at])
    node.masks, node.weights = reserve(node, height + 1), reserve(node, height + 1)
    if cramped(node):
        return
    masks, weights, handles = node.masks, node.weights, node.handles + node.first
    cover, transposed, sources, row = as_bytes(node.cover), walk.transposed, walk.sources, 0
    for digit in range(node.digits):
        sources[digit] = digit * node.words
    for at in range(8 * node.words):
        covered = cover[at]
        if covered:
            baskets = as_bytes(node.columns) + at
            store(transposed, 0, _across(baskets, handles, size))
            store(transposed, VECTOR_WORDS, _across(baskets, sources, node.digits) if node.digits else splat(1))
            for k in range(VECTOR_WORDS):
                masks[row], weights[row] = transposed[k], transposed[VECTOR_WORDS + k]
                row += covered >> k & 1
    for k in range(size):
        handles[k] = 1 << k
    node.form, node.height, node.common, node.words = MASKS, height, 0, 0
    walk.work += height * 4


@step
def _across(baskets: Bytes, columns: Int64s, size: int) -> Vector:
    """For each of the eight baskets in a byte, a bit for each column."""
    rows, bit = splat(0), splat(1)
    for k in range(size):
        rows = choose(baskets[8 * columns[k]], rows | bit, rows)
        bit += bit
    return rows


@step
def survey(walk: Walk, parent: Node, child: Node, place: int) -> tuple[int, int]:
    """Select the child's baskets and count the later entries, as `lists.survey` does."""
    child.masks, child.weights = reserve(child, parent.height + 1), reserve(child, parent.height + 1)
    packed = reserve(child, parent.height)
    if cramped(child):
        return 0, 0
    handles, masks, weights = parent.handles, child.masks, child.weights
    _select(parent, child, handles[place])
    later_bits, common = bits_of(parent, place + 1, parent.end), -1
    for row in range(child.height):
        common &= masks[row]
    child.form, child.common, child.words = MASKS, common, 0
    walk.work += parent.height // 2 + child.height
    if walk.kind == CLOSED and common & ~(parent.common | handles[place] | later_bits):
        return 0, child.support
    for row in range(child.height):
        packed[row] = extract(masks[row], later_bits)
    counts, places, later = walk.bit_counts, walk.later, 0
    for at in range(0, popcount(later_bits), 2 * VECTOR_WORDS):
        low, high, bits = splat(0), splat(0), as_bytes(packed) + at // 8
        for row in range(child.height):
            weight = splat(weights[row])
            low, high = choose(bits[8 * row], low + weight, low), choose(bits[8 * row + 1], high + weight, high)
        store(counts, at, low), store(counts, at + VECTOR_WORDS, high)
    for entry in range(place + 1, parent.end):
        count = counts[popcount(later_bits & handles[entry] - 1)]
        walk.counts[entry], places[later] = count, entry
        later += count >= walk.min_count
    return later, 0


@step
def _select(parent: Node, child: Node, bit: int) -> None:
    masks, weights = parent.masks, parent.weights
    new_masks, new_weights, height = child.masks, child.weights, 0
    for row in range(parent.height):
        mask = new_masks[height] = masks[row]
        new_weights[height] = weights[row]
        height += mask & bit != 0
    child.height = height


@step
def merge(walk: Walk, node: Node) -> None:
    """Merge the baskets that have the same candidates.

    `walk.latest` has the last basket of each hash. A collision loses a merge, which only costs time.
    """
    masks, weights, latest = node.masks, node.weights, as_int32s(walk.latest)
    candidates, bits, height = bits_of(node, node.live, node.end), 6, 0
    while bits < HASH_BITS and 1 << bits < 2 * node.height:
        bits += 1
    fill(walk.latest, 1 << bits - 1, 0)
    for row in range(node.height):
        mask, weight = masks[row], weights[row]
        slot = u((mask & candidates) * _GOLDEN) >> u(64 - bits)
        masks[height], weights[height] = mask, 0
        other = latest[slot]
        target = other if (masks[other] ^ mask) & candidates == 0 else height
        masks[target] &= mask
        weights[target] += weight
        latest[slot] = target
        height += target == height
    walk.work += 3 * node.height
    node.height = height
