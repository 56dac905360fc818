import math
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

import basketry
from basketry.findings import search
from tests.oracles import findings as oracle
from tests.support import shops
from tests.support.pipelines import rows_of, write_conf

COLUMNS = ["items", "size", "count", "expected", "ratio", "q_value"]


def found(source, read=basketry.read, **options):
    return read(source).findings(**options).to_arrow().to_pylist()


def sets(rows):
    return [row["items"] for row in rows]


def planted(seed, baskets=400, items=24):
    rng = np.random.default_rng(seed)
    shop = shops.GENERATORS[seed % 3](rng, baskets, items, median=4)
    for size in (2, 3, 4):
        shops.plant(rng, shop, 4 + rng.choice(items - 4, size, replace=False), baskets // 7, rng.choice([0.85, 1]))
    return rng, shop


def long_form(shop, **columns):
    baskets, items = np.nonzero(shop)
    return pa.table({"basket": baskets, "item": items} | {name: of(baskets, items) for name, of in columns.items()})


def test_counts_and_expectations_are_exact(read, seeds):
    for seed in seeds[:20]:
        rng, shop = planted(seed)
        weights = rng.integers(1, 4, len(shop))
        baskets, rows = shops.listed(shop, weights), found(shops.table(shop, w=weights), read, weight="w")
        assert rows == found(shops.table(np.repeat(shop, weights, axis=0)))
        assert rows
        for row in rows:
            count, expected = oracle.count(baskets, row["items"]), oracle.best_expected(baskets, row["items"])
            assert (row["size"], row["count"]) == (len(row["items"]), count)
            assert [row["expected"], row["ratio"], row["excess"]] == pytest.approx(
                [expected, count / expected, count - expected]
            )
            assert row["q_value"] == pytest.approx(10 ** row["log10_q_value"])
        assert [row["excess"] for row in rows] == sorted((row["excess"] for row in rows), reverse=True)
        for x, y in combinations(map(set, sets(rows)), 2):
            assert 2 * len(x & y) <= min(len(x), len(y))


def test_q_values_are_no_smaller_than_exact_tests_give():
    for seed in range(4):
        _, shop = planted(seed)
        rows, width = found(shops.table(shop), fdr=0.01), (shop.sum(axis=0) >= 3).sum()
        exact = sorted(oracle.log_corrected(shops.listed(shop), items, width) for items in sets(rows))
        assert rows
        for rank, row in enumerate(sorted(rows, key=lambda row: row["log10_q_value"])):
            least = min(log_p - math.log(place) for place, log_p in enumerate(exact[rank:], rank + 1))
            assert least - 1e-9 <= row["log10_q_value"] * math.log(10) <= math.log(0.01)


@pytest.mark.parametrize("generator", shops.GENERATORS)
def test_shops_with_no_association_have_no_findings(generator):
    reported = 0
    for seed in range(20):
        baskets = basketry.read(shops.table(generator(np.random.default_rng(seed), 3000, [8, 40, 150][seed % 3])))
        reported += bool(baskets.findings().count() + baskets.findings(negative=True).count())
    assert reported <= 1


@pytest.mark.parametrize("kept", [1, 0.7])
@pytest.mark.parametrize("generator", shops.GENERATORS)
def test_each_planted_bundle_is_found_once(generator, kept):
    rng = np.random.default_rng(1)
    shop = generator(rng, 10_000, 200)
    bundles = [[150, 160], [40, 50, 60], [60, 70, 80, 90], [15, 100, 110, 120, 130]]
    for bundle, buyers in zip(bundles, (100, 1000, 300, 400), strict=True):
        shops.plant(rng, shop, bundle, buyers, kept)
    assert sorted(sets(found(shops.table(shop)))) == sorted(bundles)
    assert found(shops.table(shop), negative=True) == []


def test_a_bundle_past_the_largest_size_is_found_once():
    rng = np.random.default_rng(0)
    shop = shops.scaled(rng, 5000, 200, median=12)
    shops.plant(rng, shop, np.arange(100, 124), 100)
    (row,) = found(shops.table(shop))
    assert row["size"] == 10
    assert set(row["items"]) <= set(range(100, 124))


def test_neither_memory_nor_the_first_guess_changes_the_answer(monkeypatch):
    table = shops.table(planted(5, 4000, 60)[1])
    wanted = found(table, k=2)
    assert len(wanted) == 2
    monkeypatch.setattr(search, "_first_count", lambda *_: 2000)
    result = basketry.read(table, memory="64KB").findings(k=2)
    assert result.to_arrow().to_pylist() == wanted
    assert 3 < result.details["min_count"] <= wanted[-1]["count"]


def test_items_that_avoid_each_other(read, seeds):
    for seed in seeds[:4]:
        rng, shop = planted(seed, 3000, 14)
        shop[:, 2] &= ~shop[:, 1] | (rng.random(len(shop)) < 0.03)
        weights = rng.integers(1, 3, len(shop))
        baskets, (row,) = (
            shops.listed(shop, weights),
            found(shops.table(shop, w=weights), read, weight="w", negative=True),
        )
        assert (row["items"], row["count"]) == ([1, 2], oracle.count(baskets, [1, 2]))
        assert row["expected"] == pytest.approx(oracle.avoided(baskets, range(14))[1, 2])


def test_items_that_every_basket_holds_make_no_others_avoid_each_other():
    shop = np.random.default_rng(0).random((20_000, 10)) < [1] * 8 + [0.2, 0.3]
    assert found(shops.table(shop), negative=True) == []


def test_value_ranks_a_rare_dear_bundle_first(read, engine):
    rng = np.random.default_rng(0)
    shop, prices = shops.drawn(rng, 4000, 100), np.where(np.arange(100) >= 90, 200, 1.25)
    shops.plant(rng, shop, [20, 30], 600)
    shops.plant(rng, shop, [91, 92, 93], 60)
    shop[:, 2] &= ~shop[:, 1]
    baskets = read(long_form(shop, price=lambda _, items: prices[items]), basket="basket", item="item", value="price")
    for options, items in [({"k": 1}, [91, 92, 93]), ({"negative": True}, [1, 2])][: 1 + (engine == "local")]:
        (row,) = baskets.findings(**options).to_arrow().to_pylist()
        assert list(row)[:8] == [*COLUMNS, "value", "excess_value"]
        assert (row["items"], row["value"]) == (items, row["count"] * prices[items].sum())
        assert row["excess_value"] == pytest.approx(row["excess"] * prices[items].sum())


def test_groups_share_the_rate(read):
    halves = [planted(seed)[1] for seed in (1, 2)]
    rows = found(shops.table(np.concatenate(halves), store=np.repeat([0, 1], 400)), read, by="store", k=1)
    for store, (row, shop) in enumerate(zip(rows, halves, strict=True)):
        (alone,) = found(shops.table(shop), k=1)
        assert (row["store"], row["items"], row["expected"]) == (store, alone["items"], alone["expected"])
        assert row["q_value"] == pytest.approx(2 * alone["q_value"], rel=1e-9, abs=0)


def test_logarithms_outlast_q_values():
    _, shop = planted(0)
    rows = found(shops.table(shop, w=np.full(len(shop), 10**12)), weight="w", k=2)
    assert [row["q_value"] for row in rows] == [0, 0]
    assert -math.inf < rows[0]["log10_q_value"] < -1e10


@pytest.mark.parametrize("negative", [False, True])
@pytest.mark.parametrize("baskets", [[[]], [["a"]] * 9, [["a"], ["b"]] * 9, [["a", "b"]] * 9])
def test_inputs_with_nothing_to_find(baskets, negative):
    table = basketry.read(baskets).findings(negative=negative).to_arrow()
    assert (table.num_rows, table.column_names[:6]) == (0, COLUMNS)


def test_a_timeout_stops_the_search():
    baskets = basketry.read(shops.table(planted(0)[1]))
    assert baskets.summary["baskets"] == 400
    for negative in (False, True):
        result = baskets.findings(timeout=1e-9, negative=negative)
        assert (result.count(), result.stopped_by) == (0, "timeout")


def test_the_command(cli, tmp_path):
    path = tmp_path / "baskets.txt"
    path.write_text("gin tonic\ntea jam\ntea rice\njam rice\n" * 20)
    assert sets(cli("findings", path, "-k", 1, "--fdr", 0.01).rows) == [["gin", "tonic"]]
    refused = cli("findings", path, "--fdr", 5)
    assert (refused.code, refused.err) == (2, "error: --fdr must be at most 1, not 5.0\n")


def test_at_several_levels_a_bundle_is_given_once_at_its_own():
    """Items 30 and 41 go together, and so does any item of aisle 7 with any of aisle 8."""
    rng = np.random.default_rng(0)
    shop = shops.scaled(rng, 6000, 100)
    shops.plant(rng, shop, [30, 41], 300)
    for aisle in (7, 8):
        shop[np.arange(800), rng.integers(10 * aisle, 10 * aisle + 10, 800)] = True
    hierarchy = pa.table({"item": range(100), "aisle": np.arange(100) // 10})
    rows = found(shops.table(shop), hierarchy=hierarchy, level=["item", "aisle"])
    assert sorted(sets(rows)) == [["aisle=7", "aisle=8"], ["item=30", "item=41"]]
    baskets = [
        ({label for item in basket for label in (f"item={item}", f"aisle={item // 10}")}, weight, size)
        for basket, weight, size in shops.listed(shop)
    ]
    assert [row["expected"] for row in rows] == pytest.approx(
        [oracle.best_expected(baskets, own) for own in sets(rows)]
    )
    assert found(shops.table(shop), hierarchy=hierarchy, level=["item", "aisle"], negative=True) == []


def test_a_pipeline_section(cli, tmp_path):
    path = tmp_path / "baskets.txt"
    path.write_text("gin tonic\ntea jam\ntea rice\njam rice\n" * 20)
    conf = write_conf(tmp_path / "a.toml", path, tmp_path / "gold", {"findings": {"k": 5}})
    assert cli("run", conf, "--date", "2026-01-01").code == 0
    assert sets(rows_of(tmp_path / "gold/findings")) == [["gin", "tonic"]]
