"""Minimal rare itemsets: those that are not frequent, though all their subsets are.

Such a set is a single item, a pair of frequent items, or a prefix with two or more of its frequent partners. Those
partners lie in no maximal set of the prefix's baskets, and so are a minimal transversal of the maximal sets'
complements. What is left to test is that they are frequent without the prefix.

Where the maximal sets are too many to hold, the prefix grows by each partner in turn, and the same is done again.
"""

import math
import statistics
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np

from basketry.core.mining.listing import FEW_ROWS
from basketry.core.mining.memory import Room
from basketry.core.mining.recount import Index, Recount, judged_in_lake, without_prefixes
from basketry.core.mining.request import Found, Request
from basketry.core.mining.shards import Shard, explore
from basketry.core.model.engine import Chunks, Plan, Split, never
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.itemsets.estimate import Estimate, too_long, within
from basketry.itemsets.search import PrefixSearch
from basketry.transversals.listing import minimal_transversals

MAX_COUNTED = 10**11
"""Rare sets are counted one by one, and so many take a core most of a day."""

_TASKS_PER_WORKER = 4
_EDGE_ITEM_BYTES = 48
"""What an item of an edge takes, with the structures that the search for transversals builds of it."""
_PROBES, _PROBE_ROUNDS, _PROBE_MARGIN = 8, 3, 4


def mine(request: Request, lake: Lake, codes: np.ndarray, run: Run, max_rows: int | None) -> Chunks[Any]:
    """Like `search.mine`, but `codes` are all the items that occur, rarest first."""
    rare_items = int(np.searchsorted(lake.items.counts[codes], request.min_count))
    frequent = codes[rare_items:]
    if max_rows:
        _refuse_many_pairs(request, lake, len(frequent), max_rows)
    singles = Rows.of(np.arange(rare_items + 1), np.arange(rare_items), lake.items.counts[codes[:rare_items]])

    def larger() -> Chunks[Any]:
        miner = partial(_plan, request, rare_items, Room.of_task(lake.engine).size, max_rows, run)
        found = explore(lake, frequent, request.min_count, miner, run)
        judge = partial(_rare, request, rare_items)
        return found if lake.fits(frequent) else judged_in_lake(judge, found, lake, frequent)

    kept = singles.take(np.flatnonzero(request.admits(singles)))
    first = partial(lake.engine.of, [kept.size if request.count_only else Found(*kept)])
    found = lake.engine.in_turn([first, larger] if request.max_size > 1 else [first], run)
    return within(found, "rare", max_rows) if max_rows and len(codes) >= max_rows.bit_length() else found


def _refuse_many_pairs(request: Request, lake: Lake, width: int, max_rows: int) -> None:
    """Among many items most pairs are rare, and those are most of the answer."""
    pairs = width * (width - 1) // 2 - lake.tally["pairs"] // request.min_count
    filtered = request.required or request.constraints is not None or not request.min_size <= 2 <= request.max_size
    if pairs > max_rows and not filtered:
        raise too_long("rare", max_rows, Estimate(pairs, False))


def _plan(request: Request, rare_items: int, room: int, max_rows: int | None, run: Run, shard: Shard) -> Plan:
    ranks = request.prefixes(range(shard.prefixes.start + rare_items, shard.prefixes.stop + rare_items))
    owners, index = shard.prefixes[: len(ranks)], Index.of(shard.rows, shard.width)
    search = _RareSearch(request, rare_items, index, owners, shard.whole, room, max_rows, run)
    shares = 1 if shard.workers == 1 else _TASKS_PER_WORKER * shard.workers
    return search.work, [owners[k::shares] for k in range(min(shares, len(owners)))]


class _Node(NamedTuple):
    """A frequent set, its baskets, and the items that it may take: those that leave it frequent, and the others."""

    prefix: tuple[int, ...]
    rows: Rows
    partners: np.ndarray
    strangers: np.ndarray


