"""The rules of one bucket, which has some of the itemsets and a copy of all their subsets.

If those fit in memory, they make one index. If not, they wait on disk, and each slice of the itemsets gets an index of
just the subsets that lie in it.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow.compute as pc

from basketry.core.engines.local.store import Budget, Store
from basketry.core.mining.memory import Room
from basketry.core.model.balance import cut
from basketry.core.model.engine import Plan, never
from basketry.core.model.rows import Rows, rechunk, sort_key
from basketry.core.model.schemas import numbers
from basketry.rules.cutter import TASK_COST, Cutter, Job, costs_of
from basketry.rules.implied import extensions, unextended
from basketry.rules.index import Index
from basketry.rules.itemsets import Sets, working_bytes
from basketry.rules.measures import Kept
from basketry.rules.subsets import generators, within

Loader = Callable[[], Rows]

_TASKS_PER_THREAD = 32
_SLICES_PER_ROOM = 32


@dataclass(frozen=True)
class Planner:
    cutter: Cutter
    saturates: bool
    """Whether the sets that an allowed set extends at the same count are still to be dropped."""
    indexed_from: int | None
    """The length from which the allowed sets count among the subsets."""
    in_order: bool
    threads: int
    room: Room
    task_room: Room
    check: Callable[[Job], None] | None
    """Refuses a job with too many rules."""

    def plan(self, _key: int, chunks: Iterator[Sets]) -> Plan:
        store, size = Store(Budget(self.room.size // 4)), dict.fromkeys(("own", "allowed", "subsets", "candidates"), 0)
        held: dict[str, list[Loader]] = {role: [] for role in size}
        for role, rows in chunks:
            held[role].append(store.add(rows))
            size[role] += working_bytes(rows)
        bucket = _Bucket(
            self, held["own"], held["allowed"], held["subsets"] + held["candidates"], bool(held["candidates"])
        )
        if sum(size.values()) - min(size["own"], size["allowed"]) <= self.room.size:
            return bucket.at_once()
        return bucket.in_slices()


@dataclass
class _Bucket:
    planner: Planner
    own: list[Loader]
    allowed: list[Loader]
    subsets: list[Loader]
    unproved: bool

    def at_once(self) -> Plan:
        sets = self._saturated(Rows.concat(list(_loaded(self.own))))
        job = self._job(_commonest_first(sets) if self.planner.in_order else sets, list(self._all_subsets()))
        costs = costs_of(job.problem.sets.lengths())
        return job.work, cut(costs, min(_TASKS_PER_THREAD * self.planner.threads, int(costs.sum() // TASK_COST) + 1))

    def in_slices(self) -> Plan:
        store, nbytes = Store(Budget(0)), self.planner.task_room.size // _SLICES_PER_ROOM
        tries = [store.add(rows.sorted()) for rows in _slices(self._all_subsets(), 4 * nbytes)]
        self.subsets = []
        if self.planner.in_order:
            return partial(self._in_order, tries, nbytes), [None]
        slices, self.own = [store.add(rows) for rows in _slices(_loaded(self.own), nbytes)], []
        return lambda load, _split: self._rules(tries, self._saturated(load())), slices

    def _in_order(self, tries: list[Loader], nbytes: int, *_: object) -> Iterator[Kept | None]:
        """Each slice is the commonest of the sets that come after the last slice."""
        longest = max((int(rows.lengths().max(initial=0)) for rows in _loaded(self.own)), default=0)
        last, most = None, nbytes // (16 + 4 * longest) + 1
        while True:
            sets = Rows.concat([])
            for rows in _loaded(self.own):
                sets = _commonest_first(Rows.concat([sets, rows if last is None else _after(last, rows)]))
                sets = sets.slice(0, min(most, sets.size))
                yield None
            if not sets.size:
                return
            yield from self._rules(tries, self._saturated(sets))
            last = sets.slice(sets.size - 1, sets.size)

    def _rules(self, tries: list[Loader], sets: Rows) -> Iterator[Kept | None]:
        """Sets with too many subsets are halved."""
        if (subsets := (yield from self._subsets_in(sets, tries))) is None:
            yield from self._rules(tries, sets.slice(0, sets.size // 2))
            yield from self._rules(tries, sets.slice(sets.size // 2, sets.size))
        else:
            yield from self._job(sets, subsets).work(range(sets.size), never)

    def _subsets_in(self, sets: Rows, tries: list[Loader]) -> Generator[None, None, list[Rows] | None]:
        """None if they do not fit, and there is more than one set."""
        cutter, wanted = self.planner.cutter, sets
        if cutter.looks_ahead:
            wanted = Rows.concat([sets, *extensions(Index.of(sets, cutter.width), _loaded(self.allowed))]).merge_equal()
        alike = wanted._replace(weights=np.ones_like(wanted.weights))
        largest = self._unextended(alike, [alike])  # The subsets of any other set are among theirs.
        room, held, size = self.planner.task_room, [], 0
        for load in tries:
            rows = yield from within(load(), largest)
            size += 2 * working_bytes(rows)  # The other half of the room is for the sets, and for a trie.
            if size <= room.size:
                held.append(rows)
            elif sets.size > 1:
                return None
        room.require(size, "the subsets of one itemset", "raise the threshold or give --max-size")
        return held

    def _all_subsets(self) -> Iterator[Rows]:
        yield from _loaded(self.subsets)
        if (shortest := self.planner.indexed_from) is not None:
            for rows in _loaded(self.allowed):
                long_enough = rows.lengths() >= shortest
                yield rows if long_enough.all() else rows.take(np.flatnonzero(long_enough))

    def _saturated(self, sets: Rows) -> Rows:
        return self._unextended(sets, _loaded(self.allowed)) if self.planner.saturates else sets

    def _unextended(self, sets: Rows, others: Iterable[Rows]) -> Rows:
        return unextended(Index.of(sets, self.planner.cutter.width), others)

    def _job(self, sets: Rows, chunks: list[Rows]) -> Job:
        cutter, subsets = self.planner.cutter, Rows.concat(chunks)
        chunks.clear()
        job = cutter.job(sets, generators(subsets, cutter.width) if self.unproved else subsets, _loaded(self.allowed))
        if self.planner.check:
            self.planner.check(job)
        return job


def _loaded(loaders: list[Loader]) -> Iterator[Rows]:
    return (load() for load in loaders)


def _slices(chunks: Iterable[Rows], nbytes: int) -> Iterator[Rows]:
    """The rows in order, in chunks of between one and two times so many bytes, but for the last."""
    for rows in rechunk(chunks, nbytes):
        spans = cut(rows.lengths() + 4, max(rows.nbytes // max(nbytes, 1), 1))
        yield from (rows.slice(span.start, span.stop) for span in spans)


def _commonest_first(sets: Rows) -> Rows:
    sets = sets.sorted()
    return sets.take(np.argsort(-sets.weights, kind="stable"))


def _after(last: Rows, sets: Rows) -> Rows:
    """The sets that `_commonest_first` puts after a single one."""
    later = pc.greater(sort_key(sets.offsets, sets.items), sort_key(last.offsets, last.items)[0]).cast("int8")
    return sets.take(np.flatnonzero(sets.weights < last.weights[0] + numbers(later)))
