"""The `itemsets` question, when sets are chosen by their value."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.mining.memory import Room
from basketry.core.mining.request import summed
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.core.model.valued import MAX_UNITS, as_floats
from basketry.itemsets import direct
from basketry.itemsets.options import Itemsets
from basketry.itemsets.utility.best import most_valuable
from basketry.itemsets.utility.guard import guarded
from basketry.itemsets.utility.search import ValueSearch
from basketry.itemsets.utility.shards import explore, weighted_by_value
from basketry.itemsets.utility.walker import Priced

SCHEMA = direct.SCHEMA.append(schemas.VALUE)
_ORDER = (("value", "descending"),)


def answer(options: Itemsets, lake: Lake, run: Run) -> Answer:
    assert lake.value_scale is not None
    asked, min_count, by_value = direct.Asked(options, lake), options.threshold(lake.total), weighted_by_value(lake)
    lowest, measured = _floor(options, lake.value_scale), partial(_measured, lake.total, lake.value_scale)

    def ask(floor: int) -> ValueSearch:
        request, codes = asked.at(min_count, np.flatnonzero(by_value.items.counts < floor))
        spans = np.empty((0, 2), np.int32) if lake.lineage is None else lake.lineage.spans[codes]
        return ValueSearch(request, floor, codes, spans, Room.of_task(lake.engine), run.in_order)

    if options.top is not None:
        best = partial(most_valuable, options.top, lowest, options.max_rows, ask, lake, by_value, run)
        return Answer(SCHEMA, lambda: lake.engine.of([measured(best())]), order=_ORDER)
    if options.min_count or options.min_support:
        run.details["min_count"] = min_count
    search, start = ask(lowest), partial(explore, lake=lake, by_value=by_value, run=run)

    def rows() -> Chunks[pa.RecordBatch]:
        most = options.row_bound(run)
        found = guarded(search, start, most) if most and len(search.codes) >= most.bit_length() else start(search)
        return found.each(measured)

    def count() -> int:
        return summed(start(replace(search, request=replace(search.request, count_only=True))))

    return Answer(SCHEMA, rows, count, _ORDER)


def _floor(options: Itemsets, scale: int) -> int:
    """The least number of units that qualifies. A float stands for the decimal that it prints as."""
    if options.min_value is None:
        return -MAX_UNITS
    return min(math.ceil(Fraction(str(options.min_value)) * 10**scale), MAX_UNITS)


def _measured(total: int, scale: int, found: Priced) -> pa.RecordBatch:
    return direct.measured(total, found.sets).append_column(
        schemas.VALUE, schemas.array(as_floats(found.values, scale))
    )
