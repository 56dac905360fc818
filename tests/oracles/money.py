"""Values, returns and categories by brute force, in exact fractions."""

from collections import defaultdict
from fractions import Fraction


def baskets_of(rows):
    """From rows of basket, item, quantity and value: each basket's items that were not returned, with their values."""
    quantities, values = defaultdict(Fraction), defaultdict(Fraction)
    for basket, item, quantity, value in rows:
        quantities[basket, item] += Fraction(quantity)
        values[basket, item] += Fraction(value)
    baskets = defaultdict(dict)
    for (basket, item), quantity in quantities.items():
        if quantity > 0:
            baskets[basket][item] = values[basket, item]
    return dict(baskets)


def worth(items, baskets, weights=None):
    """The count and the value of a set."""
    holders = [key for key, basket in baskets.items() if all(item in basket for item in items)]
    times = weights or dict.fromkeys(holders, 1)
    return sum(times[key] for key in holders), sum(times[key] * baskets[key][item] for key in holders for item in items)
