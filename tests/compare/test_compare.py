import math
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest

import basketry
from basketry.compare import search
from tests.compare.support import changes, named, planted, two_sides
from tests.oracles.compare import changed_items, count
from tests.support import shops
from tests.support.baskets import baskets_of


def sides_of(table):
    rows = table.to_pylist()
    return [[(row["items"], row.get("n", 1)) for row in rows if row["side"] == side] for side in (0, 1)]


def test_changed_items_equal_brute_force():
    reported = 0
    for seed in range(25):
        rng = np.random.default_rng(seed)
        base, against = (rng.random((rng.integers(5, 60), 9)) < rng.random(9) for _ in range(2))
        table, k = two_sides(base, against, n=rng.integers(1, 4, len(base) + len(against))), int(rng.integers(1, 9))
        result = basketry.read(table, by="side", weight="n").compare(base=0, against=1, max_size=1, k=k, fdr=0.01)
        rows = [(*r["items"], r["base_count"], r["against_count"], r["q_value"]) for r in result.to_arrow().to_pylist()]
        expected = changed_items(*sides_of(table), 0.01, k)
        assert rows == [(*row[:3], pytest.approx(row[3], rel=1e-6, abs=0)) for row in expected], seed
        reported += len(rows)
    assert reported > 50


def test_planted_changes_are_found_once_each_with_exact_counts(read, engine):
    for seed, generate in enumerate(shops.GENERATORS if engine == "local" else shops.GENERATORS[:1]):
        base, against, expected = planted(seed, generate)
        table = two_sides(base, against, n=np.random.default_rng(seed).choice([1] * 30 + [2], 2 * len(base)))
        rows = read(table, by="side", weight="n").compare(base=0, against=1, fdr=0.01).to_arrow().to_pylist()
        assert named(rows) == expected
        sides = sides_of(table)
        for rank, row in enumerate(rows, 1):
            counts = [count(side, row["items"]) for side in sides]
            supports = [Fraction(own, count(side, ())) for own, side in zip(counts, sides, strict=True)]
            assert [row["base_count"], row["against_count"], row["rank"]] == [*counts, rank]
            assert [row["base_support"], row["against_support"]] == list(map(float, supports))
            assert row["ratio"] == float(supports[1] / supports[0])


def test_the_answer_is_the_same_out_of_core_and_for_a_smaller_k():
    base, against, _ = planted(3, baskets=1500)
    rows = changes(base, against)
    assert len(rows) >= 4
    assert changes(base[::-1], against, lambda table, **by: basketry.read(table, memory="20KB", **by)) == rows
    assert changes(base, against, k=2) == rows[:2]
    assert named(changes(base, against, min_size=2)) == named(row for row in rows if row["size"] > 1)


@pytest.mark.parametrize("limit", ["COMMONEST_SETS", "SEARCHED_WHOLE"])
def test_a_bundle_is_found_through_its_pairs_where_sets_are_too_many(monkeypatch, limit):
    monkeypatch.setattr(search, limit, 50)
    base, against, expected = planted(4)
    assert named(changes(base, against, fdr=0.01)) == expected


def test_shops_with_no_difference_seldom_report_anything():
    rng = np.random.default_rng(0)
    pairs = [(make(rng, 1000, 30, 4), make(rng, 500, 30, 4)) for make in shops.GENERATORS for _ in range(20)]
    assert sum(bool(changes(*pair)) for pair in pairs) <= 3


@pytest.mark.parametrize("generate", shops.GENERATORS)
def test_longer_baskets_attach_nothing(generate):
    rng = np.random.default_rng(0)
    base, against = generate(rng, 20_000, 100, 4), generate(rng, 20_000, 100, 8)
    assert changes(base, against, min_size=2, max_size=3) == []
    shops.plant(rng, against, [70, 80], 1000)
    assert named(changes(base, against, min_size=2, max_size=3)) == [([70, 80], "more attached")]


def spelt(base, against, **options):
    base, against = baskets_of(base), baskets_of(against)
    baskets = basketry.read({"items": base + against, "side": [0] * len(base) + [1] * len(against)}, by="side")
    return baskets.compare(base=0, against=1, **options).to_arrow().to_pylist()


def test_a_set_may_be_absent_on_one_side_though_its_items_sell_as_before():
    apart, together = "ax*50 by*50 ay*50 bx*50 z*300", "ab*100 xy*100 z*300"
    rows = {"".join(row["items"]): row["ratio"] for row in spelt(apart, together)}
    assert rows == {"ab": math.inf, "xy": math.inf, "ax": 0, "ay": 0, "bx": 0, "by": 0}


def test_a_pair_is_not_explained_by_the_length_that_it_gives_its_baskets():
    assert named(spelt("a*100 b*100 x*400 y*400", "ab*100 x*450 y*450")) == [([*"ab"], "more attached")]


def test_an_item_that_nearly_every_basket_has_joins_no_set():
    rows = spelt("axzuvw*200 byzuvw*200 xytuvw*20", "abzuvw*200 xyzuvw*200 xytuvw*20")
    assert {"".join(row["items"]) for row in rows} == {"ab", "ax", "by", "xy"}


def test_a_triple_may_change_though_none_of_its_pairs_does():
    rows = spelt("ab*100 ac*100 bc*100 x*1500 y*1600", "abc*100 a*100 b*100 c*100 x*1450 y*1550")
    assert named(rows) == [([*"abc"], "more attached")]


def test_a_companion_that_comes_along_as_before_is_no_repeat():
    rows = spelt("abc*30 ab*20 ac*600 a*400 b*1000 z*5000", "abc*330 ab*220 ac*300 a*200 b*500 z*5500")
    assert named(row for row in rows if row["size"] > 1) == [([*"ab"], "more attached")]


def test_each_further_group_is_compared_apart_with_its_values(read):
    base, against, expected = planted(5, baskets=2500)
    shop, stores = np.vstack([base, against, base, base]), ["north", "south"]
    receipts, items = np.nonzero(shop)
    columns = {"side": receipts // 2500 % 2, "store": np.array(stores)[receipts // 5000], "price": items / 4}
    sales = pa.table({"receipt": receipts, "sku": items, **columns})
    baskets = read(sales, basket="receipt", item="sku", value="price", by="side,store")
    rows = baskets.compare(base=0, against=1, fdr=0.01).to_arrow().to_pylist()
    assert named(rows) == expected
    for row in rows:
        values = [row[name] * sum(row["items"]) / 4 for name in ("base_count", "against_count")]
        assert [row[name] for name in ("store", "base_value", "against_value", "value")] == [
            "north",
            *values,
            sum(values),
        ]


def test_no_set_holds_an_item_with_its_own_category():
    base, against, _ = planted(6)
    aisles = {item: {"aisle": item % 13} for item in range(40)}
    rows = changes(base, against, hierarchy=aisles, level=["item", "aisle"], k=50)
    assert ["item=20", "item=21"] in [row["items"] for row in rows]
    for items in (row["items"] for row in rows):
        assert not {f"aisle={int(item[5:]) % 13}" for item in items if item.startswith("item=")} & set(items)
