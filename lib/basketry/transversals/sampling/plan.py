"""`--sample`: which method draws the sets."""

from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.model.engine import Engine
from basketry.core.model.errors import StoppedError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.transversals import listing
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.options import PAPER_NEIGHBOURS, Transversals
from basketry.transversals.rows import Sets
from basketry.transversals.sampling import local_search, uniform

METHOD = pa.field("method", pa.string())

_COMPARED_ITEMS = 200


def sampled(options: Transversals, wanted: int, lake: Lake, graph: Hypergraph, run: Run) -> Sets:
    drawn, method = _sample(options, wanted, lake.engine, graph, run)
    if options.compare:
        from basketry.transversals.criteria import compared

        run.details["representativeness"] = compared(lake, graph, graph.coded(drawn), run, _COMPARED_ITEMS)
    return Sets(partial(listing.stream, lake.engine, graph, drawn), {METHOD: partial(_repeated, method)})


def _sample(options: Transversals, wanted: int, engine: Engine, graph: Hypergraph, run: Run) -> tuple[Rows, str]:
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


def _repeated(text: str, sets: Rows) -> pa.Array:
    offsets = np.arange(sets.size + 1, dtype=np.int32) * np.int32(len(text))
    return pa.StringArray.from_buffers(sets.size, pa.py_buffer(offsets), pa.py_buffer(text.encode() * sets.size))
