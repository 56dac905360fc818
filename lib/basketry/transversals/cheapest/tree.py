"""Branch and bound, with the Lagrangian bound and fixing by reduced costs at every node.

A node has vertices that are taken, banned or free. It branches by taking one, and bans it on the way back. Each answer
is one leaf, so the same search finds the K cheapest.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import bare, step, u
from basketry.transversals.cheapest import lagrange
from basketry.transversals.cheapest.cover import Cover, Pool
from basketry.transversals.cheapest.lagrange import (
    BOUND,
    EDGES,
    FAILURES,
    SLACK,
    STRIDE,
    TURN,
    VERTICES,
    Pace,
    Relaxation,
)

_PHASE, _FREE, _DEPTH, _COST, _SIZE, _MISSED, _IDLE, _FLOOR, _WORK = range(9)
"""The places in `_Node.registers`. `_IDLE` counts the taken vertices that hit no edge alone."""
_OPEN, _CLIMB, _BRANCH, _LEAF, _DEAD, _DONE = range(6)
_PAUSE = 20_000_000
_CALL_WORK = 50_000
_SAVED_MULTIPLIERS = 1 << 20
_LEAST_STRIDE = 0.001
_AT_ROOT = Pace(turns=1000, stride=0.3, failures=12, recency=0.2)
_AT_NODE = Pace(turns=30, stride=0.15, failures=3, recency=0.05)


class _Node(NamedTuple):
    registers: np.ndarray
    order: np.ndarray
    """The free vertices, and then the others from the last one fixed to the first."""
    places: np.ndarray
    taken: np.ndarray
    private: np.ndarray
    """The weight of the edges that each taken vertex alone hits."""
    marks: np.ndarray
    """How many vertices were free before each branch on the path."""
    listed: np.ndarray
    """The relaxation's vertices."""
    hits: np.ndarray
    owners: np.ndarray
    """The XOR of each edge's taken vertices."""
    numbers: np.ndarray
    """Each edge's number in the relaxation, or -1."""
    choices: np.ndarray
    """How many free vertices each edge of the relaxation has."""
    multipliers: np.ndarray
    """Each depth's multipliers, to start from. The deepest levels share the last row."""


