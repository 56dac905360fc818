"""The threshold loop of Nüßlein, "Frequent Itemset Mining using QUBO".

Keep the pairs that reach a threshold, and ask a sampler for a largest clique. Raise the threshold if the clique has
enough vertices, and lower it if not. That maximises a set's weakest pair, which bounds its count from above.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.model.run import Run
from basketry.solvers.qubo.graph import Graph, reduced, subgraphs
from basketry.solvers.qubo.options import Sampling
from basketry.solvers.qubo.session import Session


class Candidate(NamedTuple):
    """Items are places in the matrix, ascending."""

    items: np.ndarray
    weakest_pair: int
    met: np.ndarray
    """The items of every large enough clique that the loop met."""


def candidate(
    matrix: Matrix, counts: np.ndarray, size: int, options: Sampling, run: Run, below: int | None = None
) -> Candidate | None:
    """The set of `size` items with the strongest weakest pair that the sampler finds, if it finds any.

    `counts` are the items' own. Thresholds from `below` up are known to fail. The trace goes to the run's details.
    """
    with Session(options, run) as session:  # One item needs no sampler, but its run has the same details.
        if size > 1:
            return _bisect(matrix, size, session, run, below)
    present = np.flatnonzero(counts)
    return Candidate(np.array([counts.argmax()]), int(counts.max()), present) if len(present) else None


def _bisect(matrix: Matrix, size: int, session: Session, run: Run, below: int | None) -> Candidate | None:
    """Bisect over the distinct counts. Until a clique is found it doubles the edges, so that graphs stay small."""
    order = np.argsort(-matrix.counts, kind="stable")
    cells = Matrix(*(column[order] for column in matrix))
    ends = np.flatnonzero(np.diff(cells.counts, append=-1)) + 1
    thresholds = cells.counts[ends - 1]
    # Level `k` keeps the first `ends[k]` cells. Those before `low` have failed, and `high` has a clique.
    low = int(np.searchsorted(ends, size * (size - 1) // 2))
    low, high = max(low, 0 if below is None else int((thresholds >= below).sum())), len(ends)
    best = None
    while low < high and not session.must_stop():
        doubled = min(int(np.searchsorted(ends, 2 * ends[low])), high - 1)
        level = (low + high) // 2 if best else doubled
        edges = Matrix(*(column[: ends[level]] for column in cells))
        members = _clique(edges, size, session, run)
        if len(members) < size:
            low = level + 1
        else:
            items, weakest = _strongest_subset(edges, members, size)
            best = Candidate(items, weakest, np.union1d(best.met, members) if best else members)
            high = int((thresholds > weakest).sum())
    return best


def _clique(edges: Matrix, size: int, session: Session, run: Run) -> np.ndarray:
    """One step of the loop: the first clique of `size` or more that is found, or else the largest."""
    graph = reduced(Graph.of_edges(edges.a, edges.b), size)
    step: dict[str, Any] = {"threshold": int(edges.counts[-1]), "vertices": graph.order, "edges": len(graph.a)}
    step |= {"clique": 0, "submissions": 0, "seconds": 0.0}
    run.details["trace"].append(step)
    largest: list[int] = []
    for subgraph in subgraphs(graph, size, session.solver.capacity(graph.order)) if graph.order else ():
        if session.must_stop():
            break
        if subgraph is not None:
            found = session.cliques(subgraph.graph.adjacency(), step)
            largest = max(
                largest, [*subgraph.fixed, *subgraph.graph.vertices[found[found.sum(axis=1).argmax()]]], key=len
            )
            step["clique"] = len(largest)
        if len(largest) >= size:
            break
    return np.array(sorted(largest), np.int64)


def _strongest_subset(edges: Matrix, members: np.ndarray, size: int) -> tuple[np.ndarray, int]:
    """Drop the weaker end of the weakest pair until `size` items are left. Higher thresholds catch what this misses."""
    inside = np.isin(edges.a, members) & np.isin(edges.b, members)
    a, b = np.searchsorted(members, edges.a[inside]), np.searchsorted(members, edges.b[inside])
    counts = np.full((len(members), len(members)), edges.counts[0])
    counts[a, b] = counts[b, a] = edges.counts[inside]
    while len(members) > size:
        kept = np.lexsort((-members, counts.sum(axis=1, dtype=np.float64), counts.min(axis=1)))[1:]
        members, counts = members[kept], counts[np.ix_(kept, kept)]
    return np.sort(members), int(counts.min())
