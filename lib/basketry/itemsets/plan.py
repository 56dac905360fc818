"""The `itemsets` question."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.answer import Answer
from basketry.data import schemas
from basketry.data.lake import Lake
from basketry.data.rows import Rows
from basketry.engines.base import Parts
from basketry.errors import InputError
from basketry.itemsets.options import Itemsets
from basketry.itemsets.request import Found, Request
from basketry.run import Run

SCHEMA = pa.schema([schemas.items(), schemas.SIZE, schemas.COUNT, schemas.SUPPORT])


def answer(options: Itemsets, lake: Lake, run: Run) -> Answer:
    min_count = run.details["min_count"] = options.threshold(lake.total)
    excluded = lake.items.codes(options.exclude, "--exclude")
    required = np.unique(lake.items.codes(options.require, "--require"))
    for code in np.intersect1d(required, excluded):
        raise InputError(f"the item {lake.items.label(code)!r} is both required and excluded")
    codes = lake.items.frequent(min_count, excluded)
    ranks = np.flatnonzero(np.isin(codes, required))
    constraints = None
    if options.constraint:
        from basketry.constraints import compile_constraints

        constraints = compile_constraints(options.constraint, options.attributes, lake.items).ranked(codes)
    if len(ranks) < len(required) or not len(codes):
        return Answer(SCHEMA, lambda: lake.engine.of([]))
    kind: Any = options.kind
    max_size = min(options.max_size or len(codes), len(codes))
    request = Request(kind, min_count, options.min_size, max_size, tuple(ranks.tolist()), constraints)

    def found(request: Request) -> Parts[Any]:
        from basketry.sat.plan import mine

        return mine(options, request, lake, codes, run)

    return Answer(
        SCHEMA,
        lambda: found(request).each(partial(measured, codes, lake.total)),
        lambda: sum(found(replace(request, count_only=True)).collect()),
        order=(("count", "descending"),),
    )


def measured(codes: np.ndarray, total: int, found: Found) -> pa.RecordBatch:
    sets = Rows.of(*found).recode(codes)
    items = schemas.lists(sets.offsets, sets.items)
    return schemas.batch(SCHEMA, items, sets.lengths(), sets.weights, sets.weights / total)
