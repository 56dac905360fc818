"""A set of vertices that knows how it hits the edges, so that adding or removing one costs only its own edges."""

from typing import NamedTuple

import numpy as np
from numba import njit

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, step, u


class Cover(NamedTuple):
    """It is a minimal transversal when every edge has a hit, and every vertex inside has a private edge."""

    edges: Rows
    stars: Rows
    """The edges at each vertex."""
    inside: np.ndarray
    hits: np.ndarray
    """How many vertices of each edge are inside."""
    hitters: np.ndarray
    """The exclusive or of those vertices: the vertex itself where there is just one."""
    private: np.ndarray
    """How many edges each vertex alone hits. A vertex inside that has none is redundant."""
    redundant: np.ndarray
    """Where `add` lists the vertices that it makes redundant."""

    @staticmethod
    def of(edges: Rows, stars: Rows) -> "Cover":
        """The empty set."""
        hits, hitters = np.zeros((2, edges.size), np.int32)
        private, redundant = np.zeros((2, stars.size), np.int32)
        return Cover(edges, stars, np.zeros(stars.size, bool), hits, hitters, private, redundant)


@njit(inline="always")
def members(rows: Rows, row: int) -> np.ndarray:
    """A row, in a kernel. A bare function cannot return a slice, so this one is inlined before it is compiled."""
    return rows.items[rows.offsets[u(row)] : rows.offsets[u(row + 1)]]


@step
def add(cover: Cover, vertex: int, listed: int) -> int:
    """List the others that this makes redundant, after the `listed` ones. Returns how many are listed then."""
    alone = 0
    for edge in members(cover.stars, vertex):
        hits, hitter = cover.hits[u(edge)], cover.hitters[u(edge)]
        cover.hits[u(edge)], cover.hitters[u(edge)] = hits + 1, hitter ^ vertex
        alone += hits == 0
        if hits == 1:
            cover.private[u(hitter)] -= 1
            cover.redundant[u(listed)] = hitter
            listed += cover.private[u(hitter)] == 0
    cover.inside[u(vertex)], cover.private[u(vertex)] = True, alone
    return listed


@step
def remove(cover: Cover, vertex: int) -> int:
    """Returns how many others are no longer redundant."""
    rescued = 0
    for edge in members(cover.stars, vertex):
        hits, hitter = cover.hits[u(edge)] - 1, cover.hitters[u(edge)] ^ vertex
        cover.hits[u(edge)], cover.hitters[u(edge)] = hits, hitter
        if hits == 1:
            rescued += cover.private[u(hitter)] == 0
            cover.private[u(hitter)] += 1
    cover.inside[u(vertex)], cover.private[u(vertex)] = False, 0
    return rescued


@bare
def become(cover: Cover, inside: np.ndarray) -> None:
    for vertex in range(len(inside)):
        if inside[vertex] and not cover.inside[vertex]:
            add(cover, vertex, 0)
        elif cover.inside[vertex] and not inside[vertex]:
            remove(cover, vertex)


@bare
def reduce(cover: Cover, order: np.ndarray) -> None:
    """The paper's Algorithm 2: remove each vertex, in this order, that is redundant when its turn comes."""
    for vertex in order:
        if cover.inside[u(vertex)] and cover.private[u(vertex)] == 0:
            remove(cover, vertex)
