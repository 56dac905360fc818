"""The baskets that hold some items."""

from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.model.dictionary import positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.schemas import array


def count_of(lake: Lake, codes: np.ndarray) -> int:
    """The count of one itemset."""
    return sum(lake.rows(codes, min_length=len(codes)).each(_weight).collect())


def conditional(lake: Lake, codes: np.ndarray) -> Lake:
    """Those baskets alone, with the items' counts among them."""
    chunks = lake.chunks.each(partial(_holders, lake.items.labels.take(array(codes))))
    return lake.part(lake.engine, chunks.keep())


def _weight(rows: Rows) -> int:
    return int(rows.weights.sum())


def _holders(labels: pa.Array, chunk: Encoded) -> Encoded:
    wanted = positions(chunk.items.labels, labels) >= 0
    return chunk.take(np.flatnonzero(chunk.rows.sums(wanted) == len(labels))).recounted()
