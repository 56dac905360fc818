"""Redrawing a whole tree of vertices at once, exactly, given all the others: a blocked Gibbs move.

An item in many baskets can come or go only together with many of its neighbours, which one neighbour step rarely
gets right. But where the vertices of a block and their edges form a tree, dynamic programming weighs all the ways
to choose them, and one is drawn.

The tree's nodes are vertices and edges. The link between a vertex and an edge is ABSENT if the vertex is outside the
set, and else PRIVATE or SHARED as the edge is. Each node reads its links like a small automaton, and must end in a
state that is allowed. Weights are summed from the leaves to the root, and the choices made on the way back down.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import step, u
from basketry.transversals.sampling.chain.state import ADDED, DROPPED, Chain, accepts, finish, note
from basketry.transversals.sampling.dice import choose
from basketry.transversals.sampling.hits import members

ABSENT, PRIVATE, SHARED = range(3)
OUTSIDE, NEEDED, REDUNDANT = range(3)
"""The states of a vertex."""
OWNED, COVERED, HALF_SHARED, UNHIT = range(4)
"""The states of an edge. A HALF_SHARED one has a single hit, and needs another."""
_ENDINGS = 2
"""A node of either kind must end in one of its first two states."""

_VERTEX_RULES = np.array(
    [
        (OUTSIDE, ABSENT, OUTSIDE),
        (NEEDED, PRIVATE, NEEDED),
        (NEEDED, SHARED, NEEDED),
        (REDUNDANT, PRIVATE, NEEDED),
        (REDUNDANT, SHARED, REDUNDANT),
    ]
)
"""A state, a link that it can read, and the state that follows."""
_EDGE_RULES = np.array(
    [
        (OWNED, ABSENT, OWNED),
        (COVERED, ABSENT, COVERED),
        (COVERED, SHARED, COVERED),
        (HALF_SHARED, ABSENT, HALF_SHARED),
        (HALF_SHARED, SHARED, COVERED),
        (UNHIT, ABSENT, UNHIT),
        (UNHIT, PRIVATE, OWNED),
        (UNHIT, SHARED, HALF_SHARED),
    ]
)


class Tables(NamedTuple):
    """Room for the sums of one tree. All but the first have an entry for each of its nodes."""

    in_tree: np.ndarray
    """For each vertex, and then for each edge."""
    states: np.ndarray
    """The weight of each of the node's states, once it has read its children."""
    links: np.ndarray
    """The weight of its subtree for each kind of link to its parent."""
    before: np.ndarray
    """Its parent's `states` before the parent read it."""
    drawn: np.ndarray
    """The state that it must be in after the children that have yet to be drawn."""

    @staticmethod
    def of(width: int, edges: int, nodes: int) -> "Tables":
        states, links, before = np.zeros((3, nodes, 4))
        return Tables(np.zeros(width + edges, bool), states, links, before, np.zeros(nodes, np.int64))


@step
def redraw(chain: Chain, nodes: np.ndarray, parents: np.ndarray, tables: Tables) -> None:
    """A node is a vertex, or the number of vertices plus an edge. The root is a vertex, and parents come first.

    Every edge of the tree's vertices is in the tree.
    """
    width = len(chain.weights)
    for node in nodes:
        tables.in_tree[u(node)] = True
    for place, node in enumerate(nodes):
        _begin(chain, tables, place, node)
    for node in nodes:
        tables.in_tree[u(node)] = False
    for place in range(len(nodes) - 1, 0, -1):
        if nodes[place] < width:
            _sum_up(tables, place, parents[place], _VERTEX_RULES, _EDGE_RULES)
        else:
            _sum_up(tables, place, parents[place], _EDGE_RULES, _VERTEX_RULES)
    chain.running[0], chain.running[1] = tables.states[0, OUTSIDE], tables.states[0, OUTSIDE] + tables.states[0, NEEDED]
    if not chain.running[1] > 0:  # The weights were too unequal for floating point.
        return
    tables.drawn[0], count = choose(chain.dice, chain.running, _ENDINGS), 0
    for place, node in enumerate(nodes):
        if node >= width:
            _draw_down(chain, tables, place, parents[place], _EDGE_RULES, _VERTEX_RULES)
            continue
        if place:
            _draw_down(chain, tables, place, parents[place], _VERTEX_RULES, _EDGE_RULES)
        inside = tables.drawn[place] != OUTSIDE
        if inside != chain.cover.inside[u(node)]:
            count = note(chain, count, node, ADDED if inside else DROPPED)
    finish(chain, count, accepts(chain, count, 1.0))


