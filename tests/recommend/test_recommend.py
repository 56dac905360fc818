import random
from collections import Counter

import pyarrow as pa
import pytest

import basketry
from basketry.core.model.errors import InputError
from basketry.recommend import plan
from tests.oracles.rules import recommend, rules
from tests.support.baskets import baskets_of, random_baskets

HISTORY = baskets_of("abz*3 ab a bc*2")
LIMITS = {"min_count": 2, "min_confidence": 0.5}


def offered(result, *columns):
    return [tuple(row[name] for name in columns) for row in result.to_arrow().to_pylist()]


def test_equals_brute_force(read, seeds, monkeypatch):
    monkeypatch.setattr(plan, "_BUCKET_ROWS", 5)
    for seed in seeds:
        rng = random.Random(seed)
        baskets, k, lift = random_baskets(seed, most_items=8), rng.choice([1, 2, 3, 100]), seed % 2
        scored = [
            (*rule, both * len(baskets) / (left * right) if lift else both / left, both)
            for rule, (both, left, right) in rules(baskets, 2, 0.2, all_rules=seed % 3 == 1).items()
        ]
        expected = [
            (key, rank, item, score, list(left), list(right))
            for key, basket in enumerate(baskets)
            for rank, (item, score, left, right) in enumerate(recommend(basket, scored, k), 1)
        ]
        memory = "1KB" if seed % 4 == 3 else None
        opened = read(pa.table({"id": range(len(baskets)), "items": baskets}), basket="id", memory=memory)
        options = {"measure": "lift" if lift else "confidence", "all_rules": seed % 3 == 1}
        result = opened.recommend(min_count=2, min_confidence=0.2, k=k, **options)
        assert offered(result, "id", "rank", "item", "score", "antecedent", "consequent") == expected, seed


def test_without_keys_a_row_gives_its_basket():
    rows = offered(basketry.read(HISTORY).recommend(**LIMITS), "basket", "item", "score")
    assert Counter(("".join(basket), item, score) for basket, item, score in rows) == {
        ("a", "b", 0.8): 1,
        ("a", "z", 0.6): 1,
        ("ab", "z", 0.75): 1,
        ("bc", "a", 4 / 6): 2,
        ("bc", "z", 0.5): 2,
    }


def test_stored_rules_offer_items_that_the_new_baskets_lack(read, tmp_path):
    basketry.read(HISTORY).rules(**LIMITS).write(tmp_path / "r.parquet")
    carts = pa.table({"store": [1, 1, 2], "cart": ["x", "x", "x"], "sku": ["a", "new", "c"]})
    opened = read(carts, basket=["store", "cart"], item="sku", labels={"z": "Zest"})
    assert offered(opened.recommend(rules=tmp_path / "r.parquet"), "store", "cart", "item", "item_label", "score") == [
        (1, "x", "b", None, 0.8),
        (1, "x", "z", "Zest", 0.6),
        (2, "x", "b", None, 1.0),
    ]


@pytest.mark.parametrize("form", ["r.delta", "r.csv", "r.jsonl", "result", "pandas"])
@pytest.mark.parametrize("measure", ["confidence", "conviction"])
def test_stored_rules_give_what_mining_does(tmp_path, form, measure):
    baskets = basketry.read(random_baskets(0))
    stored = baskets.rules(**LIMITS)
    if "." in form:
        stored.write(tmp_path / form)
    source = {"result": stored, "pandas": stored.to_pandas()}.get(form, tmp_path / form)
    mined = baskets.recommend(**LIMITS, measure=measure).to_arrow()
    assert len(mined)
    assert baskets.recommend(rules=source, measure=measure).to_arrow() == mined


def test_a_pipelines_table_gives_its_last_date_unless_told():
    days = {"run_date": pa.array([0, 1], pa.int32()).cast(pa.date32())}
    stored = pa.table({"antecedent": [[], ["a"]], "consequent": [["old"], ["new"]], "confidence": [1, 0.5], **days})
    baskets = basketry.read([["a"]])
    assert offered(baskets.recommend(rules=stored), "item", "lift") == [("new", None)]
    assert offered(baskets.recommend(rules=stored, rules_where="run_date = '1970-01-01'"), "item") == [("old",)]


def test_no_rules_give_no_rows():
    assert basketry.read(baskets_of("a b")).recommend(**LIMITS).count() == 0


def test_a_limit_keeps_the_first_baskets():
    baskets = basketry.read(random_baskets(0))
    result = baskets.recommend(**LIMITS, limit=4)
    assert (result.to_arrow(), result.stopped_by) == (baskets.recommend(**LIMITS).to_arrow().slice(0, 4), "limit")


def test_each_group_has_its_own_rules():
    table = pa.table({"store": [1, 1, 1, 2, 2, 2], "id": range(6), "items": baskets_of("ab*2 a ac*2 a")})
    result = basketry.read(table, basket=["store", "id"], by="store").recommend(**LIMITS)
    assert offered(result, "store", "id", "item") == [(1, 2, "b"), (2, 5, "c")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give rules, or"),
        ({"rules": "missing.parquet"}, "missing.parquet"),
        ({"rules": "r.parquet", "min_count": 3}, "min_count is for mining"),
        ({"rules": pa.table({"antecedent": [["a"]], "consequent": [["b"]]})}, "no column 'confidence'"),
        ({"rules": pa.table({"antecedent": ["a"], "consequent": [["b"]], "confidence": [1]})}, "must hold lists"),
        ({"rules": pa.table({"antecedent": [["a"]], "consequent": [["b"]], "confidence": ["x"]})}, "must hold numbers"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        basketry.read(HISTORY).recommend(**options).count()
