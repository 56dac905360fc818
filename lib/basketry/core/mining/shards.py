"""Itemset mining as independent shards, whether or not the baskets fit in a worker.

Items are ranked rarest first, and an itemset belongs to its lowest rank, its prefix. So no itemset is found twice.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.mining.request import Request
from basketry.core.model.engine import Chunks, Plan, nested
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run

if TYPE_CHECKING:
    from basketry.core.mining.prefixes import Layout

_CHUNK_BYTES = 1 << 24
_SPLIT_FROM = 4
"""A unit is split if it takes more than one part in so many of a task's room."""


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
    stem: tuple[int, ...] = ()
    """Earlier ranks that each of the itemsets holds besides. The rows are the baskets with those, less those."""


Miner = Callable[[Shard], Plan]
"""Prepares a shard's work and tasks. It runs on the driver for a whole lake, and in a worker for a part of one."""


class Shuffled(NamedTuple):
    results: Chunks[Any]
    longest_stem: int


def explore(
    lake: Lake,
    codes: np.ndarray,
    min_count: int,
    miner: Miner,
    run: Run,
    request: Request | None = None,
    counts_earlier: bool = True,
) -> Chunks[Any]:
    """What the miner's tasks yield, over all prefixes. Rank `k` is the item `codes[k]`.

    A miner that takes shards with a stem gives its `request`, and a prefix that is too large for a task is then split.
    One that asks of an earlier item only whether all an itemset's baskets hold it can do without `counts_earlier`, and
    its shards are then about half as large.
    """
    if len(codes) and lake.fits(codes):
        return lake.engine.search(*miner(whole_shard(lake, codes, run)), run)
    return shuffled(lake, codes, min_count, miner, run, request, counts_earlier).results


def shuffled(
    lake: Lake, codes: np.ndarray, min_count: int, miner: Miner, run: Run, request: Request | None, counts_earlier: bool
) -> Shuffled:
    """`explore`, for a lake that does not fit in a worker."""
    engine = lake.engine
    if not len(codes):
        return Shuffled(engine.of([]), 0)
    from basketry.core.mining.prefixes import Family
    from basketry.core.mining.scatter import projected
    from basketry.core.mining.shuffle import Shuffle, partners_in, unmerged_bytes
    from basketry.core.mining.stems import Splitter

    chunks, chunk_bytes = lake.rows(codes), min(engine.memory // 8, _CHUNK_BYTES)
    project, partners = partial(projected, counts_earlier, chunk_bytes), partners_in(lake, codes, min_count, run)
    rows_per_chunk = lake.tally["rows"] * min(1, max(chunk_bytes, 1 << 20) / max(lake.nbytes(codes), 1))
    unmerged = unmerged_bytes(lake, partners, 4)
    sizes = unmerged * partners.distinct(rows_per_chunk * partners.counts / lake.total, counts_earlier)
    families = [Family((), np.arange(len(codes)), sizes)]
    if request and not run.in_order and not run.stopped_by:  # Split prefixes would give their sets in another order.
        bounds, most = np.maximum(sizes, unmerged / _SPLIT_FROM), Room.of_task(engine).size // _SPLIT_FROM
        families = Splitter(request, partners.rows, partners.counts, sizes, bounds, most, project).families(chunks, run)
    shuffle = Shuffle(project, partial(_shards, miner, 1 if run.in_order else engine.workers), _merged)
    longest = max((len(family.stem) for family in families if len(family.items)), default=0)
    return Shuffled(shuffle.explore(engine, partners.rows, families, chunks, run), longest)


def whole_shard(lake: Lake, codes: np.ndarray, run: Run) -> Shard:
    """All the baskets of a lake that fits."""
    workers, counts = 1 if run.in_order else lake.engine.workers, lake.items.counts[codes]
    return Shard(lake.shared(codes), len(codes), range(len(codes)), workers, whole=True, counts=counts)


def _merged(chunks: list[Rows]) -> Rows:
    rows = Rows.concat(chunks)
    chunks.clear()
    return rows.merge_equal()


def _shards(miner: Miner, workers: int, layout: "Layout", key: int, chunks: list[Rows]) -> Plan:
    """The tasks are shards, so that one which is given away takes only its own baskets along."""
    from basketry.core.mining.scatter import by_unit

    bucket, width, shards = layout.buckets[key], layout.partners.size, []
    rows, starts = by_unit(chunks, width + bucket.start, len(bucket))
    for _, first, (stem, items, _, counts) in (piece for piece in layout.pieces if piece.key == key):
        for place, item in enumerate(items.tolist()):
            if counts is None:
                own = rows.slice(*starts[first - bucket.start + place :][:2])
            else:
                own = Rows.of(np.arange(2), items[place : place + 1], counts[place : place + 1])
            shards.append(Shard(own, width, range(item, item + 1), workers, stem=stem))
    return nested(miner), shards
