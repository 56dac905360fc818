"""The search tree, whatever the form of its nodes.

A node is an itemset. Its children add one candidate each, and may not add the candidates before that one, so every
set is reached once. An item that all of a node's baskets hold is perfect: a closed or maximal set takes it at once, a
generator never does, and for a count it doubles the node. A closed or maximal set cannot lie below a node with a
perfect item that it may not add.
"""

from typing import Any

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints, can_hold, can_satisfy, satisfies
from basketry.core.native.jit import bare, mix, popcount, step, u
from basketry.core.native.vectors import VECTOR_WORDS
from basketry.itemsets.kernel import columns, lists, masks, table
from basketry.itemsets.kernel.sorting import key_of, place_of, sort_keys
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
    takes_closures,
)

FINISHED, PAUSED, FULL, CRAMPED = range(4)
OUT_ROWS, OUT_ITEMS = 1 << 16, 1 << 19
LONGEST_FROM_TABLE = 1024
"""A table reports all its sets in one visit, so the output needs that much room to spare."""

_BARRED, _REQUIRED, _BY_COUNT = range(3)
"""Candidates take their turns by count, after the barred and the required ones."""
_GROUPED_FROM = 192
_MASKS_FROM = 6
_as_walk, _as_node = Walk.typed, Node.typed


@bare
def advance(walks: np.ndarray, nodes: np.ndarray, constraints: Constraints, offered: np.ndarray, budget: int) -> int:
    """Visit nodes, one at least, until the budget of work is spent. After CRAMPED, enlarge the next depth's block."""
    walk = _as_walk(walks[0])
    budget += walk.work
    while walk.depth >= 0:
        parent, child = _as_node(nodes[u(walk.depth)]), _as_node(nodes[u(walk.depth + 1)])
        if parent.next >= parent.stop:
            walk.depth -= 1
            continue
        if walk.emitted >= OUT_ROWS or walk.out_offsets[walk.emitted] >= OUT_ITEMS:
            return FULL
        child.used = child.next = child.stop = 0
        _visit(walk, parent, child, parent.next, constraints, offered)
        if cramped(child):
            return CRAMPED
        parent.next += parent.step
        walk.depth += child.next < child.stop
        walk.work += 20
        if walk.work > budget:
            return PAUSED
    return FINISHED


@bare
def open_root(walks: np.ndarray, nodes: np.ndarray) -> bool:
    """Put the first node's lists in its form, for the children in `walk.wanted`. False if its block is too small."""
    walk, root = _as_walk(walks[0]), _as_node(nodes[0])
    root.used = 0
    if root.form == COLUMNS:
        columns.from_lists(walk, root)
    else:
        lists.index(walk, root)
    return not cramped(root)


@step
def _visit(walk: Walk, parent: Node, child: Node, place: int, constraints: Constraints, offered: np.ndarray) -> None:
    """Emit the parent's child at a place if it is an answer, and give it children if any could be."""
    chosen = walk.chosen
    if not _enter(walk, parent, child, place):
        return
    if walk.filtered and not can_hold(constraints, chosen, parent.size, chosen[parent.size]):
        return
    later = highest = child.first = child.live = 0
    if takes_closures(walk) or (place + 1 < parent.end and child.size < walk.max_size):
        if parent.form == LISTS:
            later, highest = lists.survey(walk, parent, child, place)
        elif parent.form == MASKS:
            later, highest = masks.survey(walk, parent, child, place)
        else:
            later = columns.survey(walk, parent, child, place)
        if cramped(child) or (highest == child.support and takes_closures(walk)):
            return
    else:
        child.perfect += walk.groups[walk.depth] - 1
    candidates = _take_perfect(walk, parent, child, later)
    wanted = child.size <= walk.max_size and not child.missing and not (walk.kind == MAXIMAL and candidates)
    allowed = candidates
    if walk.filtered or child.missing:
        wanted = wanted and satisfies(constraints, chosen, child.size)
        allowed = _constrain(walk, parent, child, candidates, constraints, offered)
    opens = allowed > 0 and child.size < walk.max_size and child.size + child.perfect + allowed >= walk.min_size
    if takes_closures(walk):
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
    rank, twins = parent.ranks[place], 1
    child.support = parent.counts[place]
    if child.support < walk.floor:
        return False
    if parent.grouped:
        word = columns.word_of(parent, place)
        if place > parent.live and columns.word_of(parent, place - 1) == word:
            return False
        while place + twins < parent.end and columns.word_of(parent, place + twins) == word:
            twins += 1
    elif takes_closures(walk) and parent.end - parent.live >= _GROUPED_FROM and _follows_twin(walk, parent, place):
        return False
    walk.chosen[parent.size], walk.groups[walk.depth] = rank, twins
    child.size, child.perfect, child.has_twins = parent.size + 1, parent.perfect, parent.has_twins | (twins > 1)
    child.missing = parent.missing and parent.missing - walk.required[rank]
    entries = parent.end - parent.first + VECTOR_WORDS
    child.ranks, child.counts, child.handles = reserve(child, entries), reserve(child, entries), reserve(child, entries)
    child.cover = reserve(child, max(parent.words, 1))
    if walk.kind == GENERATORS and parent.form == COLUMNS:
        walk.trail[parent.size] = parent.handles[place]
        return not cramped(child) and columns.is_generator(walk, parent, child.size)
    return not cramped(child)


