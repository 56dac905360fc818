"""A depth-first search that carries a product of probabilities for each basket, which bitsets cannot do.

A node is an itemset in ascending ranks, with an occurrence for each basket that holds it. Its children add one later
rank each. An item is perfect for a node if all its baskets hold that item for certain. No closed or maximal set
leaves out a perfect item, so no child may pass over one.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints, can_hold, can_satisfy, satisfies
from basketry.core.mining.recount import entry_of
from basketry.core.model.rows import Rows
from basketry.core.native.bits import bit
from basketry.core.native.jit import bare, lowest_bit, step, u
from basketry.core.native.pointers import Record
from basketry.itemsets.uncertain.baskets import Uncertain, fixed

CLOSED, MAXIMAL, ALL = range(3)
FINISHED, PAUSED, CRAMPED = range(3)
_BUDGET = 8_000_000


class State(Record):
    kind: int
    floor: int
    min_size: int
    max_size: int
    counting: int
    unit: int  # A probability of 1, in fixed point.
    # The prefixes still to do are `range(next, stop, step)`.
    next: int
    stop: int
    step: int
    pending: int  # The nodes on the stack.
    found: int
    work: int


class Node(Record):
    item: int  # Its last rank.
    size: int
    sum: int  # Its expected count.
    start: int  # Of its occurrences.
    stop: int


class Occurrence(Record):
    row: int
    entry: int  # Where the node's last item is in the rows.
    mass: float  # The basket's share of the expected count.


class Workspace(NamedTuple):
    state: np.ndarray  # One `State`.
    stack: np.ndarray  # The pending nodes. Their occurrences lie in the same order, so the last node's are on top.
    occurrences: np.ndarray
    required: np.ndarray  # int32 ranks
    chosen: np.ndarray  # int32, the itemset being visited
    touched: np.ndarray  # int32 ranks that have a sum
    children: np.ndarray  # int32 ranks
    # By rank, and zero between visits.
    sums: np.ndarray
    heights: np.ndarray
    cursors: np.ndarray
    frequent: np.ndarray  # uint64, a bit for each


@bare
def advance(baskets: Uncertain, by_item: Rows, constraints: Constraints, space: Workspace, out: Rows) -> int:
    """Visit nodes until the budget is spent or `out` is full. After CRAMPED, enlarge the stack and the occurrences."""
    state = space.state[0]
    state.work = 0
    while state.pending or state.next < state.stop:
        listed = 0 if state.counting else state.found
        if (
            state.work > _BUDGET
            or listed == len(out.weights)
            or out.offsets[listed] + len(space.chosen) > len(out.items)
        ):
            return PAUSED
        if not state.pending:
            _push_prefix(baskets, by_item, space)
        elif not _visit(baskets, constraints, space, out):
            return CRAMPED
    return FINISHED


@step
def _push_prefix(baskets: Uncertain, by_item: Rows, space: Workspace) -> None:
    state, node = space.state[0], space.stack[0]
    node.item, node.size, node.sum, node.start, node.stop = state.next, 1, 0, 0, 0
    for at in range(by_item.offsets[node.item], by_item.offsets[node.item + 1]):
        own, row = space.occurrences[u(node.stop)], by_item.items[u(at)]
        own.row, own.entry = row, entry_of(baskets.rows, row, node.item)
        own.mass = float(state.unit) * baskets.rows.weights[u(row)] * baskets.probabilities[u(own.entry)]
        node.sum += fixed(own.mass)
        node.stop += 1
    state.work += 1 + 8 * node.stop
    state.next += state.step
    state.pending = node.sum >= state.floor


@step
def _visit(baskets: Uncertain, constraints: Constraints, space: Workspace, out: Rows) -> bool:
    """Replace the last node by its children, and emit it if it is an answer. False if they need more room."""
    state, width = space.state[0], len(space.sums)
    node = space.stack[state.pending - 1]
    size, total = node.size, node.sum
    space.chosen[size - 1] = node.item
    state.work += 20 + size
    perfect = width if state.kind == ALL else _first_perfect(baskets, space, node)
    if perfect < node.item:
        state.pending -= 1
        return True
    touched = _survey(baskets, space, node, False) if size < state.max_size or state.kind == MAXIMAL else 0
    extensions = _list_frequent(space, touched, node.item)
    missing = _first_missing(space, node)
    wanted = min(perfect, missing) == width and size >= state.min_size and satisfies(constraints, space.chosen, size)
    children = _allowed(constraints, space, size, extensions, min(perfect, missing))
    if wanted and state.kind == MAXIMAL:
        wanted = not extensions and not _has_earlier_extension(baskets, space, node, touched)
    fitted = _push_children(baskets, space, node, children)
    _forget(space, touched)
    if fitted and wanted:
        _emit(space, size, total, out)
    return fitted


@step
def _first_perfect(baskets: Uncertain, space: Workspace, node: Node) -> int:
    """The lowest perfect rank outside the itemset, or the number of ranks. Any one basket names all that may be."""
    rows, row, passed = baskets.rows, space.occurrences[node.start].row, 0
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        item = rows.items[u(entry)]
        if passed < node.size and item == space.chosen[u(passed)]:
            passed += 1
        elif baskets.probabilities[u(entry)] == 1:
            for k in range(node.start, node.stop):
                space.state[0].work += 8
                at = entry_of(rows, space.occurrences[u(k)].row, item)
                if rows.items[u(at)] != item or baskets.probabilities[u(at)] != 1:
                    break
            else:
                return item
    return len(space.sums)


@step
def _survey(baskets: Uncertain, space: Workspace, node: Node, earlier: bool) -> int:
    """Sum the node's extensions by each later rank, or each earlier one. Returns how many ranks were touched."""
    rows, touched, work = baskets.rows, 0, 0
    for k in range(node.start, node.stop):
        own = space.occurrences[u(k)]
        mass = own.mass
        start = rows.offsets[u(own.row)] if earlier else own.entry + 1
        stop = own.entry if earlier else rows.offsets[u(own.row + 1)]
        for entry in range(start, stop):
            item = u(rows.items[u(entry)])
            space.touched[u(touched)] = item
            touched += space.heights[item] == 0
            space.heights[item] += 1
            space.sums[item] += fixed(mass * baskets.probabilities[u(entry)])
        work += 4 + stop - start
    space.state[0].work += work
    return touched