@dataclass
class _RareSearch:
    request: Request
    rare_items: int
    index: Index
    owners: range
    whole: bool
    room: int
    max_rows: int | None
    run: Run

    def work(self, prefixes: range, should_split: Callable[[], bool]) -> Iterator[Any]:
        judge, seen = partial(_rare, self.request, self.rare_items), 0
        while prefixes:
            for sets in self._candidates(self._root(prefixes[0])):
                yield from self.index.judged(judge, sets) if sets and self.whole else [sets]
                if (seen := seen + (sets.size if sets else 0)) > FEW_ROWS:
                    self._refuse_if_endless()
            prefixes = prefixes[1:]
            if len(prefixes) > 1 and should_split():
                yield Split([prefixes[1::2]])
                prefixes = prefixes[::2]

    def _root(self, item: int) -> _Node:
        rows = self.index.rows.take(self.index.holders.row(item))
        return self._node((item,), rows, np.arange(item + 1, len(self.index.columns)))

    def _child(self, node: _Node, item: int, offered: np.ndarray) -> _Node:
        rows = node.rows.with_any(np.arange(len(self.index.columns)) == item)
        return self._node((*node.prefix, item), rows, offered)

    def _node(self, prefix: tuple[int, ...], rows: Rows, offered: np.ndarray) -> _Node:
        """An item that all the baskets hold is no partner: a rare set would be as rare without it."""
        counts = rows.item_counts(len(self.index.columns))
        frequent = counts[offered] >= self.request.min_count
        return _Node(prefix, rows, offered[frequent & (counts[offered] < counts[prefix[0]])], offered[~frequent])

    def _candidates(self, node: _Node) -> Iterator[Rows | None]:
        """The rare sets below a node that become frequent without any one item, but perhaps their first."""
        spare, partners = self.request.max_size - len(node.prefix), node.partners
        yield self._with_strangers(node) if len(node.prefix) + 1 >= self.request.min_size else None
        if spare < 2 or len(partners) < 2:
            return
        if edges := (yield from self._edges(node, spare)):
            for sets in minimal_transversals(edges, self.run, spare):
                yield self._after(node.prefix, sets._replace(items=partners[sets.items]))
            return
        self._refuse_if_endless()
        for place, partner in enumerate(partners[:-1].tolist()):
            yield from self._candidates(self._child(node, partner, partners[place + 1 :]))

    def _edges(self, node: _Node, spare: int) -> Generator[None, None, Rows | None]:
        """The complements of the maximal sets of partners, unless they would not fit, or cost more than all subsets."""
        width, places = len(node.partners), np.full(len(self.index.columns), -1, np.int32)
        places[node.partners] = np.arange(width)
        room = min(self.room // _EDGE_ITEM_BYTES, FEW_ROWS + 64 * math.comb(width, min(spare, width // 2, 8)))
        maximal = PrefixSearch(Request("maximal", self.request.min_count, 1, width))
        work, (task,) = maximal.plan(Shard(node.rows.recode(places, 1), width, range(width), whole=True))
        held = []
        for found in work(task, never):
            if found:
                held.append(Rows(*found))
                room -= held[-1].size * width
            if room < 0:
                return None
            yield None
        return _complements(Rows.concat(held), width)

    def _with_strangers(self, node: _Node) -> Rows:
        return self._after(node.prefix, Rows.of(np.arange(len(node.strangers) + 1), node.strangers))

    def _after(self, prefix: tuple[int, ...], sets: Rows) -> Rows:
        """The sets behind a prefix, if they are frequent without each of its later items."""
        for dropped in range(1, len(prefix)):
            others = _prepended(prefix[:dropped] + prefix[dropped + 1 :], sets)
            counts = self.index.recount(others._replace(weights=np.full(sets.size, self.request.min_count)))
            sets = sets.take(np.flatnonzero(counts >= self.request.min_count))
        return _prepended(prefix, sets)

    def _refuse_if_endless(self) -> None:
        if self.max_rows and self._estimate > _PROBE_MARGIN * self.max_rows + FEW_ROWS:
            raise too_long("rare", self.max_rows, Estimate(int(self._estimate), False))
        if self.request.count_only and self.run.deadline is None and self._estimate > MAX_COUNTED:
            raise InputError(
                f"there are about {self._estimate:.0e} rare itemsets, and counting them would take days: "
                "give --max-size, another threshold, or --timeout for a lower bound"
            )

    @cached_property
    def _estimate(self) -> float:
        """The median of a few means is seldom far too high. Without all the baskets it is too low."""
        rng = np.random.default_rng(0)
        means = (statistics.fmean(self._probe(rng) for _ in range(_PROBES)) for _ in range(_PROBE_ROUNDS))
        return statistics.median(means)

    def _probe(self, rng: np.random.Generator) -> float:
        """Knuth's estimate, from one random path. It takes the partners in any order, so it meets a set in each."""
        judge = partial(_rare, replace(self.request, count_only=True), self.rare_items, self.index.recount)
        node, paths, total = self._root(self.owners[rng.integers(len(self.owners))]), float(len(self.owners)), 0.0
        while True:
            paths /= len(node.prefix)
            total += paths * cast(int, judge(self._with_strangers(node)) or 0)
            if len(node.partners) < 2 or len(node.prefix) + 2 > self.request.max_size or paths > 1e100:
                return total
            place, paths = rng.integers(len(node.partners)), paths * len(node.partners)
            node = self._child(node, int(node.partners[place]), np.delete(node.partners, place))


def _complements(sets: Rows, width: int) -> Rows:
    outside = np.ones((sets.size, width), np.bool_)
    outside[np.repeat(np.arange(sets.size), sets.lengths()), sets.items] = False
    return Rows.of(offsets_of(width - sets.lengths()), np.nonzero(outside)[1])


def _prepended(prefix: tuple[int, ...], sets: Rows) -> Rows:
    return Rows.of(*Found(*sets).after(prefix)[:2])


def _rare(request: Request, rare_items: int, recount: Recount, sets: Rows) -> Found | int | None:
    """The candidates that are wanted, and frequent without their prefix. Their ranks leave out the rare items."""
    sets = sets._replace(weights=np.full(sets.size, request.min_count))
    wanted = request.admits(sets._replace(items=sets.items + np.int32(rare_items)))
    longer = np.flatnonzero(wanted & (sets.lengths() > 2))
    wanted[longer] = recount(without_prefixes(sets.take(longer), sets.weights[longer])) >= request.min_count
    sets = sets.take(np.flatnonzero(wanted))
    if request.count_only or not sets.size:
        return sets.size or None
    return Found(sets.offsets, sets.items + np.int32(rare_items), recount(sets))
