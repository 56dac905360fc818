"""`--coverage`: sets that touch a share of the baskets' weight. Every distinct basket then matters, with its weight."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.model.errors import StoppedError
from basketry.core.model.lake import Lake
from basketry.core.model.options import Share
from basketry.core.model.ratios import ratio
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.model.thresholds import least_count
from basketry.transversals.cheapest.cover import Cover
from basketry.transversals.cheapest.parts import Parts
from basketry.transversals.hypergraph import NO_ITEMS, Hypergraph, empty_sets, simplified, unhit, unhittable
from basketry.transversals.options import Transversals
from basketry.transversals.shares import touched
from basketry.transversals.simplify import refuse_empty

_CURVE_STEPS = 20
_BUCKET_BASKETS, _MOST_BUCKETS = 200_000, 64
_COPIES = 8
"""The search holds the baskets by row and by item, for all items and for the promising ones, and copies to relax."""


def curve_steps(last: Share) -> list[Share]:
    steps = (Fraction(step, _CURVE_STEPS) for step in range(1, _CURVE_STEPS))
    return [*(step for step in steps if float(step) < float(last)), last]


@dataclass(frozen=True)
class Coverage:
    whole: Hypergraph
    """The distinct baskets that a set can touch, with their weights."""
    rest: Hypergraph
    """Those that the required items leave untouched. Here these items are forced, whether or not they are of use."""
    total: int
    width: int

    @staticmethod
    def of(options: Transversals, lake: Lake, run: Run) -> Coverage:
        """Empty baskets are among those that a set misses, unless they are skipped or rule the share out."""
        empty = lake.tally["empty"]
        total = lake.total - (empty if options.skip_empty else 0)
        if options.coverage and least_count(options.coverage, total) > lake.total - empty:
            refuse_empty(lake, options.skip_empty)
        required = lake.items.codes(options.require, "--require")
        codes = lake.items.frequent(exclude=lake.items.codes(options.exclude, "--exclude"))[::-1].copy()
        edges = _distinct_baskets(lake, codes, run)
        run.details.update(edges=edges.size, vertices=len(codes))
        forced = np.isin(codes, required)
        rest = Hypergraph(unhit(forced, edges), codes, np.sort(codes[forced])).constrained(required, options.max_size)
        return Coverage(Hypergraph(edges, codes), rest, total, len(lake.items))

    def parts(self, share: Share, prices: np.ndarray, wanted: int, run: Run) -> Parts:
        rest = self.rest
        slack = int(self.whole.edges.weights.sum()) - least_count(share, self.total)
        if slack < 0 or rest.impossible:
            graph = unhittable()
        elif slack >= rest.edges.weights.sum():
            graph = Hypergraph(rest.edges.slice(0, 0), NO_ITEMS, rest.forced)
        elif slack >= rest.edges.weights.min():
            return Parts.to_miss(rest, self._cover._replace(prices=prices[rest.codes], slack=slack))
        else:
            graph = simplified(rest.edges, rest.codes, Run(), canonical=True)
            max_size = None if rest.room is None else rest.room + len(rest.forced)
            graph = graph._replace(forced=np.union1d(graph.forced, rest.forced)).constrained(NO_ITEMS, max_size)
        return Parts.to_hit_all(graph, prices, wanted, run)

    def covered(self, sets: Rows) -> np.ndarray:
        """The share of the weight that each set of codes touches. With no baskets, that is all of it."""
        numbers = np.full(self.width, -1)
        numbers[self.whole.codes] = np.arange(self.whole.width)
        weights = touched(sets.recode(numbers), self.whole.width, self.whole.edges)
        return ratio([weights], [self.total]) if self.total else np.ones(sets.size)

    @cached_property
    def _cover(self) -> Cover:
        """The steps of a curve share its arrays."""
        return Cover.of(self.rest, np.ones(self.rest.width, np.int64))


def _distinct_baskets(lake: Lake, codes: np.ndarray, run: Run) -> Rows:
    """In an order that does not depend on the engine. They are sorted by buckets, so that a timeout is noticed."""
    count = min(lake.total // _BUCKET_BASKETS + 1, _MOST_BUCKETS)
    chunks = Room.of(lake.engine).gathered(
        lake.rows(codes).each(partial(_buckets, count, len(codes))),
        lambda buckets: _COPIES * sum(rows.nbytes for rows in buckets),
        "the distinct baskets that --coverage needs",
        "read fewer baskets",
    )
    ordered = [empty_sets(0)]
    for bucket in zip(*chunks, strict=True):
        if sum(len(rows.items) for rows in ordered) > _BUCKET_BASKETS and run.out_of_time():
            raise StoppedError("the time ran out while the baskets were being gathered: raise --timeout")
        ordered.append(Rows.concat(bucket).merge_equal().sorted())
    return Rows.concat(ordered)


def _buckets(count: int, width: int, rows: Rows) -> list[Rows]:
    rows = rows.merge_equal()
    members = Rows.grouping(rows.sums(np.arange(width)) % count, count)
    return [rows.take(members.row(bucket)) for bucket in range(count)]
