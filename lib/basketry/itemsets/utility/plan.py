"""The `itemsets` question, when sets are chosen by their value."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.mining.listing import held_back
from basketry.core.mining.memory import Room
from basketry.core.mining.request import summed
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.core.model.valued import MAX_UNITS, as_floats
from basketry.itemsets import direct
from basketry.itemsets.options import Itemsets
from basketry.itemsets.utility.best import most_valuable
from basketry.itemsets.utility.search import Harvest, ValueSearch, take_all
from basketry.itemsets.utility.shards import explore, weighted_by_value
from basketry.itemsets.utility.walker import Priced, Walker

SCHEMA = direct.SCHEMA.append(schemas.VALUE)
_ORDER = (("value", "descending"),)
_HELD_ITEMS = 1 << 25
"""A task that has listed so many items only counts from then on, until it is known that the listing is allowed."""


def answer(options: Itemsets, lake: Lake, run: Run) -> Answer:
    assert lake.value_scale is not None
    asked, min_count, by_value = direct.Asked(options, lake), options.threshold(lake.total), weighted_by_value(lake)
    lowest, measured = _floor(options, lake.value_scale), partial(_measured, lake.total, lake.value_scale)

    def ask(floor: int) -> ValueSearch:
        request, codes = asked.at(min_count, np.flatnonzero(by_value.items.counts < floor))
        spans = np.empty((0, 2), np.int32) if lake.lineage is None else lake.lineage.spans[codes]
        return ValueSearch(request, floor, codes, spans, Room.of_task(lake.engine))

    if options.top is not None:
        best = partial(most_valuable, options.top, lowest, options.max_rows, ask, lake, by_value, run)
        return Answer(SCHEMA, lambda: lake.engine.of([measured(best())]), order=_ORDER)
    if options.min_count or options.min_support:
        run.details["min_count"] = min_count
    search, start = ask(lowest), partial(explore, lake=lake, by_value=by_value, run=run)

    def rows() -> Chunks[pa.RecordBatch]:
        most = options.row_bound(run)
        found = _guarded(search, start, most) if most and len(search.codes) >= most.bit_length() else start(search)
        return found.each(partial(Priced.coded, codes=search.codes)).each(measured)

    def count() -> int:
        return summed(start(replace(search, request=replace(search.request, count_only=True))))

    return Answer(SCHEMA, rows, count, _ORDER)


def _floor(options: Itemsets, scale: int) -> int:
    """The least number of units that qualifies. A float stands for the decimal that it prints as."""
    if options.min_value is None:
        return -MAX_UNITS
    return min(math.ceil(Fraction(str(options.min_value)) * 10**scale), MAX_UNITS)


def _guarded(search: ValueSearch, start: Callable[[ValueSearch], Chunks[Any]], max_rows: int) -> Chunks[Priced]:
    """A listing of at most `max_rows`. A short one is found once and held back, and a long one is counted first."""
    refusal = InputError(
        f"this would list more than {max_rows:,} itemsets, and the limit is {max_rows:,}: raise --min-value, or give "
        f"--max-size{', --kind closed' * (search.request.kind == 'all')}, --top K --measure value, --count or --limit; "
        "a larger --max-rows allows it"
    )
    held = held_back(start(replace(search, harvest=_listing_at_first)), _size, max_rows, refusal)
    counted = held.map(lambda own: [any(isinstance(chunk, int) for chunk in own)])
    return start(search) if any(counted.collect()) else held


def _size(chunk: Priced | int) -> int:
    return chunk if isinstance(chunk, int) else chunk.sets.size


def _listing_at_first() -> Harvest:
    listed = 0

    def harvest(walker: Walker) -> Any:
        nonlocal listed
        found = take_all(walker)
        listed += len(found.sets.items) if isinstance(found, Priced) else 0
        if listed > _HELD_ITEMS:
            walker.count_only()
        return found

    return harvest


def _measured(total: int, scale: int, found: Priced) -> pa.RecordBatch:
    return direct.measured(total, found.sets).append_column(
        schemas.VALUE, schemas.array(as_floats(found.values, scale))
    )
