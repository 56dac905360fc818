"""Stored rules are read at one date, and by group."""

from datetime import date

import pyarrow as pa
import pytest

import basketry
from tests.support.baskets import baskets_of, random_baskets

LIMITS = {"min_count": 2, "min_confidence": 0.5}
SALES = pa.table({"country": [*"uuufff"], "id": range(6), "items": baskets_of("ab*2 a ac*2 a")})
CARTS = pa.table({"country": [*"ufx"], "items": baskets_of("a*3")})


def offered(result, *columns):
    return [tuple(row[name] for name in columns) for row in result.to_arrow().to_pylist()]


def test_a_condition_applies_within_the_last_date():
    days = [date(2026, 1, 1), date(2026, 1, 2), date(2026, 1, 2)]
    sides = {"antecedent": [["a"]] * 3, "consequent": [["old"], ["weak"], ["new"]]}
    stored = pa.table({**sides, "confidence": [1] * 3, "lift": [3, 1, 3], "run_date": days})
    for where, items in {
        "lift > 2": ["new"],
        "lift > 5 OR lift > 2 -- strong": ["new"],
        "lift > 2 AND 'run_date' <> ''": ["new"],
        "lift > 2 AND RUN_DATE <= '2026-01-02'": ["new", "old"],
    }.items():
        result = basketry.read([["a"]]).recommend(rules=stored, rules_where=where)
        assert [item for (item,) in offered(result, "item")] == items, where


def test_each_basket_gets_its_groups_rules(read, tmp_path):
    basketry.read(SALES, by="country").rules(**LIMITS).write(tmp_path / "rules")
    result = read(CARTS, by="country").recommend(rules=tmp_path / "rules")
    assert offered(result, "country", "item") == [("f", "c"), ("u", "b")]


@pytest.mark.parametrize("name", ["r.csv", "r.jsonl", "r.json", "r.tsv.gz", "r.parquet", "table"])
@pytest.mark.parametrize(
    "groups", [["-x", "'=y", "007", None], [-1, 0, 7, None], [date(2026, 1, 1), date(2026, 1, 2)], [True, False]]
)
def test_stored_groups_give_what_mining_them_does(tmp_path, name, groups):
    rows = [(group, basket) for seed, group in enumerate(groups) for basket in random_baskets(seed, most_items=5)]
    table = pa.table({"g": [row[0] for row in rows], "id": range(len(rows)), "items": [row[1] for row in rows]})
    baskets = basketry.read(table, basket="id", by="g")
    baskets.rules(**LIMITS).write(tmp_path / name)
    mined = baskets.recommend(**LIMITS).to_arrow()
    assert len(mined)
    assert baskets.recommend(rules=tmp_path / name).to_arrow() == mined


@pytest.mark.parametrize("name", ["r.csv", "r.jsonl", "r.json", "r.jsonl.gz", "r.parquet", "table"])
@pytest.mark.parametrize("by", [None, "country"])
def test_a_stored_result_without_rows_is_no_rules(tmp_path, name, by):
    basketry.read(SALES, by=by).rules(min_count=99, min_confidence=0.5).write(tmp_path / name)
    result = basketry.read(CARTS, by=by).recommend(rules=tmp_path / name, rules_where="lift > 1")
    assert (result.count(), result.status) == (0, "complete")


def test_groups_are_never_pooled():
    stored = basketry.read(SALES, by="country").rules(**LIMITS)
    for reading, where in (({}, None), ({}, "country IN ('u', 'f')"), ({"by": "id"}, None)):
        with pytest.raises(basketry.InputError, match="the rules of each 'country'"):
            basketry.read(SALES, **reading).recommend(rules=stored, rules_where=where)
    chosen = basketry.read([["a"]]).recommend(rules=stored, rules_where="country = 'f'")
    assert offered(chosen, "item") == [("c",)]


def test_rules_without_groups_serve_every_group():
    stored = pa.table(
        {"rule_id": [1, 2], "antecedent": [["a"], ["q"]], "consequent": [["z"]] * 2, "confidence": [1, 1]}
    )
    result = basketry.read(CARTS, by="country").recommend(rules=stored)
    assert offered(result, "country", "item") == [("f", "z"), ("u", "z"), ("x", "z")]


@pytest.mark.parametrize("name", ["r.csv", "r.parquet", "table"])
def test_a_result_without_rules_recommends_nothing(tmp_path, name):
    basketry.read(SALES).rules(min_count=99, min_confidence=1).write(tmp_path / name)
    assert basketry.read(CARTS).recommend(rules=tmp_path / name).count() == 0
