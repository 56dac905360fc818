"""Companions, suggestions and their scores, from dense matrices and plain loops."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import permutations

import numpy as np


def similar(baskets, model, k, min_count=1):
    """Rows of (item, rank, related, score, count, item_count, related_count)."""
    counts = Counter(item for basket in baskets for item in set(basket))
    both, partners = Counter(pair for basket in baskets for pair in permutations(set(basket), 2)), defaultdict(list)
    for (a, b), count in both.items():
        exact = {
            "cosine": Fraction(count**2, counts[a] * counts[b]),
            "confidence": Fraction(count, counts[a]),
            "lift": Fraction(count * len(baskets), counts[a] * counts[b]),
        }[model]
        if count >= min_count:
            partners[a].append((-exact, b))
    return [
        (a, rank, b, float(np.sqrt(float(-key)) if model == "cosine" else -key), both[a, b], counts[a], counts[b])
        for a in sorted(partners)
        for rank, (key, b) in enumerate(sorted(partners[a])[:k], 1)
    ]


def gram(baskets):
    """The items, and the sums over the baskets of each pair. A basket weighs 1 / sqrt(size), to the nearest 1/1024."""
    items = sorted({item for basket in baskets for item in basket})
    table = np.array([[item in basket for item in items] for basket in baskets], float).reshape(len(baskets), -1)
    weights = np.rint(1024 / np.sqrt(np.maximum(table.sum(axis=1), 1))) / 1024
    return items, table.T @ (table * weights[:, None])


def whole_ease(baskets, penalty):
    """Each pair's weight, by the dense inverse."""
    items, matrix = gram(baskets)
    inverse = np.linalg.inv(matrix + np.diag(penalty + np.sqrt(np.diag(matrix))))
    return {(items[i], items[j]): -inverse[i, j] / inverse[j, j] for i, j in permutations(range(len(items)), 2)}


def local_ease(baskets, penalty, blend, neighbours=160, longest=None):
    """Each item is regressed on its nearest. Of its pairs with heavier items, only the `longest` strongest count."""
    items, matrix = gram(baskets)
    order = np.argsort(np.diag(matrix), kind="stable")
    items, matrix = [items[i] for i in order], matrix[np.ix_(order, order)]
    diagonal, places = np.diag(matrix).copy(), range(len(items))

    def strongest(i, others):
        return sorted((j for j in others if matrix[i, j]), key=lambda j: (-(matrix[i, j] ** 2) / (diagonal[j] + 30), j))

    for i in places if longest else ():
        for j in strongest(i, places[i + 1 :])[longest:]:
            matrix[i, j] = matrix[j, i] = 0
    near = [strongest(i, (j for j in places if j != i))[:neighbours] for i in places]
    matrix += np.diag(penalty + np.sqrt(diagonal))
    fits = [np.linalg.solve(matrix[np.ix_(near[i], near[i])], matrix[near[i], i]) for i in places]
    left = [matrix[i, i] - fits[i] @ matrix[near[i], i] for i in places]
    estimates = defaultdict(list)
    for i in places:
        for j, coefficient in zip(near[i], fits[i], strict=True):
            estimates[i, j].append(coefficient * left[j] / left[i])
            estimates[j, i].append(coefficient)
    return {
        (items[i], items[j]): (1 - blend) * np.mean(own) + blend * matrix[i, j] / diagonal[i]
        for (i, j), own in estimates.items()
    }


def suggest(rows, cart, k, exclude=()):
    """(item, score, because) from rows of a table of companions."""
    totals, causes = defaultdict(float), defaultdict(list)
    for row in sorted(rows, key=lambda row: row["item"]):
        if row["item"] in cart and row["related"] not in cart and row["related"] not in exclude:
            totals[row["related"]] += row["score"]
            causes[row["related"]].append((-row["score"], row["item"]))
    return [(item, totals[item], min(causes[item])[1]) for item in sorted(totals, key=lambda i: (-totals[i], i))[:k]]


def best_sellers(baskets, cart, k, among=None):
    counts = Counter(item for basket in baskets for item in set(basket) if among is None or item in among)
    return sorted(counts.keys() - set(cart), key=lambda item: (-counts[item], item))[:k]


def hidden_items(baskets, seed):
    """(cart, hidden) for each basket of two items or more. Items draw numbers in order, and their sum picks one."""
    items = sorted({item for basket in baskets for item in basket})
    lots = dict(zip(items, np.random.PCG64(seed).random_raw(len(items)).tolist(), strict=True))
    for basket in (sorted(set(basket)) for basket in baskets if len(set(basket)) > 1):
        hidden = basket[sum(map(lots.get, basket)) % 2**63 % len(basket)]
        yield [item for item in basket if item != hidden], hidden


def scores(quiz, suggested, catalogue):
    """(baskets, hit rate, reciprocal rank, coverage) of a function from a cart to its list of items."""
    lists = [(suggested(cart), hidden) for cart, hidden in quiz]
    ranks = [own.index(hidden) + 1 for own, hidden in lists if hidden in own]
    coverage = len({item for own, _ in lists for item in own}) / catalogue
    return len(lists), len(ranks) / len(lists), sum(1 / rank for rank in ranks) / len(lists), coverage
