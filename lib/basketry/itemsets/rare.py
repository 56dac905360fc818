"""Minimal rare itemsets: those that are not frequent, though all their subsets are.

Such a set is a single item, a pair of frequent items, or a prefix with two or more of its frequent partners. Those
partners lie in no maximal set of the prefix's baskets, and so are a minimal transversal of the maximal sets'
complements. What is left to test is that they are frequent without the prefix.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints, satisfies
from basketry.core.mining.recount import Index, Judge, Recount, judged_in_lake, without_prefixes
from basketry.core.mining.request import Found, Request
from basketry.core.mining.shards import Shard, explore
from basketry.core.model.engine import Chunks, Plan, Split, never
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of, row_sums
from basketry.core.model.run import Run
from basketry.core.native.jit import bare
from basketry.itemsets.estimate import Estimate, too_long
from basketry.itemsets.search import PrefixSearch
from basketry.transversals.listing import minimal_transversals

_TASKS_PER_WORKER = 4


def mine(request: Request, lake: Lake, codes: np.ndarray, run: Run, max_rows: int | None) -> Chunks[Any]:
    """Like `search.mine`, but `codes` are all the items that occur, rarest first."""
    rare_items = int(np.searchsorted(lake.items.counts[codes], request.min_count))
    frequent = codes[rare_items:]
    if max_rows:
        _refuse_many_pairs(request, lake, len(frequent), max_rows)
    singles = Rows.of(np.arange(rare_items + 1), np.arange(rare_items), lake.items.counts[codes[:rare_items]])
    judge = partial(_rare, request, rare_items)

    def larger() -> Chunks[Any]:
        miner = partial(_plan, request, rare_items, judge, run)
        found = explore(lake, frequent, request.min_count, miner, run)
        return found if lake.fits(frequent) else judged_in_lake(judge, found, lake, frequent)

    kept = singles.take(np.flatnonzero(_wanted(request, singles)))
    first = partial(lake.engine.of, [kept.size if request.count_only else Found(*kept)])
    return lake.engine.concat([first, larger] if request.max_size > 1 else [first])


def _refuse_many_pairs(request: Request, lake: Lake, width: int, max_rows: int) -> None:
    """Among many items most pairs are rare, and those are most of the answer."""
    pairs = width * (width - 1) // 2 - lake.tally["pairs"] // request.min_count
    filtered = request.required or request.constraints is not None or not request.min_size <= 2 <= request.max_size
    if pairs > max_rows and not filtered:
        raise too_long("rare", max_rows, Estimate(pairs, False))


def _plan(request: Request, rare_items: int, judge: Judge, run: Run, shard: Shard) -> Plan:
    index = Index.of(shard.rows, shard.width)

    def work(prefixes: range, should_split: Callable[[], bool]) -> Iterator[Any]:
        while prefixes:
            for sets in _candidates(request, index, prefixes[0], run):
                yield from index.judged(judge, sets) if sets and shard.whole else [sets]
            prefixes = prefixes[1:]
            if len(prefixes) > 1 and should_split():
                yield Split([prefixes[1::2]])
                prefixes = prefixes[::2]

    ranks = request.prefixes(range(shard.prefixes.start + rare_items, shard.prefixes.stop + rare_items))
    owners = shard.prefixes[: len(ranks)]
    shares = 1 if shard.workers == 1 else _TASKS_PER_WORKER * shard.workers
    return work, [owners[k::shares] for k in range(min(shares, len(owners)))]


def _candidates(request: Request, index: Index, prefix: int, run: Run) -> Iterator[Rows | None]:
    """The rare sets that begin with a prefix, and become frequent without any one other item."""
    width = len(index.columns)
    own = index.rows.take(index.holders.row(prefix))
    counts, later = own.item_counts(width), np.arange(prefix + 1, width)
    strangers, partners = later[counts[later] < request.min_count], later[counts[later] >= request.min_count]
    if request.min_size <= 2:
        yield _after(prefix, Rows.of(np.arange(len(strangers) + 1), strangers))
    if request.max_size < 3 or len(partners) < 2:
        return
    places = np.full(width, -1, np.int32)
    places[partners] = np.arange(len(partners))
    maximal = PrefixSearch(Request("maximal", request.min_count, 1, len(partners)))
    work, (task,) = maximal.plan(Shard(own.recode(places, 1), len(partners), range(len(partners)), whole=True))
    edges = []
    for found in work(task, never):
        edges += [_complements(Rows(*found), len(partners))] if found else []
        yield None
    for sets in minimal_transversals(Rows.concat(edges), run, request.max_size - 1):
        yield _after(prefix, sets._replace(items=partners[sets.items]))
    yield None


def _complements(sets: Rows, width: int) -> Rows:
    outside = np.ones((sets.size, width), np.bool_)
    outside[np.repeat(np.arange(sets.size), sets.lengths()), sets.items] = False
    return Rows.of(offsets_of(width - sets.lengths()), np.nonzero(outside)[1])


def _after(prefix: int, sets: Rows) -> Rows:
    return Rows.of(offsets_of(sets.lengths() + 1), np.insert(sets.items, sets.offsets[:-1], prefix))


def _rare(request: Request, rare_items: int, recount: Recount, sets: Rows) -> Found | int | None:
    """The candidates that are wanted, and frequent without their prefix. Their ranks leave out the rare items."""
    sets = sets._replace(weights=np.full(sets.size, request.min_count))
    wanted = _wanted(request, sets._replace(items=sets.items + np.int32(rare_items)))
    longer = np.flatnonzero(wanted & (sets.lengths() > 2))
    wanted[longer] = recount(without_prefixes(sets.take(longer), sets.weights[longer])) >= request.min_count
    sets = sets.take(np.flatnonzero(wanted))
    if request.count_only or not sets.size:
        return sets.size or None
    return Found(sets.offsets, sets.items + np.int32(rare_items), recount(sets))


def _wanted(request: Request, sets: Rows) -> np.ndarray:
    wanted = (sets.lengths() >= request.min_size) & (sets.lengths() <= request.max_size)
    if request.required:
        wanted &= row_sums(sets.offsets, np.isin(sets.items, request.required)) == len(request.required)
    if request.constraints is not None:
        _keep_satisfying(request.constraints, sets, wanted)
    return wanted


@bare
def _keep_satisfying(constraints: Constraints, sets: Rows, wanted: np.ndarray) -> None:
    for k in range(len(wanted)):
        wanted[k] &= satisfies(constraints, sets.items[sets.offsets[k] :], sets.offsets[k + 1] - sets.offsets[k])
