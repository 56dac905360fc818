"""`--sample`: which method draws the sets."""

from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.model.errors import StoppedError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.transversals import listing
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.options import PAPER_NEIGHBOURS, Transversals
from basketry.transversals.rows import Sets
from basketry.transversals.sampling import diverse, local_search, uniform
from basketry.transversals.sampling.comparison import compared

METHOD = pa.field("method", pa.string())

_COMPARED_ITEMS = 200


def sampled(options: Transversals, wanted: int, lake: Lake, graph: Hypergraph, run: Run) -> Sets:
    method = run.details["method"] = "uniform" if options.method == "auto" else options.method
    drawn = _sample(options, wanted, lake, graph, run)
    if options.compare:
        run.details["representativeness"] = compared(lake, graph, graph.coded(drawn), run, _COMPARED_ITEMS)
    return Sets(partial(listing.stream, lake.engine, graph, drawn), {METHOD: partial(_repeated, method)})


def _sample(options: Transversals, wanted: int, lake: Lake, graph: Hypergraph, run: Run) -> Rows:
    if options.method == "local-search":
        run.status = "sampled"
        neighbours = PAPER_NEIGHBOURS if options.neighbours is None else options.neighbours
        return local_search.sample(lake.engine, graph, wanted, neighbours, run)
    try:
        if options.method == "diverse":
            return diverse.sample(lake, graph, wanted, run)
        return uniform.sample(
            lake, graph, wanted, run, uniform.PATIENT if options.method == "uniform" else uniform.QUICK
        )
    except uniform.NotUniformError as error:
        cures = [
            *(["--method uniform to work ten times as long"] if options.method == "auto" else []),
            *(["a larger --max-size"] if graph.room is not None else []),
            "fewer items in --require" if len(graph.required) else "--require or --exclude for a slow item",
            "or --method local-search for sets that are not uniform",
        ]
        raise StoppedError(f"no uniform sample: {error}. Try {', '.join(cures)}") from error


def _repeated(text: str, sets: Rows) -> pa.Array:
    offsets = np.arange(sets.size + 1, dtype=np.int32) * np.int32(len(text))
    return pa.StringArray.from_buffers(sets.size, pa.py_buffer(offsets), pa.py_buffer(text.encode() * sets.size))
