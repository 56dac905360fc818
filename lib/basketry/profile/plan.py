"""The `profile` question. Its answer is one row, in which lists of equal length make small tables."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.answer import Answer
from basketry.data import schemas
from basketry.data.blocks import Block
from basketry.data.lake import Lake
from basketry.data.rows import Rows
from basketry.itemsets import estimate
from basketry.itemsets.estimate import Estimate
from basketry.itemsets.request import Kind, Request
from basketry.itemsets.shards import Shard
from basketry.itemsets.walker import Root
from basketry.options import LARGEST_INTEGER
from basketry.profile.options import Profile
from basketry.run import Run

KINDS: tuple[Kind, ...] = ("closed", "all")

_COUNTS, _MARKS = pa.list_(pa.int64()), pa.list_(pa.bool_())
SCHEMA = pa.schema(
    [
        *((name, pa.int64()) for name in ("baskets", "items", "entries", "empty")),
        ("mean_size", pa.float64()),
        ("median_size", pa.int64()),
        ("max_size", pa.int64()),
        ("sizes", _COUNTS),
        ("size_counts", _COUNTS),
        schemas.items("commonest"),
        ("commonest_counts", _COUNTS),
        ("min_counts", _COUNTS),
        ("frequent_items", _COUNTS),
        *(field for kind in KINDS for field in ((f"{kind}_itemsets", _COUNTS), (f"{kind}_exact", _MARKS))),
    ]
)


def answer(options: Profile, lake: Lake, run: Run) -> Answer:
    @cache
    def row() -> pa.RecordBatch:
        counts = lake.items.counts
        present = np.flatnonzero(counts)
        commonest = present[np.argsort(-counts[present], kind="stable")[: options.top]]
        facts = {"baskets": lake.total, "items": len(present), **_size_facts(lake)}
        facts |= {"commonest": commonest.tolist(), "commonest_counts": counts[commonest].tolist()}
        facts |= _threshold_facts(lake, options.thresholds(lake.total, int(counts.max(initial=0))), run)
        return pa.RecordBatch.from_pylist([facts], SCHEMA)

    return Answer(SCHEMA, lambda: lake.engine.of([row()]))


def _size_facts(lake: Lake) -> dict[str, Any]:
    by_size = sum(lake.blocks.each(_sizes).collect(), Counter[int]())
    sizes = sorted(by_size)
    counts = [by_size[size] for size in sizes]
    entries = sum(size * count for size, count in by_size.items())
    facts = {"entries": _if_storable(entries), "empty": by_size[0], "sizes": sizes, "size_counts": counts}
    if not sizes:
        return facts
    median = sizes[np.searchsorted(np.cumsum(counts), (lake.total + 1) // 2)]
    return facts | {"mean_size": entries / lake.total, "median_size": median, "max_size": sizes[-1]}


def _sizes(block: Block) -> Counter[int]:
    lengths = block.rows.lengths()
    counts = np.zeros(lengths.max(initial=0) + 1, np.int64)
    np.add.at(counts, lengths, block.rows.weights)
    return Counter({int(size): int(counts[size]) for size in np.flatnonzero(counts)})


def _threshold_facts(lake: Lake, thresholds: list[int], run: Run) -> dict[str, Any]:
    found = list(_estimates(lake, thresholds, run))
    reached = thresholds[: len(found)]
    facts: dict[str, Any] = {"min_counts": reached}
    facts["frequent_items"] = [int((lake.items.counts >= count).sum()) for count in reached]
    for place, kind in enumerate(KINDS):
        sizes = [kinds[place] for kinds in found]
        facts[f"{kind}_itemsets"] = list(map(_if_storable, accumulate(sizes, _plausible, initial=0)))[1:]
        facts[f"{kind}_exact"] = [size.exact for size in sizes]
    return facts


def _estimates(lake: Lake, thresholds: list[int], run: Run) -> Iterator[list[Estimate]]:
    """For each threshold, the number of each kind. Where the baskets fit, one gathering serves all."""
    widest = lake.items.frequent(min(thresholds, default=LARGEST_INTEGER))
    rows = lake.gather(widest).merge_equal() if len(widest) and lake.fits(widest) else None
    for min_count in thresholds:
        if run.out_of_time():
            return
        codes = lake.items.frequent(min_count)
        requests = [Request(kind, min_count, 1, len(codes)) for kind in KINDS]
        if rows is None or not len(codes):
            yield [estimate.estimate(request, lake, codes) for request in requests]
        else:
            root = _root(rows, len(widest), len(codes))
            yield [estimate.of_root(root, request, range(len(codes)), estimate.EFFORT) for request in requests]


def _root(rows: Rows, width: int, kept: int) -> Root:
    """The baskets over the commonest items, which have the last ranks."""
    narrowed = rows.recode(np.arange(width) - (width - kept), 1).merge_equal()
    return Root.of(Shard(narrowed, kept, range(kept), whole=True))


def _plausible(before: int, size: Estimate) -> int:
    """An estimate keeps two digits, and is no lower than the figure before it: a lower threshold loses no set."""
    if size.exact or size.number > LARGEST_INTEGER:
        return size.number
    return max(before, round(size.number, 2 - len(str(size.number))))


def _if_storable(number: int) -> int | None:
    return number if number <= LARGEST_INTEGER else None
