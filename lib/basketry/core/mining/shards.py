"""Itemset mining as independent shards, whether or not the baskets fit in a worker.

Items are ranked rarest first, and an itemset belongs to its lowest rank, its prefix. So no itemset is found twice.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from basketry.core.mining.request import Found, Request
from basketry.core.model.engine import Chunks, Plan
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run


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
        workers, counts = 1 if run.in_order else engine.workers, lake.items.counts[codes]
        whole = Shard(lake.gather(codes), len(codes), range(len(codes)), workers, whole=True, counts=counts)
        return engine.search(*miner(whole), run)
    from basketry.core.mining.shuffle import explore_shuffled

    return explore_shuffled(lake, codes, min_count, miner, run, lister, counts_earlier)
