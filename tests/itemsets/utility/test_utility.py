import math
import random
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa
import pytest
from deltalake import DeltaTable

import basketry
from basketry.core.engines.local.threads import Backlog
from basketry.itemsets.utility import guard, search
from tests.itemsets.support import SHUFFLED, shop, survey
from tests.oracles import utility as oracle

LONG = {"basket": "basket", "item": "item", "value": "price"}
KINDS = "closed", "all"


def priced(seed, baskets=None):
    """Values in cents. Some shops have many ties, and some have losses."""
    rng = random.Random(seed)
    cents = rng.choice([range(1, 900), [100], [0, 0, 50, 100], range(-300, 600), [1, 2, 3, 5000]])
    baskets = baskets or (survey(seed, 14, 7) if seed % 3 else shop(seed, 30, 12, 4))
    return [{item: rng.choice(cents) for item in basket} for basket in baskets if basket]


def table(baskets, seed=0, **columns):
    rows = [
        {"basket": k, "item": item, "price": cents / 100, **{name: values[k] for name, values in columns.items()}}
        for k, basket in enumerate(baskets)
        for item, cents in basket.items()
    ]
    random.Random(seed).shuffle(rows)
    return pa.Table.from_pylist(rows)


def listed(rows):
    rows = rows if isinstance(rows, list) else rows.to_arrow().to_pylist()
    return [(tuple(row["items"]), (row["count"], row["value"])) for row in rows]


def ranked(sets, least=None, most=None):
    """As a result shows them."""
    kept = {own: facts for own, facts in sets.items() if least is None or facts[1] >= least}
    return [(own, (count, cents / 100)) for own, (count, cents) in oracle.best(kept, most)]


def some_value(rng, sets):
    """One that a set just reaches."""
    return max(rng.choice(sorted(cents for _, cents in sets.values()) or [0]), 0)


def test_both_kinds_agree_with_brute_force(read, seeds):
    for seed in seeds:
        memory = None if seed % 5 > 2 else SHUFFLED
        baskets, rng = priced(seed), random.Random(seed)
        weights = [rng.choice([1, 1, 3, 2**30]) if seed % 2 else 1 for _ in baskets]
        lake = read(table(baskets, w=weights), **LONG, weight="w", memory=memory)
        for kind in KINDS if len(seeds) > 1 else KINDS[:1]:
            sets = oracle.itemsets(baskets, kind, weights)
            least = some_value(rng, sets)
            assert listed(lake.itemsets(min_value=least / 100, kind=kind)) == ranked(sets, least)
        if len(seeds) > 1:
            assert lake.itemsets(min_value=least / 100, kind=kind, count=True).count() == len(ranked(sets, least))


@pytest.mark.parametrize("memory", [None, SHUFFLED])
def test_the_best_agree_with_brute_force(memory):
    for seed in range(30):
        baskets, kind, most = priced(seed), KINDS[seed % 2], random.Random(seed).choice([1, 3, 10, 40, 1000])
        result = basketry.read(table(baskets), **LONG, memory=memory).itemsets(top=most, measure="value", kind=kind)
        assert listed(result) == ranked(oracle.itemsets(baskets, kind), most=most)


def test_ties_go_by_the_items(read):
    baskets = [dict.fromkeys(pair, 100) for pair in ("dc", "ba", "fe", "hg")]
    result = read(table(baskets), **LONG).itemsets(top=2, measure="value", kind="all", max_size=1)
    assert listed(result) == [(("a",), (1, 1)), (("b",), (1, 1))]


@pytest.mark.parametrize("memory", [None, SHUFFLED])
def test_other_options_choose_among_the_sets(memory):
    for seed in range(36):
        baskets, rng = priced(seed), random.Random(seed)
        items = sorted(set().union(*baskets))
        sizes, (gone, *needed) = {item: rng.randint(-2, 6) for item in items}, rng.sample(items, rng.choice([1, 2, 3]))
        kind, low, high, often = KINDS[seed % 2], rng.randint(1, 2), rng.randint(2, 5), rng.randint(1, 3)
        left = [{item: cents for item, cents in basket.items() if item != gone} for basket in baskets]
        sets = {
            own: facts
            for own, facts in oracle.itemsets(left, kind).items()
            if low <= len(own) <= high and {*needed} <= {*own} and facts[0] >= often
            if seed % 3 or sum(map(sizes.get, own)) <= 13
        }
        options = {"kind": kind, "min_count": often, "min_size": low, "max_size": high, "exclude": gone}
        options |= {"require": needed} | ({} if seed % 3 else {"constraint": "sum(value) <= 13", "attributes": sizes})
        lake, least = basketry.read(table(baskets), **LONG, memory=memory), some_value(rng, sets)
        assert listed(lake.itemsets(min_value=least / 100, **options)) == ranked(sets, least)
        assert lake.itemsets(min_value=least / 100, count=True, **options).count() == len(ranked(sets, least))
        assert listed(lake.itemsets(min_value=least / 100, top=3, measure="value", **options)) == ranked(sets, least, 3)


