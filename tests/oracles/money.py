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


def lifted(basket, parents):
    """A basket of items and their values, with each ancestor and the sum of its items' values."""
    found = defaultdict(Fraction)
    for item, value in basket.items():
        for own in (item, *ancestors(item, parents)):
            found[own] += value
    return dict(found)


def ancestors(item, parents):
    return [parents[item], *ancestors(parents[item], parents)] if item in parents else []


def across_levels(counts, parents, min_count, kind):
    """Sets without an item and its ancestor, from the count of every set. A set is narrowed by adding an item, or
    by putting a descendant in an item's place."""
    allowed = {own: n for own, n in counts.items() if not any(up in own for i in own for up in ancestors(i, parents))}
    items = max(counts, key=len)

    def qualifies(own):
        narrower = [{*own, item} - set(ancestors(item, parents)) for item in items if item not in own]
        above = [allowed[key] for key in (tuple(sorted(other)) for other in narrower) if key in allowed]
        below = [allowed[own[:k] + own[k + 1 :]] for k in range(len(own)) if len(own) > 1]
        if kind == "rare":
            return allowed[own] < min_count and all(count >= min_count for count in below)
        tests = {
            "all": True,
            "closed": allowed[own] not in above,
            "maximal": all(count < min_count for count in above),
            "generators": allowed[own] not in below,
        }
        return allowed[own] >= min_count and tests[kind]

    return {own: count for own, count in allowed.items() if own and qualifies(own)}
