"""Reduce and the neighbour step, from Nourine, Quilliot and Toussaint, "Partial enumeration of minimal transversals
of a hypergraph" (CLA 2015). Each takes time linear in the hypergraph, which must be simple.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, mix, step, u


class Cover(NamedTuple):
    """A set of vertices, and how it hits the edges."""

    edges: Rows
    stars: Rows
    """The edges at each vertex."""
    inside: np.ndarray
    hits: np.ndarray
    hitters: np.ndarray
    """The exclusive or of the vertices that hit each edge: the vertex itself where there is just one."""
    private: np.ndarray
    """How many edges each vertex alone hits. With none it is redundant."""

    @staticmethod
    def of(edges: Rows, stars: Rows) -> "Cover":
        hits, hitters = np.zeros((2, edges.size), np.int32)
        return Cover(edges, stars, np.zeros(stars.size, bool), hits, hitters, np.zeros(stars.size, np.int32))


@bare
def seed(cover: Cover, edge: int, vertex: int, order: np.ndarray) -> None:
    """Algorithm 1 for one pair: reduce (V \\ edge) + vertex, which hits everything because no edge lies in another."""
    edges = cover.edges
    for v in range(len(cover.inside)):
        cover.inside[v], cover.private[v] = True, 0
    for e in range(len(cover.hits)):
        hitters = 0
        for p in range(edges.offsets[e], edges.offsets[e + 1]):
            hitters ^= edges.items[u(p)]
        cover.hits[e], cover.hitters[e] = edges.offsets[e + 1] - edges.offsets[e], hitters
        cover.private[u(edges.items[edges.offsets[e]])] += cover.hits[e] == 1
    for p in range(edges.offsets[edge], edges.offsets[edge + 1]):
        if edges.items[p] != vertex:
            _remove(cover, edges.items[p])
    _reduce(cover, order)


@bare
def neighbour(cover: Cover, rarest_first: np.ndarray, order: np.ndarray, added: np.ndarray) -> None:
    """One turn of Algorithm 3: add vertices until an old one is redundant, then reduce, old vertices first."""
    count = 0
    for v in rarest_first:
        if not cover.inside[v]:
            added[count] = v
            count += 1
            if _add(cover, v):
                break
    for k in range(count):
        cover.inside[added[k]] = False
    _reduce(cover, order)
    for k in range(count):
        cover.inside[added[k]] = True
    _reduce(cover, added[:count])


@bare
def explore(
    cover: Cover, edge: int, vertex: int, key: int, kept: np.ndarray, found: np.ndarray, spare: np.ndarray
) -> None:
    """Fill the first row of `found` from a seed, and each later one with a neighbour of the row before.

    The `kept` vertices come last in every order, so they go only if nothing else can.
    """
    width = len(kept)
    order, rarest_first, added = spare[:width], spare[width : 2 * width], spare[2 * width : 3 * width]
    frequency, tally = spare[3 * width : 4 * width], spare[4 * width :]
    for v in range(len(order)):
        frequency[v] = 0
    for turn in range(len(found)):
        _shuffle(order, kept, mix(np.uint64(key) + np.uint64(turn)))
        if turn == 0:
            seed(cover, edge, vertex, order)
        else:
            _sort_by(frequency, order, rarest_first, tally[: turn + 2])
            neighbour(cover, rarest_first, order, added)
        for v in range(len(order)):
            found[turn, v] = cover.inside[v]
            frequency[v] += cover.inside[v]


@step
def _reduce(cover: Cover, order: np.ndarray) -> None:
    """Algorithm 2."""
    for v in order:
        if cover.inside[v] and cover.private[v] == 0:
            _remove(cover, v)


@step
def _remove(cover: Cover, vertex: int) -> None:
    cover.inside[vertex] = False
    for p in range(cover.stars.offsets[vertex], cover.stars.offsets[vertex + 1]):
        e = u(cover.stars.items[u(p)])
        cover.hits[e] -= 1
        cover.hitters[e] ^= vertex
        if cover.hits[e] == 1:
            cover.private[u(cover.hitters[e])] += 1


@step
def _add(cover: Cover, vertex: int) -> bool:
    """Add a vertex to a transversal, and say whether that made another redundant."""
    cover.inside[vertex] = True
    redundant = False
    for p in range(cover.stars.offsets[vertex], cover.stars.offsets[vertex + 1]):
        e = u(cover.stars.items[u(p)])
        if cover.hits[e] == 1:
            cover.private[u(cover.hitters[e])] -= 1
            redundant |= cover.private[u(cover.hitters[e])] == 0
        cover.hits[e] += 1
        cover.hitters[e] ^= vertex
    return redundant


@step
def _shuffle(order: np.ndarray, kept: np.ndarray, key: np.uint64) -> None:
    free, last = 0, len(order)
    for v in range(len(order)):
        if kept[v]:
            last -= 1
            order[last] = v
        else:
            other = np.int64(((mix(key + np.uint64(v)) >> np.uint64(32)) * np.uint64(free + 1)) >> np.uint64(32))
            order[free] = order[other]
            order[other] = v
            free += 1


@step
def _sort_by(keys: np.ndarray, order: np.ndarray, out: np.ndarray, tally: np.ndarray) -> None:
    """A stable counting sort, for keys below `len(tally) - 1`."""
    for k in range(len(tally)):
        tally[k] = 0
    for v in order:
        tally[keys[v] + 1] += 1
    for k in range(1, len(tally)):
        tally[k] += tally[k - 1]
    for v in order:
        out[tally[keys[v]]] = v
        tally[keys[v]] += 1
