"""A depth-first search that carries a product of probabilities for each basket, which bitsets cannot do.

A node is an itemset in ascending ranks, with an occurrence for each basket that holds it. Its children add one later
rank each. An item is perfect for a node if all its baskets hold that item for certain. No closed or maximal set
leaves out a perfect item, so no child may pass over one.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints, can_hold, can_satisfy, satisfies
from basketry.core.mining.recount import entry_of
from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, lowest_bit, step, u
from basketry.itemsets.uncertain.baskets import Uncertain, fixed

CLOSED, MAXIMAL, ALL = range(3)
FINISHED, PAUSED, CRAMPED = range(3)
_BUDGET = 8_000_000

_SETTINGS = "kind", "floor", "min_size", "max_size", "counting", "unit"
_PROGRESS = "next", "stop", "step", "pending", "found", "work"
STATE = np.dtype([(name, np.int64) for name in _SETTINGS + _PROGRESS])
NODE = np.dtype([(name, np.int64) for name in ("item", "size", "sum", "start", "stop")])
OCCURRENCE = np.dtype([("row", np.int64), ("entry", np.int64), ("mass", np.float64)])


class Walk(NamedTuple):
    """The prefixes still to do are `range(next, stop, step)` of the state."""

    state: np.ndarray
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
def advance(baskets: Uncertain, holders: Rows, constraints: Constraints, walk: Walk, out: Rows) -> int:
    """Visit nodes until the budget is spent or `out` is full. After CRAMPED, enlarge the stack and the occurrences."""
    state = walk.state[0]
    state.work = 0
    while state.pending or state.next < state.stop:
        listed = 0 if state.counting else state.found
        if (
            state.work > _BUDGET
            or listed == len(out.weights)
            or out.offsets[listed] + len(walk.chosen) > len(out.items)
        ):
            return PAUSED
        if not state.pending:
            _push_prefix(baskets, holders, walk)
        elif not _visit(baskets, constraints, walk, out):
            return CRAMPED
    return FINISHED


@step
def _push_prefix(baskets: Uncertain, holders: Rows, walk: Walk) -> None:
    state, node = walk.state[0], walk.stack[0]
    node.item, node.size, node.sum, node.start, node.stop = state.next, 1, 0, 0, 0
    for at in range(holders.offsets[node.item], holders.offsets[node.item + 1]):
        own, row = walk.occurrences[u(node.stop)], holders.items[u(at)]
        own.row, own.entry = row, entry_of(baskets.rows, row, node.item)
        own.mass = float(state.unit) * baskets.rows.weights[u(row)] * baskets.probabilities[u(own.entry)]
        node.sum += fixed(own.mass)
        node.stop += 1
    state.work += 1 + 8 * node.stop
    state.next += state.step
    state.pending = node.sum >= state.floor


@step
def _visit(baskets: Uncertain, constraints: Constraints, walk: Walk, out: Rows) -> bool:
    """Replace the last node by its children, and emit it if it is an answer. False if they need more room."""
    state, width = walk.state[0], len(walk.sums)
    node = walk.stack[state.pending - 1]
    size, total = node.size, node.sum
    walk.chosen[size - 1] = node.item
    state.work += 20 + size
    perfect = width if state.kind == ALL else _first_perfect(baskets, walk, node)
    if perfect < node.item:
        state.pending -= 1
        return True
    touched = _survey(baskets, walk, node, False) if size < state.max_size or state.kind == MAXIMAL else 0
    extensions = _list_frequent(walk, touched, node.item)
    missing = _first_missing(walk, node)
    wanted = min(perfect, missing) == width and size >= state.min_size and satisfies(constraints, walk.chosen, size)
    children = _allowed(constraints, walk, size, extensions, min(perfect, missing))
    if wanted and state.kind == MAXIMAL:
        wanted = not extensions and not _has_earlier_extension(baskets, walk, node, touched)
    fitted = _push_children(baskets, walk, node, children)
    _forget(walk, touched)
    if fitted and wanted:
        _emit(walk, size, total, out)
    return fitted


@step
def _first_perfect(baskets: Uncertain, walk: Walk, node: Any) -> int:
    """The lowest perfect rank outside the itemset, or the number of ranks. Any one basket names all that may be."""
    rows, row, passed = baskets.rows, walk.occurrences[node.start].row, 0
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        item = rows.items[u(entry)]
        if passed < node.size and item == walk.chosen[u(passed)]:
            passed += 1
        elif baskets.probabilities[u(entry)] == 1:
            for k in range(node.start, node.stop):
                walk.state[0].work += 8
                at = entry_of(rows, walk.occurrences[u(k)].row, item)
                if rows.items[u(at)] != item or baskets.probabilities[u(at)] != 1:
                    break
            else:
                return item
    return len(walk.sums)


@step
def _survey(baskets: Uncertain, walk: Walk, node: Any, earlier: bool) -> int:
    """Sum the node's extensions by each later rank, or each earlier one. Returns how many ranks were touched."""
    rows, touched, work = baskets.rows, 0, 0
    for k in range(node.start, node.stop):
        own = walk.occurrences[u(k)]
        mass = own.mass
        start = rows.offsets[u(own.row)] if earlier else own.entry + 1
        stop = own.entry if earlier else rows.offsets[u(own.row + 1)]
        for entry in range(start, stop):
            item = u(rows.items[u(entry)])
            walk.touched[u(touched)] = item
            touched += walk.heights[item] == 0
            walk.heights[item] += 1
            walk.sums[item] += fixed(mass * baskets.probabilities[u(entry)])
        work += 4 + stop - start
    walk.state[0].work += work
    return touched


