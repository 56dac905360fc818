"""A table of counts, read as a lake.

A pair's row is a basket of two items that weighs its count, so counting those baskets' pairs adds up the days.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from basketry.core.io.shapes.cells import Roles
from basketry.core.io.shapes.raw import Raw
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.encoded import Encoded
from basketry.core.model.schemas import array, numbers

COLUMNS = ["a", "b", "count"]


def is_counts(schema: pa.Schema) -> bool:
    return set(COLUMNS) <= set(schema.names) and "support" not in schema.names


def as_baskets(roles: Roles, batch: pa.RecordBatch) -> Raw:
    size = len(batch)
    encoded = pa.concat_arrays([batch["a"], batch["b"]]).dictionary_encode(null_encoding="encode")
    interleaved = np.empty(2 * size, np.int32)
    interleaved[::2], interleaved[1::2] = np.split(numbers(encoded.indices), 2)
    items = pa.DictionaryArray.from_arrays(array(interleaved), encoded.dictionary, safe=False)
    return Raw(np.arange(0, 2 * size + 1, 2), items, **replace(roles, weight="count").of(batch))


def with_item_counts(chunk: Encoded) -> Encoded:
    """An item's count is in its own row, not in the sum of its pairs."""
    alone = chunk.rows.take(np.flatnonzero(chunk.rows.lengths() == 1))
    return replace(chunk, items=Dictionary(chunk.items.labels, alone.item_counts(len(chunk.items))), dropped=Counter())
