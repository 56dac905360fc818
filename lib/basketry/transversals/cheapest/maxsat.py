"""The cheapest answers of a large sparse hypergraph, by PySAT's core-guided MaxSAT solver RC2."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from pysat.card import CardEnc, EncType
from pysat.examples.rc2 import RC2, RC2Stratified
from pysat.formula import WCNF, IDPool

from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.transversals.hypergraph import NO_ITEMS, Hypergraph

_ADAPTED_UP_TO = 5_000
"""RC2's hunt for cliques takes time quadratic in the vertices."""


class _OutOfTimeError(Exception):
    pass


def cheapest_first(graph: Hypergraph, prices: np.ndarray, wanted: int, run: Run) -> Rows:
    """Up to `wanted` minimal transversals. Each is blocked with its supersets, so the next is the next cheapest."""
    stars, found = graph.edges.transpose(graph.width), list[np.ndarray]()
    formula, tuning = (
        _formula(graph, stars, prices),
        {"adapt": graph.width <= _ADAPTED_UP_TO, "exhaust": True, "minz": True},
    )
    several = len(np.unique(prices[prices > 0])) > 1
    solver = RC2Stratified(formula, nohard=True, **tuning) if several else RC2(formula, **tuning)
    with solver, suppress(_OutOfTimeError), _deadline(solver, run):
        while len(found) < wanted:
            model = solver.compute(expect_interrupt=run.deadline is not None)
            if run.out_of_time() or model is None:
                break
            chosen = np.array([literal - 1 for literal in model if 0 < literal <= graph.width])
            found.append(_minimal(graph, stars, chosen))
            solver.add_clause((-1 - found[-1]).tolist())
    return Rows.of(offsets_of(np.array([len(s) for s in found], np.int64)), np.concatenate([NO_ITEMS, *found]))


def _formula(graph: Hypergraph, stars: Rows, prices: np.ndarray) -> WCNF:
    """Variable `v + 1` chooses vertex `v`."""
    formula, variables = WCNF(), IDPool(start_from=graph.width + 1)
    edges = [(graph.edges.row(e) + 1).tolist() for e in range(graph.edges.size)]
    formula.extend(edges)
    for vertex in graph.required.tolist():
        private = {variables.id((vertex, e)): edges[e] for e in stars.row(vertex).tolist()}
        formula.append(list(private))
        formula.extend([-alone, -other] for alone, edge in private.items() for other in edge if other != vertex + 1)
    if graph.room is not None and prices.min() < max(prices.max(), 1):
        chosen = list(range(1, graph.width + 1))
        formula.extend(CardEnc.atmost(chosen, graph.room, vpool=variables, encoding=EncType.kmtotalizer).clauses)
    for vertex in np.flatnonzero(prices).tolist():
        formula.append([-1 - vertex], weight=int(prices[vertex]))
    return formula


def _minimal(graph: Hypergraph, stars: Rows, chosen: np.ndarray) -> np.ndarray:
    """Drop redundant vertices, which in a cheapest transversal cost nothing."""
    hits = np.bincount(stars.take(chosen).items, minlength=graph.edges.size)
    kept = []
    for vertex in np.sort(chosen).tolist():
        if hits[stars.row(vertex)].min() > 1:
            hits[stars.row(vertex)] -= 1
        else:
            kept.append(vertex)
    return np.array(kept, np.int32)


@contextmanager
def _deadline(solver: Any, run: Run) -> Iterator[None]:
    """Interrupt the solver at the run's deadline, and leave before it goes on with a stale core."""
    get_core = solver.get_core

    def core_in_time() -> None:
        if run.out_of_time():
            raise _OutOfTimeError
        get_core()

    solver.get_core = core_in_time
    timer = threading.Timer(min((run.deadline or np.inf) - time.time() + 0.01, threading.TIMEOUT_MAX), solver.interrupt)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
