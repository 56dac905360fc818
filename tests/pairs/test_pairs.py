import random

import pyarrow as pa
import pytest

import basketry
from basketry.pairs import commonest
from tests.oracles.pairs import pair_counts, top_per_item
from tests.support.baskets import baskets_of, known_answers, public_input, random_baskets


def found(result):
    rows = result.to_arrow().to_pylist()
    assert len({(row["a"], row["b"]) for row in rows}) == len(rows)
    return {(row["a"], row["b"]): row["count"] for row in rows}


def test_many_baskets_of_few_items_are_summed_whole(read):
    baskets = [basket for seed in range(300) for basket in random_baskets(seed)]
    baskets = [[item % 20 for item in basket] for basket in baskets]
    assert found(read(baskets, memory="16KB").pairs(min_count=150)) == pair_counts(baskets, 150) != {}


def test_a_remembered_matrix_serves_a_higher_threshold():
    baskets = random_baskets(5, most_items=40, most_baskets=60)
    lake = basketry.read(baskets)
    for min_count in (2, 9, 1):
        assert found(lake.pairs(min_count=min_count, top_per_item=99)) == pair_counts(baskets, min_count)


@pytest.mark.parametrize("memory", [None, "0.5KB"], ids=["shared", "summed"])
def test_equals_brute_force(read, seeds, memory):
    for seed in seeds:
        rng = random.Random(seed)
        baskets = random_baskets(seed, most_items=40, most_baskets=60)
        weights = [rng.choice([0, 1, 1, 3, 2**40]) if seed % 2 == 0 else 1 for _ in baskets]
        min_count = rng.randint(1, 6)
        result = read(pa.table({"items": baskets, "n": weights}), weight="n", memory=memory).pairs(min_count=min_count)
        assert found(result) == pair_counts(baskets, min_count, weights)


def test_very_long_baskets():
    for seed in range(6):
        rng = random.Random(seed)
        baskets = [rng.sample(range(256 + seed), rng.randint(150, 250)) for _ in range(9)] + [[0]]
        weights = [rng.choice([1, 3, 2**40]) if seed % 2 else 1 for _ in baskets]
        result = basketry.read(pa.table({"items": baskets, "n": weights}), weight="n").pairs(min_count=1 + seed)
        assert found(result) == pair_counts(baskets, 1 + seed, weights)


def test_empty_and_null_baskets_count_in_the_total(read):
    rows = read([["a", "b"], ["b", "a"], [], None]).pairs(min_count=1).to_arrow().to_pylist()
    assert rows == [{"a": "a", "b": "b", "count": 2, "support": 0.5, "lift": 2.0}]


def test_support_becomes_a_count_exactly(read):
    assert found(read(baskets_of("ab*7 c*18")).pairs(min_support=0.28)) == {("a", "b"): 7}


@pytest.mark.parametrize("memory", [None, "2MB"], ids=["shared", "summed"])
def test_many_rare_items_need_no_dense_matrix(memory):
    chain = [[i, i + 1] for i in range(100_000)]
    assert found(basketry.read(chain, memory=memory).pairs(min_count=1)) == dict.fromkeys(map(tuple, chain), 1)


def test_top_per_item():
    for seed in range(30):
        baskets = random_baskets(seed, most_items=15)
        expected = top_per_item(pair_counts(baskets, 2), 2)
        assert found(basketry.read(baskets).pairs(min_count=2, top_per_item=2)) == expected


def test_a_limit_gives_the_same_rows_however_the_work_is_divided(read):
    baskets = random_baskets(3, most_items=40, most_baskets=60)
    expected = found(basketry.read(baskets, threads=1).pairs(min_count=1, limit=7))
    for memory in (None, "0.5KB"):
        result = read(baskets, memory=memory).pairs(min_count=1, limit=7)
        assert (found(result), result.status, result.stopped_by) == (expected, "stopped", "limit")
    assert len(expected) == 7


def test_public_answers(data):
    for name, _, min_count, answer in known_answers(data, "pairs"):
        source, options = public_input(data, name)
        assert basketry.read(source, **options).pairs(min_count=min_count).count() == answer, name


def test_top_per_item_from_a_stream_of_cells(read, engine, monkeypatch):
    monkeypatch.setattr(commonest, "_LEAST_WAITING", 0)
    for seed in range(12 if engine == "local" else 1):
        baskets, most = random_baskets(seed, most_items=40, most_baskets=6), 1 + seed % 4
        result = read(baskets, memory="0.1KB").pairs(min_count=1, top_per_item=most)
        assert found(result) == top_per_item(pair_counts(baskets, 1), most), seed
