"""All the subsets of a node's last few candidates at once, with no search.

Cell S of the table gets the weight and the intersection of the baskets whose share of those candidates is S. Folding
each cell into its subsets, one item at a time, turns that into the count and the closure of every S. Eight cells make
a vector, and the folds within one are done as each basket is entered.
"""

from typing import Any

from basketry.core.native.jit import lowest_bit, popcount, step
from basketry.core.native.vectors import (
    LANES,
    below,
    choose,
    counting_from,
    equal,
    extract,
    int32s,
    int64s,
    load,
    popcounts,
    splat,
    store,
)
from basketry.itemsets.kernel.masks import bits_of
from basketry.itemsets.kernel.state import CLOSED, SPARE_IN_A_WORD, Node, Walk, report

MOST_ITEMS = 11
"""Its two tables then stay in a 32 KB cache."""
_CELLS_PER_BASKET = 64
_SUBSETS = sum(1 << (8 * lane + part) for lane in range(8) for part in range(8) if part & lane == part) - (1 << 64)
"""Byte `k` has a bit for each subset of `k`."""


@step
def capacity(height: int) -> int:
    """How many candidates a table should take: few baskets would leave a large one nearly empty."""
    items = 5
    while items < MOST_ITEMS and 1 << items < _CELLS_PER_BASKET * height:
        items += 1
    return items


@step
def finish(walk: Walk, node: Node, items: int) -> None:
    """Report the sets that add some of the last candidates to the node, and take those off its children."""
    node.stop = node.end - items
    bits, cells = bits_of(node, node.stop, node.end), max(1 << items, LANES)
    counts, closures = int64s(walk.cells), int64s(walk.cells + 8 * (cells + LANES))
    _enter(node, bits, cells, counts, closures)
    _fold(cells, counts, closures)
    walk.work += node.height + cells
    counts[0] = 0  # The node itself has been reported.
    in_bounds = node.size + 1 >= walk.min_size and node.size + node.spare + items <= walk.max_size
    if walk.counting and in_bounds and not node.has_twins and node.spare + items <= SPARE_IN_A_WORD:
        found = 0
        for at in range(0, cells, LANES):
            found += popcount(_answers(walk, node, counts, closures, at))
        walk.counted += found << node.spare
    else:
        _report_each(walk, node, bits, cells, counts, closures)


@step
def _enter(node: Node, bits: int, cells: int, counts: Any, closures: Any) -> None:
    for at in range(0, cells, LANES):
        store(counts, at, splat(0)), store(closures, at, splat(-1))
    masks, weights = int64s(node.items), int64s(node.weights)
    for row in range(node.height):
        mask, weight = masks[row], weights[row]
        cell = extract(mask, bits)
        at, lanes = cell & -LANES, _SUBSETS >> 8 * (cell & 7)
        count, closure = load(counts, at), load(closures, at)
        store(counts, at, choose(lanes, count + splat(weight), count))
        store(closures, at, choose(lanes, closure & splat(mask), closure))


@step
def _fold(cells: int, counts: Any, closures: Any) -> None:
    """Two items at a time, which halves the trips to memory."""
    one = LANES
    while 4 * one <= cells:
        two, both, at = 2 * one, 3 * one, 0
        while at < cells:
            a, b, c, d = _corners(counts, at, one)
            store(counts, at, a + b + (c + d)), store(counts, at + one, b + d), store(counts, at + two, c + d)
            a, b, c, d = _corners(closures, at, one)
            store(closures, at, a & b & (c & d)), store(closures, at + one, b & d), store(closures, at + two, c & d)
            at = (at | both) + LANES & ~both
        one *= 4
    for at in range(0, cells - one, LANES):
        store(counts, at, load(counts, at) + load(counts, at + one))
        store(closures, at, load(closures, at) & load(closures, at + one))


@step
def _corners(table: Any, at: int, one: int) -> Any:
    return load(table, at), load(table, at + one), load(table, at + 2 * one), load(table, at + 3 * one)


@step
def _answers(walk: Walk, node: Node, counts: Any, closures: Any, at: int) -> int:
    """A bit for each of eight cells that is frequent and, if that is asked, no smaller than its closure."""
    frequent = below(splat(walk.floor - 1), load(counts, at))
    if walk.kind != CLOSED:
        return frequent
    sizes = popcounts(counting_from(at)) + splat(popcount(node.common))
    return frequent & equal(popcounts(load(closures, at)), sizes)


@step
def _report_each(walk: Walk, node: Node, bits: int, cells: int, counts: Any, closures: Any) -> None:
    chosen, names = int32s(walk.chosen), int64s(walk.buckets)
    for entry in range(node.stop, node.end):
        names[popcount(bits & int64s(node.handles)[entry] - 1)] = int64s(node.names)[entry]
        int32s(walk.groups)[node.size + entry - node.stop] = 1
    for at in range(0, cells, LANES):
        answers = _answers(walk, node, counts, closures, at)
        while answers:
            cell = left = at + lowest_bit(answers)
            answers, size = answers & answers - 1, node.size
            while left:
                chosen[size] = names[lowest_bit(left)]
                left, size = left & left - 1, size + 1
            if size <= walk.max_size:
                report(walk, node, size, counts[cell])
