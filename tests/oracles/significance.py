"""Expected counts and exact tails within bands of basket size, from their definitions."""

import math
from collections import Counter
from functools import cache


@cache
def band(size):
    """The first size of a size's band."""
    first = 0
    while (following := first + (1 if first < 16 else max(math.isqrt(first), first // 32))) <= size:
        first = following
    return first


def by_band(baskets, items):
    """`baskets` is a list of (set, weight, size)."""
    counts = Counter()
    for basket, weight, size in baskets:
        if basket.issuperset(items):
            counts[band(size)] += weight
    return counts


def tables(baskets, left, right):
    """The margins and the total of each band whose baskets can hold both sides."""
    xs, ys, totals = (by_band(baskets, items) for items in (left, right, ()))
    return [
        (xs[first], ys[first], total) for first, total in totals.items() if first >= min(len(left) + len(right), 16)
    ]


def expected(baskets, left, right):
    return sum(x * y / total for x, y, total in tables(baskets, left, right))


def log_tail(count, margins):
    """The logarithm of the chance of `count` or more meetings, in whole numbers until the last step."""
    ways = Counter({0: 1})
    for x, y, total in margins:
        own, before, ways = (
            [math.comb(x, k) * math.comb(total - x, y - k) for k in range(min(x, y) + 1)],
            ways,
            Counter(),
        )
        for met, many in before.items():
            for k, more in enumerate(own):
                ways[met + k] += many * more
    return math.log(sum(many for met, many in ways.items() if met >= count)) - math.log(sum(ways.values()))
