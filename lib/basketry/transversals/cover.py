"""How the wide search's path covers the edges, and the moves that change that.

The bitsets change in place and are restored from a trail, so memory is linear in the hypergraph at any depth.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.native.bits import NONE, ONE
from basketry.core.native.jit import bare, lowest_bit, popcount, step, u
from basketry.transversals.bitsets import Bitsets, word_at
from basketry.transversals.state import Walk, take_unit

STEP_WORK = 8
"""A scalar step here takes about as long as this many edges in the narrow search."""
UNHIT = -1
"""Stands for a vertex where the unhit edges are meant, and not that vertex's private ones."""


class Wide(NamedTuple):
    rows: Bitsets
    columns: Bitsets
    bits: np.ndarray
    """Three bitsets, end to end: the candidates, the `unhit` edges, and the `private` edges of watched vertices."""
    unhit: int
    private: int
    owner: np.ndarray
    """For a private edge, the depth of its vertex."""
    watched: np.ndarray
    """Whether the vertex at each depth could become redundant. A unit cannot."""
    trail_places: np.ndarray
    trail_words: np.ndarray
    """The bits that each change flipped."""
    marks: np.ndarray
    """The trail's length at each depth."""
    settled: np.ndarray
    """At each depth, how much of the trail has been searched for units."""
    branches: np.ndarray
    """Depth `d` has yet to try `branches[next[d]:ends[d + 1]]`."""
    next: np.ndarray
    ends: np.ndarray
    changed: np.ndarray
    """The depths whose private edges have changed since they were protected. `flagged` marks the same."""
    flagged: np.ndarray
    common_places: np.ndarray
    common_words: np.ndarray
    """The bitset that `intersect` found."""


@step
def candidates_in(state: Wide, p: int) -> np.uint64:
    """The candidates in a word of `rows`."""
    return state.rows.words[u(p)] & state.bits[u(state.rows.places[u(p)])]


@step
def edges_in(state: Wide, p: int, among: int) -> np.uint64:
    """The edges in a word of `columns` that are among the `unhit` or the `private` ones."""
    return state.columns.words[u(p)] & state.bits[u(among + state.columns.places[u(p)])]


@step
def banned_at(state: Wide, k: int) -> np.uint64:
    """The vertices that an entry of the trail banned."""
    return state.trail_words[u(k)] if state.trail_places[u(k)] < state.unhit else NONE


@bare
def rewind(bits: np.ndarray, places: np.ndarray, words: np.ndarray, length: int, mark: int) -> None:
    for k in range(mark, length):
        bits[u(places[u(k)])] ^= words[u(k)]


@step
def _flip(state: Wide, top: int, place: int, word: np.uint64) -> int:
    """Flip bits, noting that at the trail's `top`. Returns the new top."""
    state.trail_places[u(top)], state.trail_words[u(top)] = place, word
    state.bits[u(place)] ^= word
    return top + (word != NONE)


@step
def ban(state: Wide, walk: Walk, place: int, vertices: np.uint64) -> None:
    walk.now.trail = _flip(state, walk.now.trail, place, state.bits[u(place)] & vertices)


@step
def _flag(state: Wide, walk: Walk, depth: int) -> None:
    if not state.flagged[u(depth)]:
        state.changed[u(walk.now.changed)], state.flagged[u(depth)] = depth, True
        walk.now.changed += 1


@step
def choose(state: Wide, walk: Walk, depth: int, watched: bool) -> None:
    """Hit the edges of the path's vertex at a depth."""
    columns, vertex, top = state.columns, walk.path[depth], walk.now.trail
    start, stop = columns.offsets[vertex], columns.offsets[vertex + 1]
    state.watched[depth] = watched
    if watched:
        _flag(state, walk, depth)
    for p in range(start, stop):
        place, gained, lost = columns.places[u(p)], edges_in(state, p, state.unhit), edges_in(state, p, state.private)
        top = _flip(state, top, state.unhit + place, gained)
        gained = gained if watched else NONE
        if gained | lost:
            top = _flip(state, top, state.private + place, gained | lost)
            walk.now.work -= STEP_WORK * popcount(gained | lost)
            while gained:
                state.owner[u(64 * place + lowest_bit(gained))] = depth
                gained &= gained - ONE
            while lost:
                _flag(state, walk, state.owner[u(64 * place + lowest_bit(lost))])
                lost &= lost - ONE
    walk.now.trail = top
    walk.now.work -= STEP_WORK * (stop - start + 10)


