"""The search over any number of vertices. A node with at most 64 useful candidates goes to the narrow search."""

import numpy as np

from basketry.core.native.bits import NONE, ONE, bit
from basketry.core.native.jit import bare, lowest_bit, popcount, step, u
from basketry.transversals import narrow
from basketry.transversals.cover import STEP_WORK, UNHIT, Wide, ban, choose, edges_of, intersect, propagate, rewind
from basketry.transversals.edge_scans import shortest
from basketry.transversals.narrow import Narrow
from basketry.transversals.state import (
    BUDGET,
    DEPTH,
    LEAST_COST,
    LEVEL,
    TRAIL,
    UNBOUNDED,
    WORK,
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


@bare
def search(state: Wide, below: Narrow, walk: Walk, leaves: Leaves, given: int) -> bool:
    """Go on until the walk must pause, and say whether it is over. A first call starts from `given` path vertices."""
    registers = walk.registers
    opening, cursor = given >= 0 and _start(state, walk, given), -1
    registers[WORK] = max(registers[WORK], 0)  # Take a branch before pausing, or a task could be passed on for ever.
    while True:
        if opening:
            _open(state, below, walk, leaves, cursor)
        if registers[LEVEL] >= 0:
            narrow.search(below, walk, leaves)
        if must_pause(walk):
            return False
        depth = registers[DEPTH]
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
    state.marks[given], state.settled[given] = walk.registers[TRAIL], -1
    return state.ends[given + 1] == 0


@step
def _branch(state: Wide, walk: Walk, depth: int) -> bool:
    """Take the next branch at a depth, unless the walk drops it."""
    rewind(state.bits, state.trail_places, state.trail_words, walk.registers[TRAIL], state.marks[depth])
    walk.registers[TRAIL], walk.registers[DEPTH] = state.marks[depth], depth
    vertex = state.branches[state.next[depth]]
    state.next[depth] += 1
    ban(state, walk, vertex >> 6, bit(vertex))
    state.marks[depth] = walk.registers[TRAIL]
    if not descend(walk, depth, vertex):
        return False
    choose(state, walk, depth, True)
    walk.registers[DEPTH] = depth + 1
    return True


@step
def _open(state: Wide, below: Narrow, walk: Walk, leaves: Leaves, cursor: int) -> None:
    """Take a node's units, report its tips, and set out its branches, here or in the narrow search."""
    alive = propagate(state, walk, cursor)
    depth = walk.registers[DEPTH]
    state.next[depth] = state.ends[depth + 1] = state.ends[depth]
    state.settled[depth] = walk.registers[TRAIL]
    if not (alive and _report_tips(state, walk, leaves, depth) and _affordable(state, walk, depth)):
        return
    state.marks[depth] = walk.registers[TRAIL]
    edge, useful, words = _survey(state, walk)
    if edge >= 0 and useful <= 64:
        _hand_over(state, below, walk, depth, words)
    elif edge >= 0:
        state.ends[depth + 1] = _list_candidates(state, edge, state.ends[depth])
    for k in range(words):
        state.reach[state.places[k]] = NONE


@step
def _report_tips(state: Wide, walk: Walk, leaves: Leaves, depth: int) -> bool:
    """Returns False if no edge is unhit, so that the path itself is the answer."""
    count, words = 0, intersect(state, walk, UNHIT)
    if words < 0:
        report_path(walk, leaves, depth)
    for k in range(words):
        place, tips = state.places[k], state.words[k]
        ban(state, walk, place, tips)
        while tips != NONE and inspects_tips(walk):
            count = add_tip(walk, leaves, depth, 64 * place + lowest_bit(tips), count)
            tips &= tips - ONE
        count += popcount(tips)
    report(walk, leaves, depth, count)
    return words >= 0


@step
def _list_candidates(state: Wide, edge: int, at: int) -> int:
    """Write an edge's candidates from `branches[at]` on, and return where they end."""
    rows = state.rows
    for p in range(rows.offsets[edge], rows.offsets[edge + 1]):
        word = rows.words[p] & state.bits[rows.places[p]]
        while word:
            state.branches[u(at)] = 64 * rows.places[p] + lowest_bit(word)
            at, word = at + 1, word & (word - ONE)
    return at


@step
def _survey(state: Wide, walk: Walk) -> tuple[int, int, int]:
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
                at = u(rows.places[u(p)])
                word = rows.words[u(p)] & state.bits[at]
                size, steps = size + popcount(word), steps + 1
                if useful <= 64 and word & ~state.reach[at]:
                    state.places[u(words)] = at
                    words += state.reach[at] == NONE
                    useful += popcount(word & ~state.reach[at])
                    state.reach[at] |= word
            if size < fewest:
                best, fewest = edge, size
        if fewest == 0 or (useful > 64 and (fewest <= 2 or steps > _SURVEYED)):
            break
    walk.registers[WORK] -= STEP_WORK * steps + state.private - state.unhit
    return (best if fewest else -1), useful, words


@step
def _affordable(state: Wide, walk: Walk, depth: int) -> bool:
    """The narrow search's bound. `slots` holds what each vertex has given so far."""
    if walk.registers[BUDGET] == UNBOUNDED:
        return True
    left, given, start = walk.registers[BUDGET] - walk.spent[depth], state.slots, state.ends[depth]
    if left < 2 * walk.registers[LEAST_COST]:
        return False
    for vertex in range(len(given)):
        given[vertex] = 0
    for place in range(state.private - state.unhit):
        edges = state.bits[state.unhit + place]
        while edges != NONE and left >= 0:
            stop, least = _list_candidates(state, 64 * place + lowest_bit(edges), start), UNBOUNDED
            for p in range(start, stop):
                least = min(least, walk.costs[u(state.branches[u(p)])] - given[u(state.branches[u(p)])])
            for p in range(start, stop):
                given[u(state.branches[u(p)])] += least
            left, edges = left - least, edges & (edges - ONE)
            walk.registers[WORK] -= STEP_WORK * (stop - start)
    return left >= 0


@step
def _hand_over(state: Wide, below: Narrow, walk: Walk, depth: int, words: int) -> None:
    """Make this node the narrow search's level 0. Vertices that share one word keep their bits."""
    candidates, count = NONE, 0
    for k in range(words):
        place = state.places[k]
        word = state.reach[place]
        while word:
            slot = lowest_bit(word) if words == 1 else count
            below.vertices[slot], state.slots[64 * place + lowest_bit(word)] = 64 * place + lowest_bit(word), slot
            candidates, count, word = candidates | bit(slot), count + 1, word & (word - ONE)
    at = below.unhit_ends[0] = _compact(state, walk, UNHIT, below.pool, 0, words == 1)
    for k in range(depth):
        if state.watched[k]:
            end = _compact(state, walk, walk.path[k], below.pool, at + 1, words == 1)
            below.pool[at] = end - at - 1
            at = max(at, end)
    below.ends[1], below.depths[0], below.candidates[0] = at, depth, candidates
    below.branches[0] = shortest(below.pool, 0, below.unhit_ends[0], candidates)
    walk.registers[LEVEL] = 0


@bare
def _compact(state: Wide, walk: Walk, vertex: int, pool: np.ndarray, at: int, same_bits: bool) -> int:
    """Write `edges_of(vertex)` as words from `pool[at]` on. Returns their end, or 0 if one has no candidate."""
    rows, columns = state.rows, state.columns
    start, stop, among = edges_of(state, vertex)
    for p in range(start, stop):
        edges = columns.words[u(p)] & state.bits[u(among + columns.places[u(p)])]
        while edges:
            edge, mask = 64 * columns.places[u(p)] + lowest_bit(edges), NONE
            edges &= edges - ONE
            for q in range(rows.offsets[u(edge)], rows.offsets[u(edge + 1)]):
                place = rows.places[u(q)]
                word = rows.words[u(q)] & state.reach[u(place)]
                if same_bits:
                    mask, word = mask | word, NONE
                while word:
                    mask |= bit(state.slots[u(64 * place + lowest_bit(word))])
                    word &= word - ONE
            walk.registers[WORK] -= STEP_WORK * (1 + rows.offsets[u(edge + 1)] - rows.offsets[u(edge)])
            if mask == NONE:
                return 0
            pool[u(at)] = mask
            at += 1
    return at
