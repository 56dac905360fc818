"""A Markov chain's state, and the Metropolis-Hastings test that its moves share.

Between moves the cover is a minimal transversal that holds the required vertices. Every move is reversible for one
distribution: a set is as likely as the product of its vertices' weights, times `oversize_odds` for each vertex
beyond `room`. A vertex weighs as many twins as it stands for, so the sets within the room are uniform. Larger
ones are never reported, but passing through them joins sets that a hard limit would keep apart.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import step, u
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.sampling.dice import happens, seeded
from basketry.transversals.sampling.hits import Cover, add, become, remove

UNCHANGED, ADDED, DROPPED = range(3)


class Chain(NamedTuple):
    cover: Cover
    weights: np.ndarray
    required: np.ndarray
    """Whether each vertex must stay inside."""
    room: int
    oversize_odds: float
    dice: np.ndarray
    size: np.ndarray
    """One number: how many vertices were inside before the move under way."""
    changed: np.ndarray
    """The vertices that the move under way has added or dropped."""
    fate: np.ndarray
    """For each vertex, what the move under way has done to it."""
    running: np.ndarray
    """Room for the running totals of a weighted choice."""
    repaired: np.ndarray
    """Room for the edges that a neighbour step repairs."""
    restored: np.ndarray
    """Whether the way back from a neighbour step has put each vertex back."""

    @staticmethod
    def at(inside: np.ndarray, graph: Hypergraph, stars: Rows, weights: np.ndarray, seed: int) -> "Chain":
        width, cover = graph.width, Cover.of(graph.edges, stars)
        become(cover, inside)
        return Chain(
            cover=cover,
            weights=weights.astype(np.float64),
            required=np.isin(np.arange(width), graph.required),
            room=width if graph.room is None else graph.room,
            oversize_odds=1.0,
            dice=seeded(seed),
            size=np.array([inside.sum()], np.int64),
            changed=np.empty(width, np.int32),
            fate=np.zeros(width, np.uint8),
            running=np.empty(width + 16),
            repaired=np.empty(width, np.int32),
            restored=np.zeros(width, bool),
        )


@step
def note(chain: Chain, count: int, vertex: int, fate: int) -> int:
    """Add a vertex to the `count` that the move has changed. Returns the new count."""
    chain.changed[u(count)], chain.fate[u(vertex)] = vertex, fate
    return count + 1


@step
def excess(chain: Chain, size: int) -> int:
    return max(size - chain.room, 0)


@step
def accepts(chain: Chain, count: int, ratio: float) -> bool:
    """The test, for a move that has changed `count` vertices. `ratio` allows for all but the limit on size."""
    beyond = excess(chain, _new_size(chain, count)) - excess(chain, chain.size[0])
    return happens(chain.dice, ratio * chain.oversize_odds**beyond if beyond else ratio)


@step
def finish(chain: Chain, count: int, accepted: bool) -> None:
    """Keep a move or undo it, wherever between its two ends the cover is now."""
    if accepted:
        chain.size[0] = _new_size(chain, count)
    for vertex in chain.changed[:count]:
        if chain.cover.inside[u(vertex)] != ((chain.fate[u(vertex)] == ADDED) == accepted):
            flip(chain.cover, vertex)
        chain.fate[u(vertex)] = UNCHANGED


@step
def flip(cover: Cover, vertex: int) -> int:
    """Add a vertex or remove it. Returns the rise in defects, which are unhit edges and redundant vertices."""
    if cover.inside[u(vertex)]:
        private = cover.private[u(vertex)]
        return private - (private == 0) - remove(cover, vertex)
    redundant = add(cover, vertex, 0)
    return redundant + (cover.private[u(vertex)] == 0) - cover.private[u(vertex)]


@step
def _new_size(chain: Chain, count: int) -> int:
    size = chain.size[0]
    for vertex in chain.changed[:count]:
        size += 1 if chain.fate[u(vertex)] == ADDED else -1
    return size
