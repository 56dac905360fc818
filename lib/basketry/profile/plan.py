"""The `profile` question. Its answer is one row, in which lists of equal length make small tables."""

from collections import Counter
from functools import cache
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.encoded import Encoded
from basketry.core.model.lake import Lake
from basketry.core.model.options import LARGEST_INTEGER
from basketry.core.model.run import Run
from basketry.profile.itemset_counts import KINDS, itemset_counts
from basketry.profile.options import Profile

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
    by_size = sum(lake.chunks.each(_sizes).collect(), Counter[int]())
    sizes = sorted(by_size)
    counts = [by_size[size] for size in sizes]
    entries = sum(size * count for size, count in by_size.items())
    facts = {"entries": _if_storable(entries), "empty": by_size[0], "sizes": sizes, "size_counts": counts}
    if not sizes:
        return facts
    median = sizes[np.searchsorted(np.cumsum(counts), (lake.total + 1) // 2)]
    return facts | {"mean_size": entries / lake.total, "median_size": median, "max_size": sizes[-1]}


def _sizes(chunk: Encoded) -> Counter[int]:
    lengths = chunk.rows.lengths()
    counts = np.zeros(lengths.max(initial=0) + 1, np.int64)
    np.add.at(counts, lengths, chunk.rows.weights)
    return Counter({int(size): int(counts[size]) for size in np.flatnonzero(counts)})


def _threshold_facts(lake: Lake, thresholds: list[int], run: Run) -> dict[str, Any]:
    """A timeout leaves out the lowest thresholds."""
    in_time = takewhile(lambda _: not run.out_of_time(), thresholds)
    rows = list(zip(in_time, itemset_counts(lake, thresholds), strict=False))
    facts: dict[str, Any] = {"min_counts": [count for count, _ in rows]}
    facts["frequent_items"] = [int((lake.items.counts >= count).sum()) for count, _ in rows]
    for place, kind in enumerate(KINDS):
        facts[f"{kind}_itemsets"] = [_if_storable(sizes[place].number) for _, sizes in rows]
        facts[f"{kind}_exact"] = [sizes[place].exact for _, sizes in rows]
    return facts


def _if_storable(number: int) -> int | None:
    return number if number <= LARGEST_INTEGER else None
