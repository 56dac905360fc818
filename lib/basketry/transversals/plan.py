"""The `transversals` question."""

from functools import partial

from basketry.core.model.answer import Answer
from basketry.core.model.engine import Engine
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.transversals import listing
from basketry.transversals.guards import check_chosen
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.options import Transversals
from basketry.transversals.rows import Sets
from basketry.transversals.simplify import hypergraphs, name_forced
from basketry.transversals.witnesses import Checker


def answer(options: Transversals, lake: Lake, run: Run) -> Answer:
    if options.cheapest:
        from basketry.transversals.cheapest import plan

        return plan.answer(options, options.cheapest, lake, run)
    engine, excluded = lake.engine, lake.items.codes(options.exclude, "--exclude")
    order_shows = run.in_order or options.sample or options.estimate or options.explain
    whole, graph = hypergraphs(options, lake, run, canonical=bool(order_shows))
    run.details.update(forced=len(whole.forced), edges=whole.edges.size, vertices=whole.width)
    if options.sample:
        from basketry.transversals.sampling.plan import sampled

        name_forced(whole, lake, run)
        check_chosen(graph, options.sample, options.max_rows)
        sets = sampled(options, options.sample, lake, graph, run)
    else:
        listed = partial(listing.answers, engine, graph, run, options.max_rows)
        sets = Sets(listed, count=partial(_count, options, engine, graph, run))
    return sets.answer(Checker.of(whole, len(lake.items)).with_excluded(lake, excluded) if options.explain else None)


def _count(options: Transversals, engine: Engine, graph: Hypergraph, run: Run) -> int:
    from basketry.transversals.counting import count
    from basketry.transversals.sampling.estimate import estimate

    return (estimate if options.estimate else count)(engine, graph, run)
