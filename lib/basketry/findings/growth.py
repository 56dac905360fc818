"""From a seed to its bundle, within the seed's circle.

A set's expected count is the largest that any split of it into two independent parts gives, and its p-value is the
largest of any split (Webb's productive itemsets). The seed takes in one item after another, each time the one that
leaves the most excess. An item that once would leave too little is not tried again. The bundle is the last set on
that path that is significant.

A range of like products, such as a bag in twenty colours, has no edge: the path goes on until few baskets are left. Its
bundle is its heart, the last significant set that keeps half of the seed's excess.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.mining.significance.bands import banded
from basketry.core.mining.significance.tails import Bands, Meetings, log_tail, meetings
from basketry.core.model.balance import cut
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, popcount, step, u
from basketry.findings.circles import MAX_SIZE
from basketry.findings.patterns import Patterns, patterns_of

_CIRCLES_PER_PAUSE = 256
_SEED = 0b11
_MARGIN = 1.05
"""A set is tested against this multiple of its expected count. Baskets of one size that hold a bundle have
less room for all else, which ties the best sellers together by a few percent."""
_LEAST_BOND = 0.4
"""How much of a set's excess must be left when a rare item joins it."""
_LIKENESS = 0.7
"""An item's bond with a set must be this share of that of the item before it."""
_HEART = 0.5
_LOG_P_OF_EDGE = -10.0


class Test(NamedTuple):
    """What makes a set significant."""

    bands: Bands
    log_spaces: np.ndarray
    """For each size of set, what corrects the logarithm of its p-value."""
    log_fdr: float


class Bundles(NamedTuple):
    """One for each circle. Where no set of the path is significant, it is the one that comes nearest."""

    masks: np.ndarray  # int64
    counts: np.ndarray  # int64
    expected: np.ndarray
    corrected: np.ndarray

    @staticmethod
    def empty(size: int) -> "Bundles":
        return Bundles(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size), np.empty(size))

    def sets(self, circles: Rows) -> Rows:
        """The items of each, with its count as the weight."""
        lengths = circles.lengths()
        places = np.arange(len(circles.items)) - np.repeat(circles.offsets[:-1], lengths)
        chosen = np.repeat(self.masks, lengths) >> places & 1 > 0
        return Rows.of(offsets_of(np.bitwise_count(self.masks)), circles.items[chosen], self.counts)


