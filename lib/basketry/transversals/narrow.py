"""The search below a node with at most 64 candidates, where an edge is one machine word.

Each level copies just the edges that still matter: the unhit ones, and the private ones of vertices that could yet
become redundant. A vertex with a private edge that no candidate touches is safe, and forgotten.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.jit import bare, lowest_bit, popcount, step, u
from basketry.transversals.bitsets import NONE, ONE, bit
from basketry.transversals.lanes import shortest, sift
from basketry.transversals.state import (
    BUDGET,
    DEPTH,
    LEAST_COST,
    LEVEL,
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

_NODE_WORK = 100


class Narrow(NamedTuple):
    """Level `k` has its unhit edges in `pool[ends[k]:unhit_ends[k]]`.

    From there to `ends[k + 1]` come the private edges of each vertex at risk, after a word that holds their number.
    """

    pool: np.ndarray
    ends: np.ndarray
    unhit_ends: np.ndarray
    candidates: np.ndarray
    branches: np.ndarray
    """The vertices that each level has yet to try."""
    vertices: np.ndarray
    """The vertex of each bit."""
    slack: np.ndarray


@bare
def search(state: Narrow, walk: Walk, leaves: Leaves) -> None:
    """Go on until the walk must pause, or the level drops below 0."""
    level, base = walk.registers[LEVEL], walk.registers[DEPTH]
    while level >= 0 and not must_pause(walk):
        branches = state.branches[u(level)]
        if branches == NONE:
            level -= 1
            continue
        position = lowest_bit(branches)
        state.branches[u(level)] = branches & (branches - ONE)
        state.candidates[u(level)] &= ~bit(position)
        if descend(walk, base + level, state.vertices[u(position)]):
            level += _open(state, walk, leaves, level, base + level + 1, bit(position))
    walk.registers[LEVEL] = level


@step
def _open(state: Narrow, walk: Walk, leaves: Leaves, level: int, depth: int, vertex: Any) -> bool:
    """Make the next level by choosing `vertex`, and report its tips. Returns whether it has branches."""
    pool, start, stop, end = state.pool, state.ends[u(level)], state.unhit_ends[u(level)], state.ends[u(level + 1)]
    walk.registers[WORK] -= end - start + _NODE_WORK
    unhit_end, common, reach, _ = sift(pool, start, stop, end, vertex, NONE, NONE)
    candidates = state.candidates[u(level)] & reach
    at, candidates = _keep_private(pool, start, stop, unhit_end, vertex, vertex, candidates)
    group = stop
    while group < end:
        group_end = group + 1 + np.int64(pool[u(group)])
        at, candidates = _keep_private(pool, group + 1, group_end, at, vertex, NONE, candidates)
        group = group_end
    _report_tips(state, walk, leaves, depth, candidates & common)
    candidates &= ~common
    branches = shortest(pool, end, unhit_end, candidates)
    state.unhit_ends[u(level + 1)], state.ends[u(level + 2)] = unhit_end, at
    state.candidates[u(level + 1)], state.branches[u(level + 1)] = candidates, branches
    return branches != NONE and _affordable(state, walk, depth, end, unhit_end, candidates)


@step
def _keep_private(pool: np.ndarray, start: int, stop: int, at: int, vertex: Any, wanted: Any, candidates: Any) -> Any:
    """Copy one vertex's private edges, unless it is safe, and ban the candidates that lie in them all."""
    end, common, _, safe = sift(pool, start, stop, at + 1, vertex, wanted, candidates)
    pool[u(at)] = end - at - 1
    return (end if safe == NONE else at), candidates & ~common


@step
def _report_tips(state: Narrow, walk: Walk, leaves: Leaves, depth: int, tips: Any) -> None:
    count = popcount(tips)
    if inspects_tips(walk):
        count = 0
        while tips:
            count = add_tip(walk, leaves, depth, state.vertices[u(lowest_bit(tips))], count)
            tips &= tips - ONE
    report(walk, leaves, depth, count)


@step
def _affordable(state: Narrow, walk: Walk, depth: int, start: int, stop: int, candidates: Any) -> bool:
    """Whether the budget covers a lower bound: each edge in turn takes what its cheapest vertex has left to give."""
    if walk.registers[BUDGET] == UNBOUNDED:
        return True
    left = walk.registers[BUDGET] - walk.spent[depth]
    if left < 2 * walk.registers[LEAST_COST]:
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
