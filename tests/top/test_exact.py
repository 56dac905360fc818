import random
from itertools import combinations, islice

import numpy as np
import pyarrow as pa
import pytest

import basketry
from basketry.core.mining.pair_matrix import sieve
from basketry.core.model.engine import Split
from basketry.core.model.errors import InputError
from basketry.top import search
from tests.oracles.top import top
from tests.support.baskets import baskets_of, known_answers, public_input, random_baskets
from tests.top.support import PLANTED, found, planted


@pytest.mark.parametrize("memory", [None, "0.01KB"], ids=["shared", "shuffled"])
def test_equals_brute_force(read, seeds, memory):
    for seed in seeds:
        rng = random.Random(seed)
        baskets = random_baskets(seed, most_items=12, most_baskets=90)
        weights = [rng.choice([0, 1, 1, 3, 2**40]) if seed % 2 == 0 else 1 for _ in baskets]
        size, k = rng.randint(1, 6), rng.choice([1, 2, 5, 30, 1000])
        result = read(pa.table({"items": baskets, "n": weights}), weight="n", memory=memory).top(size=size, k=k)
        assert found(result) == top(baskets, size, k, weights), seed


@pytest.mark.parametrize("room", [40, 10_000])
def test_long_baskets_are_sifted(monkeypatch, room):
    monkeypatch.setattr(sieve, "_LEAST_MEAN_LENGTH", 1)
    monkeypatch.setattr(sieve, "_ROOM", room)
    for seed in range(20):
        rng = random.Random(seed)
        baskets = [rng.sample(range(150), rng.randint(1, 30)) for _ in range(25)]
        weights = [rng.choice([1, 1, 3, 6, 2**40]) if seed % 2 else 1 for _ in baskets]
        size, k = rng.randint(1, 3), rng.choice([1, 5, 200])
        result = basketry.read(pa.table({"items": baskets, "n": weights}), weight="n").top(size=size, k=k)
        assert found(result) == top(baskets, size, k, weights), seed


def test_ties_go_by_item_order():
    for seed in range(300):
        rng = random.Random(seed)
        baskets = [rng.sample(range(12), rng.randint(3, 10)) for _ in range(rng.randint(1, 7))]
        baskets += [[rng.randrange(12)] for _ in range(30)]  # These part the search's order from the items'.
        size, k = rng.randint(1, 7), rng.choice([1, 1, 3, 10])
        assert found(basketry.read(baskets).top(size=size, k=k)) == top(baskets, size, k), seed


def test_required_and_excluded_items(read, seeds):
    for seed in seeds:
        rng = random.Random(seed)
        baskets = random_baskets(seed, most_items=10)
        banned, *wanted = rng.sample(items := sorted(set().union(*baskets)), min(len(items), rng.randint(2, 3)))
        size = len(wanted) + rng.randint(0, 3)
        expected = top(baskets, size, 4, keep=lambda own, a=wanted, b=banned: set(a) <= set(own) and b not in own)
        rows = read(baskets).top(size=size, k=4, require=wanted, exclude=banned).to_arrow().to_pylist()
        assert [(tuple(row["items"]), row["count"]) for row in rows] == expected, seed
        assert [row["support"] for row in rows] == [count / len(baskets) for _, count in expected]


@pytest.mark.parametrize("sifted_from", [1, 100], ids=["sifted", "plain"])
def test_a_search_divided_at_every_pause_finds_the_same(monkeypatch, sifted_from):
    monkeypatch.setattr(sieve, "_LEAST_MEAN_LENGTH", sifted_from)
    whole, splits = search._work, []

    def eager(goal, problem, ranking, task, _should_split):
        for event in whole(goal, problem, ranking, task, lambda: True, budget=200):
            splits.append(isinstance(event, Split))
            yield event

    monkeypatch.setattr(search, "_work", eager)
    for seed in range(15):
        baskets = random_baskets(seed, most_items=13, most_baskets=60)
        assert found(basketry.read(baskets, threads=2).top(size=5, k=40)) == top(baskets, 5, 40), seed
    assert sum(splits) > 100


def test_pair_counts_may_point_to_a_set_that_never_occurs(read):
    rows = read(baskets_of("ab*3 bc*3 ac*3 def*2")).top(size=3, k=5).to_arrow().to_pylist()
    assert rows == [{"items": ["d", "e", "f"], "size": 3, "count": 2, "support": 2 / 11, "proven": True}]


def test_astronomically_many_ties():
    baskets = [list(range(start, start + 2000)) for start in (0, 500, 1000)] + [[item] for item in range(1000, 1500)]
    expected = [(items, 3) for items in islice(combinations(range(1000, 2000), 40), 500)]
    assert found(basketry.read(baskets).top(size=40, k=500)) == expected


def test_a_rare_set_behind_dense_noise():
    noise = [np.flatnonzero(row).tolist() for row in np.random.default_rng(0).random((3000, 80)) < 0.5]
    hidden = tuple(range(100, 120))
    assert found(basketry.read(noise + [list(hidden)] * 400).top(size=20, timeout=60)) == [(hidden, 400)]


def test_a_misleading_sample_costs_only_time():
    table = pa.table({"items": [[1, 2, 3 + row % 7] for row in range(40)], "n": [1] * 16 + [9000] + [1] * 23})
    result = basketry.read(table, weight="n", memory="0.01KB").top(size=3, k=3)
    assert found(result) == top(table["items"].to_pylist(), 3, 3, table["n"].to_pylist())


def test_the_planted_set():
    assert found(basketry.read(planted(0)).top(size=20)) == [(PLANTED, 1000)]


def test_nothing_to_find():
    result = basketry.read(baskets_of("ab c")).top(size=3)
    assert (found(result), result.status) == ([], "complete")


def test_a_limit_keeps_the_best_rows():
    baskets = random_baskets(5)
    result = basketry.read(baskets).top(size=2, k=9, limit=2)
    assert (found(result), result.stopped_by) == (top(baskets, 2, 2), "limit")


def test_a_timeout_leaves_the_rows_unproven():
    baskets = basketry.read([np.flatnonzero(row).tolist() for row in np.random.default_rng(0).random((900, 200)) < 0.7])
    baskets.top(size=2).count()
    result = baskets.top(size=20, timeout=0.5)
    assert (result.stopped_by, result.to_arrow()["proven"].to_pylist()) == ("timeout", [False])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "size is required"),
        ({"size": 0}, "size must be at least 1"),
        ({"size": 1, "require": ["a", "b"]}, "more than size"),
        ({"size": 2, "require": "a", "exclude": "a"}, "both required and excluded"),
        ({"size": 2, "require": "z"}, "no basket holds"),
        ({"size": 2, "sampler": "aneal"}, "did you mean 'anneal'"),
        ({"size": 2, "reads": 5}, "reads is for sampler"),
        ({"size": 2, "no_proof": True, "constraint": "has('a')"}, "no_proof=True"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        basketry.read(baskets_of("ab")).top(**options)


def test_public_answers(data):
    opened = {}
    for name, _, size, answer in known_answers(data, "top"):
        if name not in opened:
            source, options = public_input(data, name)
            opened[name] = basketry.read(source, **options)
        assert found(opened[name].top(size=size))[0][1] == answer, name
