"""The search over any number of vertices. A node with at most 64 useful candidates goes to the narrow search."""

from typing import NamedTuple

import numpy as np

from basketry.core.native.bits import NONE, ONE, bit
from basketry.core.native.jit import bare, lowest_bit, popcount, step, u
from basketry.transversals import narrow
from basketry.transversals.cover import (
    STEP_WORK,
    UNHIT,
    Wide,
    ban,
    candidates_in,
    choose,
    edges_in,
    edges_of,
    intersect,
    propagate,
    rewind,
)
from basketry.transversals.edge_scans import shortest
from basketry.transversals.narrow import Narrow, close_group
from basketry.transversals.state import (
    UNBOUNDED,
    Leaves,
    Walk,
    add_tip,
    descend,
    inspects_tips,
    must_pause,
    report,
    report_path,
)

_SURVEYED = 20_000
"""The most words of edges in which the shortest is sought, while too many candidates remain to hand over."""


class Survey(NamedTuple):
    """What is worked out about a node while it is opened."""

    reach: np.ndarray
    """The candidates in unhit edges, as a bitset. It is zero between nodes."""
    places: np.ndarray
    """Where `reach` is not zero."""
    slots: np.ndarray
    """Each vertex's bit in the narrow search."""
    paid: np.ndarray
    """What each vertex has given to the bound on cost."""
    members: np.ndarray
    """The candidates of the edge that the bound has come to."""


@bare
def search(state: Wide, survey: Survey, below: Narrow, walk: Walk, leaves: Leaves, given: int) -> bool:
    """Go on until the walk must pause, and say whether it is over. A first call starts from `given` path vertices."""
    now = walk.now
    opening, cursor = given >= 0 and _start(state, walk, given), -1
    now.work = max(now.work, 0)  # Take a branch before pausing, or a task could be passed on for ever.
    while True:
        if opening:
            _open(state, survey, below, walk, leaves, cursor)
        if now.level >= 0:
            narrow.search(below, walk, leaves)
        if must_pause(walk):
            return False
        depth = now.depth
        while depth >= 0 and state.next[depth] == state.ends[depth + 1]:
            depth -= 1
        if depth < 0:
            return True
        opening, cursor = _branch(state, walk, depth), state.settled[depth]


@step
def _start(state: Wide, walk: Walk, given: int) -> bool:
    """Choose the given vertices. Returns whether their node is to be opened: not if it was before it was given away."""
    for depth in range(given):
        walk.spent[depth + 1] = walk.spent[depth] + walk.costs[walk.path[depth]]
        choose(state, walk, depth, True)
    state.marks[given], state.settled[given] = walk.now.trail, -1
    return state.ends[given + 1] == 0


@step
def _branch(state: Wide, walk: Walk, depth: int) -> bool:
    """Take the next branch at a depth, unless the walk drops it."""
    rewind(state.bits, state.trail_places, state.trail_words, walk.now.trail, state.marks[depth])
    walk.now.trail, walk.now.depth = state.marks[depth], depth
    vertex = state.branches[state.next[depth]]
    state.next[depth] += 1
    ban(state, walk, vertex >> 6, bit(vertex))
    state.marks[depth] = walk.now.trail
    if not descend(walk, depth, vertex):
        return False
    choose(state, walk, depth, True)
    walk.now.depth = depth + 1
    return True


@step
def _open(state: Wide, survey: Survey, below: Narrow, walk: Walk, leaves: Leaves, cursor: int) -> None:
    """Take a node's units, report its tips, and set out its branches, here or in the narrow search."""
    alive = propagate(state, walk, cursor)
    depth = walk.now.depth
    state.next[depth] = state.ends[depth + 1] = state.ends[depth]
    state.settled[depth] = walk.now.trail
    if not (alive and _report_tips(state, walk, leaves, depth) and _affordable(state, survey, walk, depth)):
        return
    state.marks[depth] = walk.now.trail
    edge, useful, words = _shortest_edge(state, survey, walk)
    if edge >= 0 and useful <= 64 and _fits(state, below, walk, useful):
        _hand_over(state, survey, below, walk, depth, words)
    elif edge >= 0:
        state.ends[depth + 1] = _list_candidates(state, edge, state.branches, state.ends[depth])
    for k in range(words):
        survey.reach[survey.places[k]] = NONE


@step
def _report_tips(state: Wide, walk: Walk, leaves: Leaves, depth: int) -> bool:
    """Returns False if no edge is unhit, so that the path itself is the answer."""
    count, words = 0, intersect(state, walk, UNHIT)
    if words < 0:
        report_path(walk, leaves, depth)
    for k in range(words):
        place, tips = state.common_places[k], state.common_words[k]
        ban(state, walk, place, tips)
        while tips != NONE and inspects_tips(walk):
            count = add_tip(walk, leaves, depth, 64 * place + lowest_bit(tips), count)
            tips &= tips - ONE
        count += popcount(tips)
    report(walk, leaves, depth, count)
    return words >= 0


@step
def _list_candidates(state: Wide, edge: int, out: np.ndarray, at: int) -> int:
    """Write an edge's candidates from `out[at]` on, and return where they end."""
    rows = state.rows
    for p in range(rows.offsets[edge], rows.offsets[edge + 1]):
        word = candidates_in(state, p)
        while word:
            out[u(at)] = 64 * rows.places[p] + lowest_bit(word)
            at, word = at + 1, word & (word - ONE)
    return at


