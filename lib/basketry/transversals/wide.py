"""The search over any number of vertices. It changes bitsets in place and undoes that from a trail, so its memory
is linear in the hypergraph at any depth. A node with at most 64 useful candidates is handed to the narrow search.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.jit import bare, lowest_bit, popcount, step, u
from basketry.transversals import narrow
from basketry.transversals.bitsets import NONE, ONE, Bitsets, bit, word_at
from basketry.transversals.lanes import shortest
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
)

_STEP_WORK = 12
"""A scalar step here takes about as long as this many edges in the narrow search."""
_UNHIT = -1
"""Stands for a vertex where the unhit edges are meant, and not that vertex's private ones."""


class Wide(NamedTuple):
    rows: Bitsets
    columns: Bitsets
    """The edges at each vertex, and last, at index -2 of its offsets, all edges."""
    bits: np.ndarray
    """Three bitsets, end to end: the candidates, the unhit edges, and the edges that are hit once."""
    unhit: int
    once: int
    owner: np.ndarray
    """The depth at which each edge was first hit."""
    trail_places: np.ndarray
    trail_words: np.ndarray
    marks: np.ndarray
    """The trail's length at each depth."""
    branches: np.ndarray
    """Depth `d` has yet to try `branches[next[d]:ends[d + 1]]`."""
    next: np.ndarray
    ends: np.ndarray
    changed: np.ndarray
    """The depths whose vertices have lost private edges. `flagged` marks the same."""
    flagged: np.ndarray
    places: np.ndarray
    """With `words`, one bitset in the making."""
    words: np.ndarray
    reach: np.ndarray
    """The candidates in unhit edges while a node is opened, and otherwise zero."""
    slots: np.ndarray
    """Each vertex's bit in the narrow search, or its slack in the bound."""


@bare
def search(state: Wide, below: Narrow, walk: Walk, leaves: Leaves, given: int) -> bool:
    """Go on until the walk must pause, and say whether it is over. A first call starts from `given` path vertices."""
    registers = walk.registers
    opening = given >= 0 and _start(state, walk, leaves, given)
    registers[WORK] = max(registers[WORK], 0)  # Take a branch before pausing, or a task could be passed on for ever.
    while True:
        if opening:
            _open(state, below, walk, leaves, registers[DEPTH])
        if registers[LEVEL] >= 0:
            narrow.search(below, walk, leaves)
        if must_pause(walk):
            return False
        depth = registers[DEPTH]
        while depth >= 0 and state.next[depth] == state.ends[depth + 1]:
            depth -= 1
        if depth < 0:
            return True
        opening = _branch(state, walk, depth)


@bare
def rewind(bits: np.ndarray, places: np.ndarray, words: np.ndarray, length: int, mark: int) -> None:
    for k in range(length - 1, mark - 1, -1):
        bits[u(places[u(k)])] = words[u(k)]


@step
def _start(state: Wide, walk: Walk, leaves: Leaves, given: int) -> bool:
    """Choose the given vertices. Returns whether their node is to be opened: not if its branches were given too."""
    for depth in range(given):
        walk.spent[depth + 1] = walk.spent[depth] + walk.costs[walk.path[depth]]
        for k in range(_choose(state, walk, depth)):
            state.flagged[state.changed[k]] = False
    for depth in range(given):
        if not _protect(state, walk, walk.path[depth]):
            return False
    state.marks[given] = walk.registers[TRAIL]
    if given and _intersect(state, walk, _UNHIT) < 0:
        report(walk, leaves, given - 1, add_tip(walk, leaves, given - 1, walk.path[given - 1], 0))
        return False
    return state.ends[given + 1] == 0


@step
def _branch(state: Wide, walk: Walk, depth: int) -> bool:
    """Take the next branch at a depth, unless the walk drops it."""
    rewind(state.bits, state.trail_places, state.trail_words, walk.registers[TRAIL], state.marks[depth])
    walk.registers[TRAIL], walk.registers[DEPTH] = state.marks[depth], depth
    vertex = state.branches[state.next[depth]]
    state.next[depth] += 1
    _ban(state, walk, vertex >> 6, bit(vertex))
    state.marks[depth] = walk.registers[TRAIL]
    if not descend(walk, depth, vertex):
        return False
    for k in range(_choose(state, walk, depth)):
        state.flagged[state.changed[k]] = False
        _protect(state, walk, walk.path[state.changed[k]])
    walk.registers[DEPTH] = depth + 1
    return True


@step
def _set(state: Wide, walk: Walk, place: int, word: Any) -> None:
    top = u(walk.registers[TRAIL])
    state.trail_places[top], state.trail_words[top] = place, state.bits[u(place)]
    walk.registers[TRAIL] += word != state.bits[u(place)]
    state.bits[u(place)] = word


@step
def _ban(state: Wide, walk: Walk, place: int, vertices: Any) -> None:
    _set(state, walk, place, state.bits[u(place)] & ~vertices)


@bare
def _choose(state: Wide, walk: Walk, depth: int) -> int:
    """Hit the edges of the path's vertex at a depth. Returns how many depths are `changed`, this one among them."""
    columns, vertex = state.columns, walk.path[depth]
    state.changed[0], count, steps = depth, 1, 10
    for p in range(columns.offsets[vertex], columns.offsets[vertex + 1]):
        place, edges = columns.places[u(p)], columns.words[u(p)]
        unhit, once = state.bits[u(state.unhit + place)], state.bits[u(state.once + place)]
        gained, lost = unhit & edges, once & edges
        steps += 1 + popcount(gained | lost)
        if gained | lost == NONE:
            continue
        _set(state, walk, state.unhit + place, unhit ^ gained)
        _set(state, walk, state.once + place, once ^ lost ^ gained)
        while gained:
            state.owner[u(64 * place + lowest_bit(gained))] = depth
            gained &= gained - ONE
        while lost:
            owner = state.owner[u(64 * place + lowest_bit(lost))]
            if not state.flagged[u(owner)]:
                state.changed[u(count)], state.flagged[u(owner)] = owner, True
                count += 1
            lost &= lost - ONE
    walk.registers[WORK] -= _STEP_WORK * steps
    return count


