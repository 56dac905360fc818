"""Counts on two sides, and the items that changed, by their definitions."""

from fractions import Fraction

from tests.oracles.rules import fisher


def count(side, items):
    """A side is a list of (basket, weight)."""
    return sum(weight for basket, weight in side if set(items) <= set(basket))


def changed_items(base, against, fdr, k):
    """(item, base count, other count, q-value), surest first. Items get a quarter of the rate."""
    items = sorted({item for basket, _ in base + against for item in basket})
    totals, tested, listed = [count(side, ()) for side in (base, against)], [], []
    for item in items:
        counts = [count(side, [item]) for side in (base, against)]
        higher = int(Fraction(counts[1], totals[1]) > Fraction(counts[0], totals[0]))
        tested.append((fisher(counts[higher], sum(counts), totals[higher], sum(totals)), item, *counts))
    for p, *row in sorted(tested):
        if len(listed) < k and (q := 8 * len(items) * p / (len(listed) + 1)) <= fdr:
            listed.append((*row, q))
    return listed
