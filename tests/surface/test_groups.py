import random
from datetime import date

import pyarrow as pa
import pytest

import basketry
from tests.support.baskets import random_baskets

QUESTIONS = {
    "pairs": {"min_support": 0.2},
    "itemsets": {"min_support": 0.2},
    "top": {"size": 2, "k": 2},
    "transversals": {"skip_empty": True},
}


def stores(seed):
    rng = random.Random(seed)
    baskets = random_baskets(seed, most_baskets=60)
    return baskets, rng.choices(["north", "south", "east", None], [8, 3, 1, 1], k=len(baskets))


def rows(result):
    return sorted(result.to_arrow().to_pylist(), key=repr)


def apart(baskets, groups, name):
    own = {group: [basket for basket, g in zip(baskets, groups, strict=True) if g == group] for group in set(groups)}
    tables = {group: pa.table({"items": pa.array(own[group], pa.list_(pa.int64()))}) for group in own}
    answers = {group: getattr(basketry.read(table), name)(**QUESTIONS[name]) for group, table in tables.items()}
    return sorted(({"store": group, **row} for group in answers for row in rows(answers[group])), key=repr)


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_group_is_answered_as_if_alone(read, seeds, name):
    for seed in seeds[:15]:
        baskets, groups = stores(seed)
        result = getattr(read(pa.table({"items": baskets, "store": groups}), by="store"), name)(**QUESTIONS[name])
        expected = apart(baskets, groups, name)
        assert rows(result) == expected
        assert (result.count(), result.status) == (len(expected), "complete")


def test_a_large_group_has_the_whole_engine(read):
    baskets, groups = stores(0)
    table = pa.table({"items": baskets, "store": groups})
    assert rows(read(table, by="store", memory="4KB").pairs(min_support=0.2)) == apart(baskets, groups, "pairs")


def test_a_limit_takes_the_groups_in_order(read):
    baskets, groups = stores(0)
    table = pa.table({"items": baskets, "store": groups})
    expected = rows(basketry.read(table, by="store", threads=1).pairs(min_support=0.2, limit=30))
    result = read(table, by="store", memory="4KB").pairs(min_support=0.2, limit=30)
    assert (rows(result), result.status, len(expected)) == (expected, "stopped", 30)


def test_counting_adds_up_the_groups():
    baskets, groups = stores(1)
    result = basketry.read(pa.table({"items": baskets, "store": groups})).itemsets(min_support=0.2, by="store")
    assert result.count() == len(apart(baskets, groups, "itemsets"))


def test_the_same_receipt_number_in_two_stores_is_two_baskets():
    table = {"store": [1, 1, 2, 2], "receipt": [5, 5, 5, 5], "sku": ["a", "b", "b", "c"]}
    result = basketry.read(table, basket="receipt", item="sku", by="store").pairs(min_count=1)
    assert [(row["store"], row["a"], row["b"]) for row in rows(result)] == [(1, "a", "b"), (2, "b", "c")]


def test_an_error_names_its_group():
    table = {"store": ["x", "y"], "items": [["a"], []]}
    with pytest.raises(basketry.InputError, match=r"store 'y'.*skip_empty=True"):
        basketry.read(table, by="store").transversals().to_arrow()


def test_a_group_column_cannot_shadow_a_result_column():
    with pytest.raises(basketry.InputError, match="column of that name"):
        basketry.read({"count": [1], "items": [["a"]]}, by="count").pairs(min_count=1)


def test_the_summary_names_the_groups_where_the_support_comes_to_under_3_baskets(read):
    days = {date(2026, 1, 1): 48, date(2026, 1, 2): 101, date(2026, 1, 3): 100, None: 1}
    table = {"day": list(days), "items": [["a", "b"]] * 4, "n": list(days.values())}
    details = read(table, by="day", weight="n").pairs(min_support=0.02).details
    assert details["low_threshold_groups"] == 3
    assert details["low_thresholds"] == [
        {"group": "2026-01-01", "baskets": 48, "min_count": 1},
        {"group": "2026-01-03", "baskets": 100, "min_count": 2},
        {"group": None, "baskets": 1, "min_count": 1},
    ]


def test_many_low_thresholds_are_counted_and_the_first_are_named(cli, tmp_path):
    (tmp_path / "a.csv").write_text("store,items\n" + "".join(f"s{n:03},a b\n" for n in range(100)))
    ask = "itemsets", tmp_path / "a.csv", "--items", "items", "--separator", " ", "--by", "store"
    summary = cli(*ask, "--min-support", 0.5, "--count").err
    assert "low_threshold_groups: 100" in summary and '"s000"' in summary and '"s099"' not in summary
    assert "low_threshold" not in cli(*ask, "--min-count", 1).err


@pytest.mark.parametrize("memory", [None, "8KB"])
def test_several_columns_with_nulls(memory, tmp_path):
    rng = random.Random(0)
    rows = [
        {
            "shop": rng.choice(["n", "n", "s", None]),
            "till": rng.choice([1, 1, 2, None]),
            "items": rng.sample("abcde", 3),
        }
        for _ in range(150)
    ]
    baskets = basketry.read(rows, by=["shop", "till"], memory=memory)
    mining = {"min_count": 2, "min_confidence": 0.6}
    baskets.rules(**mining).write(tmp_path / "rules.csv")
    baskets.transversals().write(tmp_path / "sets.csv")
    assert baskets.recommend(rules=tmp_path / "rules.csv").count() == baskets.recommend(**mining).count() > 0
    assert set(baskets.verify(sets=tmp_path / "sets.csv").to_arrow()["minimal"].to_pylist()) == {True}
    expected = []
    for key in [{"shop": shop, "till": till} for shop in ("n", "s", None) for till in (1, 2, None)]:
        own = [row["items"] for row in rows if key.items() <= row.items()]
        expected += [key | row for row in basketry.read(own).pairs(min_count=1).to_arrow().to_pylist()]
    assert baskets.pairs(min_count=1).to_arrow().to_pylist() == expected
    with pytest.raises(basketry.InputError, match="holds the rules of each 'till'"):
        baskets.recommend(rules=tmp_path / "rules.csv", by="shop")
