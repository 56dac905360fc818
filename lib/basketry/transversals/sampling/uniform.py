"""Samples in which every answer is as likely as any other."""

import math

import numpy as np

from basketry.core.model.engine import Engine
from basketry.core.model.errors import StoppedError
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.transversals import listing
from basketry.transversals.factors import Factor, factors_of
from basketry.transversals.hypergraph import NO_ITEMS, Hypergraph, empty_sets, side_by_side
from basketry.transversals.sampling.pools import Pool
from basketry.transversals.sampling.walks import Goal, Surveyor

QUICK = Goal(count_error=0.05, work=6e10, whole_tree_work=1e10)
"""For `auto`, which has local search to fall back on."""
PATIENT = QUICK._replace(work=6e11)

_LISTED_UP_TO = 3
"""With no more answers than this many times those wanted, they are all listed and some are chosen."""
_DRAWS_PER_WORK = 10_000
_ROUNDS = 50


class NotUniformError(StoppedError):
    """The checks of uniformity could not be met."""


def sample(engine: Engine, graph: Hypergraph, wanted: int, run: Run, goal: Goal) -> Rows:
    """`wanted` distinct answers, as vertices, or all of them. The status says which; a stopped run has none."""
    factors = [] if graph.impossible else factors_of(graph, split=graph.room is None)
    goal = goal._replace(draws=wanted, work=goal.work * max(wanted / _DRAWS_PER_WORK, 1))
    pools, exact = [], True
    for number, factor in sorted(enumerate(factors), key=lambda pair: -pair[1].graph.width):
        surveyor = Surveyor(engine, factor, goal, run, number)
        survey = surveyor.glance() or surveyor.survey(goal)
        if run.stopped_by:
            return empty_sets(0)
        if survey.failure or survey.pool is None or not math.isfinite(survey.pool.floor):
            raise NotUniformError(survey.failure or "the answers are too many to weigh")
        if survey.total == 0:
            return empty_sets(0)
        pools.append((factor, survey.pool))
        exact &= survey.exact
    run.details["uniformity"] = "exact" if exact else "checked"
    rng = np.random.default_rng(run.seed)
    vertices = np.arange(graph.width, dtype=np.int32)
    if sum(len(factor.copies) * math.log(pool.total) for factor, pool in pools) <= math.log(_LISTED_UP_TO * wanted):
        return _choose(engine, graph._replace(codes=vertices, forced=NO_ITEMS), wanted, run, rng)
    run.status = "sampled"
    found = empty_sets(0)
    for _ in range(_ROUNDS):
        count = (wanted - found.size) * 3 // 2 + 1 if found.size else wanted
        drawn = side_by_side([_draw(factor, pool, count, rng) for factor, pool in pools]).recode(vertices)
        found = Rows.concat([found, drawn]).merge_equal()
        if found.size >= wanted:
            return found.slice(0, wanted)
    raise NotUniformError(f"the walks reached only {found.size:,} distinct sets")


def _draw(factor: Factor, pool: Pool, count: int, rng: np.random.Generator) -> Rows:
    """Rows of vertices, each with an independent answer for every one of a factor's components."""
    copies = len(factor.copies)
    ascending = pool.sets.recode(np.arange(factor.graph.width))  # The search's own order depends on how it was split.
    sets = ascending.take(rng.choice(pool.sets.size, count * copies, p=pool.chances()))
    places = offsets_of(factor.twins)[sets.items]
    places = places + rng.integers(factor.twins[sets.items]) if factor.has_twins else places
    copy = np.repeat(np.tile(np.arange(copies), count), sets.lengths())
    return Rows.of(sets.offsets[::copies], factor.copies[copy, places])


def _choose(engine: Engine, graph: Hypergraph, wanted: int, run: Run, rng: np.random.Generator) -> Rows:
    with run.unlimited() as whole:
        every = Rows.concat(listing.answers(engine, graph, whole).collect()).sorted()
    if run.stopped_by:
        return empty_sets(0)
    if every.size > wanted:
        run.status = "sampled"
    return every.take(rng.permutation(every.size)[:wanted])
