"""The baskets that hold some items."""

from functools import partial

import numpy as np
import pyarrow as pa

from basketry.data.blocks import Block
from basketry.data.dictionary import positions
from basketry.data.lake import Lake
from basketry.data.rows import Rows
from basketry.data.schemas import array


def count_of(lake: Lake, codes: np.ndarray) -> int:
    """The count of one itemset."""
    return sum(lake.rows(codes, min_length=len(codes)).each(_weight).collect())


def holding(lake: Lake, codes: np.ndarray) -> Lake:
    """Those baskets alone, with the items' counts among them."""
    blocks = lake.blocks.each(partial(_holders, lake.items.labels.take(array(codes))))
    return lake.part(lake.engine, blocks.keep())


def _weight(rows: Rows) -> int:
    return int(rows.weights.sum())


def _holders(labels: pa.Array, block: Block) -> Block:
    wanted = positions(block.items.labels, labels) >= 0
    holders = np.searchsorted(block.rows.offsets, np.flatnonzero(wanted[block.rows.items]), side="right") - 1
    return block.take(np.flatnonzero(np.bincount(holders) == len(labels))).recounted()
