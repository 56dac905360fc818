from collections import Counter
from itertools import combinations


def pair_counts(baskets, min_count, weights=None):
    counts = Counter()
    for basket, weight in zip(baskets, weights or [1] * len(baskets), strict=True):
        for pair in combinations(sorted(set(basket)), 2):
            counts[pair] += weight
    return {pair: count for pair, count in counts.items() if count >= min_count}


def top_per_item(counts, most):
    """For items that are numbers."""
    kept = {}
    for item in {item for pair in counts for item in pair}:
        own = sorted((pair for pair in counts if item in pair), key=lambda pair: (-counts[pair], sum(pair)))
        kept |= {pair: counts[pair] for pair in own[:most]}
    return kept
