"""Nodes of at most 64 entries and many baskets: a basket is one word, with a bit for each entry.

Baskets with the same candidates are merged. Of their other bits the intersection is kept, which is all that
closedness asks about, so this form is for closed sets and for all sets.
"""

from typing import Any

import numpy as np

from basketry.core.native.jit import popcount, step, u
from basketry.core.native.vectors import LANES, choose, extract, int32s, int64s, octets, splat, store
from basketry.itemsets.kernel.state import CLOSED, MASKS, Node, Walk, cramped, fill, reserve

HASH_BITS = 15
_GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)


@step
def bits_of(node: Node, first: int, end: int) -> int:
    """The mask of some entries."""
    mask = 0
    for entry in range(first, end):
        mask |= int64s(node.handles)[entry]
    return mask


@step
def from_columns(walk: Walk, node: Node) -> None:
    """Transpose a node's columns, eight baskets at a time."""
    height, size = 0, node.end - node.first
    for at in range(node.words):
        height += popcount(int64s(node.cover)[at])
    node.items, node.weights = reserve(node, height + 1), reserve(node, height + 1)
    if cramped(node):
        return
    masks, weights, handles = int64s(node.items), int64s(node.weights), int64s(node.handles + 8 * node.first)
    eight, planes, row = int64s(walk.buckets), int64s(walk.keys), 0
    for digit in range(node.plane_count):
        planes[digit] = node.planes + 8 * digit * node.words
    for at in range(8 * node.words):
        covered: Any = np.int64(octets(node.cover)[at])
        if covered:
            store(eight, 0, _across(handles, size, at))
            store(eight, LANES, _across(planes, node.plane_count, at) if node.plane_count else splat(1))
            for lane in range(LANES):
                masks[row], weights[row] = eight[lane], eight[LANES + lane]
                row += covered >> lane & 1
    for k in range(size):
        handles[k] = 1 << k
    node.form, node.height, node.common, node.words = MASKS, height, 0, 0
    walk.work += height * 4


@step
def _across(columns: Any, size: int, at: int) -> Any:
    """For each of eight baskets, a bit for each column."""
    rows, bit = splat(0), splat(1)
    for k in range(size):
        rows = choose(octets(columns[k])[at], rows | bit, rows)
        bit += bit
    return rows


@step
def survey(walk: Walk, parent: Node, child: Node, place: int) -> tuple[int, int]:
    """Select the child's baskets and count the later entries, as `lists.survey` does."""
    child.items, child.weights = reserve(child, parent.height + 1), reserve(child, parent.height + 1)
    packed = reserve(child, parent.height)
    if cramped(child):
        return 0, 0
    handles, masks, weights = int64s(parent.handles), int64s(child.items), int64s(child.weights)
    _select(parent, child, handles[place])
    later_bits, common = bits_of(parent, place + 1, parent.end), -1
    for row in range(child.height):
        common &= masks[row]
    child.form, child.common, child.words = MASKS, common, 0
    walk.work += parent.height // 2 + child.height
    if walk.kind == CLOSED and common & ~(parent.common | handles[place] | later_bits):
        return 0, child.support
    for row in range(child.height):
        int64s(packed)[row] = extract(masks[row], later_bits)
    counts, places, later = int64s(walk.buckets), int64s(walk.places), 0
    for at in range(0, popcount(later_bits), 2 * LANES):
        low, high, bits = splat(0), splat(0), octets(packed + at // 8)
        for row in range(child.height):
            weight = splat(weights[row])
            low, high = choose(bits[8 * row], low + weight, low), choose(bits[8 * row + 1], high + weight, high)
        store(counts, at, low), store(counts, at + LANES, high)
    for entry in range(place + 1, parent.end):
        count = counts[popcount(later_bits & handles[entry] - 1)]
        int64s(walk.weights)[entry], places[later] = count, entry
        later += count >= walk.min_count
    return later, 0


@step
def _select(parent: Node, child: Node, bit: int) -> None:
    masks, weights = int64s(parent.items), int64s(parent.weights)
    new_masks, new_weights, height = int64s(child.items), int64s(child.weights), 0
    for row in range(parent.height):
        mask = new_masks[height] = masks[row]
        new_weights[height] = weights[row]
        height += mask & bit != 0
    child.height = height


@step
def merge(walk: Walk, node: Node) -> None:
    """Merge the baskets that have the same candidates. A collision loses a merge, which only costs time."""
    masks, weights, latest = int64s(node.items), int64s(node.weights), int32s(walk.cells)
    candidates, bits, height = bits_of(node, node.live, node.end), 6, 0
    while bits < HASH_BITS and 1 << bits < 2 * node.height:
        bits += 1
    fill(int64s(walk.cells), 1 << bits - 1, 0)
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
