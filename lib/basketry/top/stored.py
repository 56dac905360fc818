"""`top` on stored item and pair counts. The loop needs no more, but its candidate cannot be counted or proved."""

from functools import cache

import pyarrow as pa

from basketry.core.model.answer import Answer
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.top.options import Top
from basketry.top.proposal import propose


def answer_from_counts(options: Top, lake: Lake, run: Run, usual: pa.Schema) -> Answer:
    """The candidate with its `weakest_pair`, which bounds its count from above. Past size 2 the count is null."""
    if not options.no_proof or options.k > 1 or options.require:
        raise InputError(
            "the input holds item and pair counts, on which top can only run the loop: "
            "give --no-proof, and no -k or --require"
        )
    schema = usual.append(pa.field("weakest_pair", pa.int64()))
    allowed = lake.items.frequent(1, lake.items.codes(options.exclude, "--exclude"))

    @cache
    def rows() -> list[pa.RecordBatch]:
        found, run.status = propose(lake, allowed, options.size, options, run), "heuristic"
        if run.details["capped"]:
            run.stop("max-submissions")
        if found is None:
            return []
        row = {"items": found.items, "size": options.size, "proven": False, "weakest_pair": found.weakest_pair}
        if options.size <= 2:
            row |= {"count": found.weakest_pair, "support": found.weakest_pair / lake.total}
        return [pa.RecordBatch.from_pylist([row], schema)]

    return Answer(schema, lambda: lake.engine.of(rows()))
