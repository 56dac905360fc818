"""For each basket, the best offer of each item that it lacks.

Once a basket has `k` items, the worst of their offers is a bar, and no list or branch that starts past it is read.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, step, u
from basketry.recommend.trie import Book

_ROWS = 1 << 16
_WORK_PER_PAUSE = 10_000_000
_HELD, _UNSEEN = -1, 0x7FFFFFFF


class Picks(NamedTuple):
    """Recommendations, by basket and then by rank, which starts at 1."""

    baskets: np.ndarray
    ranks: np.ndarray
    offers: np.ndarray


def picks_for(book: Book, baskets: Rows, k: int) -> Iterator[Picks]:
    width = len(book.trie.roots)
    k = min(k, width)
    best, leading = np.full(width, _UNSEEN, np.int32), np.empty(2 * k, np.int32)
    out = Picks(*(np.empty(_ROWS + k, np.int32) for _ in Picks._fields))
    row = 0
    while row < baskets.size:
        row, size = _match(book, baskets, row, k, best, leading, out)
        yield Picks(*(column[:size].copy() for column in out))


@bare
def _match(
    book: Book, baskets: Rows, row: int, k: int, best: np.ndarray, leading: np.ndarray, out: Picks
) -> tuple[int, int]:
    """`best` is each item's best offer, or `_HELD`; the items that have one are `leading[:count]`."""
    trie, size, work = book.trie, 0, 0
    while row < len(baskets.weights) and size < _ROWS and work < _WORK_PER_PAUSE:
        start, stop = baskets.offsets[row], baskets.offsets[row + 1]
        for p in range(start, stop):
            best[u(baskets.items[u(p)])] = _HELD
        count, bar = _consider(book, 0, k, best, leading, 0, len(book.items))
        for p in range(start, stop):
            node = trie.roots[u(baskets.items[u(p)])]
            end = trie.after[u(node)] if node else 0
            while node < end:
                work += 1
                if best[u(trie.items[u(node)])] == _HELD and trie.best[u(node)] < bar:
                    count, bar = _consider(book, node, k, best, leading, count, bar)
                    node += 1
                else:
                    node = trie.after[u(node)]
        for rank in range(_cut(best, leading, count, k)):
            out.baskets[u(size)], out.ranks[u(size)], out.offers[u(size)] = row, rank + 1, best[u(leading[rank])]
            best[u(leading[rank])] = _UNSEEN
            size += 1
        for p in range(start, stop):
            best[u(baskets.items[u(p)])] = _UNSEEN
        row += 1
    return row, size


@step
def _consider(
    book: Book, node: int, k: int, best: np.ndarray, leading: np.ndarray, count: int, bar: int
) -> tuple[int, int]:
    for p in range(book.offers.offsets[u(node)], book.offers.offsets[u(node + 1)]):
        offer = book.offers.items[u(p)]
        if offer >= bar:
            break
        item = u(book.items[u(offer)])
        if offer < best[item]:
            leading[u(count)] = item
            count += best[item] == _UNSEEN
            best[item] = offer
            if count == 2 * k:
                count = _cut(best, leading, count, k)
                bar = best[u(leading[k - 1])]
    return count, bar


@step
def _cut(best: np.ndarray, leading: np.ndarray, count: int, k: int) -> int:
    """Sort the leading items by their offers, and forget all but `k`. Returns how many are left."""
    gap = 1
    while 9 * gap < count:
        gap = 3 * gap + 1
    while gap:
        for place in range(gap, count):
            item, at = leading[u(place)], place
            while at >= gap and best[u(leading[u(at - gap)])] > best[u(item)]:
                leading[u(at)] = leading[u(at - gap)]
                at -= gap
            leading[u(at)] = item
        gap //= 3
    for place in range(k, count):
        best[u(leading[u(place)])] = _UNSEEN
    return min(count, k)
