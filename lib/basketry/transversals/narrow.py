"""The search below a node with at most 64 candidates, where an edge is one machine word.

Each level copies just the edges that still matter: the unhit ones, and the private ones of vertices that could yet
become redundant. A vertex with a private edge that no candidate touches is safe, and forgotten.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.native.bits import NONE, ONE, bit
from basketry.core.native.jit import bare, lowest_bit, popcount, step, u
from basketry.core.native.vectors import VECTOR_WORDS
from basketry.transversals.edge_scans import shortest, sift, units
from basketry.transversals.state import (
    NODE_WORK,
    UNBOUNDED,
    Leaves,
    Walk,
    add_tip,
    descend,
    inspects_tips,
    must_pause,
    report,
    report_path,
    take_unit,
)


class Narrow(NamedTuple):
    """Level `k` has its unhit edges in `pool[ends[k]:unhit_ends[k]]`.

    From there to `ends[k + 1]` comes a *group* for each vertex at risk: the number of its private edges, and those.
    """

    pool: np.ndarray
    ends: np.ndarray
    unhit_ends: np.ndarray
    depths: np.ndarray
    candidates: np.ndarray
    branches: np.ndarray
    """The vertices that each level has yet to try."""
    vertices: np.ndarray
    """The vertex of each bit."""
    slack: np.ndarray
    """What each bit's vertex has left to give to the bound on cost."""


@bare
def pool_words(edges: int, candidates: int, height: int) -> int:
    """The most that a search of so many edges can write. Levels shrink fast, so little of it is ever touched."""
    return min(candidates + 2, height) * (edges + min(edges, height)) + 2 * VECTOR_WORDS


@step
def close_group(pool: np.ndarray, group: int, end: int) -> int:
    """Make a group of the edges that were written from `group + 1` to `end`."""
    pool[u(group)] = end - group - 1
    return end


@step
def _group_end(pool: np.ndarray, group: int) -> int:
    return group + 1 + np.int64(pool[u(group)])  # type: ignore[return-value]


@bare
def search(state: Narrow, walk: Walk, leaves: Leaves) -> None:
    """Go on until the walk must pause, or the level drops below 0."""
    level, forced = walk.now.level, NONE
    while level >= 0 and (forced != NONE or not must_pause(walk)):
        depth, branches = state.depths[u(level)], state.branches[u(level)]
        if forced != NONE:
            chosen, watched = forced, False
            while forced:
                take_unit(walk, depth, state.vertices[u(lowest_bit(forced))])
                depth, forced = depth + 1, forced & (forced - ONE)
        elif branches != NONE:
            chosen, watched = bit(lowest_bit(branches)), True
            state.branches[u(level)] ^= chosen
            state.candidates[u(level)] ^= chosen
            if not descend(walk, depth, state.vertices[u(lowest_bit(branches))]):
                continue
            depth += 1
        else:
            level -= 1
            continue
        branches = _open(state, walk, leaves, level, depth, chosen, watched)
        if branches != NONE:
            level += 1
            if branches & (branches - ONE) == NONE:
                start, stop = state.ends[u(level)], state.unhit_ends[u(level)]
                forced, branches = units(state.pool, start, stop, state.candidates[u(level)]), NONE
            state.depths[u(level)], state.branches[u(level)] = depth, branches
    walk.now.level = level


@step
def _open(
    state: Narrow, walk: Walk, leaves: Leaves, level: int, depth: int, chosen: np.uint64, watched: bool
) -> np.uint64:
    """Make the next level from a branch's vertex or from units, and report its tips. Returns its branches."""
    pool, start, stop, end = state.pool, state.ends[u(level)], state.unhit_ends[u(level)], state.ends[u(level + 1)]
    walk.now.work -= end - start + NODE_WORK
    unhit_end, common, reach, _ = sift(pool, start, stop, end, chosen, NONE, NONE)
    at, candidates = unhit_end, state.candidates[u(level)] & reach
    if watched:
        at, candidates = _keep_private(pool, start, stop, at, chosen, chosen, candidates)
    group = stop
    while group < end:
        group_end, before = _group_end(pool, group), at
        at, candidates = _keep_private(pool, group + 1, group_end, at, chosen, NONE, candidates)
        if at == before + 1:  # The vertex has no private edge left.
            return NONE
        group = group_end
    if unhit_end == end:
        report_path(walk, leaves, depth)
        return NONE
    _report_tips(state, walk, leaves, depth, candidates & common)
    candidates &= ~common
    state.unhit_ends[u(level + 1)], state.ends[u(level + 2)] = unhit_end, at
    state.candidates[u(level + 1)] = candidates
    if unhit_end == end + 1 or not _affordable(state, walk, depth, end, unhit_end, candidates):
        return NONE
    return shortest(pool, end, unhit_end, candidates)


@step
def _keep_private(
    pool: np.ndarray, start: int, stop: int, at: int, chosen: np.uint64, wanted: np.uint64, candidates: np.uint64
) -> tuple[int, np.uint64]:
    """Copy one vertex's private edges, unless it is safe, and ban the candidates that lie in them all."""
    end, common, _, safe = sift(pool, start, stop, at + 1, chosen, wanted, candidates)
    close_group(pool, at, end)
    return (end if safe == NONE else at), candidates & ~common


@step
def _report_tips(state: Narrow, walk: Walk, leaves: Leaves, depth: int, tips: np.uint64) -> None:
    count = popcount(tips)
    if inspects_tips(walk):
        count = 0
        while tips:
            count = add_tip(walk, leaves, depth, state.vertices[u(lowest_bit(tips))], count)
            tips &= tips - ONE
    report(walk, leaves, depth, count)


@step
def _affordable(state: Narrow, walk: Walk, depth: int, start: int, stop: int, candidates: np.uint64) -> bool:
    """Whether the budget covers a lower bound: each edge in turn takes what its cheapest vertex has left to give."""
    if walk.now.budget == UNBOUNDED:
        return True
    left = walk.now.budget - walk.spent[depth]
    if left < 2 * walk.now.least_cost:
        return False
    seen = drained = NONE
    for p in range(start, stop):
        edge = state.pool[u(p)] & candidates
        if edge & drained:
            continue
        least, rest = UNBOUNDED, edge
        while rest:
            k = lowest_bit(rest)
            if not seen & bit(k):
                state.slack[k] = walk.costs[state.vertices[k]]
            least, rest = min(least, state.slack[k]), rest & (rest - ONE)
        seen, left = seen | edge, left - least
        if left < 0:
            return False
        while edge:
            k = lowest_bit(edge)
            state.slack[k] -= least
            drained, edge = drained | (NONE if state.slack[k] else bit(k)), edge & (edge - ONE)
    return True
