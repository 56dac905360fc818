"""Links: the pairs that meet more often than basket sizes explain, by a loose test. Bundles are built from them."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.mining.pair_matrix.counting import is_small, pair_counts
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.mining.significance.bands import Sizes
from basketry.core.mining.significance.tails import Bands, meetings, surprise
from basketry.core.model.lake import Lake
from basketry.core.model.rows import writable
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, u

_LINK_BYTES = 128
"""With its copies and its places in the lists of `circles`."""


class Links(NamedTuple):
    """Pairs of ranks `a < b`, in order of `a` and then `b`."""

    a: np.ndarray  # int32
    b: np.ndarray  # int32
    counts: np.ndarray  # int64
    excesses: np.ndarray
    surprises: np.ndarray

    def take(self, places: np.ndarray) -> "Links":
        return Links(*(column[places] for column in self))


def least_surprise(items: int, partners: int) -> float:
    """The surprise that chance alone gives an item with at most so many partners. It rises with the items."""
    return max(math.log(max(items, 1) / partners), 1.0)


def links_of(lake: Lake, codes: np.ndarray, sizes: Sizes, min_count: int, least: float, run: Run) -> Links:
    """The pairs of at least `min_count` baskets whose surprise is `least` or more."""
    shares = sizes.counts[:, 2:].sum(axis=1) / max(sizes.totals[2:].sum(), 1)
    judge = partial(_judged, sizes.counts.astype(np.float64), shares, Bands.of(sizes.totals), least)
    chunks = pair_counts(lake, codes, min_count, run).each(judge)
    arriving = chunks.collect() if is_small(lake, codes, min_count) else chunks
    held = Room.of(lake.engine).gathered(arriving, _nbytes, "the pairs that are associated", "lower -k")
    ordered = sorted((links for links in held if len(links.a)), key=lambda links: links.a[0])
    return Links(*map(np.concatenate, zip(judge(Matrix.empty()), *ordered, strict=True)))


def _nbytes(links: Links) -> int:
    return _LINK_BYTES * len(links.a)


def _judged(counts: np.ndarray, shares: np.ndarray, bands: Bands, least: float, cells: Matrix) -> Links:
    links = Links(*Matrix.empty(len(cells.a)), np.empty(len(cells.a)), np.empty(len(cells.a)))
    size = _judge(writable(counts, np.float64), writable(shares, np.float64), bands, least, cells, links)
    return Links(*(column[:size].copy() for column in links))


@bare
def _judge(counts: np.ndarray, shares: np.ndarray, bands: Bands, least: float, cells: Matrix, out: Links) -> int:
    """A pair must first stand out against plain independence, which is quick to see."""
    total, size = 0.0, 0
    for band in range(2, len(bands.totals)):
        total += bands.totals[band]
    for k in range(len(cells.a)):
        a, b, count = cells.a[k], cells.b[k], cells.counts[k]
        x, y = shares[u(a)], shares[u(b)]
        plain = count - total * x * y
        if plain * abs(plain) >= 2 * least * total * x * y * (1 - x) * (1 - y):
            chance = meetings(counts[u(a)], counts[u(b)], bands, 2)
            excess = count - chance.mean
            if excess >= 1:
                out.a[size], out.b[size], out.counts[size] = a, b, count
                out.excesses[size], out.surprises[size] = excess, surprise(excess, chance.variance)
                size += out.surprises[size] >= least
    return size