@step
def _begin(chain: Chain, tables: Tables, place: int, node: int) -> None:
    """A node's states before it reads any link of the tree."""
    for state in range(4):
        tables.states[place, state] = 0.0
    if node < len(chain.weights):
        tables.states[place, OUTSIDE] = not chain.required[u(node)]
        tables.states[place, REDUNDANT] = chain.weights[u(node)]
    else:
        tables.states[place, _left_by_others(chain, tables.in_tree, node - len(chain.weights))] = 1.0


@step
def _left_by_others(chain: Chain, in_tree: np.ndarray, edge: int) -> int:
    """The state in which the vertices outside the tree leave an edge.

    One that has private edges in the tree alone must keep one, which would tie distant edges together. So the move
    holds fixed which is its first: that edge stays private, those before it stay shared, and later ones are free.
    """
    cover, hits, hitter = chain.cover, 0, 0
    for vertex in members(cover.edges, edge):
        held = cover.inside[u(vertex)] & ~in_tree[u(vertex)]
        hits, hitter = hits + held, hitter + held * vertex
    if hits != 1:
        return COVERED if hits else UNHIT
    first = len(cover.hits)
    for own in members(cover.stars, hitter):
        if cover.hits[u(own)] == 1:
            if not in_tree[u(len(chain.weights) + own)]:
                return COVERED
            first = min(first, own)
    return OWNED if edge == first else HALF_SHARED if edge < first else COVERED


@step
def _sum_up(tables: Tables, place: int, parent: int, rules: np.ndarray, parent_rules: np.ndarray) -> None:
    """Weigh a node's link to its parent, and let the parent read it. Only the ratios of a node's weights matter."""
    states, links, before, total = tables.states[u(parent)], tables.links[u(place)], tables.before[u(place)], 0.0
    for state in range(4):
        before[state], states[state], links[state] = states[state], 0.0, 0.0
    for rule in range(len(rules)):
        if rules[rule, 2] < _ENDINGS:
            links[rules[rule, 1]] += tables.states[u(place), rules[rule, 0]]
    for rule in range(len(parent_rules)):
        weight = before[parent_rules[rule, 0]] * links[parent_rules[rule, 1]]
        states[parent_rules[rule, 2]] += weight
        total += weight
    for state in range(4):
        states[state] *= 1 / total


@step
def _draw_down(
    chain: Chain, tables: Tables, place: int, parent: int, rules: np.ndarray, parent_rules: np.ndarray
) -> None:
    """Draw the rule by which the parent read a node's link, and then the one by which the node did."""
    total, reached = 0.0, tables.drawn[u(parent)]
    for rule in range(len(parent_rules)):
        weight = tables.before[u(place), parent_rules[rule, 0]] * tables.links[u(place), parent_rules[rule, 1]]
        total += weight * (parent_rules[rule, 2] == reached)
        chain.running[rule] = total
    rule = choose(chain.dice, chain.running, len(parent_rules))
    tables.drawn[u(parent)], link, total = parent_rules[u(rule), 0], parent_rules[u(rule), 1], 0.0
    for rule in range(len(rules)):
        total += tables.states[u(place), rules[rule, 0]] * ((rules[rule, 1] == link) & (rules[rule, 2] < _ENDINGS))
        chain.running[rule] = total
    tables.drawn[u(place)] = rules[u(choose(chain.dice, chain.running, len(rules))), 0]
