import random
from fractions import Fraction

import pyarrow as pa
import pytest

import basketry
from tests.oracles import uncertain as oracle
from tests.support.baskets import random_baskets

KINDS = "closed", "maximal", "all"
LONG = {"basket": "basket", "item": "item", "probability": "p"}
SHUFFLED = "0.01KB"


def uncertain_baskets(seed):
    rng = random.Random(seed)
    chances = rng.choice([[1, 1, 1, 1, 0.5], [0, 0.1, 0.3, 0.7, 0.9, 1], [0.5, 1], [0.25, 0.6, 0.99]])
    return [{item: rng.choice(chances) for item in basket} for basket in random_baskets(seed, 7) if basket]


def table(baskets, seed=0, **columns):
    rows = [
        {"basket": k, "item": item, "p": float(p), **{name: values[k] for name, values in columns.items()}}
        for k, basket in enumerate(baskets)
        for item, p in basket.items()
    ]
    random.Random(seed).shuffle(rows)
    return pa.Table.from_pylist(rows)


def found(result, column="expected_count"):
    rows = result.to_arrow().to_pylist()
    sets = {tuple(row["items"]): row[column] for row in rows}
    assert len(sets) == len(rows)
    return sets


@pytest.mark.parametrize("memory", [None, SHUFFLED])
def test_every_kind_agrees_with_brute_force(read, seeds, memory):
    for seed in seeds:
        baskets, rng = uncertain_baskets(seed), random.Random(seed)
        weights, support = [rng.choice([1, 1, 3]) for _ in baskets], rng.choice([0.01, 0.05, 0.1, 0.25])
        lake = read(table(baskets, w=weights), **LONG, weight="w", memory=memory)
        for kind in KINDS if len(seeds) > 1 else KINDS[:1]:
            expected = oracle.itemsets(baskets, Fraction(str(support)) * sum(weights), kind, weights)
            assert found(lake.itemsets(min_support=support, kind=kind)) == pytest.approx(expected, rel=1e-10)
        assert lake.itemsets(min_support=support, kind=kind).count() == len(expected)


@pytest.mark.parametrize("memory", [None, SHUFFLED])
def test_constraints_filter(memory):
    for seed in range(40):
        baskets, rng = uncertain_baskets(seed), random.Random(seed)
        items = sorted(set().union(*baskets))
        prices, (needed, gone) = {item: rng.randint(-2, 6) for item in items}, rng.sample(items, 2)
        kind, low, high = KINDS[seed % 3], rng.randint(1, 2), rng.randint(2, 5)
        require = [needed] * (seed % 2)
        left = [{item: p for item, p in basket.items() if item != gone} for basket in baskets]
        expected = {
            own: count
            for own, count in oracle.itemsets(left, 1, kind).items()
            if low <= len(own) <= high and {*require} <= {*own} and sum(map(prices.get, own)) <= 12
        }
        result = basketry.read(table(baskets), **LONG, memory=memory).itemsets(
            min_count=1,
            kind=kind,
            min_size=low,
            max_size=high,
            require=require,
            exclude=gone,
            constraint="sum(value) <= 12",
            attributes=prices,
        )
        assert found(result) == pytest.approx(expected, rel=1e-10)


def certain(baskets):
    return table([dict.fromkeys(basket, 1) for basket in baskets])


@pytest.mark.parametrize("kind", KINDS)
def test_certain_baskets_give_the_ordinary_answer(kind):
    rng = random.Random(1)
    baskets = [rng.sample(range(24), 13) for _ in range(900)]
    ordinary = basketry.read(baskets).itemsets(min_support=0.0251, kind=kind).to_arrow().sort_by("size")
    ours = basketry.read(certain(baskets), **LONG, threads=3).itemsets(min_support=0.0251, kind=kind)
    assert found(ours) == dict(
        zip(map(tuple, ordinary["items"].to_pylist()), ordinary["count"].to_pylist(), strict=True)
    )


def test_a_long_certain_basket_is_one_closed_set():
    assert found(basketry.read(certain([range(300)]), **LONG).itemsets(min_count=1)) == {tuple(range(300)): 1}


@pytest.mark.parametrize(("chance", "times", "count"), [(0.1, 10, 1), (0.7, 10, 7), (0.001, 3000, 3), (0.29, 100, 29)])
def test_a_threshold_that_is_just_reached(chance, times, count):
    assert found(basketry.read(table([{"a": chance}] * times), **LONG).itemsets(min_count=count)) == {("a",): count}
    assert not found(basketry.read(table([{"a": chance - 1e-11}] * times), **LONG).itemsets(min_count=count))


def test_rows_do_not_depend_on_order_or_engine(read):
    rng = random.Random(2)
    baskets = [{item: rng.random() for item in rng.sample(range(12), 6)} for _ in range(200)]
    for options in ({}, {"limit": 25}):
        plain = basketry.read(table(baskets), **LONG).itemsets(min_count=2, **options).to_arrow()
        other = read(table(baskets, seed=1), **LONG, memory=SHUFFLED, threads=2).itemsets(min_count=2, **options)
        assert other.to_arrow() == plain
    assert (other.count(), other.status) == (25, "stopped")


def test_groups_have_their_own_totals(read):
    baskets = uncertain_baskets(5) + uncertain_baskets(6)
    shops = [k % 3 for k in range(len(baskets))]
    rows = read(table(baskets, shop=shops), **LONG, by="shop").itemsets(min_support=0.1).to_arrow().to_pylist()
    for shop in range(3):
        own = {tuple(row["items"]): row["expected_count"] for row in rows if row["shop"] == shop}
        assert own == pytest.approx(oracle.itemsets(baskets[shop::3], Fraction(len(baskets[shop::3]), 10), "closed"))


def test_the_row_limit_is_exact():
    lake = basketry.read(certain([range(6)]), **LONG)
    assert len(found(lake.itemsets(min_count=1, kind="all", max_rows=63))) == 63
    with pytest.raises(basketry.InputError, match="more than 62"):
        lake.itemsets(min_count=1, kind="all", max_rows=62).to_arrow()


def test_the_command(cli, tmp_path):
    path = tmp_path / "seen.csv"
    path.write_text("basket,item,p\n1,a,0.5\n1,b,1\n2,a,0.5\n2,b,0.5\n")
    asked = "itemsets", path, "--basket", "basket", "--item", "item", "--probability", "p", "--min-support", 0.3
    assert cli(*asked).rows[-1] == {"items": ["a", "b"], "size": 2, "expected_count": 0.75, "support": 0.375}
    for refused in (["--kind", "rare"], ["--top", 3], ["--solver", "cdcl"], ["--break-symmetry"]):
        outcome = cli(*asked, *refused)
        assert (outcome.code, "--probability" in outcome.err) == (2, True)
    for row in ("7,a,1.5\n", "7,a,0.5\n7,a,0.6\n"):
        path.write_text("basket,item,p\n" + row)
        outcome = cli(*asked)
        assert (outcome.code, "basket=7" in outcome.err) == (2, True)
