"""Uncertain itemsets by their definitions, in exact fractions. A basket maps each item to its probability."""

from fractions import Fraction
from itertools import combinations
from math import prod


def expected_counts(baskets, weights):
    items = sorted(set().union(*baskets))
    exact = [{item: Fraction(str(chance)) for item, chance in basket.items()} for basket in baskets]
    return {
        own: sum(w * prod(b[item] for item in own) for b, w in zip(exact, weights, strict=True) if b.keys() >= {*own})
        for size in range(1, len(items) + 1)
        for own in combinations(items, size)
    }


def itemsets(baskets, threshold, kind, weights=None):
    counts = expected_counts(baskets, weights or [1] * len(baskets))
    frequent = {own: count for own, count in counts.items() if count >= threshold and count}

    def qualifies(own):
        above = [count for other, count in frequent.items() if {*own} < {*other}]
        return {"all": True, "closed": frequent[own] not in above, "maximal": not above}[kind]

    return {own: float(count) for own, count in frequent.items() if qualifies(own)}
