"""`--cheapest`: the sets of least cost."""

from functools import partial

import pyarrow as pa

from basketry.core.model.answer import Answer
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.transversals import listing
from basketry.transversals.cheapest.branch_and_bound import cheapest
from basketry.transversals.cheapest.costs import read_costs
from basketry.transversals.guards import check_chosen
from basketry.transversals.options import Transversals
from basketry.transversals.rows import Sets
from basketry.transversals.simplify import hypergraphs
from basketry.transversals.witnesses import Checker

COST = pa.field("cost", pa.float64())


def answer(options: Transversals, wanted: int, lake: Lake, run: Run) -> Answer:
    excluded = lake.items.codes(options.exclude, "--exclude")
    whole, graph = hypergraphs(options, lake, run, canonical=True)
    run.details.update(forced=len(whole.forced), edges=whole.edges.size, vertices=whole.width)
    check_chosen(graph, wanted, options.max_rows)
    costs = read_costs(options.costs, lake, excluded)
    best = cheapest(graph, costs.units, wanted, run).sets
    sets = Sets(
        partial(listing.stream, lake.engine, graph, best),
        {COST: lambda rows: costs.amounts(rows.sums(costs.units))},
        order=(("cost", "ascending"),),
    )
    return sets.answer(Checker.of(whole, len(lake.items)).with_excluded(lake, excluded) if options.explain else None)
