"""How many itemsets each threshold would give, in work that does not grow with that number.

Two kinds of sampling keep it so. Many baskets are thinned, and the threshold with them, which is accurate while that
threshold stays well above 1. A search that is still too long has its branches sampled.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.mining.request import Kind, Request
from basketry.core.mining.shards import Shard
from basketry.core.model.lake import Lake
from basketry.core.model.options import LARGEST_INTEGER
from basketry.core.model.rows import Rows
from basketry.itemsets import estimate
from basketry.itemsets.estimate import Estimate
from basketry.itemsets.walker import Root

KINDS: tuple[Kind, ...] = ("closed", "all")

_ENOUGH_ENTRIES = 3_000_000
_LEAST_THINNED_COUNT = 30
_COUNTABLE = 2_500_000
_GROWTH = 20
"""About how many times as many sets the next threshold has."""


class _Sample(NamedTuple):
    """Distinct baskets over the `width` commonest items, rarest first, that stand for a `share` of the lake."""

    rows: Rows
    width: int
    share: float
    draws: np.ndarray
    """For each row, a number from 0 to 1 that its items decide, so that the order of rows does not matter."""


def itemset_counts(lake: Lake, thresholds: list[int]) -> Iterator[list[Estimate]]:
    """For each threshold, highest first, the number of each of `KINDS`."""
    sample = _gathered(lake, min(thresholds, default=LARGEST_INTEGER))
    closed = every = Estimate(0, False)
    found = [closed, every]
    for min_count in thresholds:
        if closed.number <= LARGEST_INTEGER:  # Past that, lower thresholds tell nothing new.
            found = _at(lake, sample, min_count, found)
            closed = _plausible(found[0], closed.number)
            every = _plausible(found[1], max(every.number, closed.number))
        yield [closed, every]


def _plausible(size: Estimate, least: int) -> Estimate:
    """An estimate keeps two digits, and is no lower than a number of sets that are among its own."""
    if size.exact or size.number > LARGEST_INTEGER:
        return size
    return Estimate(max(least, round(size.number, 2 - len(str(size.number)))), False)


def _gathered(lake: Lake, min_count: int) -> _Sample:
    codes = lake.items.frequent(min_count)
    share = 1 if lake.fits(codes) else lake.engine.shared_memory / lake.nbytes(codes)
    chunks = lake.rows(codes).each(partial(_every_so_many, share)).collect() if len(codes) else []
    rows = Rows.concat(chunks).merge_equal()
    hashes = np.random.default_rng(0).integers(1 << 32, size=len(codes), dtype=np.uint32)
    return _Sample(rows, len(codes), share, rows.sums(hashes) % 2**32 / 2**32)


def _every_so_many(share: float, rows: Rows) -> Rows:
    ends = np.floor(np.cumsum(rows.weights) * share + 0.5)
    return rows if share == 1 else _reweighted(rows, np.diff(ends, prepend=0))


def _reweighted(rows: Rows, weights: np.ndarray) -> Rows:
    kept = np.flatnonzero(weights)
    return rows.take(kept)._replace(weights=weights[kept].astype(np.int64))


def _at(lake: Lake, sample: _Sample, min_count: int, before: list[Estimate]) -> list[Estimate]:
    """The numbers at a threshold, given those at the one before."""
    codes = lake.items.frequent(min_count)
    requests = [Request(kind, min_count, 1, len(codes)) for kind in KINDS]
    if not len(codes) or sample.share < min(1, _LEAST_THINNED_COUNT / min_count):
        return [estimate.estimate(request, lake, codes) for request in requests]
    entries = min(len(sample.rows.items), sample.share * lake.items.counts[codes].sum(dtype=np.float64))
    rows, count = _thinned(sample, min_count, _ENOUGH_ENTRIES / max(entries, 1))
    rows = rows.recode(np.arange(sample.width) - (sample.width - len(codes)), 1).merge_equal()
    root = Root.of(Shard(rows, len(codes), range(len(codes)), whole=True))
    found = [_how_many(root, replace(own, min_count=count), last) for own, last in zip(requests, before, strict=True)]
    return [Estimate(size.number, size.exact and count == min_count) for size in found]


def _thinned(sample: _Sample, min_count: int, wanted: float) -> tuple[Rows, int]:
    """About the wanted share of a sample, and the threshold that suits it. A count of n stands for n - 1/2 and up."""
    count = min(min_count, max(_LEAST_THINNED_COUNT, math.floor(min_count * sample.share * min(wanted, 1))))
    if sample.share == 1 and (wanted >= 1 or count == min_count):
        return sample.rows, min_count
    kept = min(1, (count - 0.5) / (min_count - 0.5) / sample.share)
    return _reweighted(sample.rows, np.floor(sample.rows.weights * kept + sample.draws)), count


def _how_many(root: Root, request: Request, before: Estimate) -> Estimate:
    """If the last threshold or the usual effort shows few sets, a greater effort will probably count them all."""
    at_effort = partial(estimate.of_root, root, request, range(len(root.counts)))
    if not before.exact or before.number * _GROWTH > _COUNTABLE:
        size = at_effort(estimate.EFFORT)
        if size.exact or size.number > _COUNTABLE:
            return size
    return at_effort(2 * estimate.EFFORT)
