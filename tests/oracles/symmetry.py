"""Symmetries by trying every permutation. A permutation is a dict from item to item."""

from collections import Counter
from itertools import permutations


def symmetries(baskets, weights=None):
    bag = Counter()
    for basket, weight in zip(baskets, weights or [1] * len(baskets), strict=True):
        bag[frozenset(basket)] += weight
    items = sorted(set().union(*bag))
    mappings = (dict(zip(items, images, strict=True)) for images in permutations(items))
    return [to for to in mappings if all(bag[frozenset(map(to.get, basket))] == n for basket, n in bag.items())]


def interchangeable(group):
    swaps = [moved for to in group if len(moved := {item for item in to if to[item] != item}) == 2]
    return sorted({tuple(sorted(set().union(*(other for other in swaps if other & swap)))) for swap in swaps})


def generated(generators, items):
    """The images of the items under every product of the generators."""
    seen = {tuple(items)}
    queue = list(seen)
    for images in queue:
        fresh = {tuple(to.get(item, item) for item in images) for to in generators} - seen
        seen |= fresh
        queue += fresh
    return seen


def orbit(itemset, group):
    return frozenset(tuple(sorted(map(to.get, itemset))) for to in group)
