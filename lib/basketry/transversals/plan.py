"""The `transversals` question."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.answer import Answer
from basketry.data import schemas
from basketry.data.lake import Lake
from basketry.data.rows import Rows
from basketry.engines.base import Engine, Parts
from basketry.errors import StoppedError
from basketry.run import Run
from basketry.transversals import listing
from basketry.transversals.guards import check_chosen
from basketry.transversals.hypergraph import Hypergraph, row_sums
from basketry.transversals.options import PAPER_NEIGHBOURS, Transversals
from basketry.transversals.simplify import hypergraphs
from basketry.transversals.witnesses import Checker

METHOD, COST, WITNESSES = pa.field("method", pa.string()), pa.field("cost", pa.float64()), schemas.items("witnesses", 2)

_COMPARED_ITEMS = 200

Column = Callable[[Rows], pa.Array | np.ndarray]


def answer(options: Transversals, lake: Lake, run: Run) -> Answer:
    engine, excluded = lake.engine, lake.items.codes(options.exclude, "--exclude")
    order_shows = run.in_order or options.sample or options.cheapest or options.estimate or options.explain
    whole, graph = hypergraphs(options, lake, run, canonical=bool(order_shows))
    run.details.update(forced=len(whole.forced), edges=whole.edges.size, vertices=whole.width)
    check_chosen(graph, options.sample or options.cheapest or 0, options.max_rows)
    columns: dict[pa.Field, Column] = {schemas.items(): _items, schemas.SIZE: Rows.lengths}
    sets: Callable[[], Parts[Rows]] = partial(listing.answers, engine, graph, run, options.max_rows)
    if options.sample:
        drawn, method = _sample(options, options.sample, engine, graph, run)
        sets, columns[METHOD] = partial(listing.stream, engine, graph, drawn), partial(_repeated, method)
        if options.compare:
            from basketry.transversals.criteria import compared

            run.details["representativeness"] = compared(lake, graph, graph.coded(drawn), run, _COMPARED_ITEMS)
    elif options.cheapest:
        from basketry.transversals.cheapest import cheapest
        from basketry.transversals.costs import read_costs

        costs = read_costs(options.costs, lake, excluded)
        sets = partial(listing.stream, engine, graph, cheapest(graph, costs.units, options.cheapest, run).sets)
        columns[COST] = lambda rows: costs.amounts(row_sums(rows, costs.units))
    checker = Checker.of(whole, len(lake.items)).with_excluded(lake, excluded) if options.explain else None
    if checker:
        columns[WITNESSES] = checker.witnesses
    schema = pa.schema(list(columns))
    batches = partial(_batches, schema, list(columns.values()), checker)
    count = None if options.sample or options.cheapest else partial(_count, options, engine, graph, run)
    return Answer(schema, lambda: sets().map(batches), count, (("cost" if options.cheapest else "size", "ascending"),))


def _count(options: Transversals, engine: Engine, graph: Hypergraph, run: Run) -> int:
    from basketry.transversals.counting import count
    from basketry.transversals.estimate import estimate

    return (estimate if options.estimate else count)(engine, graph, run)


def _sample(options: Transversals, wanted: int, engine: Engine, graph: Hypergraph, run: Run) -> tuple[Rows, str]:
    from basketry.transversals import local_search, uniform

    if options.method != "local-search":
        try:
            goal = uniform.PATIENT if options.method == "uniform" else uniform.QUICK
            run.details["method"] = "uniform"
            return uniform.sample(engine, graph, wanted, run, goal), "uniform"
        except uniform.NotUniformError as error:
            if options.method == "uniform":
                raise StoppedError(f"no uniform sample: {error}. --method local-search gives a biased one") from error
            run.details["not_uniform"] = str(error)
    run.status, run.details["method"] = "sampled", "local-search"
    neighbours = PAPER_NEIGHBOURS if options.neighbours is None else options.neighbours
    return local_search.sample(engine, graph, wanted, neighbours, run), "local-search"


def _batches(
    schema: pa.Schema, columns: list[Column], checker: Checker | None, pieces: Iterator[Rows]
) -> Iterator[pa.RecordBatch]:
    for piece in pieces:
        for sets in checker.pieces(piece) if checker else [piece]:
            yield schemas.batch(schema, *(column(sets) for column in columns))


def _items(sets: Rows) -> pa.Array:
    return schemas.lists(sets.offsets, sets.items)


def _repeated(text: str, sets: Rows) -> pa.Array:
    offsets = np.arange(sets.size + 1, dtype=np.int32) * np.int32(len(text))
    return pa.StringArray.from_buffers(sets.size, pa.py_buffer(offsets), pa.py_buffer(text.encode() * sets.size))
