"""Itemset mining as independent shards, whether or not the baskets fit in a worker.

Items are ranked rarest first, and an itemset belongs to its lowest rank, its prefix. So no itemset is found twice.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from basketry.core.mining.request import Found, Request
from basketry.core.model.engine import Chunks, Plan, Work, nested
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run

if TYPE_CHECKING:
    from basketry.core.mining.prefixes import Layout


@dataclass(frozen=True)
class Shard:
    """The itemsets whose lowest rank is among `prefixes`, and baskets that suffice to find them.

    For such an itemset X, `rows` give the true count if that reaches the threshold, and one below it if not. The same
    goes for X with an earlier item; see `explore`. Of itemsets without the prefix they say nothing, unless `whole`:
    then they are all the baskets. Equal rows may or may not have been merged.
    """

    rows: Rows
    width: int
    """The number of ranks."""
    prefixes: range
    workers: int = 1
    """How many workers will share this shard's tasks."""
    whole: bool = False
    counts: np.ndarray | None = None
    """Each rank's count in the rows, if that is known."""


Miner = Callable[[Shard], Plan]
"""Prepares a shard's work and tasks. It runs on the driver for a whole lake, and in a worker for a part of one."""


@dataclass(frozen=True)
class Lister:
    """Lets a prefix that is too large for a worker be split by its second item.

    `miner` yields `Found` of closed, maximal or all itemsets, some of which are then dropped. `finish` makes of the
    rest what the ordinary miner would have yielded.
    """

    miner: Miner
    finish: Callable[[Found], Any]

    @staticmethod
    def of(request: Request, miner_for: Callable[[Request], Miner]) -> "Lister":
        finish = (lambda found: len(found.counts)) if request.count_only else (lambda found: found)
        return Lister(miner_for(replace(request, count_only=False)), finish)


def explore(
    lake: Lake,
    codes: np.ndarray,
    min_count: int,
    miner: Miner,
    run: Run,
    lister: Lister | None = None,
    counts_earlier: bool = True,
) -> Chunks[Any]:
    """What the miner's tasks yield, over all prefixes. Rank `k` is the item `codes[k]`.

    A miner that asks of an earlier item only whether all an itemset's baskets hold it can do without `counts_earlier`,
    and its shards are then about half as large.
    """
    engine = lake.engine
    if not len(codes):
        return engine.of([])
    if lake.fits(codes):
        return engine.search(*miner(whole_shard(lake, codes, run)), run)
    from basketry.core.mining.scatter import projected
    from basketry.core.mining.shuffle import Shuffle

    project = partial(projected, counts_earlier, engine.memory // 8)
    shuffle = Shuffle(project, partial(_shards, miner, lister), _merged, splits=lister is not None)
    return shuffle.explore(lake, codes, min_count, lake.rows(codes), run)


def whole_shard(lake: Lake, codes: np.ndarray, run: Run) -> Shard:
    """All the baskets of a lake that fits."""
    workers, counts = 1 if run.in_order else lake.engine.workers, lake.items.counts[codes]
    return Shard(lake.gather(codes), len(codes), range(len(codes)), workers, whole=True, counts=counts)


def _merged(chunks: list[Rows]) -> Rows:
    rows = Rows.concat(chunks)
    chunks.clear()
    return rows.merge_equal()


def _shards(miner: Miner, lister: Lister | None, layout: "Layout", bucket: range, chunks: list[Rows]) -> Plan:
    from basketry.core.mining.scatter import by_unit

    units, width = layout.units, layout.partners.size
    rows, starts = by_unit(chunks, width + bucket.start, len(bucket))

    def plan(unit: int) -> Plan:
        item, own = int(units.items[unit]), rows.slice(*starts[unit - bucket.start :][:2])
        if lister is None or units.is_whole(unit):
            return miner(Shard(own, width, range(item, item + 1)))
        work, tasks = lister.miner(Shard(own if own.size else layout.alone(item), width, range(item, item + 1)))
        return partial(_keeping, work, lambda found: lister.finish(units.owned(unit, found))), tasks

    return nested(plan), bucket


def _keeping(work: Work, keep: Callable[[Found], Any], task: Any, should_split: Callable[[], bool]) -> Iterator[Any]:
    return (keep(event) if isinstance(event, Found) else event for event in work(task, should_split))
