"""Each item's strongest partners, from a stream of the pair matrix's cells."""

from typing import NamedTuple

import numpy as np

from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.native.jit import bare, step, u
from basketry.related.heaps import Heaps, offer


class Strength(NamedTuple):
    """A partner's key is the pair's count, or its square, over the partner's divisor.

    That is one division of whole numbers, so equal measures get equal keys.
    """

    squared: bool
    divisors: np.ndarray  # float64
    codes: np.ndarray  # int32
    """The code of the item at each place. Cells and heaps go by place, and partners are codes."""

    def offer(self, heaps: Heaps, cells: Matrix) -> None:
        """Offer `b` to the heap of `a`, with the count as its note."""
        _offer(self, heaps, cells)

    def offer_both_ways(self, heaps: Heaps, cells: Matrix) -> None:
        self.offer(heaps, cells)
        self.offer(heaps, Matrix(cells.b, cells.a, cells.counts))


@step
def key_of(strength: Strength, partner: int, count: int) -> float:
    both = np.float64(count)
    return float((both * both if strength.squared else both) / strength.divisors[u(partner)])


@bare
def _offer(strength: Strength, heaps: Heaps, cells: Matrix) -> None:
    for cell in range(len(cells.a) - 1, -1, -1):  # The common items come last, and they raise the bars soonest.
        a, b, count = cells.a[u(cell)], cells.b[u(cell)], cells.counts[u(cell)]
        key = key_of(strength, b, count)
        if key >= heaps.bars[u(a)]:
            offer(heaps, a, key, strength.codes[u(b)], count)
