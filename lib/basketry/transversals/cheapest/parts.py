"""A question as independent covering problems, and their cheapest answers put together again."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.transversals.cheapest import swaps
from basketry.transversals.cheapest.cover import NO_LIMIT, Cover, Ranked, rows_of
from basketry.transversals.cheapest.reduce import reduced
from basketry.transversals.factors import factors_of
from basketry.transversals.hypergraph import Hypergraph, empty_sets, side_by_side


class Parts(NamedTuple):
    """An answer of `graph` is an answer of each component. Those that are alike share a cover."""

    graph: Hypergraph
    prices: np.ndarray
    covers: list[Cover]
    components: list[tuple[int, np.ndarray]]
    """Each one's cover, and the graph's vertices that stand for that cover's."""
    firsts: list[Ranked]
    """A greedy answer of each cover, so that a run has one however soon it is stopped."""

    @staticmethod
    def to_hit_all(graph: Hypergraph, prices: np.ndarray, wanted: int, run: Run) -> Parts:
        """The components of a simplified hypergraph. Codes index `prices`."""
        if wanted == 1 and not len(graph.required):
            graph = reduced(graph, prices, run)
        own = prices[graph.codes]
        if not graph.width:
            return Parts(graph, own, [], [], [])
        whole = Cover.of(graph, own)
        # Where cost is size, a bound on size only cuts the end off the list, and need not tie the components together.
        factors = factors_of(graph._replace(room=None), twins=False, split=not whole.crowded)
        first, parts, shapes = swaps.greedy(whole), Parts(graph, own, [], [], []), dict[object, int]()
        chosen = None if first is None else whole.marks(first)
        for part, vertices in ((factor.graph, factor.copies[0]) for factor in factors):
            shape = tuple(a.tobytes() for a in (part.edges.offsets, part.edges.items, part.required, own[vertices]))
            if shape not in shapes:
                shapes[shape] = len(shapes)
                parts.covers.append(Cover.of(part._replace(room=graph.room), own[vertices]))
                parts.firsts.append(_alone(None if chosen is None else np.flatnonzero(chosen[vertices]), own[vertices]))
            parts.components.append((shapes[shape], vertices))
        return parts

    @staticmethod
    def to_miss(graph: Hypergraph, cover: Cover) -> Parts:
        """The slack ties all edges together, so there is one part: the `cover` of the graph."""
        first = _alone(swaps.greedy(cover), cover.prices)
        return Parts(graph, cover.prices, [cover], [(0, np.arange(graph.width))], [first])

    def joined(self, bests: list[Ranked], wanted: int) -> Ranked:
        """The cheapest answers of the graph, as its vertices, without the forced items or their cost."""
        if not bests:
            return Ranked.best(empty_sets(0 if self.graph.impossible else 1), self.prices, wanted, NO_LIMIT)
        bests = [bests[shape] for shape, _ in self.components]
        picked = zip(bests, self.components, _cheapest_sums(bests, wanted), strict=True)
        sets = side_by_side([_renamed(best.sets.take(picks), vertices) for best, (_, vertices), picks in picked])
        # An answer that is missing has a missing answer of some part, and at best the cheapest of each other part.
        least = [min([best.floor, *best.costs[:1].tolist()]) for best in bests]
        floor = sum(least) + min(
            NO_LIMIT if best.floor == NO_LIMIT else best.floor - cost for best, cost in zip(bests, least, strict=True)
        )
        if self.graph.room is not None:
            sets = sets.take(np.flatnonzero(sets.lengths() <= self.graph.room))
            floor = NO_LIMIT if floor > self.graph.room * int(self.prices.max()) else floor
        return Ranked.best(sets, self.prices, wanted, min(floor, NO_LIMIT))


def _alone(answer: np.ndarray | None, prices: np.ndarray) -> Ranked:
    return Ranked.best(rows_of([] if answer is None else [np.sort(answer)]), prices, 1)


def _renamed(sets: Rows, names: np.ndarray) -> Rows:
    return Rows.of(sets.offsets, names[sets.items])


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
