"""Branch and bound, with the Lagrangian bound and fixing by reduced costs at every node.

A node has vertices that are taken, banned or free. It branches by taking one, and bans it on the way back. Each answer
is one leaf, so the same search finds the K cheapest.
"""

import math
from collections.abc import Iterator

import numpy as np

from basketry.core.native.jit import bare, step, u
from basketry.transversals.cheapest import lagrange
from basketry.transversals.cheapest.cover import Cover, Pool, widened
from basketry.transversals.cheapest.lagrange import (
    BOUND,
    EDGES,
    STRIDE,
    TURN,
    VERTICES,
    Pace,
    Relaxation,
)
from basketry.transversals.cheapest.node import (
    COST,
    DEPTH,
    FLOOR,
    FREE,
    IDLE,
    MISSED,
    PHASE,
    SIZE,
    WORK,
    Node,
    fix,
    level_of,
    relax,
    take,
    toggle,
)

_OPEN, _CLIMB, _BRANCH, _LEAF, _DEAD, _DONE = range(6)
_PAUSE = 20_000_000
_CALL_WORK = 50_000
_SAVED_MULTIPLIERS = 1 << 20
_LEAST_STRIDE = 0.001
_AT_ROOT = Pace(turns=1000, stride=0.3, failures=12, recency=0.2)
_AT_NODE = Pace(turns=30, stride=0.15, failures=3, recency=0.05)


