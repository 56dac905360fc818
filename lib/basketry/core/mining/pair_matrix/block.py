"""Baskets that one task counts together: by their lists, or if they are very long, by the sieve."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.mining.pair_matrix.kernel import Holders, Matrix, buffer, count_band, is_full
from basketry.core.mining.pair_matrix.sieve import Sieve, count_later, table_of
from basketry.core.model.rows import Rows
from basketry.core.native.bits import ONE
from basketry.core.native.jit import bare, lowest_bit, u

_WORDS_PER_PAUSE = 100_000_000


class Block(NamedTuple):
    rows: Rows
    width: int
    table: np.ndarray
    """The rows as bitsets, if the sieve suits them."""

    @staticmethod
    def of(rows: Rows, width: int) -> "Block":
        return Block(rows, width, table_of(rows, width))

    def counter(self, span: range) -> Callable[[range, int], Iterator[Matrix]]:
        """A function that gives the cells that reach a count, of any band of the matrix's rows within `span`."""
        if len(self.table):
            return partial(self._sieved, self.rows.transpose(self.width))
        return partial(count_band, self.rows, Holders.of(self.rows, span), self.width)

    def _sieved(self, holders: Rows, band: range, min_count: int) -> Iterator[Matrix]:
        sieve, out, item = Sieve.of(self.table, self.rows.weights), buffer(self.width), band.start
        while item < band.stop:
            item, size = _count(self.table, self.rows.weights, holders, sieve, item, band.stop, min_count, out)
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
                position, count = lowest_bit(word), np.int64(0)
                for p in range(planes):
                    count += np.int64(sieve.planes[p, place] >> np.uint64(position) & ONE) << p
                out.a[u(size)], out.b[u(size)], out.counts[u(size)] = item, 64 * place + position, count
                size += 64 * place + position != item
                word &= word - ONE
        item, work = item + 1, work + len(live) * len(sieve.mask)
    return item, size
