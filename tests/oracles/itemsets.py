"""Itemsets by their definitions, over every subset of the items."""

from itertools import combinations


def supports(baskets, weights=None):
    """The count of every itemset, the empty one included, as a sorted tuple."""
    weighted = list(zip(map(set, baskets), weights or [1] * len(baskets), strict=True))
    items = sorted(set().union(*(basket for basket, weight in weighted if weight)))
    subsets = (subset for size in range(len(items) + 1) for subset in combinations(items, size))
    return {subset: sum(weight for basket, weight in weighted if basket.issuperset(subset)) for subset in subsets}


def itemsets(baskets, min_count, kind, weights=None):
    counts = supports(baskets, weights)
    items = max(counts, key=len)

    def qualifies(own):
        above = [counts[tuple(sorted((*own, item)))] for item in items if item not in own]
        below = [counts[subset] for subset in combinations(own, len(own) - 1) if subset]
        if kind == "rare":
            return counts[own] < min_count and all(count >= min_count for count in below)
        tests = {
            "all": True,
            "closed": counts[own] not in above,
            "maximal": all(count < min_count for count in above),
            "generators": counts[own] not in below,
        }
        return counts[own] >= min_count and tests[kind]

    return {own: count for own, count in counts.items() if own and qualifies(own)}
