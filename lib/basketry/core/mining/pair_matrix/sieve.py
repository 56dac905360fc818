"""A short cut for very long baskets: count a prefix's later items 64 at a time, and copy out the few that matter.

The counts are bit-sliced: plane `p` holds bit `p` of every item's count, so baskets are added as in a binary adder.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.bits import ALL, NONE, ONE, bits_from
from basketry.core.native.jit import bare, lowest_bit, popcount, step, u

_LEAST_MEAN_LENGTH = 128
_LEAST_DENSITY = 1 / 32
"""At this share of set bits, a table is as large as the lists."""
_ROOM = 1 << 18


class Sieve(NamedTuple):
    """Room for sifting one prefix. `mask` holds the carries, and then the items to keep, in the words `places`."""

    planes: np.ndarray
    summands: np.ndarray
    mask: np.ndarray
    places: np.ndarray
    rows: Rows

    @staticmethod
    def of(table: np.ndarray, weights: np.ndarray) -> "Sieve":
        size, words = table.shape
        rows = Rows(np.zeros(size + 1, np.int64), np.empty(_ROOM if size else 0, np.int32), np.empty(size, np.int64))
        planes = np.empty((int(weights[:size].sum()).bit_length() + 1, words), np.uint64)
        return Sieve(planes, np.empty(size + 4, np.int32), np.empty(words, np.uint64), np.empty(words, np.int64), rows)


def table_of(rows: Rows, width: int) -> np.ndarray:
    """A bitset for each row and then an empty one, or none at all if the rows are too short or sparse for that."""
    if len(rows.items) <= rows.size * max(_LEAST_MEAN_LENGTH, _LEAST_DENSITY * width):
        return np.empty((0, 0), np.uint64)
    return Rows.of(np.append(rows.offsets, len(rows.items)), rows.items).bitsets(width)


@bare
def sift(table: np.ndarray, weights: np.ndarray, sieve: Sieve, live: np.ndarray, prefix: int, floor: int) -> bool:
    """Write the `live` baskets to `sieve.rows`, with the items from `prefix` on that reach `floor` in them.

    If they fit, `live` becomes their new numbers, and the result is true.
    """
    words = count_later(table, weights, sieve, live, prefix, floor)[1]
    out, at = sieve.rows, 0
    for k in range(len(live)):
        for place in sieve.places[:words]:
            word = table[u(live[k]), u(place)] & sieve.mask[u(place)]
            end = at + popcount(word)
            if end >= len(out.items):
                return False
            while True:  # Most words have one bit or none, and a test before the first would be hard to predict.
                out.items[u(at)] = 64 * place + lowest_bit(word)
                at, word = at + 1, word & (word - ONE)
                if word == NONE:
                    break
            at = end
        out.offsets[k + 1], out.weights[k] = at, weights[u(live[k])]
    for k in range(len(live)):
        live[k] = k
    return True


@step
def count_later(
    table: np.ndarray, weights: np.ndarray, sieve: Sieve, live: np.ndarray, prefix: int, floor: int
) -> tuple[int, int]:
    """Count the items from `prefix` on in the `live` baskets. Returns how many planes and places are in use."""
    planes = _add_up(table, weights, sieve, live, prefix >> 6)
    return planes, 0 if floor >> planes else _mask_reaching(sieve, planes, prefix, floor)


@step
def _add_up(table: np.ndarray, weights: np.ndarray, sieve: Sieve, live: np.ndarray, first: int) -> int:
    """Count the items from the word `first` on, for each bit of the weights in turn. Returns the planes in use."""
    total = planes = 0
    for row in live:
        total += weights[u(row)]
    while total >> planes:
        planes += 1
    for p in range(planes):
        for w in range(first, len(sieve.mask)):
            sieve.planes[p, u(w)] = NONE
    for p in range(planes):
        count = 0
        for row in live:
            sieve.summands[u(count)] = row
            count += weights[u(row)] >> p & 1
        for k in range(count, count + 3):
            sieve.summands[k] = len(table) - 1
        for k in range(0, count, 4):
            _add_four(table, sieve, k, first, p, planes)
    return planes


@step
def _add_four(table: np.ndarray, sieve: Sieve, k: int, first: int, lowest: int, planes: int) -> None:
    """Add `summands[k : k + 4]` at a plane. Carry-save adders leave just one carry to ripple upward."""
    rows, carries = sieve.summands, sieve.mask[first:]
    a, b = table[rows[k]][first:], table[rows[k + 1]][first:]
    c, d = table[rows[k + 2]][first:], table[rows[k + 3]][first:]
    ones, twos = sieve.planes[lowest][first:], sieve.planes[lowest + 1][first:]
    for w in range(len(carries)):
        half, early = _full_adder(ones[w], a[w], b[w])
        ones[w], late = _full_adder(half, c[w], d[w])
        twos[w], carries[w] = _full_adder(twos[w], early, late)
    for p in range(lowest + 2, planes):
        plane = sieve.planes[p][first:]
        for w in range(len(carries)):
            plane[w], carries[w] = plane[w] ^ carries[w], plane[w] & carries[w]


@step
def _full_adder(a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    return a ^ b ^ c, (a & b) | (c & (a ^ b))


@step
def _mask_reaching(sieve: Sieve, planes: int, prefix: int, floor: int) -> int:
    """Compare the counts with `floor`, from the lowest bit up. Returns how many words hold an item that reaches it."""
    first, words = prefix >> 6, 0
    mask = sieve.mask[first:]
    for w in range(len(mask)):
        mask[w] = ALL
    for p in range(planes):
        plane = sieve.planes[p][first:]
        for w in range(len(mask)):
            mask[w] = mask[w] & plane[w] if floor >> p & 1 else mask[w] | plane[w]
    mask[0] &= bits_from(prefix)
    for w in range(len(mask)):
        sieve.places[u(words)] = first + w
        words += mask[w] != NONE
    return words
