"""Proofs by other searches than the Lagrangian tree: the enumeration under a budget, and a solver of 0/1 programs."""

from collections.abc import Generator, Iterator
from contextlib import closing

import numpy as np

from basketry.core.model.rows import Rows
from basketry.solvers.mip.program import Budget, Program, Solver, solve
from basketry.transversals.cheapest import swaps
from basketry.transversals.cheapest.cover import Cover, Pool, rows_of
from basketry.transversals.hypergraph import Hypergraph, side_by_side
from basketry.transversals.listing import joined
from basketry.transversals.search import PAUSE, Mmcs
from basketry.transversals.tree import Tree


def enumerate_cheapest(cover: Cover, pool: Pool, work: float) -> Iterator[None]:
    """List the minimal transversals that cost less than the limit. Its bound is weak, but its nodes are very quick."""
    order = np.argsort(cover.prices / cover.stars.lengths(), kind="stable").astype(np.int32)
    place, prices = np.argsort(order).astype(np.int32), cover.prices[order]
    tree = Tree.of(Hypergraph(cover.edges.recode(place), order, required=place[cover.required], room=cover.room))
    search = Mmcs(tree._replace(costs=prices, budget=pool.limit - 1), collects=True)
    while not search.done and search.work < work:
        search.spend_at_most(pool.limit - 1)
        search.advance(min(PAUSE // 256 + search.work // 4, PAUSE))
        stems, tips, _ = search.found()
        records = np.repeat(np.arange(stems.size), tips.lengths())
        chosen = np.argsort(stems.sums(prices)[records] + prices[tips.items], kind="stable")[: pool.wanted]
        found = joined(stems, records[chosen], tips.items[chosen])
        for row in range(found.size):
            pool.add(order[found.row(row)])
        if search.done:
            pool.raise_floor()
        yield


def next_cheapest(
    cover: Cover, taken: np.ndarray, pool: Pool, solver: Solver, max_nodes: int | None
) -> Generator[None, None, bool]:
    """Have a solver find the cheapest answer that the pool lacks, and say if it did. Any such holds the `taken`."""
    clauses = [rows_of([-1 - vertices for vertices in pool.sets()] if pool.wanted > 1 else [])]
    clauses.append(Rows.of(np.arange(len(taken) + 1), taken + 1))
    while True:
        last, optimal = pool.limit, False
        with closing(solve(_program(cover, clauses, pool.limit, max_nodes), solver)) as events:
            for event in events:
                if event and event.ones is not None:
                    if (answer := swaps.trimmed(cover, event.ones)) is None:
                        # Within the solver's tolerance it touched enough, but not exactly: it needs another vertex.
                        clauses.append(rows_of([np.flatnonzero(~cover.marks(event.ones)) + 1]))
                        break
                    pool.add(answer)
                    last = int(cover.prices[answer].sum())
                elif event:
                    optimal = event.optimal
                    pool.raise_floor(last if optimal else min(event.bound, last))
                yield
            else:
                return optimal


def _program(cover: Cover, further: list[Rows], limit: int, max_nodes: int | None) -> Program:
    """Variable `v` takes vertex `v`. A helper lets an edge be missed, or keeps one to a required vertex alone."""
    edges, variables, budgets = cover.edges, cover.width, []
    light = edges.weights <= cover.slack
    excuses = Rows.of(np.append(0, np.cumsum(light)), variables + np.arange(np.count_nonzero(light)))
    hit = side_by_side([edges, excuses])
    clauses = [hit._replace(items=hit.items + np.int32(1)), *further]
    if light.any():
        budgets.append(Budget(excuses.items, edges.weights[light], cover.slack))
        variables += len(excuses.items)
    for vertex in cover.required.tolist():
        own = edges.take(cover.stars.row(vertex))
        alone, others = variables + 1 + np.arange(own.size), own.items != vertex
        pairs = np.column_stack([-np.repeat(alone, own.lengths()), -1 - own.items])[others]
        clauses += [rows_of([alone]), Rows.of(2 * np.arange(len(pairs) + 1), pairs.ravel())]
        variables += own.size
    if cover.crowded:
        budgets.append(Budget(np.arange(cover.width), np.ones(cover.width, np.int64), cover.room))
    offsets, literals, _ = Rows.concat(clauses)
    return Program(cover.prices, variables, offsets, literals, budgets, limit, max_nodes)
