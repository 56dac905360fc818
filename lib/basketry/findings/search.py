"""The search for bundles, which goes down to ever rarer pairs until no seed is left that beats the last finding."""

import math

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.mining.significance.bands import Sizes
from basketry.core.mining.significance.correction import log_groups, log_space
from basketry.core.mining.significance.tails import Bands
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.findings.circles import MAX_SIZE, SHARE, Circles
from basketry.findings.growth import Test, grown
from basketry.findings.links import least_surprise, links_of
from basketry.findings.options import Findings
from basketry.findings.shortlist import Finding, Shortlist

LEAST_COUNT = 3
"""Rarer items and pairs are not examined."""

_CHANCE_LINKS, _CHANCE_SEEDS = 100, 8
"""Bounds on how many of each chance may give an item. The true numbers are several times smaller."""
_CELL_BYTES, _ITEM_BYTES = 12, 1024


def bundles(options: Findings, lake: Lake, run: Run) -> list[Finding]:
    """All the findings that may be among the best. Those that are worth the most can be of any count."""
    min_count = LEAST_COUNT if lake.value_scale is not None else _first_count(lake, options.k)
    findings: list[Finding] = []
    while True:
        shortlist = _down_to(min_count, options, lake, run)
        if run.stopped_by:
            return max(findings, shortlist.findings, key=len)
        findings, run.details["min_count"] = shortlist.findings, min_count
        if min_count == LEAST_COUNT or SHARE * shortlist.bar >= min_count:
            return findings
        min_count = max(int(SHARE * shortlist.bar) or min_count // 32, LEAST_COUNT)


def _first_count(lake: Lake, k: int) -> int:
    """A guess, which changes only the time that the search takes."""
    counts = np.sort(lake.items.counts[lake.items.counts > 0])
    return max(int(counts[-25 * k :][0]) // 64 if len(counts) else 0, LEAST_COUNT)


def _down_to(min_count: int, options: Findings, lake: Lake, run: Run) -> Shortlist:
    """The findings of the seeds whose circles need no pair below `min_count`."""
    shortlist = Shortlist(options.k, options.fdr, lake.lineage)
    codes, items = lake.items.frequent(min_count), int((lake.items.counts >= LEAST_COUNT).sum())
    if len(codes) < 2:
        return shortlist
    Room.of(lake.engine).require(_ITEM_BYTES * len(codes), "the items' counts by basket size", "lower -k")
    sizes = Sizes.of(lake, codes)
    links = links_of(lake, codes, sizes, min_count, least_surprise(items, _CHANCE_LINKS), run)
    if lake.lineage is not None:
        links = links.take(np.flatnonzero(~lake.lineage.related(codes[links.a], codes[links.b])))
    least = 0 if min_count == LEAST_COUNT else min_count / SHARE
    seeds = (links.excesses >= least) & (links.surprises >= least_surprise(items, _CHANCE_SEEDS))
    circles = Circles(links, np.flatnonzero(seeds), _spans(lake, codes))
    log_spaces = log_space(np.arange(MAX_SIZE + 1), items) + log_groups(lake)
    test = Test(Bands.of(sizes.totals), log_spaces, math.log(options.fdr))

    def bar() -> float:
        return shortlist.bar if lake.value_scale is None else 0.0

    wave, most = 10 * options.k, max(lake.engine.memory // (_CELL_BYTES * len(sizes.totals) << MAX_SIZE), 64)
    while not run.stopped_by:
        ranks, excesses = circles.take(min(wave, most), bar())
        members = ranks._replace(items=codes[ranks.items])
        if not members.size or (found := grown(lake, members, test, run)) is None:
            break
        sets = found.sets(members)
        for k, numbers in enumerate(zip(*(column.tolist() for column in found[1:]), strict=True)):
            if excesses[k] >= bar():
                shortlist.offer(Finding(tuple(sorted(sets.row(k).tolist())), *numbers))
        wave *= 8
    return shortlist


def _spans(lake: Lake, codes: np.ndarray) -> np.ndarray:
    if lake.lineage is not None:
        return lake.lineage.spans[codes]
    return (np.arange(len(codes))[:, None] + np.arange(2)).astype(np.int32)
