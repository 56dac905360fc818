"""Prefixes, and pairs, whose baskets are too many for one task."""

import random

import pyarrow as pa
import pytest

import basketry
from basketry.core.mining import memory, shards, stems
from tests.itemsets.support import SHUFFLED, found, random_weights, survey, weighted
from tests.oracles.itemsets import itemsets, levelwise

KINDS = ["closed", "maximal", "all", "generators"]


@pytest.fixture
def longest(monkeypatch):
    """Splits any unit of more than a few rows. The list has each run's longest stem."""

    def families(*arguments):
        result = original(*arguments)
        lengths.append(max((len(family.stem) for family in result if len(family.items)), default=0))
        return result

    lengths, original = [], stems.Splitter.families
    monkeypatch.setattr(shards, "_SPLIT_FROM", memory.LEAST_ROOM // 100)
    monkeypatch.setattr(stems.Splitter, "families", families)
    return lengths


@pytest.mark.parametrize("kind", KINDS)
def test_split_prefixes_give_what_brute_force_does(longest, kind):
    for seed in range(24):
        rng, baskets = random.Random(seed), survey(seed, 40, 7)
        weights, min_count = random_weights(seed, baskets), rng.randint(1, 8)
        solver = {"solver": "cdcl"} if seed % 6 == 5 and kind != "generators" else {}
        weights = [min(weight, 5) for weight in weights] if solver else weights
        opened = weighted(basketry.read, baskets, weights, memory=SHUFFLED)
        expected = itemsets(baskets, min_count, kind, weights)
        assert found(opened.itemsets(kind=kind, min_count=min_count, **solver)) == expected, seed
        assert opened.itemsets(kind=kind, min_count=min_count, **solver).count() == len(expected), seed
    assert max(longest) >= 2


@pytest.mark.spark
def test_a_pair_is_split_on_spark_too(spark, longest):
    baskets = [[0, 1, 2, *(item + 3 for item in basket)] for basket in survey(0, 40, 7)]
    result = basketry.read(baskets, engine="spark", memory=SHUFFLED).itemsets(kind="closed", min_count=3)
    assert found(result) == itemsets(baskets, 3, "closed")
    assert max(longest) >= 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_stem_counts_towards_sizes_and_constraints(longest, kind):
    prices = pa.table({"item": range(7), "price": [-2, 1, 4, 0, 3, 5, 2]})
    price = prices["price"].to_pylist()
    tests = {"sum(price) <= 7": lambda own: sum(own) <= 7, "sum(price) > 5": lambda own: sum(own) > 5}
    tests |= {"max(price) < 5": lambda own: max(own) < 5, "size > 0": bool}
    for seed in range(24):
        rng, baskets = random.Random(seed), survey(seed, 40, 7)
        fewest, required, constraint = rng.randint(1, 3), rng.sample([0, 1, 3, 4, 6], seed % 3), rng.choice(list(tests))
        most = fewest + rng.choice([0, 1, 5])
        expected = {
            own: count
            for own, count in itemsets(baskets, 2, kind).items()
            if fewest <= len(own) <= most and set(required) <= set(own) and tests[constraint]([price[k] for k in own])
        }
        options = {"min_size": fewest, "max_size": most, "require": required, "constraint": constraint}
        result = basketry.read(baskets, memory=SHUFFLED).itemsets(kind=kind, min_count=2, attributes=prices, **options)
        assert (result.count(), found(result)) == (len(expected), expected), seed
    assert max(longest) >= 2


def test_the_best_sets_are_the_same_when_prefixes_are_split(longest):
    for seed in range(12):
        whole, split = (basketry.read(survey(seed, 40, 7), memory=own) for own in (None, SHUFFLED))
        assert split.itemsets(top=9).to_arrow() == whole.itemsets(top=9).to_arrow()
        ask = {"size": 1 + seed % 4, "k": 6, "require": [seed % 7] * (seed % 3 == 0)}
        assert split.top(**ask).to_arrow() == whole.top(**ask).to_arrow()
    assert max(longest) >= 2


def test_past_the_most_stems_units_are_left_whole(longest, monkeypatch):
    monkeypatch.setattr(stems, "_MOST_STEMS", 9)
    baskets = survey(0, 40, 7)
    assert found(basketry.read(baskets, memory=SHUFFLED).itemsets(min_count=1)) == itemsets(baskets, 1, "closed")


@pytest.mark.parametrize("kind", KINDS)
def test_the_commonest_pair_need_not_fit(monkeypatch, kind):
    monkeypatch.setattr(memory, "LEAST_ROOM", 40_000)
    rng = random.Random(0)
    baskets = [[item for item in (0, 1) if rng.random() < 0.9] + rng.sample(range(2, 32), 3) for _ in range(4000)]
    opened = basketry.read(baskets, memory=SHUFFLED)
    assert found(opened.itemsets(kind=kind, min_count=30)) == levelwise(baskets, 30, kind)
    if kind == "maximal":
        with pytest.raises(basketry.InputError, match="the baskets of one item"):  # A limit keeps prefixes whole.
            opened.itemsets(kind=kind, min_count=30, limit=10**6).count()
