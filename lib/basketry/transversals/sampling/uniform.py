"""Samples in which every answer is as likely as any other.

Each component is sampled by itself, in the first way that serves: by enumeration, by brief walks of its search tree,
by Markov chains, or by long walks.
"""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from basketry.core.model.engine import Engine
from basketry.core.model.errors import StoppedError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.transversals import listing
from basketry.transversals.factors import Factor, factors_of
from basketry.transversals.hypergraph import NO_ITEMS, Hypergraph, empty_sets, side_by_side
from basketry.transversals.sampling.chain.ensemble import Demand, Ensemble, converge
from basketry.transversals.sampling.walks import Goal, Survey, Surveyor

QUICK = Goal(count_error=0.05, work=6e10, whole_tree_work=1e10)
PATIENT = QUICK._replace(work=10 * QUICK.work, patience=10)

_LISTED_UP_TO = 3
"""With no more answers than this many times those wanted, they are all listed and some are chosen."""
_DRAWS_PER_WORK = 10_000
_ROUNDS = 50
_DRAWS_PER_INDEPENDENT = 4
_HASTE = 0.05
_NAMED_ITEMS = 5


class NotUniformError(StoppedError):
    """The checks of uniformity could not be met."""


class _Source(NamedTuple):
    """Where a factor's answers come from."""

    factor: Factor
    way: str
    total: float
    draw: Callable[[int, np.random.Generator], Rows]


def sample(lake: Lake, graph: Hypergraph, wanted: int, run: Run, goal: Goal) -> Rows:
    """`wanted` distinct answers, as vertices, or all of them. The status says which; a stopped run has none."""
    goal = goal._replace(draws=wanted, work=goal.work * max(wanted / _DRAWS_PER_WORK, 1))
    sources = _sources(lake, graph, run, goal, Demand(wanted, wanted, goal.patience))
    if _are_barren(sources, graph, run):
        return empty_sets(0)
    ways = Counter[str]()
    for source in sources:
        ways[source.way] += len(source.factor.copies)
    run.details.update(uniformity="checked" if ways.keys() - {"enumerated"} else "exact", components=dict(ways))
    rng = np.random.default_rng(run.seed)
    if _log_total(sources) <= math.log(_LISTED_UP_TO * wanted):
        return _choose(lake.engine, graph, wanted, run, rng)
    run.status = "sampled"
    found = empty_sets(0)
    for _ in range(_ROUNDS):
        count = (wanted - found.size) * 3 // 2 + 1 if found.size else wanted
        found = Rows.concat([found, _draw_whole(sources, graph, count, rng)]).merge_equal()
        if found.size >= wanted:
            return found.slice(0, wanted)
    raise NotUniformError(f"only {found.size:,} distinct sets were reached, so ask for fewer")


def reference(lake: Lake, graph: Hypergraph, most: int, independent: int, run: Run, *, hasty: bool = False) -> Rows:
    """Sets to measure a sample against: all, if there are at most so many, and else draws that may repeat.

    The draws are worth at least `independent` independent sets, and the work follows that number, not `most`.
    `hasty` chains stop early, and their sets serve even if they fail their checks. The status is then `heuristic`.
    """
    draws = min(most, _DRAWS_PER_INDEPENDENT * independent)
    goal = QUICK._replace(draws=independent)
    demand = Demand(draws, min(draws, independent), _HASTE if hasty else goal.patience)
    sources = _sources(lake, graph, run, goal, demand, hasty)
    if _are_barren(sources, graph, run):
        return empty_sets(0)
    rng = np.random.default_rng(run.seed)
    if _log_total(sources) <= math.log(_LISTED_UP_TO * most):
        return _choose(lake.engine, graph, most, run, rng)
    run.status = "heuristic" if any(source.way == "unchecked" for source in sources) else "sampled"
    return _draw_whole(sources, graph, draws, rng)


def _are_barren(sources: list[_Source], graph: Hypergraph, run: Run) -> bool:
    return bool(run.stopped_by) or graph.impossible or any(source.total == 0 for source in sources)


def _log_total(sources: list[_Source]) -> float:
    return sum(len(source.factor.copies) * math.log(source.total) for source in sources)


