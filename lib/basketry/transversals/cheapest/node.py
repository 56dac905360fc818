"""A node of the branch and bound: vertices that are taken, banned or free, and the edges that are left."""

from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import bare, step, u
from basketry.transversals.cheapest.cover import Cover
from basketry.transversals.cheapest.lagrange import EDGES, FAILURES, SLACK, TURN, VERTICES, Relaxation

PHASE, FREE, DEPTH, COST, SIZE, MISSED, IDLE, FLOOR, WORK = range(9)
"""The places in `Node.registers`. `IDLE` counts the taken vertices that hit no edge alone."""


class Node(NamedTuple):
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


@step
def relax(cover: Cover, node: Node, lp: Relaxation, limit: int) -> None:
    """Copy out the unhit edges and the free vertices. One that hits nothing new, or costs too much, is banned."""
    registers, stars, multipliers = node.registers, cover.stars, node.multipliers[level_of(node, node.registers[DEPTH])]
    edges = vertices = 0
    for edge in range(len(node.hits)):
        node.numbers[edge] = -1 if node.hits[edge] else edges
        if node.hits[edge] == 0:
            lp.multipliers[edges], lp.weights[edges] = multipliers[edge], cover.edges.weights[edge]
            node.choices[edges] = 0
            edges += 1
    for place in range(registers[FREE] - 1, -1, -1):
        vertex, end = node.order[place], lp.offsets[vertices]
        if cover.prices[vertex] < limit - registers[COST]:
            registers[WORK] -= 2 * (stars.offsets[vertex + 1] - stars.offsets[vertex])
            for p in range(stars.offsets[vertex], stars.offsets[vertex + 1]):
                lp.stars[u(end)] = number = node.numbers[u(stars.items[u(p)])]
                end += number >= 0
        if end == lp.offsets[vertices]:
            fix(node, vertex)
        else:
            node.listed[vertices], lp.prices[vertices], lp.offsets[vertices + 1] = vertex, cover.prices[vertex], end
            vertices += 1
    for p in range(lp.offsets[vertices]):
        node.choices[u(lp.stars[p])] += 1
    lp.counts[EDGES], lp.counts[VERTICES], lp.counts[TURN], lp.counts[FAILURES] = edges, vertices, 0, 0
    lp.levels[SLACK] = cover.slack


@step
def level_of(node: Node, depth: int) -> int:
    return min(depth, len(node.multipliers) - 1)


@step
def fix(node: Node, vertex: int) -> None:
    """Move a vertex out of the free ones. Unless it is then taken, it is banned."""
    node.registers[FREE] -= 1
    last, place = node.registers[FREE], node.places[vertex]
    other = node.order[last]
    node.order[place], node.places[other] = other, place
    node.order[last], node.places[vertex] = vertex, last


@bare
def take(cover: Cover, node: Node, vertex: int) -> None:
    fix(node, vertex)
    toggle(cover, node, vertex)


@bare
def toggle(cover: Cover, node: Node, vertex: int) -> None:
    """Add a vertex to the taken ones, or remove it."""
    registers, sign = node.registers, -1 if node.taken[vertex] else 1
    node.taken[vertex] = sign > 0
    registers[SIZE] += sign
    registers[COST] += sign * cover.prices[vertex]
    registers[IDLE] += sign
    for p in range(cover.stars.offsets[vertex], cover.stars.offsets[vertex + 1]):
        edge = u(cover.stars.items[u(p)])
        others, weight = node.hits[edge] - (sign < 0), sign * cover.edges.weights[edge]
        if others == 0:
            registers[MISSED] -= weight
            _entrust(node, vertex, weight)
        elif others == 1:
            _entrust(node, node.owners[edge] ^ (vertex if sign < 0 else 0), -weight)
        node.hits[edge] += sign
        node.owners[edge] ^= vertex


@step
def _entrust(node: Node, vertex: int, weight: int) -> None:
    before = node.private[u(vertex)]
    node.private[u(vertex)] = before + weight
    node.registers[IDLE] += (before + weight == 0) - (before == 0)
