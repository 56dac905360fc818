"""The search tree, whatever the form of its nodes.

A node is an itemset. Its children add one candidate each, and may not add the candidates before that one, so every
set is reached once. An item that all of a node's baskets hold is perfect: a closed or maximal set takes it at once, a
generator never does, and for a count it doubles the node. A closed or maximal set cannot lie below a node with a
perfect item that it may not add.
"""

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints, can_hold, can_satisfy, satisfies
from basketry.core.native.jit import bare, mix, popcount, step, u
from basketry.core.native.vectors import LANES, int32s, int64s, octets
from basketry.itemsets.kernel import columns, lists, masks, table
from basketry.itemsets.kernel.sorting import sort_keys
from basketry.itemsets.kernel.state import (
    ALL,
    CLOSED,
    COLUMNS,
    GENERATORS,
    LISTS,
    MASKS,
    MAXIMAL,
    Node,
    Walk,
    cramped,
    report,
    reserve,
)

FINISHED, PAUSED, FULL, CRAMPED = range(4)
OUT_ROWS, OUT_ITEMS = 1 << 16, 1 << 19
LONGEST_FROM_TABLE = 1024
"""A table reports all its sets in one visit, so the output needs that much room to spare."""

# A candidate's key is its turn above its place in the parent. Turns go by count, after these two.
_BARRED, _REQUIRED, _BY_COUNT = range(3)
_PLACE = (1 << 32) - 1
_GROUPED_FROM = 192
_TWIN_REACH = 4
_MASKS_FROM = 6


@bare
def advance(walks: np.ndarray, nodes: np.ndarray, constraints: Constraints, ranks: np.ndarray, budget: int) -> int:
    """Visit nodes, one at least, until the budget of work is spent. After CRAMPED, enlarge the next depth's block."""
    walk = walks[0]
    budget += walk.work
    while walk.depth >= 0:
        parent, child = nodes[u(walk.depth)], nodes[u(walk.depth + 1)]
        if parent.next >= parent.stop:
            walk.depth -= 1
            continue
        if walk.emitted >= OUT_ROWS or int64s(walk.out_offsets)[walk.emitted] >= OUT_ITEMS:
            return FULL
        child.used, child.next, child.stop = child.block, 0, 0
        _visit(walk, parent, child, parent.next, constraints, ranks)
        if cramped(child):
            return CRAMPED
        parent.next += parent.step
        walk.depth += child.next < child.stop
        walk.work += 20
        if walk.work > budget:
            return PAUSED
    return FINISHED


@bare
def open_root(walks: np.ndarray, nodes: np.ndarray, prefixes: np.ndarray) -> bool:
    """Put the first node's lists in its form, for the children marked 1. False if its block is too small."""
    walk, root = walks[0], nodes[0]
    root.used = root.block
    if root.form == COLUMNS:
        columns.from_lists(walk, root)
    else:
        lists.index(walk, root, int64s(prefixes.ctypes.data))
    return not cramped(root)


@step
def _visit(walk: Walk, parent: Node, child: Node, place: int, constraints: Constraints, ranks: np.ndarray) -> None:
    """Emit the parent's child at a place if it is an answer, and give it children if any could be."""
    chosen = int32s(walk.chosen)
    if not _enter(walk, parent, child, place):
        return
    if walk.filtered and not can_hold(constraints, chosen, parent.size, chosen[parent.size]):
        return
    later = highest = child.first = child.live = 0
    if walk.kind <= MAXIMAL or (place + 1 < parent.end and child.size < walk.max_size):
        if parent.form == LISTS:
            later, highest = lists.survey(walk, parent, child, place)
        elif parent.form == MASKS:
            later, highest = masks.survey(walk, parent, child, place)
        else:
            later = columns.survey(walk, parent, child, place)
        if cramped(child) or (highest == child.support and walk.kind <= MAXIMAL):
            return
    else:
        child.spare += int32s(walk.groups)[walk.depth] - 1
    candidates = _take_perfect(walk, parent, child, later)
    wanted = child.size <= walk.max_size and not child.missing and not (walk.kind == MAXIMAL and candidates)
    allowed = candidates
    if walk.filtered or child.missing:
        wanted = wanted and satisfies(constraints, chosen, child.size)
        allowed = _constrain(walk, parent, child, candidates, constraints, ranks)
    opens = allowed > 0 and child.size < walk.max_size and child.size + child.spare + allowed >= walk.min_size
    if walk.kind <= MAXIMAL:
        bar = walk.min_count if walk.kind == MAXIMAL and not candidates else child.support
        if highest >= bar or not (opens or (wanted and child.size >= walk.min_size)):
            return
        if parent.form == COLUMNS and not columns.sift(walk, parent, child, place, bar):
            return
    if opens:
        _order(walk, parent, child, candidates, allowed)
        _descend(walk, parent, child, place)
    if wanted and not cramped(child):
        report(walk, child, child.size, child.support)


