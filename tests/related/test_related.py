"""Each item's companions, against dense matrices."""

import random
from collections import Counter

import pyarrow as pa
import pytest

import basketry
from basketry.related import ease, gram, similarity
from tests.oracles import related as oracle
from tests.support.baskets import baskets_of, random_baskets, shop_baskets


def rows_of(result):
    return [tuple(row.values()) for row in result.to_arrow().to_pylist()]


def assert_weights(result, weights, baskets, k):
    """The rows are the `k` highest weights above 0 of each item, up to rounding, with their true counts."""
    rows, counts = rows_of(result), {row[:1] + row[2:3]: row[4:] for row in oracle.similar(baskets, "lift", 10**6)}
    assert rows == sorted(rows, key=lambda row: (row[0], -row[3], row[2]))
    for item in {a for a, _ in weights}:
        own = [row for row in rows if row[0] == item]
        best = sorted((weight for (a, _), weight in weights.items() if a == item and weight > 5e-7), reverse=True)
        assert [row[3] for row in own] == pytest.approx(best[:k], abs=1e-6)
        assert [row[3] for row in own] == pytest.approx([weights[item, row[2]] for row in own], abs=1e-6)
        assert [row[1] for row in own] == list(range(1, len(own) + 1))
        assert [row[4:] for row in own] == [counts[item, row[2]] for row in own]


def test_measures_match_brute_force(read, seeds, monkeypatch):
    monkeypatch.setattr(similarity, "_TASK_COST", 1000)
    for seed in seeds:
        baskets, k, min_count = random_baskets(seed, most_items=12), seed % 5 + 2, seed % 3 + 1
        lake = read(baskets)
        for model in ("cosine", "confidence", "lift")[: len(seeds)]:
            found = rows_of(lake.related(model=model, k=k, min_count=min_count))
            assert found == oracle.similar(baskets, model, k, min_count), (seed, model)


@pytest.mark.parametrize(("k", "weight"), [(1, 1), (10, 1), (40, 2**33), (90, 1)])
def test_wide_rows_with_many_ties(k, weight):
    """Rare items have sparse rows and common ones dense, and one long basket gives 100 partners the same score."""
    baskets = [*shop_baskets(k, 300, items=30), *([item % 30, 100 + item] for item in range(600)), list(range(60, 160))]
    table = pa.table({"items": baskets, "n": [weight] * len(baskets)})
    for model in ("cosine", "confidence"):
        found = rows_of(basketry.read(table, weight="n").related(model=model, k=k))
        assert found == [(*row[:4], *(n * weight for n in row[4:])) for row in oracle.similar(baskets, model, k)]


