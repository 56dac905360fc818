"""`--cheapest`: the sets of least cost."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.mining.memory import Room
from basketry.core.model.answer import Answer
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.transversals import listing
from basketry.transversals.cheapest.costs import Costs, read_costs
from basketry.transversals.cheapest.cover import NO_LIMIT, Ranked
from basketry.transversals.cheapest.coverage import Coverage, curve_steps
from basketry.transversals.cheapest.parts import Parts
from basketry.transversals.cheapest.search import Effort, solved
from basketry.transversals.guards import check_chosen
from basketry.transversals.hypergraph import empty_sets
from basketry.transversals.options import Transversals
from basketry.transversals.rows import Column, Sets
from basketry.transversals.shares import COVERED
from basketry.transversals.simplify import hypergraphs, name_forced
from basketry.transversals.witnesses import Checker

COST, LOWER_BOUND = pa.field("cost", pa.float64()), pa.field("lower_bound", pa.float64())
PROVEN, COVERAGE = pa.field("proven", pa.bool_()), pa.field("coverage", pa.float64())
_ORDER = (("cost", "ascending"),)
_CURVE_EFFORT = 0.2


def answer(options: Transversals, wanted: int, lake: Lake, run: Run) -> Answer:
    excluded = lake.items.codes(options.exclude, "--exclude")
    costs = read_costs(options.costs, options.cost_column, lake, excluded)
    effort = Effort(wanted, run.seed, Room.of_task(lake.engine).size, patient=True)
    if options.coverage or options.curve:
        coverage = Coverage.of(options, lake, run)
        patient = run.deadline is not None or (options.coverage == 1 and not options.curve)
        sets = (_curve if options.curve else _to_share)(
            options, coverage, costs, effort._replace(patient=patient), lake, run
        )
        checked = coverage.whole
    else:
        checked, graph = hypergraphs(options, lake, run, canonical=True)
        run.details.update(forced=len(checked.forced), edges=checked.edges.size, vertices=checked.width)
        name_forced(checked, lake, run)
        check_chosen(graph, wanted, options.max_rows)
        sets = _ranked(Parts.to_hit_all(graph, costs.units, wanted, run), costs, effort, lake, run)
    return sets.answer(Checker.of(checked, len(lake.items)).with_excluded(lake, excluded) if options.explain else None)


def _ranked(parts: Parts, costs: Costs, effort: Effort, lake: Lake, run: Run) -> Sets:
    (best,) = _cheapest([parts], costs, effort, lake, run)
    columns = _columns(costs, lambda _: np.int64(best.floor))
    return Sets(partial(listing.stream, lake.engine, parts.graph, best.sets), columns, order=_ORDER)


def _to_share(options: Transversals, coverage: Coverage, costs: Costs, effort: Effort, lake: Lake, run: Run) -> Sets:
    parts = coverage.parts(options.coverage or 1.0, costs.units, effort.wanted, run)
    check_chosen(parts.graph, effort.wanted, options.max_rows)
    sets = _ranked(parts, costs, effort, lake, run)
    return Sets(sets.chunks, sets.columns | {COVERED: coverage.covered}, order=_ORDER)


def _curve(options: Transversals, coverage: Coverage, costs: Costs, effort: Effort, lake: Lake, run: Run) -> Sets:
    """A row for each step, unless a higher step costs no more. So a row's cost tells its step."""
    shares = curve_steps(options.coverage or 1.0)
    steps = [
        coverage.parts(share, costs.units, 1, run) for share in shares if share is shares[0] or not run.out_of_time()
    ]
    bests = _cheapest(steps, costs, effort._replace(share=_CURVE_EFFORT), lake, run)
    prices = np.array([best.costs[0] if best.sets.size else NO_LIMIT for best in bests])
    kept = np.flatnonzero(prices < np.minimum.accumulate(np.append(prices, NO_LIMIT)[::-1])[-2::-1])
    floors = np.maximum.accumulate(np.minimum([best.floor for best in bests], prices))[kept]
    sets = Rows.concat([empty_sets(0), *(steps[n].graph.coded(bests[n].sets) for n in kept)])
    step_of = partial(np.searchsorted, prices[kept])
    asked = np.array(shares, np.float64)[kept]
    columns = _columns(costs, lambda sums: floors[step_of(sums)])
    columns |= {COVERED: coverage.covered, COVERAGE: lambda rows: asked[step_of(rows.sums(costs.units))]}
    return Sets(partial(lake.engine.of, [sets]), columns, order=_ORDER)


def _cheapest(questions: list[Parts], costs: Costs, effort: Effort, lake: Lake, run: Run) -> list[Ranked]:
    """Each question's answers, with the forced items counted in their costs. All their parts are solved together."""
    covers = [cover for parts in questions for cover in parts.covers]
    firsts = [first for parts in questions for first in parts.firsts]
    with run.unlimited() as whole:
        found = iter(solved(covers, firsts, effort, lake.engine, whole))
    answers = []
    for parts in questions:
        best = parts.joined([next(found) for _ in parts.covers], effort.wanted)
        if not best.settles(effort.wanted):
            run.status = "heuristic"
        paid = int(costs.units[parts.graph.forced].sum())
        answers.append(Ranked(best.sets, best.costs + paid, min(best.floor + paid, NO_LIMIT)))
    return answers


def _columns(costs: Costs, floor_at: Callable[[np.ndarray], Any]) -> dict[pa.Field, Column]:
    """`floor_at` gives, for rows of some costs, the least that a set which is not among the rows can cost."""

    def bounds(rows: Rows) -> np.ndarray:
        sums = rows.sums(costs.units)
        return np.minimum(sums, floor_at(sums))

    return {
        COST: lambda rows: costs.floats(rows.sums(costs.units)),
        PROVEN: lambda rows: bounds(rows) == rows.sums(costs.units),
        LOWER_BOUND: lambda rows: costs.floats(bounds(rows)),
    }