class Tree:
    def __init__(self, cover: Cover, pool: Pool) -> None:
        width, edges = cover.width, cover.edges.size
        order, places, marks, listed = np.tile(np.arange(width, dtype=np.int32), (4, 1))
        registers, private = np.zeros(_WORK + 1, np.int64), np.zeros(width, np.int64)
        registers[_FREE], registers[_MISSED] = width, cover.edges.weights.sum()
        multipliers = np.empty((max(min(_SAVED_MULTIPLIERS // edges, width + 1), 2), edges))
        multipliers[0] = lagrange.first_multipliers(cover)
        by_edge = np.zeros((4, edges), np.int32)
        self._node = _Node(
            registers, order, places, np.zeros(width, bool), private, marks, listed, *by_edge, multipliers
        )
        self._cover, self._pool, self._lp = cover, pool, Relaxation.sized_for(cover)
        self.work = 0
        for vertex in cover.required.tolist():
            _take(cover, self._node, vertex)

    def bound(self, work: float) -> Iterator[None]:
        """Raise the floor, and fix what it allows, without branching."""
        return self._advance(_AT_ROOT, work, _BRANCH)

    def branch(self, work: float = math.inf) -> Iterator[None]:
        return self._advance(_AT_NODE, work, _DONE)

    def fixed(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether each vertex is in all answers that are still to be found, and whether it may be in any."""
        node = self._node
        free = node.places < (node.marks[0] if node.registers[_DEPTH] else node.registers[_FREE])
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
        if registers[_PHASE] == _BRANCH:  # The limit may have fallen since.
            registers[_PHASE] = _OPEN
        while self.work < end and registers[_PHASE] not in (until, _DONE):
            registers[_WORK] = allowed = int(min(_PAUSE, end - self.work))
            _search(self._cover, node, self._lp, pool.limit, pace, until)
            self.work += allowed - int(registers[_WORK]) + _CALL_WORK
            if registers[_PHASE] == _LEAF:
                pool.add(np.flatnonzero(node.taken))
                registers[_PHASE] = _DEAD
            pool.raise_floor(pool.limit if registers[_PHASE] == _DONE else int(registers[_FLOOR]))
            yield


@bare
def _search(cover: Cover, node: _Node, lp: Relaxation, limit: int, pace: Pace, until: int) -> None:
    registers = node.registers
    phase = registers[_PHASE]
    while registers[_WORK] > 0 and phase != until and phase != _LEAF and phase != _DONE:
        if phase == _OPEN:
            phase = _open(cover, node, lp, limit)
        elif phase == _CLIMB:
            phase = _climb(cover, node, lp, limit, pace)
        elif phase == _BRANCH:
            phase = _branch(cover, node, lp)
        else:
            phase = _backtrack(cover, node)
    registers[_PHASE] = phase


@step
def _open(cover: Cover, node: _Node, lp: Relaxation, limit: int) -> int:
    """Settle a node if that is easy, or else set up its relaxation."""
    registers, weights = node.registers, cover.edges.weights
    if registers[_IDLE] or registers[_COST] >= limit or registers[_SIZE] > cover.room:
        return _DEAD
    registers[_WORK] -= 100 + 4 * len(weights)
    if registers[_MISSED] <= cover.slack:
        for place in range(registers[_FREE], len(node.order)):
            vertex = node.order[place]
            if node.taken[vertex] and node.private[vertex] <= cover.slack - registers[_MISSED]:
                return _DEAD
        return _LEAF
    if registers[_SIZE] == cover.room:
        return _DEAD
    _relax(cover, node, lp, limit)
    spare = cover.slack
    for edge in range(len(weights)):
        if node.numbers[edge] >= 0 and node.choices[u(node.numbers[edge])] == 0:
            spare -= weights[edge]
    if spare < 0:
        return _DEAD
    size = registers[_SIZE]
    for edge in range(len(weights)):
        if node.hits[edge] == 0 and node.choices[u(node.numbers[edge])] == 1 and weights[edge] > spare:
            for p in range(cover.edges.offsets[edge], cover.edges.offsets[edge + 1]):
                if node.places[u(cover.edges.items[u(p)])] < registers[_FREE]:
                    _take(cover, node, np.int64(cover.edges.items[u(p)]))
    return _OPEN if registers[_SIZE] > size else _CLIMB


@step
def _relax(cover: Cover, node: _Node, lp: Relaxation, limit: int) -> None:
    """Copy out the unhit edges and the free vertices. One that hits nothing new, or costs too much, is banned."""
    registers, stars, multipliers = node.registers, cover.stars, node.multipliers[_level(node, node.registers[_DEPTH])]
    edges = vertices = 0
    for edge in range(len(node.hits)):
        node.numbers[edge] = -1 if node.hits[edge] else edges
        if node.hits[edge] == 0:
            lp.multipliers[edges], lp.weights[edges] = multipliers[edge], cover.edges.weights[edge]
            node.choices[edges] = 0
            edges += 1
    for place in range(registers[_FREE] - 1, -1, -1):
        vertex, end = node.order[place], lp.offsets[vertices]
        if cover.prices[vertex] < limit - registers[_COST]:
            registers[_WORK] -= 2 * (stars.offsets[vertex + 1] - stars.offsets[vertex])
            for p in range(stars.offsets[vertex], stars.offsets[vertex + 1]):
                lp.stars[u(end)] = number = node.numbers[u(stars.items[u(p)])]
                end += number >= 0
        if end == lp.offsets[vertices]:
            _fix(node, vertex)
        else:
            node.listed[vertices], lp.prices[vertices], lp.offsets[vertices + 1] = vertex, cover.prices[vertex], end
            vertices += 1
    for p in range(lp.offsets[vertices]):
        node.choices[u(lp.stars[p])] += 1
    lp.counts[EDGES], lp.counts[VERTICES], lp.counts[TURN], lp.counts[FAILURES] = edges, vertices, 0, 0
    lp.levels[SLACK] = cover.slack


@step
def _climb(cover: Cover, node: _Node, lp: Relaxation, limit: int, pace: Pace) -> int:
    """One turn of the bound. After the last, fix each vertex whose other choice would pass the limit."""
    registers, vertices = node.registers, lp.counts[VERTICES]
    goal = (limit - 1 - registers[_COST]) * (1 + 1e-12)
    lagrange.climb(lp, goal, pace)
    registers[_WORK] -= lp.offsets[vertices] + 4 * vertices + (24 if cover.slack else 6) * lp.counts[EDGES]
    gap = goal - lp.levels[BOUND]
    if gap < 0:
        return _DEAD
    if registers[_DEPTH] == 0 and lp.levels[BOUND] > 0:
        registers[_FLOOR] = max(registers[_FLOOR], registers[_COST] + np.int64(np.ceil(lp.levels[BOUND])))
    if lp.counts[TURN] < pace.turns and lp.levels[STRIDE] > _LEAST_STRIDE:
        return _CLIMB
    multipliers, size, free = node.multipliers[_level(node, registers[_DEPTH])], registers[_SIZE], registers[_FREE]
    for edge in range(len(multipliers)):
        if node.numbers[edge] >= 0:
            multipliers[edge] = lp.multipliers[u(node.numbers[edge])]
    for k in range(vertices):
        if lp.reduced[k] > gap:
            _fix(node, node.listed[k])
        elif -lp.reduced[k] > gap:
            _take(cover, node, np.int64(node.listed[k]))
    return _OPEN if registers[_SIZE] > size or 4 * registers[_FREE] < free else _BRANCH


@step
def _branch(cover: Cover, node: _Node, lp: Relaxation) -> int:
    """Take a dear vertex that the relaxation leans towards, but is not sure of."""
    registers, best, most = node.registers, -1, -1.0
    for k in range(lp.counts[VERTICES]):
        doubt = lp.usage[k] * (1.5 - lp.usage[k]) * (lp.prices[k] + 0.5)
        if doubt > most and node.places[u(node.listed[k])] < registers[_FREE]:
            best, most = node.listed[k], doubt
    depth = registers[_DEPTH]
    above, below = node.multipliers[_level(node, depth)], node.multipliers[_level(node, depth + 1)]
    for edge in range(len(above)):
        below[edge] = above[edge]
    node.marks[depth], registers[_DEPTH] = registers[_FREE], depth + 1
    _take(cover, node, best)
    return _OPEN


@step
def _backtrack(cover: Cover, node: _Node) -> int:
    """Free what was fixed since the last branch, and leave its own vertex banned."""
    registers = node.registers
    if registers[_DEPTH] == 0:
        return _DONE
    registers[_DEPTH] -= 1
    mark = node.marks[registers[_DEPTH]]
    for place in range(registers[_FREE], mark):
        if node.taken[node.order[place]]:
            _toggle(cover, node, np.int64(node.order[place]))
    registers[_FREE] = mark - 1
    return _OPEN


@step
def _level(node: _Node, depth: int) -> int:
    return min(depth, len(node.multipliers) - 1)


@step
def _fix(node: _Node, vertex: int) -> None:
    """Move a vertex out of the free ones. Unless it is then taken, it is banned."""
    node.registers[_FREE] -= 1
    last, place = node.registers[_FREE], node.places[vertex]
    other = node.order[last]
    node.order[place], node.places[other] = other, place
    node.order[last], node.places[vertex] = vertex, last


@bare
def _take(cover: Cover, node: _Node, vertex: int) -> None:
    _fix(node, vertex)
    _toggle(cover, node, vertex)


@bare
def _toggle(cover: Cover, node: _Node, vertex: int) -> None:
    """Add a vertex to the taken ones, or remove it."""
    registers, sign = node.registers, -1 if node.taken[vertex] else 1
    node.taken[vertex] = sign > 0
    registers[_SIZE] += sign
    registers[_COST] += sign * cover.prices[vertex]
    registers[_IDLE] += sign
    for p in range(cover.stars.offsets[vertex], cover.stars.offsets[vertex + 1]):
        edge = u(cover.stars.items[u(p)])
        others, weight = node.hits[edge] - (sign < 0), sign * cover.edges.weights[edge]
        if others == 0:
            registers[_MISSED] -= weight
            _entrust(node, vertex, weight)
        elif others == 1:
            _entrust(node, node.owners[edge] ^ (vertex if sign < 0 else 0), -weight)
        node.hits[edge] += sign
        node.owners[edge] ^= vertex


@step
def _entrust(node: _Node, vertex: int, weight: int) -> None:
    before = node.private[u(vertex)]
    node.private[u(vertex)] = before + weight
    node.registers[_IDLE] += (before + weight == 0) - (before == 0)
