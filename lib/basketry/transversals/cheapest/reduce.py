"""Reductions that keep one cheapest answer, though not every answer."""

from contextlib import suppress

import numpy as np

from basketry.core.model.errors import StoppedError
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, step, u
from basketry.transversals.bitsets import Bitsets, by_column, word_at
from basketry.transversals.hypergraph import NO_ITEMS, Hypergraph, simplified

_PAUSE = 20_000_000
_WORTH_A_ROUND = 0.01
"""Another round follows one that drops this share of the vertices."""


def reduced(graph: Hypergraph, prices: np.ndarray, run: Run) -> Hypergraph:
    """Drop the dominated vertices, take those that are then forced, drop the supersets, and repeat."""
    max_size = None if graph.room is None else graph.room + len(graph.forced)
    with suppress(StoppedError):
        while graph.width and not (kept := undominated(graph.edges, prices[graph.codes], run)).all():
            edges = graph.edges.recode(np.where(kept, np.arange(graph.width), -1))
            smaller = simplified(edges, graph.codes, run, canonical=True)
            smaller = smaller._replace(forced=np.union1d(graph.forced, smaller.forced))
            graph, before = smaller.constrained(NO_ITEMS, max_size), graph.width
            if graph.width > (1 - _WORTH_A_ROUND) * before:
                break
    return graph


def undominated(edges: Rows, prices: np.ndarray, run: Run) -> np.ndarray:
    """Whether each vertex is kept. One goes if another, which costs no more, lies in all its edges."""
    width = len(prices)
    degrees = edges.item_counts(width, weighted=False)
    order = np.lexsort((-degrees, prices))
    ranked = edges.take(np.argsort(edges.lengths(), kind="stable")).recode(np.argsort(order))
    stars, kept, done = ranked.transpose(width), degrees[order] > 0, 0
    bits = np.uint64(1) << (stars.items & 63).astype(np.uint64)
    digests = np.bitwise_or.reduceat(np.append(bits, np.uint64(0)), stars.offsets[:-1])
    columns = by_column(ranked, width)
    while done < width and not run.out_of_time():
        done = _strike(ranked, stars, columns, digests, kept, done)
    return kept[np.argsort(order)]


@bare
def _strike(edges: Rows, stars: Rows, columns: Bitsets, digests: np.ndarray, kept: np.ndarray, first: int) -> int:
    """Only an earlier vertex can dominate, and it is in the shortest edge too. Returns where to go on."""
    work = 0
    for vertex in range(first, len(kept)):
        if work > _PAUSE:
            return vertex
        if kept[vertex]:
            p = edges.offsets[stars.items[stars.offsets[vertex]]]
            while kept[vertex] and edges.items[u(p)] < vertex:
                other, p, work = edges.items[u(p)], p + 1, work + 1
                if not digests[vertex] & ~digests[u(other)] and kept[u(other)]:
                    kept[vertex], work = not _lies_within(columns, vertex, other), work + 16
    return len(kept)


@step
def _lies_within(columns: Bitsets, vertex: int, other: int) -> bool:
    p = columns.offsets[vertex]
    while p < columns.offsets[vertex + 1] and not columns.words[p] & ~word_at(columns, other, columns.places[p]):
        p += 1
    return p == columns.offsets[vertex + 1]
