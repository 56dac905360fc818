"""The exact search for the commonest sets of one size, on a lake of any size.

A quick look at a sample suggests the count to expect. Only the items that reach it are gathered or shuffled, and if
too few sets do, the search is repeated with a lower one. So the sample decides the time, never the answer.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import sqrt

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.memory import Room
from basketry.core.mining.pair_matrix.sieve import table_of
from basketry.core.mining.request import Request
from basketry.core.mining.shards import Shard, explore
from basketry.core.model.engine import Plan, Split, never
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets.twins import without_late_twins
from basketry.top import kernel
from basketry.top.ranking import Ranking, Sets
from basketry.top.state import DONE, OUT_OF_ROOM, Problem, Stack

_SAMPLED_FROM = 300_000
_SAMPLE_SHARE = 32
_GLANCE = 100
_WORK_PER_PAUSE = 40_000_000
_SHARED_FROM = 20_000
_OUTPUT_ITEMS = 1 << 18


@dataclass(frozen=True)
class Goal:
    """The `k` best sets of `size` items that hold `fixed`, which are in every basket, and otherwise only `allowed`."""

    size: int
    k: int
    allowed: np.ndarray
    """Codes, rarest first."""
    fixed: np.ndarray
    constraints: Constraints
    """Over all codes."""

    @property
    def free(self) -> int:
        return self.size - len(self.fixed)

    def within(self, codes: np.ndarray) -> "Goal":
        """The goal with only these items allowed."""
        return replace(self, allowed=self.allowed[np.isin(self.allowed, codes)])


def best_sets(lake: Lake, goal: Goal, known: Sets, run: Run) -> Sets:
    """The best sets, of which `known` may be some. If the run is stopped, the best that were found."""
    ranking = Ranking(goal.k, known)
    for floor in _floors(lake, goal, ranking.bar.least, run):
        codes = goal.allowed[lake.items.counts[goal.allowed] >= floor]
        ranking = Ranking(goal.k, ranking.best(), floor)
        if len(codes) >= goal.free:
            room, held = Room.of(lake.engine), 0
            miner = partial(_plan, goal, codes, Ranking(goal.k, ranking.best(), floor))
            request = Request("all", floor, goal.free, goal.free)
            for sets in explore(lake, codes, floor, miner, run, request, counts_earlier=False):
                ranking.add(sets)
                held += len(sets.counts)
                room.require_best(goal.k, held, held * (4 * goal.size + 8), "-k")
        ranking.best()
        if len(ranking.bar.items) or run.stopped_by:
            break
    return ranking.best()


def _floors(lake: Lake, goal: Goal, least: int, run: Run) -> Iterator[int]:
    """Falling counts to try. The `k`th best set, if there is one, reaches the last."""
    if lake.tally["entries"] >= _SAMPLED_FROM or not lake.fits(goal.allowed):
        memory = min(lake.engine.shared_memory, 1 << 25)
        stride = max(_SAMPLE_SHARE, lake.nbytes(goal.allowed) // max(memory, 1))
        seen = _count_in_sample(lake, goal, least, stride, run)
        least, guess = max(least, seen), int((seen - 3 * sqrt(seen)) * stride)
        while guess > least:
            yield guess
            guess //= 4
    yield least


def _count_in_sample(lake: Lake, goal: Goal, least: int, stride: int, run: Run) -> int:
    """A count that `k` sets reach in one of every `stride` baskets, from a short search. Zero if it finds too few."""
    codes = goal.allowed[lake.items.counts[goal.allowed] >= least]
    problem = _problem(goal, codes, lake.thinned(stride).gather(codes, goal.free), whole=True)
    ranking = Ranking(goal.k, Sets.none(goal.size))
    prefixes = np.arange(len(codes))[::-1]
    for event in _work(goal, problem, ranking, prefixes, never, _GLANCE * (len(problem.rows.items) + 1)):
        if event is None or run.out_of_time():
            break
    ranking.best()
    return ranking.bar.least if len(ranking.bar.items) else 0


def _problem(goal: Goal, codes: np.ndarray, rows: Rows, whole: bool) -> Problem:
    if whole:  # A set with a later twin is beaten by k others, which have an earlier one in its place.
        rows = without_late_twins(rows, codes, goal.constraints, goal.k + goal.size - 1)
    long_enough = rows.lengths() >= goal.free
    if long_enough.sum() < 0.75 * rows.size:
        rows = rows.take(np.flatnonzero(long_enough))
    rows = rows.merged_if_repetitive()
    occurrences, table = rows.transpose(len(codes)), table_of(rows, len(codes))
    return Problem(rows, occurrences, table, codes, goal.size, len(goal.fixed), goal.constraints)


def _plan(goal: Goal, codes: np.ndarray, ranking: Ranking, shard: Shard) -> Plan:
    goal = replace(goal, fixed=np.append(goal.fixed, codes[list(shard.stem)]))
    problem = _problem(goal, codes, shard.rows, shard.whole)
    prefixes = np.arange(shard.prefixes.start, shard.prefixes.stop)[::-1]
    count = min(shard.workers, len(prefixes)) if len(problem.rows.items) >= _SHARED_FROM else 1
    return partial(_work, goal, problem, ranking), [prefixes[k::count] for k in range(count)]


def _work(
    goal: Goal,
    problem: Problem,
    ranking: Ranking,
    task: np.ndarray | Stack,
    should_split: Callable[[], bool],
    budget: int = _WORK_PER_PAUSE,
) -> Iterator[Sets | Split | None]:
    """A task is some prefixes, or a search under way. It yields None only when it has used up a budget of work."""
    search = task.copy() if isinstance(task, Stack) else Stack.start(problem, task, goal.fixed)
    room = min(goal.k, _OUTPUT_ITEMS // goal.size + 1)
    sets, counts = np.empty((room, goal.size), np.int32), np.empty(room, np.int64)
    outcome = OUT_OF_ROOM
    while outcome != DONE:
        outcome, entries, words = kernel.advance(problem, search, ranking.bar, sets, counts, budget)
        if found := search.progress[0]["found"]:
            better = Sets(np.sort(sets[:found]), counts[:found].copy())
            ranking.add(better)
            yield better
        if outcome == OUT_OF_ROOM:
            search = search.grown(entries, words)
        elif outcome != DONE and found < room:
            other = search.divide() if should_split() else None
            yield Split([other]) if other else None