def grown(lake: Lake, circles: Rows, test: Test, run: Run) -> Bundles | None:
    """The bundles of some circles of item codes, or None after a timeout."""
    codes, places = np.unique(circles.items, return_inverse=True)
    local = Rows.of(circles.offsets, places)
    spans = cut(np.ones(circles.size), max(2 * lake.engine.workers, circles.size // _CIRCLES_PER_PAUSE))
    buckets = [local.slice(span.start, span.stop) for span in spans]
    parts = banded(lake, codes).map(partial(patterns_of, buckets, len(codes), len(test.bands.totals), run))
    lengths = [bucket.lengths() for bucket in buckets]
    found = dict(parts.group(partial(_of_bucket, lengths, test), len(buckets)).collect())
    if run.out_of_time():
        return None
    return Bundles(*map(np.concatenate, zip(*(found[key] for key in range(len(buckets))), strict=True)))


def _of_bucket(
    lengths: list[np.ndarray], test: Test, key: int, parts: Iterator[Patterns]
) -> Iterator[tuple[int, Bundles]]:
    out = Bundles.empty(len(lengths[key]))
    table, counts = np.empty((1 << MAX_SIZE, len(test.bands.totals))), np.empty(1 << MAX_SIZE, np.int64)
    _grow(lengths[key], Patterns.concat(list(parts)), test, table, counts, Bundles.empty(MAX_SIZE), out)
    yield key, out


@bare
def _grow(
    lengths: np.ndarray,
    patterns: Patterns,
    test: Test,
    table: np.ndarray,
    counts: np.ndarray,
    path: Bundles,
    out: Bundles,
) -> None:
    for k in range(len(lengths)):
        _tabulate(patterns, k, len(lengths), lengths[k], table, counts)
        mask, offered, bond, last, steps = _SEED, (1 << lengths[k]) - 1 - _SEED, 0.0, 0, 0
        while mask:
            expected, log_p = _tested(mask, test.bands, table, counts[mask])
            path.masks[steps], path.counts[steps], path.expected[steps] = mask, counts[mask], expected
            path.corrected[steps] = log_p + test.log_spaces[popcount(mask)]
            last = mask ^ path.masks[steps - 1] if steps else 0
            needed = max(_LEAST_BOND * (1 - expected / counts[mask]), _LIKENESS * bond)
            mask, offered, bond = _next(mask, offered, needed, test.bands, table, counts)
            steps += 1
        edged = _has_edge(path.masks[steps - 1], _SEED | last, lengths[k], test.bands, table, counts)
        least, best = 0.0 if edged else _HEART * (path.counts[0] - path.expected[0]), 0
        for at in range(1, steps):
            if path.counts[at] - path.expected[at] >= least and path.corrected[at] <= max(
                test.log_fdr, path.corrected[best]
            ):
                best = at
        out.masks[k], out.counts[k] = path.masks[best], path.counts[best]
        out.expected[k], out.corrected[k] = path.expected[best], path.corrected[best]


@step
def _has_edge(mask: int, sample: int, length: int, bands: Bands, table: np.ndarray, counts: np.ndarray) -> bool:
    """Whether a set stands apart from the rest of its circle: no other item goes with a sample of its own."""
    for j in range(length):
        if not mask >> j & 1 and _tested(sample | 1 << j, bands, table, counts[sample | 1 << j])[1] < _LOG_P_OF_EDGE:
            return False
    return popcount(mask) < MAX_SIZE


@step
def _tabulate(patterns: Patterns, k: int, height: int, length: int, table: np.ndarray, counts: np.ndarray) -> None:
    """The count of each subset of circle `k`, by band and in all. The partitions' patterns stand end to end."""
    for mask in range(1 << length):
        counts[mask] = 0
        for band in range(table.shape[1]):
            table[mask, band] = 0
    for row in range(k, len(patterns.offsets) - 1, height):
        for p in range(patterns.offsets[row], patterns.offsets[row + 1]):
            mask, band = patterns.cells[u(p)] & (1 << MAX_SIZE) - 1, patterns.cells[u(p)] >> MAX_SIZE
            table[u(mask), u(band)] += patterns.counts[u(p)]
            counts[u(mask)] += patterns.counts[u(p)]
    for j in range(length):
        for mask in range(1 << length):
            if mask >> j & 1 and counts[mask]:
                counts[mask ^ 1 << j] += counts[mask]
                for band in range(table.shape[1]):
                    table[u(mask ^ 1 << j), band] += table[mask, band]


@step
def _tested(mask: int, bands: Bands, table: np.ndarray, count: int) -> tuple[float, float]:
    """A set's expected count and the logarithm of its p-value. Each split is met as the part without its first item."""
    expected, log_p = 0.0, -np.inf
    part = others = mask & mask - 1
    while part:
        mean, variance, least, most = meetings(table[part], table[mask ^ part], bands, popcount(mask))
        allowed = Meetings(_MARGIN * mean, variance, least, most)
        expected, log_p = max(expected, mean), max(log_p, log_tail(float(count), allowed))
        part = part - 1 & others
    return expected, log_p


@step
def _next(
    mask: int, offered: int, needed: float, bands: Bands, table: np.ndarray, counts: np.ndarray
) -> tuple[int, int, float]:
    """Of the offered items whose bond reaches `needed`, the one that leaves the most excess joins the set.

    Returns the new set, or 0, the others of those items, and the bond. That is the excess, as a share of the set's
    baskets that would not hold the item anyway.
    """
    best, most, bond, others = 0, 0.0, 0.0, 0
    for j in range(MAX_SIZE):
        if offered >> j & 1:
            larger, size = mask | 1 << j, popcount(mask) + 1
            anyway = meetings(table[mask], table[1 << j], bands, size).mean
            least = max(needed * (counts[mask] - anyway), 1.0)
            excess, part = counts[larger] - anyway, mask - 1 & mask
            while part and excess > least:
                excess = min(excess, counts[larger] - meetings(table[part], table[larger ^ part], bands, size).mean)
                part = part - 1 & mask
            others |= (excess > least) << j
            if excess > max(least, most):
                best, most, bond = larger, excess, excess / (counts[mask] - anyway)
    return best, others & ~best, bond
