"""The baskets that hold some items."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.data.blocks import Block
from basketry.data.dictionary import Dictionary, positions
from basketry.data.lake import Lake
from basketry.data.rows import Rows
from basketry.data.schemas import array


def count_of(lake: Lake, codes: np.ndarray) -> int:
    """The count of one itemset."""
    return sum(lake.rows(codes, min_length=len(codes)).each(_weight).collect())


def holding(lake: Lake, codes: np.ndarray) -> Lake:
    """Those baskets alone, with the items' counts among them. The codes and the total stay the same."""
    blocks = lake.blocks.each(partial(_holders, lake.items.labels.take(array(codes))))
    inner = Lake.load(lake.engine, blocks, lake.items.labels.type)
    counts = np.zeros_like(lake.items.counts)
    counts[positions(inner.items.labels, lake.items.labels)] = inner.items.counts
    inner.tally["baskets"] = lake.total
    return replace(inner, items=Dictionary(lake.items.labels, counts))


def _weight(rows: Rows) -> int:
    return int(rows.weights.sum())


def _holders(labels: pa.Array, block: Block) -> Block:
    wanted = positions(block.items.labels, labels) >= 0
    holders = np.searchsorted(block.rows.offsets, np.flatnonzero(wanted[block.rows.items]), side="right") - 1
    rows = block.rows.take(np.flatnonzero(np.bincount(holders) == len(labels)))
    return Block(rows, Dictionary(block.items.labels, rows.item_counts(len(block.items))))
