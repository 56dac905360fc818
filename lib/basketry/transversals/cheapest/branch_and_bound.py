"""The K cheapest answers: each component's K cheapest, by branch and bound, and then the cheapest sums of those."""

import math
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.transversals.factors import factors_of
from basketry.transversals.hypergraph import Hypergraph, empty_sets, side_by_side
from basketry.transversals.listing import joined
from basketry.transversals.search import PAUSE, Found, Mmcs, Tree
from basketry.transversals.state import UNBOUNDED

_SPARSE = 0.1
"""MaxSAT takes over a long search if edges hold at most this share of the vertices: its bounds are tighter."""
_BEFORE_MAXSAT = 10 * PAUSE


class Ranked(NamedTuple):
    """Sets, cheapest first."""

    sets: Rows
    costs: np.ndarray

    @staticmethod
    def best(sets: Rows, prices: np.ndarray, wanted: int) -> "Ranked":
        costs = sets.sums(prices)
        order = np.argsort(costs, kind="stable")[:wanted]
        return Ranked(sets.take(order), costs[order])


def cheapest(graph: Hypergraph, prices: np.ndarray, wanted: int, run: Run) -> Ranked:
    """The `wanted` cheapest answers, as vertices. Codes index `prices`. A stopped run has the cheapest it met."""
    if graph.impossible:
        return Ranked.best(empty_sets(0), prices, wanted)
    # Where cost is size, a bound on size only cuts the end off the list, and so need not tie the components together.
    own = prices[graph.codes]
    by_size = graph.width > 0 and own.min() == own.max() > 0
    free = graph._replace(room=None) if by_size else graph
    parts = []
    for factor in factors_of(free, twins=False, split=free.room is None):
        vertices = factor.copies[0]
        sets, costs = _of_component(factor.graph._replace(room=graph.room), own[vertices], wanted, run)
        parts.append(Ranked(Rows.of(sets.offsets, vertices[sets.items]), costs))
    sets = (
        side_by_side([part.sets.take(picks) for part, picks in zip(parts, _cheapest_sums(parts, wanted), strict=True)])
        if parts
        else empty_sets(1)
    )
    if graph.room is not None:
        sets = sets.take(np.flatnonzero(sets.lengths() <= graph.room))
    return Ranked.best(sets, own, wanted)


def _of_component(graph: Hypergraph, prices: np.ndarray, wanted: int, run: Run) -> Ranked:
    order = np.argsort(prices / graph.edges.item_counts(graph.width), kind="stable").astype(np.int32)
    place = np.argsort(order).astype(np.int32)
    graph, prices = graph._replace(edges=graph.edges.recode(place), required=place[graph.required]), prices[order]
    sparse = len(graph.edges.items) <= _SPARSE * graph.width * graph.edges.size
    best, done = _branch_and_bound(graph, prices, wanted, run, _BEFORE_MAXSAT if sparse else math.inf)
    if not done and not run.stopped_by:
        from basketry.transversals.cheapest.maxsat import cheapest_first

        proved = cheapest_first(graph, prices, wanted, run)
        best = Ranked.best(
            Rows.concat([proved, best.sets.recode(np.arange(graph.width))]).merge_equal(), prices, wanted
        )
    return best._replace(sets=Rows.of(best.sets.offsets, order[best.sets.items]))


def _branch_and_bound(graph: Hypergraph, prices: np.ndarray, wanted: int, run: Run, work: float) -> tuple[Ranked, bool]:
    """Once it holds enough answers, the search may spend only less than the dearest of them."""
    tree, best = Tree.of(graph), Ranked.best(empty_sets(0), prices, wanted)
    budget = min(tree.room * int(prices.max()), UNBOUNDED - 1)
    search = Mmcs(tree._replace(costs=prices, budget=budget), collects=True)
    while not search.done and search.work < work and not (search.work > PAUSE and run.out_of_time()):
        search.advance(min(PAUSE // 256 + search.work // 4, PAUSE))
        best = Ranked.best(Rows.concat([best.sets, _cheapest_found(search.found(), prices, wanted)]), prices, wanted)
        if best.sets.size == wanted:
            search.spend_at_most(int(best.costs[-1]) - 1)
    return best, search.done


def _cheapest_found(found: Found, prices: np.ndarray, wanted: int) -> Rows:
    records = np.repeat(np.arange(found.stems.size), found.tips.lengths())
    chosen = np.argsort(found.stems.sums(prices)[records] + prices[found.tips.items], kind="stable")[:wanted]
    return joined(found.stems, records[chosen], found.tips.items[chosen])


def _cheapest_sums(parts: list[Ranked], wanted: int) -> list[np.ndarray]:
    """For each part, its row in each of the cheapest ways to take one row of every part."""
    if not all(part.sets.size for part in parts):
        return [np.empty(0, np.int64)] * len(parts)
    extras = {n: part.costs - part.costs[0] for n, part in enumerate(parts) if part.sets.size > 1}
    sums, steps = np.zeros(1, np.int64), []
    for n in sorted(extras, key=lambda n: extras[n][1]):
        if len(sums) == wanted and extras[n][1] >= sums[-1]:
            break
        # The pair (i, j) comes after (i + 1)(j + 1) - 1 others, so few pairs can be among the cheapest.
        reach = np.minimum(wanted // np.arange(1, len(sums) + 1), len(extras[n]))
        earlier = np.repeat(np.arange(len(sums)), reach)
        row = np.arange(len(earlier)) - np.repeat(np.cumsum(reach) - reach, reach)
        kept = np.argsort(sums[earlier] + extras[n][row], kind="stable")[:wanted]
        sums = (sums[earlier] + extras[n][row])[kept]
        steps.append((n, earlier[kept], row[kept]))
    picks, ways = [np.zeros(len(sums), np.int64)] * len(parts), np.arange(len(sums))
    for n, earlier, row in reversed(steps):
        picks[n], ways = row[ways], earlier[ways]
    return picks
