"""Weighted samples of a search tree's leaves, for estimates and for uniform draws.

A walk keeps about `width` nodes at each depth, at random, and weighs each by how many it stands for, so the leaves'
weights add up to an unbiased count. Independent walks are widened until they agree. Where that would cost about as
much as the whole tree, the whole tree is searched.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.model.engine import Engine, Split, never
from basketry.core.model.run import Run
from basketry.transversals.factors import Factor
from basketry.transversals.sampling.pools import Pool, Reservoir
from basketry.transversals.search import PAUSE, Mmcs
from basketry.transversals.state import NODE_WORK
from basketry.transversals.tasks import results
from basketry.transversals.tree import Node, Tree

REPLICATES = 16
STUDENT_95 = 2.131
"""The two-sided 95% point of Student's t with `REPLICATES - 1` degrees of freedom."""

_PILOT_WIDTH = 4
_FIRST_WIDTH = 32
_LEAST_WIDTH = 256
"""Narrower walks can agree only because they all miss the same thing."""
_BRIEF_PER_ENTRY, _LEAST_BRIEF = 1e5, 1e9


class Goal(NamedTuple):
    """What the walks must reach, and the work that they may take."""

    count_error: float
    """The count's relative standard error."""
    work: float
    whole_tree_work: float
    """A tree estimated at this much work is searched whole."""
    overreach: float = 4
    """The walks give up early if the goal looks like taking this many times the work."""
    draws: int = 0
    """How many sets will be drawn."""
    patience: float = 1
    """How long Markov chains may run where the walks give up, as a multiple of their usual limit."""

    def brief(self, factor: Factor, independent: int = 0) -> Goal:
        """The same, for a tenth of the work that Markov chains are likely to take for so many independent sets."""
        work = max(_BRIEF_PER_ENTRY * len(factor.graph.edges.items), _LEAST_BRIEF) * max(independent / 1000, 1)
        return self._replace(work=work, overreach=1) if work < self.work else self

    @property
    def share_error(self) -> float:
        """The standard error of any item's or size's share: no more than the draws' own noise, within bounds."""
        return min(max(0.5 / math.sqrt(self.draws), 0.005), 0.02)

    @property
    def pool_size(self) -> int:
        return max(4 * self.draws, round(self.share_error**-2)) if self.draws else 0


class Survey(NamedTuple):
    """What is known of a factor's answers."""

    total: float
    error: float = 0.0
    """The relative standard error of the total."""
    pool: Pool | None = None
    exact: bool = False
    """Whether the whole tree is within reach. For a goal without draws, `survey` leaves it to the caller to count."""
    failure: str | None = None
    """Why the goal was not met."""


class _Walked(NamedTuple):
    number: int
    pool: Pool
    nodes: np.ndarray
    visited: float
    heaviest: float
    work: int
    done: bool


