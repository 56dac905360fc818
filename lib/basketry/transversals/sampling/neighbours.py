"""Seeds and the neighbour step, from Nourine, Quilliot and Toussaint, "Partial enumeration of minimal transversals
of a hypergraph" (CLA 2015). Each takes time linear in the hypergraph, in which no edge may lie inside another.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import bare, step, u
from basketry.transversals.sampling.dice import roll
from basketry.transversals.sampling.hits import Cover, add, members, reduce, remove


class Orders(NamedTuple):
    """Room for the orders in which one seed's neighbours take the vertices."""

    shuffled: np.ndarray
    rarest_first: np.ndarray
    added: np.ndarray
    frequency: np.ndarray
    """How many of this seed's sets hold each vertex."""
    starts: np.ndarray
    """Where the vertices of each frequency go in `rarest_first`."""

    @staticmethod
    def of(width: int, neighbours: int) -> "Orders":
        shuffled, rarest_first, added, frequency = np.zeros((4, width), np.int32)
        return Orders(shuffled, rarest_first, added, frequency, np.zeros(neighbours + 2, np.int32))


@bare
def seed(cover: Cover, edge: int, vertex: int, order: np.ndarray) -> None:
    """Algorithm 1 for one pair: reduce (V \\ edge) + vertex, which hits everything because no edge lies in another."""
    for other in range(len(cover.inside)):
        if not cover.inside[other]:
            add(cover, other, 0)
    for other in members(cover.edges, edge):
        if other != vertex:
            remove(cover, other)
    reduce(cover, order)


@bare
def neighbour(cover: Cover, rarest_first: np.ndarray, order: np.ndarray, added: np.ndarray) -> None:
    """One turn of Algorithm 3: add vertices until an old one is redundant, then reduce, old vertices first."""
    count = 0
    for vertex in rarest_first:
        if not cover.inside[vertex]:
            added[count] = vertex
            count += 1
            if add(cover, vertex, 0):
                break
    for vertex in added[:count]:
        cover.inside[vertex] = False  # This hides the new vertices from the first pass, and leaves their hits.
    reduce(cover, order)
    for vertex in added[:count]:
        cover.inside[vertex] = True
    reduce(cover, added[:count])


@bare
def explore(
    cover: Cover, edge: int, vertex: int, dice: np.ndarray, kept: np.ndarray, orders: Orders, found: np.ndarray
) -> None:
    """Fill the first row of `found` from a seed, and each later one with a neighbour of the row before.

    The `kept` vertices come last in every order, so they go only if nothing else can.
    """
    orders.frequency[:] = 0
    for turn in range(len(found)):
        _shuffle(orders.shuffled, kept, dice)
        if turn == 0:
            seed(cover, edge, vertex, orders.shuffled)
        else:
            _sort_by_frequency(orders, turn)
            neighbour(cover, orders.rarest_first, orders.shuffled, orders.added)
        for other in range(len(kept)):
            found[turn, other] = cover.inside[other]
            orders.frequency[other] += cover.inside[other]


@step
def _shuffle(order: np.ndarray, kept: np.ndarray, dice: np.ndarray) -> None:
    free, last = 0, len(order)
    for vertex in range(len(order)):
        if kept[vertex]:
            last -= 1
            order[last] = vertex
        else:
            place = u(roll(dice, free + 1))
            order[free] = order[place]
            order[place] = vertex
            free += 1


@step
def _sort_by_frequency(orders: Orders, highest: int) -> None:
    """A counting sort, which leaves equally frequent vertices in their shuffled order."""
    frequency, starts = orders.frequency, orders.starts[: highest + 2]
    starts[:] = 0
    for count in frequency:
        starts[count + 1] += 1
    for count in range(1, len(starts)):
        starts[count] += starts[count - 1]
    for vertex in orders.shuffled:
        orders.rarest_first[starts[frequency[vertex]]] = vertex
        starts[frequency[vertex]] += 1