@step
def _edges_of(state: Wide, vertex: int) -> tuple[int, int, int]:
    """A vertex's words in `columns`, and the bitset that picks its private edges, or the unhit ones, from them."""
    offsets = state.columns.offsets
    if vertex == _UNHIT:
        return offsets[-2], offsets[-1], state.unhit
    return offsets[u(vertex)], offsets[u(vertex + 1)], state.once


@bare
def _intersect(state: Wide, walk: Walk, vertex: int) -> int:
    """Put in `places` and `words` the candidates that lie in all of `_edges_of(vertex)`.

    Returns the number of words, or -1 if there is no such edge.
    """
    rows, columns = state.rows, state.columns
    start, stop, among = _edges_of(state, vertex)
    count, steps = -1, 0
    for p in range(start, stop):
        edges = columns.words[u(p)] & state.bits[u(among + columns.places[u(p)])]
        while edges != NONE and count != 0:
            edge, left = 64 * columns.places[u(p)] + lowest_bit(edges), 0
            edges &= edges - ONE
            if count < 0:
                for q in range(rows.offsets[u(edge)], rows.offsets[u(edge + 1)]):
                    state.places[u(left)] = rows.places[u(q)]
                    state.words[u(left)] = word = rows.words[u(q)] & state.bits[u(rows.places[u(q)])]
                    left += word != NONE
            for k in range(count):
                state.places[u(left)] = place = state.places[u(k)]
                state.words[u(left)] = word = state.words[u(k)] & word_at(rows, edge, place)
                left += word != NONE
            count, steps = left, steps + left + 1
        steps += 1
        if count == 0:
            break
    walk.registers[WORK] -= _STEP_WORK * steps
    return count


@step
def _protect(state: Wide, walk: Walk, vertex: int) -> bool:
    """Ban the candidates that would make a chosen vertex redundant. Returns False if it is redundant already."""
    count = _intersect(state, walk, vertex)
    for k in range(count):
        _ban(state, walk, state.places[k], state.words[k])
    return count >= 0


@step
def _open(state: Wide, below: Narrow, walk: Walk, leaves: Leaves, depth: int) -> None:
    """Report a node's tips, and set out its branches, here or in the narrow search."""
    state.next[depth] = state.ends[depth + 1] = state.ends[depth]
    _report_tips(state, walk, leaves, depth)
    state.marks[depth] = walk.registers[TRAIL]
    if not _affordable(state, walk, depth):
        return
    edge, useful, words = _survey(state, walk)
    if edge >= 0 and useful <= 64:
        _hand_over(state, below, walk, depth, words)
    elif edge >= 0:
        state.ends[depth + 1] = _list_candidates(state, edge, state.ends[depth])
    for k in range(words):
        state.reach[state.places[k]] = NONE


@step
def _report_tips(state: Wide, walk: Walk, leaves: Leaves, depth: int) -> None:
    count = 0
    for k in range(_intersect(state, walk, _UNHIT)):
        place, tips = state.places[k], state.words[k]
        _ban(state, walk, place, tips)
        while tips != NONE and inspects_tips(walk):
            count = add_tip(walk, leaves, depth, 64 * place + lowest_bit(tips), count)
            tips &= tips - ONE
        count += popcount(tips)
    report(walk, leaves, depth, count)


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
    for place in range(state.once - state.unhit):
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
        if fewest == 0 or (fewest == 1 and useful > 64):
            break
    walk.registers[WORK] -= _STEP_WORK * steps + state.once - state.unhit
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
    for place in range(state.once - state.unhit):
        edges = state.bits[state.unhit + place]
        while edges != NONE and left >= 0:
            stop, least = _list_candidates(state, 64 * place + lowest_bit(edges), start), UNBOUNDED
            for p in range(start, stop):
                least = min(least, walk.costs[u(state.branches[u(p)])] - given[u(state.branches[u(p)])])
            for p in range(start, stop):
                given[u(state.branches[u(p)])] += least
            left, edges = left - least, edges & (edges - ONE)
            walk.registers[WORK] -= _STEP_WORK * (stop - start)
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
    at = below.unhit_ends[0] = _compact(state, walk, _UNHIT, below.pool, 0, words == 1)
    for k in range(depth):
        end = _compact(state, walk, walk.path[k], below.pool, at + 1, words == 1)
        below.pool[at] = end - at - 1
        at = max(at, end)
    below.ends[1], below.candidates[0] = at, candidates
    below.branches[0] = shortest(below.pool, 0, below.unhit_ends[0], candidates)
    walk.registers[LEVEL] = 0


@bare
def _compact(state: Wide, walk: Walk, vertex: int, pool: np.ndarray, at: int, same_bits: bool) -> int:
    """Write `_edges_of(vertex)` as words from `pool[at]` on. Returns their end, or 0 if one has no candidate."""
    rows, columns = state.rows, state.columns
    start, stop, among = _edges_of(state, vertex)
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
            walk.registers[WORK] -= _STEP_WORK * (1 + rows.offsets[u(edge + 1)] - rows.offsets[u(edge)])
            if mask == NONE:
                return 0
            pool[u(at)] = mask
            at += 1
    return at