@step
def _follows_twin(walk: Walk, node: Node, place: int) -> bool:
    """Whether an earlier candidate with the same count is in the same baskets. It looks while that beats a survey."""
    reach = 4 + lists.length_of(node, node.starts[place]) // 4 if node.form == LISTS else place
    for other in range(place - 1, max(node.live, place - reach) - 1, -1):
        walk.work += 1
        if node.counts[other] != node.counts[place]:
            break
        if lists.are_twins(node, other, place) if node.form == LISTS else columns.are_twins(node, other, place):
            return True
    return False


@step
def _take_perfect(walk: Walk, parent: Node, child: Node, later: int) -> int:
    """Deal with the perfect items among `walk.later`. Returns how many candidates are left, in `walk.keys`."""
    places, counts, keys, ranks = walk.later, walk.counts, walk.keys, parent.ranks
    chosen, required = walk.chosen, walk.required
    support, coarseness, size, candidates = child.support, walk.coarseness, child.size, 0
    if walk.kind == ALL and (walk.filtered or child.missing or not walk.counting):
        support = -1  # Each set must be looked at, so a perfect item is a candidate like any other.
    for k in range(later):
        place = places[k]
        chosen[size] = ranks[place]
        keys[candidates] = key_of(_BY_COUNT + min(counts[place] >> coarseness, 1 << 30), place)
        size += counts[place] == support
        candidates += counts[place] != support
    if takes_closures(walk):
        for k in range(child.size, size if child.missing else 0):
            child.missing -= required[chosen[k]]
        child.size = size
    elif walk.kind == ALL:
        child.perfect += size - child.size
    return candidates


@step
def _constrain(walk: Walk, parent: Node, child: Node, size: int, constraints: Constraints, offered: np.ndarray) -> int:
    """Put barred candidates first and required ones next. Returns how many are not barred, or 0 if none is of use."""
    keys, ranks, chosen = walk.keys, parent.ranks, walk.chosen
    allowed = required = 0
    for k in range(size):
        place = place_of(keys[k])
        if not can_hold(constraints, chosen, child.size, ranks[place]):
            keys[k] = key_of(_BARRED, place)
            continue
        if walk.required[ranks[place]]:
            keys[k] = key_of(_REQUIRED, place)
            required += 1
        offered[u(allowed)] = ranks[place]
        allowed += 1
    walk.work += size * (2 + child.size * len(constraints.bounds))
    fewest, most = max(1, walk.min_size - child.size - child.perfect), walk.max_size - child.size
    if required < child.missing or most < max(1, child.missing):
        return 0
    return allowed if can_satisfy(constraints, chosen, child.size, offered[:allowed], fewest, most) else 0


@step
def _order(walk: Walk, parent: Node, child: Node, candidates: int, allowed: int) -> None:
    """Append the candidates to the child's entries, and make children of those that are allowed."""
    keys, surveyed = sort_keys(walk, candidates), walk.counts
    ranks, counts, handles = child.ranks, child.counts, child.handles
    start = child.live
    for k in range(candidates):
        place = place_of(keys[k])
        ranks[start + k], counts[start + k] = parent.ranks[place], surveyed[place]
        handles[start + k] = place if parent.form == LISTS else parent.handles[place]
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
    if lists.fits_a_word(walk, child):
        columns.from_words(walk, child)
        return
    lists.project(walk, parent, child, place)
    if cramped(child):
        return
    if walk.kind == GENERATORS or columns.suits_step(child.height, child.end, child.volume, 1):
        columns.from_lists(walk, child)
    else:
        child.words, wanted = 0, walk.wanted
        for entry in range(child.end):
            wanted[entry] = child.next <= entry < child.stop
        lists.index(walk, child)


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
    return candidates >= _GROUPED_FROM or candidates >= max(16, 1 << min(popcount(node.cover[0]), 8))


@step
def _group_twins(walk: Walk, node: Node) -> None:
    """Bring together the candidates that are in the same baskets, so that the first can stand for the others.

    A few long baskets have thousands of items, but only a few kinds of them.
    """
    alike = takes_closures(walk) or (walk.kind == ALL and walk.counting and not walk.filtered)
    if walk.in_order or node.missing or not alike:
        return
    node.grouped, size = 1, node.end - node.live
    for k in range(size):
        turn = min(node.counts[node.live + k] >> walk.coarseness, (1 << 15) - 1)
        scramble: Any = np.int64(mix(u(columns.word_of(node, node.live + k))) >> u(48))
        walk.keys[k] = key_of(turn << 16 | scramble, node.live + k)
    keys, moved = sort_keys(walk, size), walk.moved
    for values in (node.ranks, node.counts, node.handles):
        for k in range(size):
            moved[k] = values[place_of(keys[k])]
        for k in range(size):
            values[node.live + k] = moved[k]