def _draw_whole(sources: list[_Source], graph: Hypergraph, count: int, rng: np.random.Generator) -> Rows:
    sets = side_by_side([_draw(source, count, rng) for source in sources])
    return sets.recode(np.arange(graph.width, dtype=np.int32))


def _sources(lake: Lake, graph: Hypergraph, run: Run, goal: Goal, demand: Demand, hasty: bool = False) -> list[_Source]:
    """One for each factor, unless the run is stopped or a factor has no answer."""
    factors = [] if graph.impossible else factors_of(graph, split=graph.room is None)
    sources, hard = [], []
    for number, factor in sorted(enumerate(factors), key=lambda pair: -pair[1].graph.width):
        surveyor = Surveyor(lake.engine, factor, goal, run, number)
        source = _surveyed(factor, surveyor.glance() or surveyor.survey(goal.brief(factor, demand.independent)))
        if run.stopped_by or (source and source.total == 0):
            return [source] if source else []
        if source:
            sources.append(source)
        else:
            hard.append((surveyor, Ensemble(factor, demand.times(len(factor.copies)), run.seed, number)))
    converge(lake.engine, [ensemble for _, ensemble in hard], run)
    for surveyor, ensemble in hard:
        factor = factors[ensemble.number]
        if ensemble.passed:
            sources.append(_Source(factor, "chained", math.inf, ensemble.draw))
        elif hasty and ensemble.has_sets:
            sources.append(_Source(factor, "unchecked", math.inf, ensemble.draw))
        elif source := _surveyed(factor, surveyor.survey(goal)):
            sources.append(source)
        elif not run.stopped_by:
            slowest = _slowest_items(lake, [ensemble])[:1]
            raise NotUniformError(f"{ensemble.failure}" + "".join(f" (the slowest item is {i!r})" for i in slowest))
    if passed := [ensemble for _, ensemble in hard if ensemble.passed]:
        run.details.update(_checks(passed), slowest_items=_slowest_items(lake, passed))
    return sources


def _surveyed(factor: Factor, survey: Survey) -> _Source | None:
    if survey.failure or survey.pool is None or not math.isfinite(survey.pool.floor):
        return None
    return _Source(factor, "enumerated" if survey.exact else "walked", survey.pool.total, survey.pool.draw)


def _checks(ensembles: list[Ensemble]) -> dict[str, Any]:
    """The worst over the components, for the size and over every item."""
    mixings = [ensemble.mixing for ensemble in ensembles if ensemble.mixing]
    parts = {"size": slice(-1, None), "items": slice(-1)}
    return {
        "sweeps": max(ensemble.sweeps for ensemble in ensembles),
        "r_hat": {name: round(max(float(m.r_hat[at].max()) for m in mixings), 4) for name, at in parts.items()},
        "effective_sample_size": {
            name: int(min(m.effective_size[at].min() for m in mixings)) for name, at in parts.items()
        },
    }


def _slowest_items(lake: Lake, ensembles: list[Ensemble]) -> list[Any]:
    ranked = sorted(
        pair
        for ensemble in ensembles
        if ensemble.mixing
        for pair in zip(ensemble.mixing.effective_size[:-1], ensemble.component.graph.codes, strict=True)
    )
    return [lake.items.label(int(code)) for _, code in ranked[:_NAMED_ITEMS]]


def _draw(source: _Source, count: int, rng: np.random.Generator) -> Rows:
    """Rows of vertices, each with an independent answer for every one of a factor's components."""
    factor, copies = source.factor, len(source.factor.copies)
    sets = source.draw(count * copies, rng)
    places = offsets_of(factor.twins)[sets.items]
    places = places + rng.integers(factor.twins[sets.items]) if factor.has_twins else places
    copy = np.repeat(np.tile(np.arange(copies), count), sets.lengths())
    return Rows.of(sets.offsets[::copies], factor.copies[copy, places])


def _choose(engine: Engine, graph: Hypergraph, wanted: int, run: Run, rng: np.random.Generator) -> Rows:
    graph = graph._replace(codes=np.arange(graph.width, dtype=np.int32), forced=NO_ITEMS)
    with run.unlimited() as whole:
        every = Rows.concat(listing.answers(engine, graph, whole).collect()).sorted()
    if run.stopped_by:
        return empty_sets(0)
    if every.size > wanted:
        run.status = "sampled"
    return every.take(rng.permutation(every.size)[:wanted])