@step
def _enter(walk: Walk, parent: Node, child: Node, place: int) -> bool:
    """Add the item at a place to the itemset. False if that is seen at once to lead nowhere."""
    name, twins = int64s(parent.names)[place], 1
    child.support = int64s(parent.counts)[place]
    if child.support < walk.floor:
        return False
    if parent.grouped:
        word = columns.word_of(parent, place)
        if place > parent.live and columns.word_of(parent, place - 1) == word:
            return False
        while place + twins < parent.end and columns.word_of(parent, place + twins) == word:
            twins += 1
    elif walk.kind <= MAXIMAL and parent.end - parent.live >= _GROUPED_FROM and _follows_twin(parent, place):
        return False
    int32s(walk.chosen)[parent.size], int32s(walk.groups)[walk.depth] = name, twins
    child.size, child.spare, child.has_twins = parent.size + 1, parent.spare, parent.has_twins | (twins > 1)
    child.missing = parent.missing and parent.missing - octets(walk.required)[name]
    entries = parent.end - parent.first + LANES
    child.names, child.counts, child.handles = reserve(child, entries), reserve(child, entries), reserve(child, entries)
    child.cover = reserve(child, max(parent.words, 1))
    if walk.kind == GENERATORS and parent.form == COLUMNS:
        int64s(walk.trail)[parent.size] = columns.column_of(parent, place)
        return not cramped(child) and columns.is_generator(walk, parent.words, child.size)
    return not cramped(child)


@step
def _follows_twin(node: Node, place: int) -> bool:
    """Whether one of the candidates just before is in the same baskets, which takes far less than a survey to see."""
    counts = int64s(node.counts)
    for other in range(max(node.live, place - _TWIN_REACH), place):
        if counts[other] == counts[place] and (
            lists.are_twins(node, other, place) if node.form == LISTS else columns.are_twins(node, other, place)
        ):
            return True
    return False


@step
def _take_perfect(walk: Walk, parent: Node, child: Node, later: int) -> int:
    """Deal with the perfect items among `walk.places`. Returns how many candidates are left, in `walk.keys`."""
    places, weights, keys, names = int64s(walk.places), int64s(walk.weights), int64s(walk.keys), int64s(parent.names)
    chosen, required = int32s(walk.chosen), octets(walk.required)
    support, coarseness, size, candidates = child.support, walk.coarseness, child.size, 0
    if walk.kind == ALL and (walk.filtered or child.missing or not walk.counting):
        support = -1  # Each set must be looked at, so a perfect item is a candidate like any other.
    for k in range(later):
        place = places[k]
        chosen[size] = names[place]
        keys[candidates] = _BY_COUNT + min(weights[place] >> coarseness, 1 << 30) << 32 | place
        size += weights[place] == support
        candidates += weights[place] != support
    if walk.kind <= MAXIMAL:
        for k in range(child.size, size if child.missing else 0):
            child.missing -= required[chosen[k]]
        child.size = size
    elif walk.kind == ALL:
        child.spare += size - child.size
    return candidates


@step
def _constrain(walk: Walk, parent: Node, child: Node, size: int, constraints: Constraints, ranks: np.ndarray) -> int:
    """Put barred candidates first and required ones next. Returns how many are not barred, or 0 if none is of use."""
    keys, names, chosen = int64s(walk.keys), int64s(parent.names), int32s(walk.chosen)
    allowed = offered = 0
    for k in range(size):
        place = keys[k] & _PLACE
        if not can_hold(constraints, chosen, child.size, names[place]):
            keys[k] = _BARRED << 32 | place
            continue
        if octets(walk.required)[names[place]]:
            keys[k] = _REQUIRED << 32 | place
            offered += 1
        ranks[u(allowed)] = names[place]
        allowed += 1
    walk.work += size * (2 + child.size * len(constraints.bounds))
    fewest, most = max(1, walk.min_size - child.size - child.spare), walk.max_size - child.size
    if offered < child.missing or most < max(1, child.missing):
        return 0
    return allowed if can_satisfy(constraints, chosen, child.size, ranks[:allowed], fewest, most) else 0


