"""Graphs of pairs, reduced to what can hold a clique of some size and cut to fit a solver."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_DENSE_UP_TO = 1024


class Graph(NamedTuple):
    """Edge `e` joins `vertices[a[e]]` and `vertices[b[e]]`."""

    vertices: np.ndarray
    a: np.ndarray
    b: np.ndarray

    @staticmethod
    def of_edges(a: np.ndarray, b: np.ndarray) -> Graph:
        vertices, ends = np.unique(np.concatenate([a, b]), return_inverse=True)
        return Graph(vertices, ends[: len(a)], ends[len(a) :])

    @property
    def order(self) -> int:
        return len(self.vertices)

    def degrees(self) -> np.ndarray:
        return np.bincount(self.a, minlength=self.order) + np.bincount(self.b, minlength=self.order)

    def adjacency(self) -> np.ndarray:
        joined = np.zeros((self.order, self.order), bool)
        joined[self.a, self.b] = joined[self.b, self.a] = True
        return joined

    def induced(self, kept: np.ndarray) -> Graph:
        place, inside = np.cumsum(kept) - 1, kept[self.a] & kept[self.b]
        return Graph(self.vertices[kept], place[self.a[inside]], place[self.b[inside]])


class Subgraph(NamedTuple):
    """A graph, and vertices outside it that are joined to each other and to all of it."""

    fixed: tuple[int, ...]
    graph: Graph


def reduced(graph: Graph, size: int) -> Graph:
    """Drop vertices with under `size - 1` neighbours, and in a small graph edges in under `size - 2` triangles."""
    while graph.order:
        before = len(graph.a)
        graph = graph.induced(graph.degrees() >= size - 1)
        if graph.order <= _DENSE_UP_TO and size > 2:
            joined = graph.adjacency().astype(np.float32)
            strong = (joined @ joined)[graph.a, graph.b] >= size - 2
            graph = Graph(graph.vertices, graph.a[strong], graph.b[strong])
        # A long chain loses two edges a round, which is not worth a pass over a large graph.
        if before - len(graph.a) <= (before >> 8 if graph.order > _DENSE_UP_TO else 0):
            break
    return graph


def subgraphs(graph: Graph, size: int, capacity: int) -> Iterator[Subgraph | None]:
    """Chunks of at most `capacity` vertices. If the graph has a clique of `size`, one of them has.

    The busiest vertices come first, as the likeliest place. None stands for a step that gave no subgraph.
    """
    stack = [Subgraph((), graph)]
    if graph.order > capacity:
        stack.append(Subgraph((), _busiest(graph, capacity)))
    while stack:
        fixed, graph = stack.pop()
        needed = size - len(fixed)
        graph = reduced(graph if needed > 1 else _busiest(graph, capacity), needed)
        if graph.order > capacity:
            stack.extend(_split(Subgraph(fixed, graph), capacity))
        yield Subgraph(fixed, graph) if needed <= graph.order <= capacity else None


def _busiest(graph: Graph, count: int) -> Graph:
    kept = np.zeros(graph.order, bool)
    kept[np.argsort(-graph.degrees(), kind="stable")[:count]] = True
    return graph.induced(kept)


def _split(subgraph: Subgraph, capacity: int) -> tuple[Subgraph, Subgraph]:
    """A clique either avoids the quietest vertices or lies in their neighbourhood, which is kept to half the graph."""
    fixed, graph = subgraph
    turn = np.argsort(np.argsort(graph.degrees(), kind="stable"))
    reached = turn.copy()
    np.minimum.at(reached, graph.a, turn[graph.b])
    np.minimum.at(reached, graph.b, turn[graph.a])
    quiet = np.sort(reached)[max(capacity, graph.order // 2)]
    if quiet:
        return Subgraph(fixed, graph.induced(turn >= quiet)), Subgraph(fixed, graph.induced(reached < quiet))
    around = Subgraph((*fixed, int(graph.vertices[turn.argmin()])), graph.induced((reached == 0) & (turn > 0)))
    return Subgraph(fixed, graph.induced(turn > 0)), around