@step
def _shortest_edge(state: Wide, survey: Survey, walk: Walk) -> tuple[int, int, int]:
    """Find the unhit edge with the fewest candidates, or -1 if one has none, and gather `reach` until it passes 64.

    Returns the edge, the vertices in `reach`, and its words, whose `places` are listed.
    """
    rows, best, fewest, useful, words, steps = state.rows, -1, UNBOUNDED, 0, 0, 0
    for place in range(state.private - state.unhit):
        edges = state.bits[u(state.unhit + place)]
        while edges:
            edge, size = 64 * place + lowest_bit(edges), 0
            edges &= edges - ONE
            for p in range(rows.offsets[u(edge)], rows.offsets[u(edge + 1)]):
                at, word = u(rows.places[u(p)]), candidates_in(state, p)
                size, steps = size + popcount(word), steps + 1
                if useful <= 64 and word & ~survey.reach[at]:
                    survey.places[u(words)] = at
                    words += survey.reach[at] == NONE
                    useful += popcount(word & ~survey.reach[at])
                    survey.reach[at] |= word
            if size < fewest:
                best, fewest = edge, size
        if fewest == 0 or (useful > 64 and (fewest <= 2 or steps > _SURVEYED)):
            break
    walk.now.work -= STEP_WORK * steps + state.private - state.unhit
    return (best if fewest else -1), useful, words


@step
def _affordable(state: Wide, survey: Survey, walk: Walk, depth: int) -> bool:
    """The narrow search's bound, over any number of candidates."""
    if walk.now.budget == UNBOUNDED:
        return True
    left, paid, members = walk.now.budget - walk.spent[depth], survey.paid, survey.members
    if left < 2 * walk.now.least_cost:
        return False
    for vertex in range(len(paid)):
        paid[vertex] = 0
    for place in range(state.private - state.unhit):
        edges = state.bits[state.unhit + place]
        while edges != NONE and left >= 0:
            size, least = _list_candidates(state, 64 * place + lowest_bit(edges), members, 0), UNBOUNDED
            for k in range(size):
                least = min(least, walk.costs[u(members[k])] - paid[u(members[k])])
            for k in range(size):
                paid[u(members[k])] += least
            left, edges = left - least, edges & (edges - ONE)
            walk.now.work -= STEP_WORK * size
    return left >= 0


@step
def _fits(state: Wide, below: Narrow, walk: Walk, useful: int) -> bool:
    """Whether the narrow search's pool will do, even if every level keeps every edge."""
    if len(below.pool) >= narrow.pool_words(len(state.owner), useful, len(walk.path)):
        return True
    edges = 0
    for place in range(state.unhit, len(state.bits)):
        edges += popcount(state.bits[u(place)])
    return len(below.pool) >= narrow.pool_words(edges, useful, len(walk.path))


@step
def _hand_over(state: Wide, survey: Survey, below: Narrow, walk: Walk, depth: int, words: int) -> None:
    """Make this node the narrow search's level 0. Vertices that share one word keep their bits."""
    candidates, count = NONE, 0
    for k in range(words):
        place = survey.places[k]
        word = survey.reach[place]
        while word:
            slot = lowest_bit(word) if words == 1 else count
            below.vertices[slot], survey.slots[64 * place + lowest_bit(word)] = 64 * place + lowest_bit(word), slot
            candidates, count, word = candidates | bit(slot), count + 1, word & (word - ONE)
    at = below.unhit_ends[0] = _compact(state, survey, walk, UNHIT, below.pool, 0, words == 1)
    for k in range(depth):
        if state.watched[k]:
            end = _compact(state, survey, walk, walk.path[k], below.pool, at + 1, words == 1)
            at = close_group(below.pool, at, end) if end else at
    below.ends[1], below.depths[0], below.candidates[0] = at, depth, candidates
    below.branches[0] = shortest(below.pool, 0, below.unhit_ends[0], candidates)
    walk.now.level = 0


@bare
def _compact(state: Wide, survey: Survey, walk: Walk, vertex: int, pool: np.ndarray, at: int, same_bits: bool) -> int:
    """Write `edges_of(vertex)` as words from `pool[at]` on. Returns their end, or 0 if one has no candidate."""
    rows, columns = state.rows, state.columns
    start, stop, among = edges_of(state, vertex)
    for p in range(start, stop):
        edges = edges_in(state, p, among)
        while edges:
            edge, mask = 64 * columns.places[u(p)] + lowest_bit(edges), NONE
            edges &= edges - ONE
            for q in range(rows.offsets[u(edge)], rows.offsets[u(edge + 1)]):
                place = rows.places[u(q)]
                word = rows.words[u(q)] & survey.reach[u(place)]
                if same_bits:
                    mask, word = mask | word, NONE
                while word:
                    mask |= bit(survey.slots[u(64 * place + lowest_bit(word))])
                    word &= word - ONE
            walk.now.work -= STEP_WORK * (1 + rows.offsets[u(edge + 1)] - rows.offsets[u(edge)])
            if mask == NONE:
                return 0
            pool[u(at)] = mask
            at += 1
    return at
