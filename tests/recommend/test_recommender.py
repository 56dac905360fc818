"""Stored companions in `recommend`, and one cart at a time from either kind of table."""

import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pyarrow as pa
import pytest

import basketry
from tests.oracles import related as oracle
from tests.support.baskets import baskets_of, shop_baskets

RULES = {"min_count": 4, "min_confidence": 0.2}
BASKETS = shop_baskets(0, 300)
CARTS = [*shop_baskets(1, 40, items=45), [44], []]


@pytest.fixture(scope="module", params=["related", "rules"])
def table(request):
    baskets = basketry.read(BASKETS)
    return (baskets.related() if request.param == "related" else baskets.rules(**RULES)).keep()


def picks(result, *columns):
    found = {}
    for row in result.to_arrow().to_pylist():
        found.setdefault(row["id"], []).append(tuple(row[name] for name in columns))
    return found


def test_recommend_sums_the_companions_of_a_basket(read, seeds, tmp_path):
    for seed in seeds[:5]:
        related = basketry.read(shop_baskets(seed, 100)).related(model=("ease", "confidence")[seed % 2], k=2 + seed)
        related.write(tmp_path / f"{seed}.parquet")
        carts, rows = read({"id": range(len(CARTS)), "items": CARTS}, basket="id"), related.to_arrow().to_pylist()
        found = picks(carts.recommend(rules=tmp_path / f"{seed}.parquet", k=4), "item", "score", "because")
        assert found == {n: own for n, cart in enumerate(CARTS) if (own := oracle.suggest(rows, cart, 4))}


def test_it_gives_what_recommend_does_or_else_best_sellers(table):
    model = basketry.Recommender(table)
    carts = basketry.read({"id": range(len(CARTS)), "items": CARTS}, basket="id")
    batch = picks(carts.recommend(rules=table, k=6), "item", "score")
    assert 30 < len(batch) < len(CARTS)
    for n, cart in enumerate(CARTS):
        sellers = [(item, 0) for item in oracle.best_sellers(BASKETS, cart, 6)]
        assert model.suggest(cart[::-1] * 2, k=6) == batch.get(n, sellers)


def test_excluded_items_make_room_for_the_next(table):
    model, rng = basketry.Recommender(table), random.Random(0)
    for cart in CARTS:
        barred = {*rng.sample(range(45), 12), *cart[:1]}
        allowed = [pick for pick in model.suggest(cart, k=10**9) if pick[0] not in barred]
        assert not allowed or model.suggest(cart, k=3, exclude=barred) == allowed[:3]
    offered = [item for item, _ in model.suggest([39], k=100)]
    assert model.suggest([39], 2, exclude=offered) == [(i, 0) for i in oracle.best_sellers(BASKETS, [39, *offered], 2)]
    assert model.suggest([39], exclude=range(40)) == []


def test_threads_and_processes_may_share_it(table):
    model = basketry.Recommender(table)
    asked = [(cart, 1 + n % 11, range(n % 7)) for n, cart in enumerate(CARTS * 20)]
    expected = [model.suggest(cart, k, exclude=barred) for cart, k, barred in asked]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda own: model.suggest(own[0], own[1], exclude=own[2]), asked)) == expected
    assert pickle.loads(pickle.dumps(model)).suggest(CARTS[0]) == model.suggest(CARTS[0])


@pytest.mark.parametrize("name", ["t.parquet", "t.csv", "t.jsonl", "delta"])
def test_a_stored_table_gives_what_the_result_does(table, tmp_path, name):
    table.write(tmp_path / name)
    stored, model = basketry.Recommender(tmp_path / name), basketry.Recommender(table)
    for cart in CARTS:
        found, expected = ({int(item): score for item, score in own.suggest(cart, 50)} for own in (stored, model))
        assert found == pytest.approx(expected)  # A CSV file's items are text, which sorts otherwise.


def test_items_match_by_their_text():
    model = basketry.Recommender(basketry.read(BASKETS).related())
    assert model.suggest(["3", " 12 ", None]) == model.suggest(np.array([3.0, 12.0])) == model.suggest({3, 12})
    model = basketry.Recommender(basketry.read([["café", "7"], ["tea", "jam"], ["tea"]]).related(model="confidence"))
    assert model.suggest(["cafe\u0301"]) == [("7", 1)] and model.suggest([7]) == [("café", 1)]


