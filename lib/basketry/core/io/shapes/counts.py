"""A table of counts, read as a lake.

A pair's row is a basket of two items that weighs its count, so counting those baskets' pairs adds up the days.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.filters.filter import Window
from basketry.core.io.raw import Raw
from basketry.core.io.shapes.cells import Roles
from basketry.core.io.values import clean
from basketry.core.io.written.cells import Spelling
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.encoded import Encoded
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.schemas import array, numbers

COLUMNS = ["a", "b", "count"]


def is_counts(schema: pa.Schema) -> bool:
    return set(COLUMNS) <= set(schema.names) and "support" not in schema.names


def as_baskets(roles: Roles, day: str | None, spelling: Spelling, batch: pa.RecordBatch) -> Raw:
    """With a `day` column, the days whose totals are among the rows are noted."""
    batch = roles.baskets(batch)
    size, noted = len(batch), Counter[str]()
    if day:
        from basketry.core.io.written.dates import days

        totals = batch[day].filter(pc.and_(clean(batch["a"]).is_null(), clean(batch["b"]).is_null()))
        noted.update(days(totals, spelling, day).cast(pa.string()).to_pylist())
    encoded = pa.concat_arrays([batch["a"], batch["b"]]).dictionary_encode(null_encoding="encode")
    interleaved = np.empty(2 * size, np.int32)
    interleaved[::2], interleaved[1::2] = np.split(numbers(encoded.indices), 2)
    items = pa.DictionaryArray.from_arrays(array(interleaved), encoded.dictionary, safe=False)
    return Raw(np.arange(0, 2 * size + 1, 2), items, noted=noted, **replace(roles, weight="count").of(batch))


def with_item_counts(chunk: Encoded) -> Encoded:
    """An item's count is in its own row, not in the sum of its pairs."""
    alone = chunk.rows.take(np.flatnonzero(chunk.rows.lengths() == 1))
    return replace(chunk, items=Dictionary(chunk.items.labels, alone.item_counts(len(chunk.items))))


def check_whole(lake: Lake, window: Window | None) -> None:
    """Counts that lack a day would be too low."""
    missing = [str(day) for day in window.days() if not lake.tally[str(day)]] if window else []
    if missing:
        more = f" and {len(missing) - 10} more days" if missing[10:] else ""
        raise InputError(
            f"the stored counts lack {', '.join(missing[:10])}{more}: count those days first or, if they had no "
            "baskets, choose the days with --where on run_date"
        )
    if lake.tally["rows"] and not lake.total:
        raise InputError("the columns a, b and count are those of stored counts, but no row has their total")
