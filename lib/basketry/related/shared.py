"""How many baskets an item shares with each of its companions."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, u
from basketry.related.companions import Companions


def shared_baskets(lake: Lake, table: Companions) -> np.ndarray:
    """A count for each row of the table."""
    counts = np.zeros(len(table.items), np.int64)
    return sum(lake.rows(np.arange(len(lake.items)), min_length=2).map(partial(_in_partition, table)), counts)


def _in_partition(table: Companions, chunks: Iterator[Rows]) -> Iterator[np.ndarray]:
    counts, held = np.zeros(len(table.items), np.int64), np.zeros(len(table.offsets), np.uint8)
    for baskets in chunks:
        _count(table, baskets, held, counts)
    yield counts


@bare
def _count(table: Companions, baskets: Rows, held: np.ndarray, counts: np.ndarray) -> None:
    for row in range(len(baskets.weights)):
        basket, weight = baskets.items[baskets.offsets[row] : baskets.offsets[row + 1]], baskets.weights[row]
        for item in basket:
            held[u(item)] = 1
        for item in basket:
            for at in range(table.offsets[u(item)], table.offsets[u(item + 1)]):
                if held[u(table.items[u(at)])]:
                    counts[u(at)] += weight
        for item in basket:
            held[u(item)] = 0
