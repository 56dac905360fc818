"""All the subsets of a node's last few candidates at once, with no search.

Cell S of the table gets the weight and the intersection of the baskets whose share of those candidates is S. Folding
each cell into its subsets, one item at a time, turns that into the count and the closure of every S. Eight cells make
a vector, and the folds within one are done as each basket is entered.
"""

from typing import NamedTuple

from basketry.core.native.jit import lowest_bit, popcount, step
from basketry.core.native.pointers import Int64s, part
from basketry.core.native.vectors import (
    VECTOR_WORDS,
    Vector,
    below,
    choose,
    counting_from,
    equal,
    extract,
    load,
    popcounts,
    splat,
    store,
)
from basketry.itemsets.kernel.masks import bits_of
from basketry.itemsets.kernel.state import CLOSED, MOST_PERFECT, Node, Walk, report

MOST_ITEMS = 11
"""Its two tables then stay in a 32 KB cache."""
_CELLS_PER_BASKET = 64
_SUBSETS = sum(1 << (8 * k + subset) for k in range(8) for subset in range(8) if subset & k == subset) - (1 << 64)
"""Byte `k` has a bit for each subset of `k`."""


class Table(NamedTuple):
    bits: int  # The mask of its candidates.
    cells: int
    counts: Int64s
    closures: Int64s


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
    cells = max(1 << items, VECTOR_WORDS)
    counts, closures = part(walk.cells, 0, cells), part(walk.cells, cells + VECTOR_WORDS, cells)
    table = Table(bits_of(node, node.stop, node.end), cells, counts, closures)
    _enter(node, table)
    _fold(table)
    walk.work += node.height + cells
    counts[0] = 0  # The node itself has been reported.
    in_bounds = node.size + 1 >= walk.min_size and node.size + node.perfect + items <= walk.max_size
    if walk.counting and in_bounds and not node.has_twins and node.perfect + items <= MOST_PERFECT:
        found = 0
        for at in range(0, cells, VECTOR_WORDS):
            found += popcount(_answers(walk, node, table, at))
        walk.counted += found << node.perfect
    else:
        _report_each(walk, node, table)


@step
def _enter(node: Node, table: Table) -> None:
    bits, cells, counts, closures = table
    for at in range(0, cells, VECTOR_WORDS):
        store(counts, at, splat(0)), store(closures, at, splat(-1))
    masks, weights = node.masks, node.weights
    for row in range(node.height):
        mask, weight = masks[row], weights[row]
        cell = extract(mask, bits)
        at, subsets = cell & -VECTOR_WORDS, _SUBSETS >> 8 * (cell & 7)
        count, closure = load(counts, at), load(closures, at)
        store(counts, at, choose(subsets, count + splat(weight), count))
        store(closures, at, choose(subsets, closure & splat(mask), closure))


@step
def _fold(table: Table) -> None:
    """Two items at a time, which halves the trips to memory."""
    _, cells, counts, closures = table
    one = VECTOR_WORDS
    while 4 * one <= cells:
        two, both, at = 2 * one, 3 * one, 0
        while at < cells:
            a, b, c, d = _corners(counts, at, one)
            store(counts, at, a + b + (c + d)), store(counts, at + one, b + d), store(counts, at + two, c + d)
            a, b, c, d = _corners(closures, at, one)
            store(closures, at, a & b & (c & d)), store(closures, at + one, b & d), store(closures, at + two, c & d)
            at = (at | both) + VECTOR_WORDS & ~both
        one *= 4
    for at in range(0, cells - one, VECTOR_WORDS):
        store(counts, at, load(counts, at) + load(counts, at + one))
        store(closures, at, load(closures, at) & load(closures, at + one))


@step
def _corners(cells: Int64s, at: int, one: int) -> tuple[Vector, Vector, Vector, Vector]:
    return load(cells, at), load(cells, at + one), load(cells, at + 2 * one), load(cells, at + 3 * one)


@step
def _answers(walk: Walk, node: Node, table: Table, at: int) -> int:
    """A bit for each of eight cells that is frequent and, if that is asked, no smaller than its closure."""
    frequent = below(splat(walk.floor - 1), load(table.counts, at))
    if walk.kind != CLOSED:
        return frequent
    sizes = popcounts(counting_from(at)) + splat(popcount(node.common))
    return frequent & equal(popcounts(load(table.closures, at)), sizes)


@step
def _report_each(walk: Walk, node: Node, table: Table) -> None:
    bits, cells, counts, _ = table
    chosen, ranks = walk.chosen, walk.table_ranks
    for entry in range(node.stop, node.end):
        ranks[popcount(bits & node.handles[entry] - 1)] = node.ranks[entry]
        walk.groups[node.size + entry - node.stop] = 1
    for at in range(0, cells, VECTOR_WORDS):
        answers = _answers(walk, node, table, at)
        while answers:
            cell = left = at + lowest_bit(answers)
            answers, size = answers & answers - 1, node.size
            while left:
                chosen[size] = ranks[lowest_bit(left)]
                left, size = left & left - 1, size + 1
            if size <= walk.max_size:
                report(walk, node, size, counts[cell])