@pytest.mark.parametrize("seed", range(10))
def test_ease_is_the_dense_inverse_where_all_items_meet(seed):
    baskets = random_baskets(seed, most_items=14, most_baskets=60)
    baskets.append(sorted({item for basket in baskets for item in basket}))
    result = basketry.read(baskets).related(k=seed + 1, penalty=seed + 0.5, blend=0)
    assert_weights(result, oracle.whole_ease(baskets, seed + 0.5), baskets, seed + 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_catalogue_is_regressed_on_neighbours(monkeypatch, seed):
    for name, value in {"CELLS": 1, "LEAST_ROW": 12, "NEIGHBOURS_OF_COMMON": 9}.items():
        monkeypatch.setattr(gram, name, value)
    baskets = shop_baskets(seed, 200)
    weights = oracle.local_ease(baskets, 3, seed / 4, neighbours=9, longest=12)
    assert_weights(basketry.read(baskets).related(k=5, penalty=3, blend=seed / 4), weights, baskets, 5)


def test_the_tuned_table_is_the_same_however_the_baskets_come(read):
    baskets = shop_baskets(1, 1500, items=150)
    expected = basketry.read(baskets, threads=1).related(seed=3)
    assert expected.details["held_out"] > 100
    assert_weights(
        expected, oracle.local_ease(baskets, expected.details["penalty"], expected.details["blend"]), baskets, 10
    )
    distinct = list(Counter(map(tuple, baskets)).items())
    random.Random(0).shuffle(distinct)
    table = pa.table({"items": [list(basket)[::-1] for basket, _ in distinct], "n": [n for _, n in distinct]})
    found = read(table, weight="n").related(seed=3)
    assert (rows_of(found), found.details) == (rows_of(expected), expected.details)


@pytest.mark.parametrize("model", ["ease", "cosine"])
def test_baskets_that_do_not_fit_give_the_same_rows(model):
    baskets = shop_baskets(2, 3000, items=60)
    small = basketry.read(baskets, memory="64KB", threads=3)
    assert not small.lake.fits(small.lake.items.frequent())
    assert rows_of(small.related(model=model)) == rows_of(basketry.read(baskets).related(model=model))


def test_tuning_shrinks_noise_more_than_structure():
    rng = random.Random(0)
    odds = [1 / (item + 5) for item in range(300)]
    noise = [rng.choices(range(300), odds, k=4) for _ in range(3000)]
    assert basketry.read(noise).related().details["penalty"] == max(ease.PENALTIES)
    niches = [
        [*rng.sample(range(first, first + 3), 2), rng.randrange(-15, 0)] for first in range(0, 900, 3) for _ in range(8)
    ]
    assert basketry.read(niches).related().details["penalty"] < max(ease.PENALTIES)


def test_tuning_blends_in_confidence_where_best_sellers_matter():
    rng = random.Random(1)
    odds = [1 / (item + 1) for item in range(60)]
    baskets = basketry.read([rng.choices(range(60), odds, k=6) for _ in range(4000)])
    plain, tuned = (baskets.related(blend=blend).details for blend in (0, None))
    assert tuned["blend"] > 0 and tuned["validation_hit_rate"] > plain["validation_hit_rate"]


def test_holding_a_basket_out_leaves_its_copies_in():
    details = basketry.read([[item, item + 1] for item in range(0, 2000, 2)] * 3).related().details
    assert details["validation_hit_rate"] == 1


def test_fewer_companions_are_the_first_of_more():
    baskets = basketry.read(shop_baskets(3, 1200))
    rows = rows_of(baskets.related(k=10**9))
    assert rows_of(baskets.related(k=3)) == [row for row in rows if row[1] <= 3]
    common = [row[:1] + row[2:] for row in rows if row[4] >= 30]
    assert [row[:1] + row[2:] for row in rows_of(baskets.related(k=40, min_count=30))] == common
    assert rows_of(baskets.related(k=10**9, limit=7)) == rows[:7]


def test_each_group_is_answered_as_if_alone(read):
    groups = {"north": shop_baskets(4, 1000), "south": shop_baskets(5, 50, items=70), "west": [[1], [2]]}
    table = pa.table({"store": [g for g, own in groups.items() for _ in own], "items": sum(groups.values(), [])})  # noqa: RUF017
    expected = [(group, *row) for group, own in groups.items() for row in rows_of(basketry.read(own).related())]
    assert rows_of(read(table, by="store").related()) == expected


def test_labels_name_both_items():
    names = {"item": ["a", "b"], "name": ["Apple", "Bread"]}
    table = basketry.read(baskets_of("ab*2"), labels=names).related().to_arrow()
    assert table.select(["item_label", "related_label"]).to_pydict() == {
        "item_label": ["Apple", "Bread"],
        "related_label": ["Bread", "Apple"],
    }


@pytest.mark.parametrize("model", ["ease", "lift"])
def test_without_pairs_or_time_there_are_no_rows(model):
    for baskets in ([[]], [["a"]], [["a"], ["b"], []]):
        assert (
            basketry.read(pa.table({"items": pa.array(baskets, pa.list_(pa.string()))})).related(model=model).count()
            == 0
        )
    late = basketry.read(shop_baskets(0, 1000)).related(model=model, timeout=1e-9)
    assert (late.count(), late.stopped_by) == (0, "timeout")


def test_what_cannot_be_done_is_refused():
    with pytest.raises(basketry.InputError, match="penalty is for model='ease'"):
        basketry.read([["a"]]).related(model="lift", penalty=1)
    wide = basketry.read([[item, item + 1] for item in range(40_000)], memory="100MB")
    with pytest.raises(basketry.InputError, match=r"would not fit in memory: give memory=.*lower k"):
        wide.related(model="cosine", k=1000).count()


def test_baskets_that_are_too_few_to_tune_on_get_a_firm_penalty():
    baskets = basketry.read([["tea", "milk"], ["tea", "jam"]])
    assert [baskets.related(penalty=given).details["penalty"] for given in (None, 2)] == [15, 2]