@pytest.mark.parametrize("question", [("related", {"model": "confidence"}), ("rules", RULES)])
def test_groups_are_never_pooled(question, tmp_path):
    sales = {"store": [*"nnnnssss"], "week": [1] * 8, "id": range(8), "items": baskets_of("ab*4 ac*4")}
    baskets = basketry.read(sales, basket="id", by="store,week", labels={"item": ["a"], "name": ["Apple"]})
    getattr(baskets, question[0])(**question[1]).write(path := tmp_path / "table")
    model = basketry.Recommender(path)
    assert [model.suggest(["a"], group=(store, 1)) for store in "nsx"] == [[("b", 1)], [("c", 1)], []]
    assert model.suggest([], group=("s", "1")) == [("a", 0), ("c", 0)]
    assert basketry.Recommender(path, where="store = 's'").suggest(["a"]) == [("c", 1)]
    with pytest.raises(basketry.InputError, match="each 'store', 'week': give group="):
        model.suggest(["a"])
    carts = basketry.read({"store": [*"ns"], "week": [1, 1], "id": [0, 1], "items": [["a"]] * 2}, basket="id")
    assert picks(carts.recommend(rules=path, by="store,week"), "item") == {0: [("b",)], 1: [("c",)]}
    with pytest.raises(basketry.InputError, match="of each 'store'"):
        carts.recommend(rules=path)


def test_another_tools_companions_are_read_at_their_last_date():
    days = [date(2026, 1, 1), *[date(2026, 1, 2)] * 4]
    rows = {"Related": [*"xbc", None, "d"], "Item": [*"aaaaa"], "Score": [9, 1, 2, 3, None], "run_date": days}
    assert basketry.Recommender(pa.table(rows)).suggest(["a"]) == [("c", 2), ("b", 1)]
    assert basketry.Recommender(rows, where="run_date = '2026-01-01'").suggest(["a"]) == [("x", 9)]


def test_a_table_without_rows_suggests_nothing(tmp_path):
    nothing = basketry.read([["a"]]).related()
    nothing.write(tmp_path / "t.jsonl")
    assert basketry.Recommender(nothing).suggest(["a"]) == basketry.Recommender(tmp_path / "t.jsonl").suggest([]) == []


def test_mistakes_are_named(table):
    model, pairs = basketry.Recommender(table), basketry.read(BASKETS).pairs(min_count=2)
    for message, call in {
        r"cart must be a list of items, such as \['tea'\]": lambda: model.suggest("tea"),
        "exclude must be a list": lambda: model.suggest([1], exclude=3),
        "k must be a whole number": lambda: model.suggest([1], k=0),
        "an item must be": lambda: model.suggest([[1]]),
        "measure must be one of": lambda: basketry.Recommender(table, measure="best"),
        "the table: no column 'antecedent'": lambda: basketry.Recommender(pairs),
        "^where": lambda: basketry.Recommender(table, where="nope > 1"),
    }.items():
        with pytest.raises(basketry.InputError, match=message):
            call()


@pytest.mark.slow
def test_it_needs_no_spark(tmp_path):
    basketry.read(baskets_of("ab")).related(model="confidence").write(tmp_path / "table")
    code = "import sys, basketry; print(basketry.Recommender(sys.argv[1]).suggest(['a']), 'pyspark' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, tmp_path / "table"], capture_output=True, text=True, check=True)
    assert done.stdout == "[('b', 1.0)] False\n"


def test_none_excludes_nothing_and_a_mapping_is_no_group():
    sales = {"store": ["north"], "items": [["tea", "milk"]]}
    model = basketry.Recommender(basketry.read(sales, by="store").related(model="confidence"))
    assert model.suggest(["tea"], exclude=None, group="north") == [("milk", 1.0)]
    with pytest.raises(basketry.InputError, match="group must be a value"):
        model.suggest(["tea"], group={"store": "north"})
