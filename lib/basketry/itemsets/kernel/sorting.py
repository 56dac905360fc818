"""The keys that order a node's candidates, and a sort without branches that a CPU would mispredict."""

from basketry.core.native.jit import popcount, step
from basketry.core.native.pointers import Int64s
from basketry.core.native.vectors import VECTOR_WORDS, below, load, splat, store
from basketry.itemsets.kernel.state import Walk, fill

_RANKED_UP_TO = 96
_LARGEST = 2**63 - 1


@step
def key_of(turn: int, place: int) -> int:
    """A key that sorts by the turn, which is below 2^31, and then by the place."""
    return turn << 32 | place


@step
def place_of(key: int) -> int:
    return key & 0xFFFFFFFF


@step
def sort_keys(walk: Walk, size: int) -> Int64s:
    """`walk.keys[:size]`, ascending."""
    keys, out = walk.keys, walk.sorted
    if size <= 2:
        out[0], out[size - 1] = min(keys[0], keys[size - 1]), max(keys[0], keys[size - 1])
    elif size <= _RANKED_UP_TO:
        store(keys, size, splat(_LARGEST))
        for k in range(size):
            key, rank = splat(keys[k]), 0
            for at in range(0, size, VECTOR_WORDS):
                rank += popcount(below(load(keys, at), key))
            out[rank] = keys[k]
    else:
        return _by_radix(keys, out, size, walk.buckets)
    return out


@step
def _by_radix(keys: Int64s, out: Int64s, size: int, buckets: Int64s) -> Int64s:
    varying = 0
    for k in range(size):
        varying |= keys[k] ^ keys[0]
    for shift in range(0, 64, 8):
        if varying >> shift & 255:
            fill(buckets, 256, 0)
            for k in range(size):
                buckets[keys[k] >> shift & 255] += 1
            start = 0
            for digit in range(256):
                start, buckets[digit] = start + buckets[digit], start
            for k in range(size):
                digit = keys[k] >> shift & 255
                out[buckets[digit]] = keys[k]
                buckets[digit] += 1
            keys, out = out, keys
    return keys