class Surveyor:
    def __init__(self, engine: Engine, factor: Factor, goal: Goal, run: Run, number: int) -> None:
        self._engine, self._goal, self._run = engine, goal, run
        self._tree, self._twins = Tree.of(factor.graph).within(engine, in_order=True), factor.twins.astype(np.float64)
        self._rng = np.random.default_rng([run.seed, number])

    def glance(self) -> Survey | None:
        """The whole tree, if it is tiny."""
        search, reservoir = Mmcs(self._tree, collects=True), self._reservoir(self._goal.pool_size)()
        for _ in _gather(search, reservoir, never, min(PAUSE // 4, self._goal.whole_tree_work)):
            pass
        return _exact(reservoir.pool()) if search.done else None

    def survey(self, goal: Goal) -> Survey:
        """Widen the walks until they meet the goal, the whole tree looks cheap, or the work is spent."""
        self._goal = goal
        best = Survey(0, math.inf, failure="the search tree is too large even for a narrow walk")
        pilot = self._round(1, _PILOT_WIDTH, np.zeros(self._tree.height), goal.work / 64)
        if not pilot:
            return best
        width, levels, pooled, left = _FIRST_WIDTH, pilot[0].nodes, _PILOT_WIDTH, goal.work
        whole = math.inf
        while walks := self._round(REPLICATES, width, levels / width, 4 * left / REPLICATES):
            work, share = sum(walk.work for walk in walks), width * REPLICATES
            levels = levels + (np.mean([walk.nodes for walk in walks], axis=0) - levels) * share / (pooled + share)
            pooled, left = pooled + share, left - work
            # Nodes near the root cost the most, and narrow walks see more of them: `whole` errs on the high side.
            whole = levels.sum() * work / max(sum(walk.visited for walk in walks), 1)
            best, shortfall = self._judge(walks)
            growth = min(max(1.5 * shortfall, 2, _LEAST_WIDTH / width), 8, left / max(work, 1))
            if whole <= goal.whole_tree_work:
                break
            if shortfall <= 1 and width >= _LEAST_WIDTH:
                return best
            best = best._replace(failure=best.failure or "the walks could not be made wide enough to trust")
            out_of_reach = work * shortfall > goal.overreach * goal.work and levels.sum() * NODE_WORK > goal.work
            if growth < 1.5 or whole <= work * growth or (out_of_reach and width >= _LEAST_WIDTH):
                break
            width = int(width * growth)
        within_reach = whole <= max(2 * goal.work, goal.whole_tree_work)
        return self._whole_tree() if within_reach and not self._run.stopped_by else best

    def _round(self, replicates: int, width: int, floors: np.ndarray, work: float) -> list[_Walked]:
        """Independent walks, or none if one of them needs more than so much work."""
        size = 2 * self._goal.pool_size // REPLICATES
        tasks = [(n, int(self._rng.integers(2**62)), self._reservoir(size)) for n in range(replicates)]
        small = replicates == 1 or width * (self._tree.entries + NODE_WORK * self._tree.height) < PAUSE // replicates
        walks = results(self._engine, partial(_walk, self._tree, width, floors, work), tasks, self._run, small=small)
        sound = len(walks) == replicates and all(walk.done and math.isfinite(walk.pool.total) for walk in walks)
        return sorted(walks, key=lambda walk: walk.number) if sound else []

    def _judge(self, walks: list[_Walked]) -> tuple[Survey, float]:
        """The walks' joint finding, and by what factor they must widen to meet the goal."""
        goal, totals = self._goal, np.array([walk.pool.total for walk in walks])
        if not totals.any():
            return Survey(0, math.inf, failure="no walk reached an answer"), math.inf
        totals, total = totals / totals.max(), float((totals / len(walks)).sum())
        error = float(totals.std(ddof=1) / totals.mean()) / math.sqrt(len(walks))
        # Walks that all miss a rare, heavy branch agree too well, so allow for one more leaf of the greatest weight.
        error = math.hypot(error, max(walk.heaviest for walk in walks) / len(walks) / total)
        pool = Pool.average([walk.pool for walk in walks])
        needs = {f"independent walks leave the count uncertain by {error:.0%}": (error / goal.count_error) ** 2}
        if goal.draws:
            shares = np.array([walk.pool.shares(len(self._twins), self._tree.height) for walk in walks])
            weights = totals[:, None] / totals.sum()
            residuals = weights * (shares - (weights * shares).sum(axis=0))
            worst = math.sqrt((residuals**2).sum(axis=0).max() * len(walks) / (len(walks) - 1))
            effective = pool.effective_size()
            needs[f"independent walks leave an item's frequency uncertain by {worst:.3f}"] = (
                worst / goal.share_error
            ) ** 2
            needs[f"the effective sample size is only {effective:,.0f}"] = 2 * goal.draws / effective
        reason, shortfall = max(needs.items(), key=lambda need: need[1])
        return Survey(total, error, pool, failure=reason if shortfall > 1 else None), shortfall

    def _whole_tree(self) -> Survey:
        if not self._goal.draws:
            return Survey(0, exact=True)
        reservoir = self._reservoir(self._goal.pool_size)
        pools = self._engine.run(partial(_search, self._tree, reservoir), [self._tree.root], self._run)
        merge = partial(_merged, reservoir)
        return _exact(next(merge(iter(pools.map(merge)))))

    def _reservoir(self, size: int) -> Callable[[], Reservoir]:
        return partial(Reservoir, size, self._twins, int(self._rng.integers(2**62)))


def _exact(pool: Pool) -> Survey:
    return Survey(pool.total, pool=pool, exact=True)


def _gather(
    search: Mmcs, reservoir: Reservoir, should_split: Callable[[], bool], work: float
) -> Iterator[Split | None]:
    for event in search.pauses(should_split, work):
        if event is None:
            reservoir.add(search.found())
        yield event


def _walk(
    tree: Tree,
    width: int,
    floors: np.ndarray,
    work: float,
    task: tuple[int, int, Callable[[], Reservoir]],
    _should_split: Callable[[], bool],
) -> Iterator[_Walked | Split | None]:
    number, seed, reservoir = task[0], task[1], task[2]()
    search = Mmcs(tree, collects=True).thin(width, floors, seed)
    yield from _gather(search, reservoir, never, work)
    yield _Walked(
        number,
        reservoir.pool(),
        search.walk.nodes,
        search.walk.kept.sum(),
        search.walk.floor.max(),
        search.work,
        search.done,
    )


def _search(
    tree: Tree, new_reservoir: Callable[[], Reservoir], node: Node, should_split: Callable[[], bool]
) -> Iterator[Pool | Split | None]:
    reservoir = new_reservoir()
    yield from _gather(Mmcs(tree, node, collects=True), reservoir, should_split, math.inf)
    yield reservoir.pool()


def _merged(new_reservoir: Callable[[], Reservoir], pools: Iterator[Pool]) -> Iterator[Pool]:
    reservoir = new_reservoir()
    for pool in pools:
        reservoir.merge(pool)
    yield reservoir.pool()
