"""Rules and recommendations by their definitions."""

from fractions import Fraction
from itertools import combinations
from math import comb

from tests.oracles.itemsets import itemsets, supports


def rules(baskets, min_count, min_confidence, all_rules=False, weights=None):
    """For each (antecedent, consequent), the counts of both together, of the antecedent and of the consequent."""
    counts, generators = supports(baskets, weights), itemsets(baskets, min_count, "generators", weights)
    found = {}
    for whole, count in itemsets(baskets, min_count, "all" if all_rules else "closed", weights).items():
        for left in (left for size in range(1, len(whole)) for left in combinations(whole, size)):
            right = tuple(item for item in whole if item not in left)
            if (all_rules or left in generators) and Fraction(count, counts[left]) >= Fraction(str(min_confidence)):
                found[left, right] = count, counts[left], counts[right]
    return found


def improvement(counts, total, left, right):
    """Over every simpler rule. `counts` has the count of each sorted set."""

    def confidence(part):
        return Fraction(counts[tuple(sorted(part + right))], counts[part] if part else total)

    return confidence(left) - max(confidence(part) for size in range(len(left)) for part in combinations(left, size))


def fisher(both, left, right, total):
    ways = sum(comb(right, k) * comb(total - right, left - k) for k in range(both, min(left, right) + 1))
    return ways / comb(total, left)


def recommend(basket, scored, k):
    """From (antecedent, consequent, score, count) to (item, score, antecedent, consequent), best first."""
    offers = sorted(
        (-score, -count, item, len(left), left, right)
        for left, right, score, count in scored
        for item in right
        if set(left) <= set(basket) and item not in basket
    )
    best = {}
    for score, _, item, _, left, right in offers:
        best.setdefault(item, (item, -score, left, right))
    return list(best.values())[:k]


def unimplied(found):
    """The rules that no other implies: one with the same counts, which asks for no more and promises no less."""

    def implies(rule, other):
        return found[rule][:2] == found[other][:2] and set(rule[0]) <= set(other[0]) and set(rule[1]) >= set(other[1])

    return {rule: counts for rule, counts in found.items() if not any(implies(o, rule) for o in found if o != rule)}
