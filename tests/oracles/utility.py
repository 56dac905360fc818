"""Sets of high value by their definitions. A basket maps each item to its value."""

from itertools import combinations


def itemsets(baskets, kind, weights=None, ancestors=None):
    """The count and the value of every set of a kind that occurs.

    In a hierarchy the baskets hold the `ancestors` of their items too. No set holds one of those with its item, but
    that item stands for it in the test of closedness.
    """
    weighted, ancestors = list(zip(baskets, weights or [1] * len(baskets), strict=True)), ancestors or {}
    found = {}
    for own in {own for b, w in weighted if w for size in range(len(b)) for own in combinations(sorted(b), size + 1)}:
        holders = [(basket, weight) for basket, weight in weighted if weight and basket.keys() >= {*own}]
        implied = {ancestor for item in own for ancestor in ancestors.get(item, ())}
        shared = set.intersection(*(set(basket) for basket, _ in holders))
        if not implied & {*own} and (kind == "all" or shared <= {*own} | implied):
            value = sum(weight * basket[item] for basket, weight in holders for item in own)
            found[own] = sum(weight for _, weight in holders), value
    return found


def best(sets, most):
    """The most valuable first, and equals by their items."""
    return sorted(sets.items(), key=lambda entry: (-entry[1][1], entry[0]))[:most]
