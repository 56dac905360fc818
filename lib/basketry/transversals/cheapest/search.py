"""Solving covering problems as tasks: first a short search of each, and then the proofs that are still owed.

Effort is counted in units of work, of about a nanosecond, and never by the clock, so every run gives the same sets.
"""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from basketry.core.model.engine import Engine
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.solvers.mip.program import Solver
from basketry.transversals.cheapest import exact, swaps
from basketry.transversals.cheapest.cover import NO_LIMIT, Cover, Pool, Ranked
from basketry.transversals.cheapest.tree import Tree
from basketry.transversals.tasks import results

_ROOT_WORK = 2e9
_SHORT_WORK = 2e8
_LONG_WORK = 1e9
_LISTING_WORK, _LISTING_WORK_PER_SET = 6e8, 1e6
"""The enumeration gives sets in bulk, so the more are wanted, the longer it is worth trying."""
_CORE_PER_EDGE = 3
"""The local search uses so many vertices for each edge: those of least reduced cost."""
_DRIVER_ENTRIES = 100_000
_SOLVER_BYTES_PER_ENTRY = 400
_BRIEF_SOLVER_ENTRIES, _BRIEF_SOLVER_NODES, _BRIEF_SOLVES = 10_000, 100, 10
"""What a search that is not patient still asks of a solver."""


class Effort(NamedTuple):
    wanted: int
    seed: int
    memory: int
    patient: bool
    """Whether the search goes on until it has a proof."""
    share: float = 1.0
    """How much of the usual work each problem gets."""


Stage = Callable[[Cover, Pool, Effort], Generator[None, None, None]]


def solved(covers: list[Cover], known: list[Ranked], effort: Effort, engine: Engine, run: Run) -> list[Ranked]:
    """The cheapest answers of each problem, beginning from those known."""
    known = list(known)
    for stage in (_explore, _prove):
        owed = [n for n, best in enumerate(known) if not best.settles(effort.wanted)]
        tasks = [(n, covers[n], known[n]) for n in sorted(owed, key=lambda n: -covers[n].entries)]
        small = len(tasks) < 2 or (stage is _explore and sum(covers[n].entries for n in owed) < _DRIVER_ENTRIES)
        news = {n: [(known[n].sets, known[n].floor)] for n in owed}
        for n, sets, floor in results(engine, partial(_work, stage, effort), tasks, run, small=small):
            news[n].append((sets, floor))
        for n, told in news.items():
            sets = Rows.concat([sets for sets, _ in told]).sorted()
            known[n] = Ranked.best(sets, covers[n].prices, effort.wanted, max(floor for _, floor in told))
    return known


def _work(
    stage: Stage, effort: Effort, task: tuple[int, Cover, Ranked], _split: Callable[[], bool]
) -> Iterator[tuple[int, Rows, int] | None]:
    number, cover, known = task
    unit = int(np.gcd.reduce(cover.prices)) or 1  # A bound can be rounded up to a whole unit.
    cover = cover._replace(prices=cover.prices // unit)
    pool = Pool(cover, effort.wanted, known._replace(floor=known.floor // unit))
    with closing(stage(cover, pool, effort)) as steps:
        for _ in steps:
            news = pool.news()
            yield news and (number, news[0], min(news[1] * unit, NO_LIMIT))
            if pool.proven:
                return


def _explore(cover: Cover, pool: Pool, effort: Effort) -> Generator[None, None, None]:
    if not cover.slack and (listing := _enumerable(cover) * _LISTING_WORK + (pool.wanted - 1) * _LISTING_WORK_PER_SET):
        yield from exact.enumerate_cheapest(cover, pool, listing)
    tree = Tree(cover, pool)
    yield from tree.bound(effort.share * _ROOT_WORK)
    patience = min(300.0 * cover.entries, _SHORT_WORK if cover.slack else _SHORT_WORK / 50)
    yield from _improve(cover, tree, pool, effort.seed, effort.share * patience)
    yield from tree.bound(effort.share * _SHORT_WORK)
    yield from tree.branch(effort.share * _SHORT_WORK)


def _prove(cover: Cover, pool: Pool, effort: Effort) -> Generator[None, None, None]:
    tree = Tree(cover, pool)
    yield from tree.bound(effort.share * _ROOT_WORK)
    core = cover.within(tree.fixed()[1])
    vertices = int(np.count_nonzero(core.stars.lengths()))
    by_cores = effort.patient and cover.evenly_priced and not cover.slack and core.entries <= 6 * core.edges.size
    # Cuts do little where edges are long and many meet in each vertex, and there the tree's nodes are far cheaper.
    dense = core.entries >= 12 * max(vertices, core.edges.size)
    plain = not (cover.slack or cover.crowded or len(cover.required))
    fits = core.entries * _SOLVER_BYTES_PER_ENTRY <= effort.memory
    work = effort.share * _LONG_WORK
    yield from _improve(cover, tree, pool, effort.seed + 1, min(20_000 * core.entries, work / 8 if dense else work))
    if _enumerable(cover) and effort.patient:
        for _ in zip(exact.enumerate_cheapest(cover, pool, math.inf), tree.branch(), strict=False):
            yield
    yield from tree.branch(
        math.inf if effort.patient and ((dense and plain) or not fits) else work / 4 if by_cores else work
    )
    if not effort.patient and core.entries > effort.share * _BRIEF_SOLVER_ENTRIES:
        return
    solver: Solver = "maxsat" if by_cores else "highs"
    nodes = None if effort.patient else _BRIEF_SOLVER_NODES
    for turn in count(2) if effort.patient else range(2, 2 + _BRIEF_SOLVES):
        taken, allowed = tree.fixed()
        if not (yield from exact.next_cheapest(cover.within(allowed), np.flatnonzero(taken), pool, solver, nodes)):
            return
        yield from swaps.improve(cover, pool, int(_SHORT_WORK / 10), effort.seed + turn)


def _improve(cover: Cover, tree: Tree, pool: Pool, seed: int, patience: float) -> Iterator[None]:
    core = tree.promising(_CORE_PER_EDGE * cover.edges.size)
    for vertices in pool.sets()[:1]:
        core[vertices] = True
    return swaps.improve(cover.within(core), pool, int(patience), seed)


def _enumerable(cover: Cover) -> bool:
    """Whether the enumeration's bitsets pay: the vertices fit a word, or an edge holds a good share of them."""
    return not cover.slack and (cover.width <= 64 or 4 * cover.entries >= cover.width * cover.edges.size)
