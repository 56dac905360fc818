"""Co-occurrence counts of very long baskets, by the sieve."""

from collections.abc import Iterator

import numpy as np

from basketry.core.mining.pair_matrix.kernel import Matrix, buffer, is_full
from basketry.core.mining.pair_matrix.sieve import Sieve, count_later
from basketry.core.model.rows import Rows
from basketry.core.native.bits import ONE
from basketry.core.native.jit import bare, lowest_bit, u

_WORDS_PER_PAUSE = 100_000_000


def count_band(table: np.ndarray, weights: np.ndarray, holders: Rows, band: range, min_count: int) -> Iterator[Matrix]:
    """The cells of some consecutive rows of the matrix that reach `min_count`."""
    sieve, out, item = Sieve.of(table, weights), buffer(holders.size), band.start
    while item < band.stop:
        item, size = _count(table, weights, holders, sieve, item, band.stop, min_count, out)
        yield out.first(size)


@bare
def _count(
    table: np.ndarray, weights: np.ndarray, holders: Rows, sieve: Sieve, item: int, stop: int, floor: int, out: Matrix
) -> tuple[int, int]:
    size = work = 0
    while item < stop and not is_full(size) and work < _WORDS_PER_PAUSE:
        live = holders.items[holders.offsets[item] : holders.offsets[item + 1]]
        planes, words = count_later(table, weights, sieve, live, item, floor)
        for place in sieve.places[:words]:
            word = sieve.mask[place]
            while word:
                lane, count = lowest_bit(word), np.int64(0)
                for p in range(planes):
                    count += np.int64(sieve.planes[p, place] >> np.uint64(lane) & ONE) << p
                out.a[u(size)], out.b[u(size)], out.counts[u(size)] = item, 64 * place + lane, count
                size += 64 * place + lane != item
                word &= word - ONE
        item, work = item + 1, work + len(live) * len(sieve.mask)
    return item, size
