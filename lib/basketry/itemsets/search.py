"""Itemsets by direct search, as tasks for an engine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from typing import Any

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.mining.request import Found, Request
from basketry.core.mining.shards import Shard, shuffled, whole_shard
from basketry.core.model.engine import Chunks, Plan, Split
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets import estimate, twins
from basketry.itemsets.estimate import Estimator
from basketry.itemsets.kernel import tree
from basketry.itemsets.walker import Branch, Root, Walker

_QUANTUM = 1_000_000
"""The work between two chances to split. An idle thread waits that long."""
_QUANTA_PER_PAUSE = 32
_WORK_PER_ITEM, _FREE_SETUP = 3, 100_000
_FIRST_CHECK = 1 << 20
_NEAR = 32
_SMALL = 5_000

Harvest = Callable[[Walker], Iterator[Any]]
"""Empties a walker at a pause, and yields the task's results."""


def coded(codes: np.ndarray, found: Found) -> Rows:
    return Rows(*found).recode(codes)


def mine(request: Request, lake: Lake, codes: np.ndarray, run: Run, max_rows: int | None = None) -> Chunks[Any]:
    """`Found` chunks, or numbers that add up to the count. A listing of more than `max_rows` is refused."""
    estimator, start = prepare(request, lake, codes, run)
    if not max_rows:
        return start(None)
    return estimate.guarded(lambda in_doubt: start(max_rows if in_doubt else None), estimator, request, max_rows)


def prepare(
    request: Request, lake: Lake, codes: np.ndarray, run: Run, proved: bool = True
) -> tuple[Estimator, Callable[[int | None], Chunks[Any]]]:
    """The search's estimator, and what starts it, given a `PrefixSearch.max_rows`. They share the gathered baskets.

    Unless they must be `proved`, generators of a lake that does not fit come among other sets, with true counts.
    """
    search = partial(PrefixSearch, request, run.in_order, room=Room.of_task(lake.engine))
    if len(codes) and lake.fits(codes):
        shard = whole_shard(lake, codes, run)
        root = Root.of(shard)
        estimator = partial(estimate.of_root, root, request, request.prefixes(shard.prefixes))
        return estimator, lambda max_rows: lake.engine.search(*search(max_rows).plan(shard, root), run)
    sampled = cache(partial(estimate.of_lake, request, lake, codes))
    return lambda effort: sampled()(effort), lambda max_rows: _shuffled(search(max_rows), lake, codes, run, proved)


def _shuffled(search: "PrefixSearch", lake: Lake, codes: np.ndarray, run: Run, proved: bool) -> Chunks[Any]:
    request, proves = search.request, proved and search.request.kind == "generators"
    listing = replace(search, request=replace(request, count_only=False)) if proves else search
    counts_earlier = request.kind == "maximal"
    found, longest_stem = shuffled(lake, codes, request.min_count, listing.plan, run, request, counts_earlier)
    if not proves:
        return found
    from basketry.itemsets.generators import proved_in_lake

    return proved_in_lake(found, longest_stem + 1, request, lake, codes)


@dataclass(frozen=True)
class PrefixSearch:
    request: Request
    in_order: bool = False
    max_rows: int | None = None
    """If given, a task that proves long estimates the sets around it, and refuses if those alone are too many."""
    room: Room | None = None
    harvest: Callable[[], Harvest] | None = None
    """Called once for each task, if it is to yield something other than all that it finds."""

    def plan(self, shard: Shard, root: Root | None = None) -> Plan:
        """A task for each worker, of every so-manyth prefix, since neighbours cost about the same."""
        if shard.stem:
            self = replace(self, request=self.request.below(shard.stem))
        root, prefixes = root or Root.of(shard), self.request.prefixes(shard.prefixes)
        if self.request.kind == "generators" and shard.whole and root.longest >= twins.LONG_BASKET:
            among_classes = twins.plan_generators(
                self.request, shard, lambda request, classes: replace(self, request=request).plan(classes)
            )
            if among_classes:
                return among_classes
        if self.request.kind == "generators" and shard.whole and not root.proves_generators:
            from basketry.itemsets.generators import proving

            listing = replace(self.request, count_only=False)
            self = replace(self, request=listing, harvest=proving(root, self.request))
        shares = 1 if len(shard.rows.items) < _SMALL else shard.workers
        return partial(self._work, root, prefixes, shard.workers), _dealt(Branch((), prefixes), shares)

    def _work(
        self, root: Root, prefixes: range, workers: int, branch: Branch, should_split: Callable[[], bool]
    ) -> Iterator[Any]:
        walker = Walker(root, self.request, branch.prefixes, self.in_order)
        walker.start(branch)
        harvest, check_at = self.harvest() if self.harvest else self._take_all, _FIRST_CHECK
        # A new task first reads the whole shard. Working on alone for that long is never much worse than splitting.
        patience, waited = _WORK_PER_ITEM * len(root.rows.items) - _FREE_SETUP, 0
        for quantum in count(1):
            outcome = walker.advance(_QUANTUM)
            if self.room and sum(walker.path_bytes.values()) > self.room.size:
                whole_path = max(walker.path_bytes.values()) * root.longest
                self.room.require(whole_path, "a search through sets of so many items", "give --max-size")
            if outcome != tree.PAUSED or quantum % _QUANTA_PER_PAUSE == 0:
                yield from harvest(walker)
            if outcome == tree.FINISHED:
                return
            if self.max_rows and walker.listed >= check_at:  # A sample of prefixes can miss a few dense ones.
                check_at *= 4
                near = range(walker.prefix, min(walker.prefix + _NEAR, prefixes.stop))
                estimate.settles(partial(estimate.of_root, root, self.request, near), self.request, self.max_rows)
            if not should_split():
                continue
            waited += _QUANTUM
            if waited >= patience and (given := walker.give_away()):
                waited = 0
                yield Split(_dealt(given, max(workers, 2)))

    def _take_all(self, walker: Walker) -> Iterator[Found | int | None]:
        if self.request.count_only:
            yield walker.take_count() or None
        else:
            found = walker.take_rows()
            yield found if len(found.counts) else None


def _dealt(branch: Branch, hands: int) -> list[Branch]:
    return [branch._replace(children=branch.children[k::hands]) for k in range(min(hands, len(branch.children)))]
