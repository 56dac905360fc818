"""Itemsets of certain baskets, each listed for itself."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.request import Request, summed
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.ratios import ratio
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets import estimate, levels, search
from basketry.itemsets.options import Itemsets

SCHEMA = pa.schema([schemas.items(), schemas.SIZE, schemas.COUNT, schemas.SUPPORT])
ORDER = (("count", "descending"),)


class Asked:
    """The options, checked against a lake's items."""

    def __init__(self, options: Itemsets, lake: Lake) -> None:
        self._options, self._items, self._lineage = options, lake.items, lake.lineage
        self._excluded = lake.items.codes(options.exclude, "--exclude")
        self._required = lake.items.codes(options.require, "--require")
        for code in sorted(set(self._required.tolist()) & set(self._excluded.tolist())):
            raise InputError(f"the item {lake.items.label(code)!r} is both required and excluded")
        self._compiled = None
        if options.constraint:
            from basketry.core.mining.constraints.compiler import compile_constraints

            compiling = partial(
                compile_constraints,
                options.constraint,
                options.attributes,
                lake.items,
                require=self._required,
                exclude=self._excluded,
                min_size=options.min_size,
                max_size=options.max_size,
            )
            self._compiled = lake.once("constraints", compiling)

    def at(self, min_count: int, without: np.ndarray | None = None) -> tuple[Request, np.ndarray]:
        """The request at a threshold, and the code of each rank. There are no ranks if nothing can qualify.

        The codes `without` are excluded too.
        """
        options = self._options
        excluded = self._excluded if without is None else np.union1d(self._excluded, without)
        codes = self._items.frequent(1 if options.kind == "rare" else min_count, excluded)
        constraints = None if self._compiled is None else self._compiled.ranked(codes)
        if constraints is not None and not len(constraints.bounds):
            constraints = None
        # A search by value keeps relatives apart by itself, and `levels` tells why no other kind needs to.
        if self._lineage is not None and options.kind == "all" and not options.by_value:
            constraints = (constraints or Constraints.none(len(codes))).apart(self._lineage.spans[codes])
        required = set(np.flatnonzero(np.isin(codes, self._required)).tolist()) if options.require else set()
        if len(required) < len(set(self._required.tolist())):
            codes, constraints, required = codes[:0], None, set()
        required.update([] if constraints is None else constraints.required.tolist())
        sizes = min(options.min_size, len(codes) + 1), min(options.max_size or len(codes), len(codes))
        return Request(options.kind, min_count, *sizes, tuple(sorted(required)), constraints), codes


def answer(options: Itemsets, lake: Lake, run: Run) -> Answer:
    asked, min_count = Asked(options, lake), options.threshold(lake.total)
    if options.top is not None:
        return Answer(SCHEMA, partial(_commonest, options.top, min_count, asked, lake, run), order=ORDER)
    run.details["min_count"] = min_count
    wanted, codes = asked.at(min_count)
    request, coded = levels.searched(wanted, codes, lake.lineage)

    def rows() -> Chunks[pa.RecordBatch]:
        found = _mine(options, request, lake, codes, run, options.row_bound(run))
        return found.each(coded).each(partial(measured, lake.total))

    def count() -> int:
        if request is not wanted and wanted != Request(wanted.kind, min_count, 1, len(codes)):
            return summed(_mine(options, request, lake, codes, run, None).each(lambda found: coded(found).size))
        return summed(_mine(options, replace(request, count_only=True), lake, codes, run, None))

    return Answer(SCHEMA, rows, count, ORDER)


def measured(total: int, sets: Rows) -> pa.RecordBatch:
    """Result rows for sets of codes that are weighted by their counts."""
    items = schemas.lists(sets.offsets, sets.items)
    return schemas.batch(SCHEMA, items, sets.lengths(), sets.weights, ratio([sets.weights], [total]))


def _mine(
    options: Itemsets, request: Request, lake: Lake, codes: np.ndarray, run: Run, max_rows: int | None
) -> Chunks[Any]:
    if not len(codes):
        return lake.engine.of([])
    if options.uses_sat:
        from basketry.itemsets.sat.plan import mine

        solve = partial(mine, options, request, lake, codes, run)
        if not max_rows:
            return solve()
        return estimate.guarded(lambda _in_doubt: solve(), estimate.of_lake(request, lake, codes), request, max_rows)
    if options.kind == "rare":
        from basketry.itemsets import rare

        return rare.mine(request, lake, codes, run, max_rows)
    return search.mine(request, lake, codes, run, max_rows)


def _commonest(most: int, min_count: int, asked: Asked, lake: Lake, run: Run) -> Chunks[pa.RecordBatch]:
    from basketry.itemsets.best import commonest

    return lake.engine.of([measured(lake.total, commonest(most, min_count, asked.at, lake, run))])
