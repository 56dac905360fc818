"""The `transversals` question."""

from functools import partial

import numpy as np
import pyarrow as pa

from basketry.answer import Answer
from basketry.data import schemas
from basketry.data.lake import Lake
from basketry.data.rows import Rows
from basketry.run import Run
from basketry.transversals import listing, local_search
from basketry.transversals.options import PAPER_NEIGHBOURS, Transversals
from basketry.transversals.simplify import hypergraph_of, refuse_empty

SCHEMA = pa.schema([schemas.items(), schemas.SIZE])


def answer(options: Transversals, lake: Lake, run: Run) -> Answer:
    refuse_empty(lake, options.skip_empty)
    required, excluded = lake.items.codes(options.require, "--require"), lake.items.codes(options.exclude, "--exclude")
    graph = hypergraph_of(lake, run, excluded, canonical=True).constrained(required, options.max_size)
    if not options.sample:
        return Answer(SCHEMA, lambda: listing.answers(lake.engine, graph, run).each(partial(_batch, SCHEMA)))
    run.status = "heuristic"
    neighbours = PAPER_NEIGHBOURS if options.neighbours is None else options.neighbours
    sets = graph.coded(local_search.sample(lake.engine, graph, options.sample, neighbours, run))
    schema = SCHEMA.append(pa.field("method", pa.string()))
    return Answer(schema, lambda: lake.engine.of([_batch(schema, sets, ["local-search"] * sets.size)]))


def _batch(schema: pa.Schema, sets: Rows, *more: np.ndarray | list[str]) -> pa.RecordBatch:
    return schemas.batch(schema, schemas.lists(sets.offsets, sets.items), sets.lengths(), *more)
