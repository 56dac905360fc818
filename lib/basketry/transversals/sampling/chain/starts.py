"""Where chains start: at the paper's seeds, some as small and some as large as Reduce can make them."""

import numpy as np

from basketry.core.model.rows import Rows
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.sampling.hits import Cover, become, reduce

_TRIES = 20


def start(graph: Hypergraph, stars: Rows, rng: np.random.Generator, *, large: bool) -> np.ndarray | None:
    """A minimal transversal with the required vertices, as booleans, or None if none was found.

    Reducing the commonest vertices first leaves many rare ones, and so a large set.
    """
    kept = graph.required if len(graph.required) else rng.choice(graph.edges.items, 1)
    seeds = (_seed(graph.edges, stars, kept, rng) for _ in range(_TRIES))
    inside = next((seed for seed in seeds if seed is not None), None)
    if inside is None:
        return None
    cover, rarest_first = Cover.of(graph.edges, stars), np.argsort(stars.lengths() * rng.uniform(1, 2, graph.width))
    become(cover, inside)
    reduce(cover, (rarest_first[::-1] if large else rarest_first).astype(np.int32))
    return cover.inside


def _seed(edges: Rows, stars: Rows, kept: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """All vertices, but for the rest of one edge of each kept vertex. Reduce cannot take that edge from it."""
    inside, hits = np.ones(stars.size, bool), edges.lengths()
    is_kept = np.isin(np.arange(stars.size), kept)
    for vertex in rng.permutation(kept):
        for edge in rng.permutation(stars.row(vertex)):
            others = edges.row(edge)
            leaving = others[inside[others] & (others != vertex)]
            touched, losses = np.unique(stars.take(leaving).items, return_counts=True)
            if not is_kept[leaving].any() and (hits[touched] > losses).all():
                inside[leaving] = False
                hits[touched] -= losses
                break
        else:
            return None
    return inside