@pytest.mark.parametrize("memory", [None, SHUFFLED])
def test_no_set_holds_an_item_with_its_ancestor(memory):
    for seed in range(20):
        sold, rng, kind = priced(seed, shop(seed, 12, 7, 3)), random.Random(seed), KINDS[seed % 2]
        aisles = [rng.randrange(4) for _ in range(7)]
        catalogue = pa.table({"sku": range(7), "aisle": aisles, "floor": [aisle // 3 for aisle in aisles]})
        ancestors = {f"aisle={aisle}": [f"floor={aisle // 3}"] for aisle in aisles}
        ancestors |= {f"item={item}": [f"aisle={aisle}", f"floor={aisle // 3}"] for item, aisle in enumerate(aisles)}
        baskets = [{} for _ in sold]
        for basket, own in zip(baskets, sold, strict=True):
            for item, cents in own.items():
                for name in (f"item={item}", *ancestors[f"item={item}"]):
                    basket[name] = basket.get(name, 0) + cents
        sets = oracle.itemsets(baskets, kind, ancestors=ancestors)
        least = some_value(rng, sets)
        lake = basketry.read(table(sold), **LONG, hierarchy=catalogue, level=["item", "aisle", "floor"], memory=memory)
        assert listed(lake.itemsets(min_value=least / 100, kind=kind)) == ranked(sets, least)
        needed = rng.choice(sorted(baskets[0]))
        short = {own: facts for own, facts in sets.items() if len(own) <= 2 and needed in own}
        best = lake.itemsets(top=9, measure="value", kind=kind, max_size=2, require=needed)
        assert listed(best) == ranked(short, most=9)


@pytest.mark.parametrize(("kind", "memory"), [("all", None), ("closed", None), ("closed", "200KB")])
def test_tasks_that_split_and_outgrow_their_arrays_lose_nothing(monkeypatch, kind, memory):
    sales = table(priced(0, survey(1, 3000, 16)))
    lake = basketry.read(sales, **LONG, threads=2, memory=memory)
    every = basketry.read(sales, **LONG).itemsets(min_count=1, kind=kind).to_arrow().to_pylist()
    least = sorted(row["value"] for row in every)[-len(every) // 4]
    monkeypatch.setattr(search, "_QUANTUM", 100_000)
    monkeypatch.setattr(Backlog, "_should_split", lambda _: True)
    expected = sorted(listed([row for row in every if row["value"] >= least]))
    assert sorted(listed(lake.itemsets(min_value=least, kind=kind))) == expected


@pytest.mark.parametrize("threshold", [0.3, Decimal("0.3"), Fraction(3, 10), 0.291])
def test_a_threshold_that_is_just_reached(threshold):
    lake = basketry.read(table([{"a": 10, "b": 29}, {"a": 10}, {"a": 10}]), **LONG)
    assert listed(lake.itemsets(min_value=threshold, kind="all", max_size=1)) == [(("a",), (3, 0.3))]
    assert not listed(lake.itemsets(min_value=0.30000000001, kind="all", max_size=1))


def test_a_limit_gives_the_same_rows_however_they_are_mined():
    baskets = priced(0, shop(2, 200, 30, 8))
    plain = basketry.read(table(baskets), **LONG, threads=1).itemsets(min_value=60, limit=25).to_arrow()
    other = basketry.read(table(baskets, seed=1), **LONG, memory=SHUFFLED, threads=2).itemsets(min_value=60, limit=25)
    assert other.to_arrow() == plain
    assert (other.count(), other.status) == (25, "stopped")


def test_groups_have_their_own_totals(read):
    baskets = priced(5) + priced(6)
    lake = read(table(baskets, shop=[k % 3 for k in range(len(baskets))]), **LONG, by="shop")
    rows = lake.itemsets(top=4, measure="value", min_support=0.2).to_arrow().to_pylist()
    for shop_number in range(3):
        own = baskets[shop_number::3]
        sets = {items: facts for items, facts in oracle.itemsets(own, "closed").items() if 5 * facts[0] >= len(own)}
        assert listed([row for row in rows if row["shop"] == shop_number]) == ranked(sets, most=4)


def test_a_long_basket():
    lake = basketry.read(table([dict.fromkeys(range(300), 100)]), **LONG)
    assert listed(lake.itemsets(min_value=1)) == [(tuple(range(300)), (1, 300))]
    assert lake.itemsets(min_value=1, kind="all", count=True).count() == 2**300 - 1
    assert lake.itemsets(min_value=299, kind="all").count() == 301
    with pytest.raises(basketry.InputError, match="raise min_value"):
        lake.itemsets(min_value=100, kind="all").to_arrow()
    assert lake.itemsets(min_value=1, kind="all", min_size=2, max_size=4, count=True).count() == sum(
        math.comb(300, size) for size in (2, 3, 4)
    )
    assert lake.itemsets(min_value=100, kind="all", max_size=150, count=True, timeout=0.1).status == "stopped"


def test_a_listing_that_is_clearly_too_long_is_refused_by_an_estimate(monkeypatch):
    monkeypatch.setattr(guard, "_FIRST_CHECK", 1)
    lake = basketry.read(table([dict.fromkeys({*range(45)} - {gap}, 100) for gap in range(45)]), **LONG, threads=1)
    with pytest.raises(basketry.InputError, match="estimated at"):
        lake.itemsets(min_value=100).to_arrow()
    assert len(lake.itemsets(min_value=1, max_size=4, max_rows=164_220).to_arrow()) == 164_220


def test_endless_ties_are_refused():
    lake = basketry.read(table([dict.fromkeys(range(60), 0) | {60: 100}]), **LONG)
    with pytest.raises(basketry.InputError, match="have the same value"):
        lake.itemsets(top=3, measure="value", kind="all", max_rows=1000).to_arrow()


@pytest.mark.parametrize("held", [0, 1000])
def test_the_row_limit_is_exact(monkeypatch, held):
    monkeypatch.setattr(guard, "_HELD_ITEMS", held)
    lake = basketry.read(table([dict.fromkeys(range(17 if held == 0 else 6), 100)]), **LONG)
    sets = 2 ** lake.summary["items"] - 1
    assert len(lake.itemsets(min_value=1, kind="all", max_rows=sets).to_arrow()) == sets
    with pytest.raises(basketry.InputError, match=f"the limit of {sets - 1:,}"):
        lake.itemsets(min_value=1, kind="all", max_rows=sets - 1).to_arrow()


def test_the_command(cli, tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("basket,item,n,price\n1,a,3,0.10\n1,b,1,2.5\n2,a,1,0.10\n")
    plain = "itemsets", path, "--basket", "basket", "--item", "item"
    asked = *plain, "--value", "n * price"
    best = [{"items": ["a", "b"], "size": 2, "count": 1, "support": 0.5, "value": 2.8}]
    assert cli(*asked, "--min-value", 2.8).rows == cli(*asked, "--top", 1, "--measure", "value").rows == best
    for options, cause in [
        ([*plain, "--min-value", 1], "--min-value needs --value"),
        ([*plain, "--top", 1, "--measure", "value"], "--measure value needs --value"),
        ([*asked, "--min-value", -1], "at least 0"),
        ([*asked, "--min-value", 1, "--kind", "maximal"], "not --kind maximal"),
        ([*asked, "--min-value", 1, "--solver", "cdcl"], "SAT solver"),
        ([*asked, "--min-value", 1, "--top", 1], "give --measure value"),
        ([*asked, "--min-count", 1, "--measure", "value"], "give --top K"),
    ]:
        outcome = cli(*options)
        assert (outcome.code, cause in outcome.err, outcome.err.count("\n")) == (2, True, 1)


def test_a_pipeline_section(tmp_path):
    (tmp_path / "sales.csv").write_text("basket,item,price\n1,a,0.30\n1,b,2.5\n2,a,0.10\n")
    (tmp_path / "job.toml").write_text(
        f'[input]\npath = "{tmp_path}/sales.csv"\nbasket = "basket"\nitem = "item"\nvalue = "price"\n'
        f'[output]\npath = "{tmp_path}/gold"\n[itemsets]\nmin_value = 2.8\n'
    )
    basketry.run(tmp_path / "job.toml")
    assert listed(pa.table(DeltaTable(tmp_path / "gold/itemsets").scan()).to_pylist()) == [(("a", "b"), (1, 2.8))]
