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


def closed_sets(baskets, min_count, weights=None):
    """Closed sets as intersections of baskets, for inputs with too many items to try every subset."""
    weighted = list(zip(map(frozenset, baskets), weights or [1] * len(baskets), strict=True))
    meets = set()
    for basket, weight in weighted:
        if weight:
            meets |= {basket, *(basket & other for other in meets)}
    counts = {meet: sum(weight for basket, weight in weighted if meet <= basket) for meet in meets if meet}
    return {tuple(sorted(meet)): count for meet, count in counts.items() if count >= min_count}


def levelwise(baskets, min_count, kind, weights=None):
    """The same answer as `itemsets`, by growing frequent sets one item at a time: for many items and few answers."""
    weights = weights or [1] * len(baskets)
    holders = {}
    for row, basket in enumerate(baskets):
        for item in basket if weights[row] else ():
            holders.setdefault(item, set()).add(row)
    frequent, rare, level = {}, {}, {(item,): rows for item, rows in holders.items()}
    while level:
        families = {}
        for own, rows in sorted(level.items()):
            count = sum(weights[row] for row in rows)
            (frequent if count >= min_count else rare)[own] = count
            if count >= min_count:
                families.setdefault(own[:-1], []).append(own)
        joined = ((*a, b[-1]) for family in families.values() for a, b in combinations(family, 2))
        level = {
            own: level[own[:-1]] & holders[own[-1]]
            for own in joined
            if all(subset in frequent for subset in combinations(own, len(own) - 1))
        }
    steps = [(subset, own) for own in frequent if len(own) > 1 for subset in combinations(own, len(own) - 1)]
    left_out = {
        "closed": {subset for subset, own in steps if frequent[subset] == frequent[own]},
        "maximal": {subset for subset, _ in steps},
        "generators": {own for subset, own in steps if frequent[subset] == frequent[own]},
    }.get(kind, ())
    return rare if kind == "rare" else {own: count for own, count in frequent.items() if own not in left_out}
