"""The operations whose code depends on the CPU, against plain Python."""

import random

import numpy as np

from basketry.core.native.jit import bare
from basketry.core.native.vectors import append, block_below, extract, load


@bare
def _apply(words, values, word, mask, out):
    return append(out, 1, mask & 255, load(words, 0)), extract(word, mask), block_below(values, 3, word >> 40)


def test_equal_plain_python():
    rng = random.Random(0)
    for _ in range(300):
        *words, word, mask = (rng.randrange(-(2**63), 2**63) for _ in range(10))
        values, out = [rng.randrange(-(2**23), 2**23) for _ in range(67)], np.zeros(9, np.int64)
        end, packed, lesser = _apply(np.array(words), np.array(values, np.int32), word, mask, out)
        places = [k for k in range(64) if mask >> k & 1]
        assert out[1:end].tolist() == [words[k] for k in places if k < 8]
        assert packed == sum((word >> place & 1) << k for k, place in enumerate(places))
        assert lesser == sum((value < word >> 40) << k for k, value in enumerate(values[3:]))