class Tree:
    def __init__(self, cover: Cover, pool: Pool) -> None:
        width, edges = cover.width, cover.edges.size
        order, places, marks, listed = np.tile(np.arange(width, dtype=np.int32), (4, 1))
        registers, private = np.zeros(WORK + 1, np.int64), np.zeros(width, np.int64)
        registers[FREE], registers[MISSED] = width, cover.edges.weights.sum()
        multipliers = np.empty((max(min(_SAVED_MULTIPLIERS // edges, width + 1), 2), edges))
        multipliers[0] = lagrange.first_multipliers(cover)
        taken, (hits, owners, numbers, choices) = np.zeros(width, bool), np.zeros((4, edges), np.int32)
        self._node = Node(
            registers, order, places, taken, private, marks, listed, hits, owners, numbers, choices, multipliers
        )
        self._cover, self._pool, self._lp = cover, pool, Relaxation.sized_for(cover)
        self.work = 0
        for vertex in cover.required.tolist():
            take(cover, self._node, vertex)

    def bound(self, work: float) -> Iterator[None]:
        """Raise the floor, and fix what it allows, without branching."""
        return self._advance(_AT_ROOT, work, _BRANCH)

    def branch(self, work: float = math.inf) -> Iterator[None]:
        return self._advance(_AT_NODE, work, _DONE)

    def fixed(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether each vertex is in all answers that are still to be found, and whether it may be in any."""
        node = self._node
        free = node.places < (node.marks[0] if node.registers[DEPTH] else node.registers[FREE])
        return node.taken & ~free, node.taken | free

    def promising(self, count: int) -> np.ndarray:
        """After `bound`, the taken vertices and the free ones of least reduced cost."""
        listed = self._lp.counts[VERTICES]
        best = self._node.listed[np.argsort(self._lp.reduced[:listed], kind="stable")[:count]]
        taken, allowed = self.fixed()
        return taken | (allowed & self._cover.marks(best))

    def _advance(self, pace: Pace, work: float, until: int) -> Iterator[None]:
        node, pool, end = self._node, self._pool, self.work + work
        registers = node.registers
        if registers[PHASE] == _BRANCH:  # The limit may have fallen since.
            registers[PHASE] = _OPEN
        while self.work < end and registers[PHASE] not in (until, _DONE):
            registers[WORK] = allowed = int(min(_PAUSE, end - self.work))
            _search(self._cover, node, self._lp, pool.limit, pace, until)
            self.work += allowed - int(registers[WORK]) + _CALL_WORK
            if registers[PHASE] == _LEAF:
                pool.add(np.flatnonzero(node.taken))
                registers[PHASE] = _DEAD
            pool.raise_floor(pool.limit if registers[PHASE] == _DONE else int(registers[FLOOR]))
            yield


@bare
def _search(cover: Cover, node: Node, lp: Relaxation, limit: int, pace: Pace, until: int) -> None:
    registers = node.registers
    phase = registers[PHASE]
    while registers[WORK] > 0 and phase != until and phase != _LEAF and phase != _DONE:
        if phase == _OPEN:
            phase = _open(cover, node, lp, limit)
        elif phase == _CLIMB:
            phase = _climb(cover, node, lp, limit, pace)
        elif phase == _BRANCH:
            phase = _branch(cover, node, lp)
        else:
            phase = _backtrack(cover, node)
    registers[PHASE] = phase


@step
def _open(cover: Cover, node: Node, lp: Relaxation, limit: int) -> int:
    """Settle a node if that is easy, or else set up its relaxation."""
    registers, weights = node.registers, cover.edges.weights
    if registers[IDLE] or registers[COST] >= limit or registers[SIZE] > cover.room:
        return _DEAD
    registers[WORK] -= 100 + 4 * len(weights)
    if registers[MISSED] <= cover.slack:
        for place in range(registers[FREE], len(node.order)):
            vertex = node.order[place]
            if node.taken[vertex] and node.private[vertex] <= cover.slack - registers[MISSED]:
                return _DEAD
        return _LEAF
    if registers[SIZE] == cover.room:
        return _DEAD
    relax(cover, node, lp, limit)
    spare = cover.slack
    for edge in range(len(weights)):
        if node.numbers[edge] >= 0 and node.choices[u(node.numbers[edge])] == 0:
            spare -= weights[edge]
    if spare < 0:
        return _DEAD
    size = registers[SIZE]
    for edge in range(len(weights)):
        if node.hits[edge] == 0 and node.choices[u(node.numbers[edge])] == 1 and weights[edge] > spare:
            for p in range(cover.edges.offsets[edge], cover.edges.offsets[edge + 1]):
                if node.places[u(cover.edges.items[u(p)])] < registers[FREE]:
                    take(cover, node, widened(cover.edges.items[u(p)]))
    return _OPEN if registers[SIZE] > size else _CLIMB


@step
def _climb(cover: Cover, node: Node, lp: Relaxation, limit: int, pace: Pace) -> int:
    """One turn of the bound. After the last, fix each vertex whose other choice would pass the limit."""
    registers, vertices = node.registers, lp.counts[VERTICES]
    goal = (limit - 1 - registers[COST]) * (1 + 1e-12)
    lagrange.climb(lp, goal, pace)
    registers[WORK] -= lp.offsets[vertices] + 4 * vertices + (24 if cover.slack else 6) * lp.counts[EDGES]
    gap = goal - lp.levels[BOUND]
    if gap < 0:
        return _DEAD
    if registers[DEPTH] == 0 and lp.levels[BOUND] > 0:
        registers[FLOOR] = max(registers[FLOOR], registers[COST] + np.int64(np.ceil(lp.levels[BOUND])))
    if lp.counts[TURN] < pace.turns and lp.levels[STRIDE] > _LEAST_STRIDE:
        return _CLIMB
    multipliers, size, free = node.multipliers[level_of(node, registers[DEPTH])], registers[SIZE], registers[FREE]
    for edge in range(len(multipliers)):
        if node.numbers[edge] >= 0:
            multipliers[edge] = lp.multipliers[u(node.numbers[edge])]
    for k in range(vertices):
        if lp.reduced[k] > gap:
            fix(node, node.listed[k])
        elif -lp.reduced[k] > gap:
            take(cover, node, widened(node.listed[k]))
    return _OPEN if registers[SIZE] > size or 4 * registers[FREE] < free else _BRANCH


@step
def _branch(cover: Cover, node: Node, lp: Relaxation) -> int:
    """Take a dear vertex that the relaxation leans towards, but is not sure of."""
    registers, best, most = node.registers, -1, -1.0
    for k in range(lp.counts[VERTICES]):
        doubt = lp.usage[k] * (1.5 - lp.usage[k]) * (lp.prices[k] + 0.5)
        if doubt > most and node.places[u(node.listed[k])] < registers[FREE]:
            best, most = node.listed[k], doubt
    depth = registers[DEPTH]
    above, below = node.multipliers[level_of(node, depth)], node.multipliers[level_of(node, depth + 1)]
    for edge in range(len(above)):
        below[edge] = above[edge]
    node.marks[depth], registers[DEPTH] = registers[FREE], depth + 1
    take(cover, node, best)
    return _OPEN


@step
def _backtrack(cover: Cover, node: Node) -> int:
    """Free what was fixed since the last branch, and leave its own vertex banned."""
    registers = node.registers
    if registers[DEPTH] == 0:
        return _DONE
    registers[DEPTH] -= 1
    mark = node.marks[registers[DEPTH]]
    for place in range(registers[FREE], mark):
        if node.taken[node.order[place]]:
            toggle(cover, node, widened(node.order[place]))
    registers[FREE] = mark - 1
    return _OPEN