@step
def _forget(walk: Walk, touched: int) -> None:
    for item in walk.touched[:touched]:
        walk.sums[u(item)] = walk.heights[u(item)] = walk.cursors[u(item)] = 0


@step
def _list_frequent(walk: Walk, touched: int, last: int) -> int:
    """Put the ranks whose sums qualify in `children`, ascending, and return their number."""
    count = listed = 0
    for item in walk.touched[:touched]:
        if walk.sums[u(item)] >= walk.state[0].floor:
            walk.frequent[u(item >> 6)] |= u(1) << u(item & 63)
            count += 1
    at = last >> 6
    while listed < count:
        while not walk.frequent[u(at)]:
            at += 1
        walk.children[u(listed)] = 64 * at + lowest_bit(walk.frequent[u(at)])
        walk.frequent[u(at)] &= walk.frequent[u(at)] - u(1)
        listed += 1
    return count


@step
def _first_missing(walk: Walk, node: Any) -> int:
    """The lowest required rank still to be added, or the number of ranks, or -1 if one is out of reach."""
    first = len(walk.sums)
    for item in walk.required:
        if item > node.item:
            first = min(first, item if walk.sums[u(item)] >= walk.state[0].floor else -1)
    return first


@step
def _allowed(constraints: Constraints, walk: Walk, size: int, extensions: int, last: int) -> int:
    """Keep the children that can lead to an answer, and are no later than `last`. Returns their number."""
    state, kept = walk.state[0], 0
    for k in range(extensions if size < state.max_size else 0):
        walk.children[u(kept)] = walk.children[u(k)]
        kept += can_hold(constraints, walk.chosen, size, walk.children[u(k)])
    state.work += extensions * size * len(constraints.bounds)
    fewest, most = max(1, state.min_size - size), state.max_size - size
    if kept < fewest or not can_satisfy(constraints, walk.chosen, size, walk.children[:kept], fewest, most):
        return 0
    while kept and walk.children[u(kept - 1)] > last:
        kept -= 1
    return kept


@step
def _has_earlier_extension(baskets: Uncertain, walk: Walk, node: Any, surveyed: int) -> bool:
    _forget(walk, surveyed)
    touched, found = _survey(baskets, walk, node, True), False
    for item in walk.chosen[: node.size]:
        walk.sums[u(item)] = 0
    for item in walk.touched[:touched]:
        found |= walk.sums[u(item)] >= walk.state[0].floor
    _forget(walk, touched)
    return found


@step
def _push_children(baskets: Uncertain, walk: Walk, node: Any, children: int) -> bool:
    """The last child takes the node's own place on the stack. False, with nothing changed, if room is short."""
    state, rows = walk.state[0], baskets.rows
    size, start, stop = node.size, node.start, node.stop
    top = stop
    for item in walk.children[:children]:
        top += walk.heights[u(item)]
    if top > len(walk.occurrences) or state.pending + children > len(walk.stack):
        return False
    state.pending += children - 1
    for k in range(children):
        child, item = walk.stack[u(state.pending - 1 - k)], walk.children[u(k)]
        child.item, child.size, child.sum, child.stop = item, size + 1, walk.sums[u(item)], top
        top -= walk.heights[u(item)]
        child.start = walk.cursors[u(item)] = top
    for k in range(start, stop if children else start):
        own = walk.occurrences[u(k)]
        for entry in range(own.entry + 1, rows.offsets[u(own.row + 1)]):
            at = walk.cursors[u(rows.items[u(entry)])]
            if at > 0:
                new = walk.occurrences[u(at)]
                new.row, new.entry, new.mass = own.row, entry, own.mass * baskets.probabilities[u(entry)]
                walk.cursors[u(rows.items[u(entry)])] = at + 1
    return True


@step
def _emit(walk: Walk, size: int, total: int, out: Rows) -> None:
    state = walk.state[0]
    if not state.counting:
        for k in range(size):
            out.items[u(out.offsets[state.found] + k)] = walk.chosen[k]
        out.offsets[state.found + 1], out.weights[state.found] = out.offsets[state.found] + size, total
    state.found += 1
