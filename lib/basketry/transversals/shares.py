"""How much of the baskets' weight a set touches."""

import numpy as np
import pyarrow as pa

from basketry.core.model.rows import Rows
from basketry.core.native.bits import NONE, pack, words_for
from basketry.core.native.jit import bare, popcount, u
from basketry.transversals.bitsets import Bitsets, by_column

COVERED = pa.field("covered", pa.float64())


def touched(sets: Rows, width: int, baskets: Rows) -> np.ndarray:
    """For each set, the weight of the baskets that hold any of its items. All items are below `width`."""
    weights, hit = np.zeros(sets.size, np.int64), np.zeros(words_for(baskets.size), np.uint64)
    if baskets.size:
        digits = np.array([pack(baskets.weights >> k & 1 > 0) for k in range(int(baskets.weights.max()).bit_length())])
        _weigh(by_column(baskets, width), digits, sets, hit, weights)
    return weights


@bare
def _weigh(columns: Bitsets, digits: np.ndarray, sets: Rows, hit: np.ndarray, weights: np.ndarray) -> None:
    """`digits[k]` marks the baskets whose weight has bit `k`, so a sum of weights is a few counts of bits."""
    for s in range(len(weights)):
        for p in range(sets.offsets[s], sets.offsets[s + 1]):
            for q in range(columns.offsets[sets.items[p]], columns.offsets[sets.items[p] + 1]):
                hit[u(columns.places[u(q)])] |= columns.words[u(q)]
        for k in range(len(digits)):
            count = 0
            for place in range(len(hit)):
                count += popcount(hit[place] & digits[k, place])
            weights[s] += count << k
        for place in range(len(hit)):
            hit[place] = NONE
