"""Orders of the vertices for a decision diagram, whose size can differ exponentially between one order and another."""

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, step, u
from basketry.core.native.union_find import find
from basketry.transversals.hypergraph import Hypergraph


def commonest_first(graph: Hypergraph) -> np.ndarray:
    """It suits many edges over few vertices, such as a fault tree's cut sets."""
    return np.arange(graph.width)


def by_components(graph: Hypergraph) -> np.ndarray:
    """Breadth first from a far end, but where the vertices left fall apart, one component after another.

    It suits sparse edges, and subsystems that share few parts. The smallest component goes first, so few are ever
    waiting: on a tree, log n.
    """
    holders = graph.edges.transpose(graph.width)
    order = _breadth_first(graph.edges, holders, _breadth_first(graph.edges, holders, graph.width - 1)[-1])
    parents, sizes = np.full(graph.width, -1), np.ones(graph.width, np.int64)
    _nest_components(holders, order, np.full(graph.edges.size, -1), np.arange(graph.width), parents, sizes)
    # Each component takes the last places that its parent has left. The entry at -1 is for those with no parent.
    places, ends = np.empty(graph.width, np.int64), np.full(graph.width + 1, graph.width)
    for vertex in np.argsort(-sizes, kind="stable").tolist():
        ends[vertex] = ends[parents[vertex]]
        ends[parents[vertex]] = places[vertex] = ends[vertex] - sizes[vertex]
    return np.argsort(places)


ORDERS = commonest_first, by_components


def _breadth_first(edges: Rows, holders: Rows, start: int) -> np.ndarray:
    order = np.empty(holders.size, np.int64)
    _traverse(edges, holders, start, np.zeros(edges.size, bool), np.zeros(holders.size, bool), order)
    return order


@bare
def _traverse(
    edges: Rows, holders: Rows, start: int, followed: np.ndarray, seen: np.ndarray, order: np.ndarray
) -> None:
    count = 0
    for head in range(len(order)):
        while head == count:
            count, start = _enqueue(start, seen, order, count), (start + 1) % len(order)
        for p in range(holders.offsets[order[head]], holders.offsets[order[head] + 1]):
            edge = holders.items[u(p)]
            if not followed[u(edge)]:
                followed[u(edge)] = True
                for q in range(edges.offsets[u(edge)], edges.offsets[u(edge + 1)]):
                    count = _enqueue(edges.items[u(q)], seen, order, count)


@step
def _enqueue(vertex: int, seen: np.ndarray, order: np.ndarray, count: int) -> int:
    if seen[u(vertex)]:
        return count
    order[u(count)], seen[u(vertex)] = vertex, True
    return count + 1


@bare
def _nest_components(
    holders: Rows, order: np.ndarray, latest: np.ndarray, roots: np.ndarray, parents: np.ndarray, sizes: np.ndarray
) -> None:
    """Put the vertices back from the last. Each becomes the parent of the components that it joins.

    `latest` is each edge's vertex that was put back last, and `roots` is the forest of union-find.
    """
    for vertex in order[::-1]:
        for p in range(holders.offsets[vertex], holders.offsets[vertex + 1]):
            edge = u(holders.items[u(p)])
            component = vertex if latest[edge] < 0 else find(roots, latest[edge])
            if component != vertex:
                roots[component] = parents[component] = vertex
                sizes[vertex] += sizes[component]
            latest[edge] = vertex
