"""The commonest sets of one size, and the best weakest pair, by trying everything."""

from collections import Counter
from itertools import combinations


def top(baskets, size, k, weights=None, keep=lambda items: True):
    counts = Counter()
    for basket, weight in zip(baskets, weights or [1] * len(baskets), strict=True):
        for items in combinations(sorted(set(basket)), size):
            counts[items] += weight
    found = [(items, count) for items, count in counts.items() if count and keep(items)]
    return sorted(found, key=lambda pair: (-pair[1], pair[0]))[:k]


def has_clique(edges, size):
    later = {}
    for a, b in edges:
        later.setdefault(min(a, b), set()).add(max(a, b))

    def extends(candidates, needed):
        if needed == 0 or len(candidates) < needed:
            return needed == 0
        return any(extends(candidates & later.get(vertex, set()), needed - 1) for vertex in candidates)

    return any(extends(neighbours, size - 1) for neighbours in later.values())


def is_best_weakest_pair(pairs, size, value):
    """Whether some `size` items have all their pairs counted `value` times, and none more often."""
    reaching, passing = ([pair for pair, count in pairs.items() if count >= least] for least in (value, value + 1))
    return has_clique(reaching, size) and not has_clique(passing, size)