@step
def _order(walk: Walk, parent: Node, child: Node, candidates: int, allowed: int) -> None:
    """Append the candidates to the child's entries, and make children of those that are allowed."""
    keys, weights = sort_keys(walk, candidates), int64s(walk.weights)
    names, counts, handles = int64s(child.names), int64s(child.counts), int64s(child.handles)
    start = child.live
    for k in range(candidates):
        place = keys[k] & _PLACE
        names[start + k], counts[start + k] = int64s(parent.names)[place], weights[place]
        handles[start + k] = place if parent.form == LISTS else int64s(parent.handles)[place]
    child.end = child.tail = start + candidates
    child.live = child.next = child.end - allowed
    child.stop, child.step = child.live + 1 if child.missing else child.end, 1


@step
def _descend(walk: Walk, parent: Node, child: Node, place: int) -> None:
    """Put the child's baskets in the form that suits them, and make what use of it there is."""
    child.grouped = 0
    if parent.form == LISTS:
        _leave_lists(walk, parent, child, place)
    elif child.words > 1 and walk.kind != GENERATORS:
        columns.pack(walk, child)
    if child.form == COLUMNS and not cramped(child):
        if child.words == 1 and (parent.grouped or _has_many_twins(child)):
            _group_twins(walk, child)
        if walk.kind == MAXIMAL:
            columns.look_ahead(walk, child)
        elif _suits_masks(walk, child):
            masks.from_columns(walk, child)
    if child.form == MASKS and not cramped(child):
        if child.end - child.live > table.capacity(child.height):
            masks.merge(walk, child)
        table.finish(walk, child, min(child.end - child.live, table.capacity(child.height)))


@step
def _leave_lists(walk: Walk, parent: Node, child: Node, place: int) -> None:
    if lists.fits_a_word(parent, child):
        columns.from_words(walk, child)
        return
    lists.project(walk, parent, child, place)
    if cramped(child):
        return
    if walk.kind == GENERATORS or columns.suits_step(child.height, child.end, child.volume, 1):
        columns.from_lists(walk, child)
    else:
        child.words, wanted = 0, int64s(walk.weights)
        for entry in range(child.end):
            wanted[entry] = child.next <= entry < child.stop
        lists.index(walk, child, wanted)


@step
def _suits_masks(walk: Walk, node: Node) -> bool:
    """Masks lead to tables, which pay when there are many subsets to try and no reason to pass any over."""
    if node.end - node.live < _MASKS_FROM or node.end - node.first > 64 or walk.max_size - node.size < 4:
        return False
    plain = (walk.kind == CLOSED or walk.kind == ALL) and not (walk.in_order or walk.filtered or node.missing)
    return plain and node.words > 1 and node.size + 64 <= LONGEST_FROM_TABLE


@step
def _has_many_twins(node: Node) -> bool:
    """Surely so if it has more candidates than its baskets have subsets."""
    candidates = node.end - node.live
    return candidates >= _GROUPED_FROM or candidates >= max(16, 1 << min(popcount(int64s(node.cover)[0]), 8))


@step
def _group_twins(walk: Walk, node: Node) -> None:
    """Bring together the candidates that are in the same baskets, so that the first can stand for the others.

    A few long baskets have thousands of items, but only a few kinds of them.
    """
    alike = walk.kind <= MAXIMAL or (walk.kind == ALL and walk.counting and not walk.filtered)
    if walk.in_order or node.missing or not alike:
        return
    node.grouped, size = 1, node.end - node.live
    for k in range(size):
        turn = min(int64s(node.counts)[node.live + k] >> walk.coarseness, (1 << 15) - 1)
        scramble = np.int64(mix(u(columns.word_of(node, node.live + k))) >> u(48))
        int64s(walk.keys)[k] = turn << 48 | scramble << 32 | node.live + k
    keys, spare = sort_keys(walk, size), int64s(walk.weights)
    for address in (node.names, node.counts, node.handles):
        values = int64s(address)
        for k in range(size):
            spare[k] = values[keys[k] & _PLACE]
        for k in range(size):
            values[node.live + k] = spare[k]