@step
def edges_of(state: Wide, vertex: int) -> tuple[int, int, int]:
    """A vertex's words in `columns`, and the bitset that picks its private edges, or the unhit ones, from them."""
    offsets = state.columns.offsets
    if vertex == UNHIT:
        return offsets[-2], offsets[-1], state.unhit
    return offsets[u(vertex)], offsets[u(vertex + 1)], state.private


@bare
def intersect(state: Wide, walk: Walk, vertex: int) -> int:
    """Put in `common_places` and `common_words` the candidates that lie in all of `edges_of(vertex)`.

    Returns the number of words, or -1 if there is no such edge.
    """
    rows, columns = state.rows, state.columns
    start, stop, among = edges_of(state, vertex)
    count, steps = -1, 10
    for p in range(start, stop):
        edges = edges_in(state, p, among)
        while edges != NONE and count != 0:
            edge, left = 64 * columns.places[u(p)] + lowest_bit(edges), 0
            edges &= edges - ONE
            if count < 0:
                for q in range(rows.offsets[u(edge)], rows.offsets[u(edge + 1)]):
                    state.common_places[u(left)] = rows.places[u(q)]
                    state.common_words[u(left)] = word = candidates_in(state, q)
                    left += word != NONE
            for k in range(count):
                state.common_places[u(left)] = place = state.common_places[u(k)]
                state.common_words[u(left)] = word = state.common_words[u(k)] & word_at(rows, edge, place)
                left += word != NONE
            count, steps = left, steps + left + 1
        steps += 1
        if count == 0:
            break
    walk.now.work -= STEP_WORK * steps
    return count


@step
def propagate(state: Wide, walk: Walk, cursor: int) -> bool:
    """Protect and take units until nothing changes. Returns False at a dead end.

    New units lie in the edges of vertices banned since `cursor` on the trail. If it is negative, all edges are tried.
    """
    alive = True
    while _protect_changed(state, walk, alive):
        if cursor == walk.now.trail:
            return True
        start, cursor = cursor, walk.now.trail
        if start < 0 or _many_bans(state, start, cursor):
            alive = _take_units(state, walk, UNHIT)
            continue
        for k in range(start, cursor):
            place, banned = state.trail_places[u(k)], banned_at(state, k)
            while banned != NONE and alive:
                alive = _take_units(state, walk, 64 * place + lowest_bit(banned))
                banned &= banned - ONE
    return False


@step
def _protect_changed(state: Wide, walk: Walk, alive: bool) -> bool:
    """Ban the candidates that would make a chosen vertex redundant. Returns False if one is redundant already."""
    for k in range(walk.now.changed):
        state.flagged[state.changed[k]] = False
        count = intersect(state, walk, walk.path[state.changed[k]]) if alive else -1
        for j in range(count):
            ban(state, walk, state.common_places[j], state.common_words[j])
        alive = count >= 0
    walk.now.changed = 0
    return alive


@step
def _many_bans(state: Wide, start: int, stop: int) -> bool:
    """Whether going through the edges of the vertices banned in a stretch of the trail costs more than through all."""
    banned = unhit = 0
    for k in range(start, stop):
        banned += popcount(banned_at(state, k))
    cost = banned * len(state.columns.words) // (len(state.columns.offsets) - 2)
    for place in range(state.unhit, state.private if banned > 2 else 0):
        unhit += 1 + popcount(state.bits[u(place)])
    return banned > 2 and cost > unhit


@bare
def _take_units(state: Wide, walk: Walk, vertex: int) -> bool:
    """Choose the last candidate of each unhit edge at a vertex, or of every one. Returns False if one has none."""
    rows, columns = state.rows, state.columns
    start, stop, _ = edges_of(state, vertex)
    steps = stop - start
    for p in range(start, stop):
        place, edges = columns.places[u(p)], columns.words[u(p)]
        while edges := edges & state.bits[u(state.unhit + place)]:
            edge, size, last = 64 * place + lowest_bit(edges), 0, 0
            edges, steps = edges & (edges - ONE), steps + 2
            for q in range(rows.offsets[u(edge)], rows.offsets[u(edge + 1)]):
                word = candidates_in(state, q)
                size, last = size + popcount(word), 64 * rows.places[u(q)] + lowest_bit(word) if word else last
                if size > 1:
                    break
            if size == 0:
                return False
            if size == 1:
                depth = walk.now.depth
                take_unit(walk, depth, last)
                choose(state, walk, depth, False)
                state.next[depth] = state.ends[depth + 1] = state.ends[depth]
                walk.now.depth += 1
    walk.now.work -= STEP_WORK * steps
    return True