@step
def _forget(space: Workspace, touched: int) -> None:
    for item in space.touched[:touched]:
        space.sums[u(item)] = space.heights[u(item)] = space.cursors[u(item)] = 0


@step
def _list_frequent(space: Workspace, touched: int, last: int) -> int:
    """Put the ranks whose sums qualify in `children`, ascending, and return their number."""
    count = listed = 0
    for item in space.touched[:touched]:
        if space.sums[u(item)] >= space.state[0].floor:
            space.frequent[u(item >> 6)] |= bit(item)
            count += 1
    at = last >> 6
    while listed < count:
        while not space.frequent[u(at)]:
            at += 1
        space.children[u(listed)] = 64 * at + lowest_bit(space.frequent[u(at)])
        space.frequent[u(at)] &= space.frequent[u(at)] - u(1)
        listed += 1
    return count


@step
def _first_missing(space: Workspace, node: Node) -> int:
    """The lowest required rank still to be added, or the number of ranks, or -1 if one is out of reach."""
    first = len(space.sums)
    for item in space.required:
        if item > node.item:
            first = min(first, item if space.sums[u(item)] >= space.state[0].floor else -1)
    return first


@step
def _allowed(constraints: Constraints, space: Workspace, size: int, extensions: int, last: int) -> int:
    """Keep the children that can lead to an answer, and are no later than `last`. Returns their number."""
    state, kept = space.state[0], 0
    for k in range(extensions if size < state.max_size else 0):
        space.children[u(kept)] = space.children[u(k)]
        kept += can_hold(constraints, space.chosen, size, space.children[u(k)])
    state.work += extensions * size * len(constraints.bounds)
    fewest, most = max(1, state.min_size - size), state.max_size - size
    if kept < fewest or not can_satisfy(constraints, space.chosen, size, space.children[:kept], fewest, most):
        return 0
    while kept and space.children[u(kept - 1)] > last:
        kept -= 1
    return kept


@step
def _has_earlier_extension(baskets: Uncertain, space: Workspace, node: Node, surveyed: int) -> bool:
    _forget(space, surveyed)
    touched, found = _survey(baskets, space, node, True), False
    for item in space.chosen[: node.size]:
        space.sums[u(item)] = 0
    for item in space.touched[:touched]:
        found |= space.sums[u(item)] >= space.state[0].floor
    _forget(space, touched)
    return found


@step
def _push_children(baskets: Uncertain, space: Workspace, node: Node, children: int) -> bool:
    """The last child takes the node's own place on the stack. False, with nothing changed, if room is short."""
    state, rows = space.state[0], baskets.rows
    size, start, stop = node.size, node.start, node.stop
    top = stop
    for item in space.children[:children]:
        top += space.heights[u(item)]
    if top > len(space.occurrences) or state.pending + children > len(space.stack):
        return False
    state.pending += children - 1
    for k in range(children):
        child, item = space.stack[u(state.pending - 1 - k)], space.children[u(k)]
        child.item, child.size, child.sum, child.stop = item, size + 1, space.sums[u(item)], top
        top -= space.heights[u(item)]
        child.start = space.cursors[u(item)] = top
    for k in range(start, stop if children else start):
        own = space.occurrences[u(k)]
        for entry in range(own.entry + 1, rows.offsets[u(own.row + 1)]):
            at = space.cursors[u(rows.items[u(entry)])]
            if at > 0:
                new = space.occurrences[u(at)]
                new.row, new.entry, new.mass = own.row, entry, own.mass * baskets.probabilities[u(entry)]
                space.cursors[u(rows.items[u(entry)])] = at + 1
    return True


@step
def _emit(space: Workspace, size: int, total: int, out: Rows) -> None:
    state = space.state[0]
    if not state.counting:
        for k in range(size):
            out.items[u(out.offsets[state.found] + k)] = space.chosen[k]
        out.offsets[state.found + 1], out.weights[state.found] = out.offsets[state.found] + size, total
    state.found += 1
