"""A few long baskets: thousands of items, which lie in few different sets of baskets."""

import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import basketry
from basketry.core.mining.request import Request
from basketry.core.mining.shards import Shard
from basketry.core.model.rows import Rows, offsets_of
from basketry.itemsets import twins
from basketry.itemsets.kernel.tree import FINISHED
from basketry.itemsets.walker import Branch, Root, Walker
from tests.itemsets.support import found, random_weights, weighted
from tests.itemsets.test_kinds import check
from tests.oracles.itemsets import closed_sets, itemsets
from tests.oracles.top import top


def long_baskets(seed, length, count=6):
    rng = random.Random(seed)
    return [sorted(rng.sample(range(2 * length), length)) for _ in range(count)]


def with_twins(seed, items):
    """Every item has the baskets of one of four patterns."""
    rng = random.Random(seed)
    patterns = [{rng.randrange(5), *rng.sample(range(5), rng.randint(0, 4))} for _ in range(4)]
    own = rng.choices(patterns, k=items)
    return [basket for row in range(5) if (basket := [item for item in range(items) if row in own[item]])]


def generators(baskets):
    """Of five baskets or fewer, so that none has over four items."""
    counts = Counter(own for basket in baskets for size in range(1, 5) for own in combinations(basket, size))
    return {own: n for own, n in counts.items() if all(counts[less] != n for less in combinations(own, len(own) - 1))}


@pytest.fixture
def always_long(monkeypatch):
    monkeypatch.setattr(twins, "LONG_BASKET", 1)


@pytest.mark.parametrize("short", [0, 200])
def test_closed_and_maximal_sets_equal_brute_force(short):
    for seed in range(4):
        baskets = long_baskets(seed, 600) + [random.Random(k).sample(range(1200), 2) for k in range(short)]
        weights = random_weights(seed, baskets)
        lake, closed = weighted(basketry.read, baskets, weights, threads=2), closed_sets(baskets, 2, weights)
        assert found(lake.itemsets(min_count=2)) == found(lake.itemsets(min_count=2, limit=10**6)) == closed
        sets = list(map(set, closed))
        maximal = {own: count for own, count in closed.items() if not any(map(set(own).__lt__, sets))}
        assert found(lake.itemsets(min_count=2, kind="maximal")) == maximal


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_the_work_is_linear_in_the_items(kind, in_order):
    baskets = long_baskets(0, 30_000)
    rows = Rows.of(offsets_of(np.array(list(map(len, baskets)))), np.concatenate(baskets))
    rows = rows.recode(np.argsort(np.argsort(rows.item_counts(60_000), kind="stable")))
    prefixes = range(60_000)
    walker = Walker(
        Root.of(Shard(rows, 60_000, prefixes)), Request(kind, 1, 1, 60_000, count_only=True), prefixes, in_order
    )
    walker.start(Branch((), prefixes))
    assert walker.advance(2_000 * len(prefixes)) == FINISHED  # A survey for each prefix would take 12,000.
    assert walker.take_count() == {"closed": 63, "maximal": 6}[kind]


@pytest.mark.usefixtures("always_long")
def test_generators_equal_brute_force(read, seeds):
    for seed in seeds:
        baskets = with_twins(seed, 11)
        weights = random_weights(seed, baskets)
        check(weighted(read, baskets, weights), itemsets, baskets, weights, "generators", 1 + seed % 2, seed)


@pytest.mark.usefixtures("always_long")
def test_constraints_tell_twins_apart():
    odd = {item: item % 2 for item in range(20)}
    for seed in range(10):
        baskets = with_twins(seed, 20)
        lake, options = basketry.read(baskets), {"constraint": "sum(value) == 1", "attributes": odd}
        every = generators(baskets)
        expected = {own: count for own, count in every.items() if sum(map(odd.get, own)) == 1}
        assert found(lake.itemsets(kind="generators", min_count=1, **options)) == expected
        best = lake.top(size=3, k=2, **options)
        assert list(found(best).items()) == top(baskets, 3, 2, keep=lambda own: sum(map(odd.get, own)) == 1)


def test_generators_of_long_baskets_are_counted_by_their_classes():
    a, b = map(set, long_baskets(0, 100_000, 2))
    lake = basketry.read([sorted(a), sorted(b)])
    assert lake.itemsets(kind="generators", min_count=1).count() == len(a | b)
    lake = basketry.read([[item for item in range(90_000) if item % 3 != lacking] for lacking in range(3)])
    assert lake.itemsets(kind="generators", min_count=1, count=True).count() == 90_000 + 3 * 30_000**2


@pytest.mark.usefixtures("always_long")
def test_top_equals_brute_force(read, seeds):
    for seed in seeds:
        baskets, size, k = with_twins(seed, 24), 1 + seed % 3, 1 + seed % 4
        assert list(found(read(baskets).top(size=size, k=k)).items()) == top(baskets, size, k), seed
