"""Whole answers against brute force."""

import random

import pytest

import basketry
from tests.itemsets.support import KINDS, SHUFFLED, found, random_weights, shop, survey, weighted
from tests.oracles.itemsets import closed_sets, itemsets, levelwise
from tests.support.baskets import random_baskets


def random_filters(seed, items):
    rng = random.Random(seed)
    named = rng.sample(sorted(items), min(len(items), 3))
    min_size = rng.choice([1, 1, 2, 3])
    return {
        "min_size": min_size,
        "max_size": rng.choice([None, None, min_size, min_size + 2]),
        "require": named[1 : rng.choice([1, 1, 2, 3])],
        "exclude": named[: rng.choice([0, 1])],
    }


def filtered(sets, min_size, max_size, require, exclude):
    sized = ((own, count) for own, count in sets.items() if min_size <= len(own) <= (max_size or len(own)))
    return {own: count for own, count in sized if set(require) <= set(own)}


def check(lake, oracle, baskets, weights, kind, min_count, seed, counted=True):
    items = {item for basket, weight in zip(baskets, weights, strict=True) if weight for item in basket}
    filters = random_filters(seed, items) if seed % 3 else random_filters(0, []) | {"min_size": 1, "max_size": None}
    kept = [[item for item in basket if item not in filters["exclude"]] for basket in baskets]
    expected = filtered(oracle(kept, min_count, kind, weights), **filters)
    assert found(lake.itemsets(kind=kind, min_count=min_count, **filters)) == expected, seed
    if counted:
        assert lake.itemsets(kind=kind, min_count=min_count, **filters).count() == len(expected), seed


@pytest.mark.parametrize("memory", [None, SHUFFLED], ids=["shared", "shuffled"])
@pytest.mark.parametrize("kind", KINDS)
def test_equals_brute_force(read, engine, seeds, kind, memory):
    for seed in seeds:
        baskets = random_baskets(seed, most_items=8)
        weights = random_weights(seed, baskets)
        lake = weighted(read, baskets, weights, memory=memory)
        check(lake, itemsets, baskets, weights, kind, 1 + seed % 5, seed, counted=engine == "local")


def test_the_oracles_agree():
    for seed in range(12):
        baskets = random_baskets(seed, most_items=7)
        weights = random_weights(seed, baskets)
        assert closed_sets(baskets, 3, weights) == itemsets(baskets, 3, "closed", weights)
        for kind in KINDS:
            assert levelwise(baskets, 3, kind, weights) == itemsets(baskets, 3, kind, weights)


@pytest.mark.parametrize("kind", KINDS)
def test_sparse_baskets(kind):
    for seed in range(4):
        baskets = shop(seed, 1500, 500 if kind != "rare" else 150, 6)
        weights = [min(weight, 4) for weight in random_weights(seed, baskets)]
        lake = weighted(basketry.read, baskets, weights, memory="20KB" if seed == 1 else None, threads=2)
        check(lake, levelwise, baskets, weights, kind, 4 + seed, seed)


@pytest.mark.parametrize("kind", KINDS)
def test_dense_baskets(kind):
    for seed in range(6):
        baskets = survey(seed, [70, 300, 1300][seed % 3], 13)
        weights = random_weights(seed, baskets)
        lake = weighted(basketry.read, baskets, weights, threads=2)
        check(lake, levelwise, baskets, weights, kind, sum(weights) // [30, 12][seed % 2], seed)


def test_constraints_filter():
    prices = {item: item % 7 for item in range(500)}
    for seed in range(12):
        baskets = [random_baskets(seed), shop(seed, 300, 200, 6), survey(seed, 150, 10)][seed % 3]
        a, b = random.Random(seed).sample(sorted({item for basket in baskets[:3] for item in basket}), 2)
        constraints = {
            "sum(value) <= 9": lambda own: sum(map(prices.get, own)) <= 9,
            "sum(value) >= 8 and count(value > 4) <= 1": lambda own: (
                sum(map(prices.get, own)) >= 8 and sum(prices[item] > 4 for item in own) <= 1
            ),
            f"has({a}) and not has({b})": lambda own, a=a, b=b: a in own and b not in own,
            f"has({a}) or has({b})": lambda own, a=a, b=b: a in own or b in own,
        }
        lake = basketry.read(baskets)
        for kind in KINDS:
            sets = levelwise(baskets, 3, kind)
            for text, holds in constraints.items():
                expected = {own: count for own, count in sets.items() if holds(own)}
                result = lake.itemsets(kind=kind, min_count=3, constraint=text, attributes=prices)
                assert result.count() == len(expected), (seed, kind, text)
                assert found(result) == expected, (seed, kind, text)


def test_top(read, seeds):
    for seed in seeds:
        baskets = random_baskets(seed, most_items=12, most_baskets=80)
        most, min_size, min_count = 1 + seed * 7 % 50, 1 + seed % 4, [None, None, 5][seed % 3]
        sets = [pair for pair in closed_sets(baskets, min_count or 1).items() if len(pair[0]) >= min_size]
        result = read(baskets).itemsets(top=most, min_size=min_size, min_count=min_count)
        assert list(found(result).items()) == sorted(sets, key=lambda pair: (-pair[1], pair[0]))[:most], seed
