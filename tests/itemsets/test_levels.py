"""Every question across several levels of a hierarchy, against brute force."""

import random
from functools import cache

import pytest

import basketry
from tests.oracles import money
from tests.oracles.itemsets import supports
from tests.oracles.rules import rules, unimplied

AISLES = {"a": "p", "b": "p", "c": "q", "d": "q", "e": "r", "f": None}
DEPARTMENTS = {"a": "x", "b": "x", "c": "x", "d": "x", "e": "y", "f": "y"}
CATALOGUE = [{"sku": sku, "aisle": AISLES[sku], "department": DEPARTMENTS[sku]} for sku in AISLES]
PARENTS = {f"item={sku}": f"aisle={aisle}" for sku, aisle in AISLES.items() if aisle}
PARENTS |= {"item=f": "department=y", "aisle=p": "department=x", "aisle=q": "department=x", "aisle=r": "department=y"}
READING = {"basket": "r", "item": "sku", "hierarchy": CATALOGUE, "level": ["department", "item", "aisle"]}

pytestmark = pytest.mark.filterwarnings("ignore:the hierarchy gives no")


@cache
def shop(seed):
    """Rows, their baskets with every ancestor, and the count of every set. The table lacks the item g."""
    rng = random.Random(seed)
    bought = [{sku: rng.randint(-2, 30) for sku in rng.sample("abcdefg", rng.randint(1, 5))} for _ in range(12 + seed)]
    bought.append(dict.fromkeys("abcdefg", 1))
    rows = [{"r": r, "sku": sku, "v": value} for r, basket in enumerate(bought) for sku, value in basket.items()]
    baskets = {r: money.lifted({f"item={sku}": v for sku, v in own.items()}, PARENTS) for r, own in enumerate(bought)}
    return rows, baskets, supports(list(baskets.values()))


def expected(seed, min_count, kind, wanted=lambda _own: True):
    found = money.across_levels(shop(seed)[2], PARENTS, min_count, kind)
    return {own: count for own, count in found.items() if wanted(own)}


def listed(result):
    rows = result.to_arrow().to_pylist()
    found = {tuple(row["items"]): row["count"] for row in rows}
    assert len(found) == len(rows)
    return found


@pytest.mark.parametrize("memory", [None, "1KB"])
@pytest.mark.parametrize("kind", ["closed", "maximal", "all", "generators", "rare"])
def test_each_kind(kind, memory):
    filters = [
        ({}, lambda _own: True),
        ({"min_size": 2, "max_size": 3}, lambda own: 2 <= len(own) <= 3),
        ({"require": "aisle=p"}, lambda own: "aisle=p" in own),
        ({"constraint": "not has('department=x')"}, lambda own: "department=x" not in own),
    ]
    for seed in range(1 if memory else 4):
        baskets = basketry.read(shop(seed)[0], **READING, memory=memory)
        for options, wanted in filters[: 2 if memory else 4]:
            asked = {"min_count": 2 + seed, "kind": kind, **options}
            found = listed(baskets.itemsets(**asked))
            assert found == expected(seed, 2 + seed, kind, wanted)
            assert baskets.itemsets(**asked).count() == len(found)
            for solver in ("dpll", "cdcl") if kind in ("closed", "maximal", "all") and seed == 1 else ():
                assert listed(baskets.itemsets(**asked, solver=solver)) == found


def test_values_add_up_to_categories(read):
    rows, baskets, _ = shop(1)
    found = read(rows, **READING, value="v").itemsets(min_count=2, kind="all").to_arrow().to_pylist()
    assert {tuple(row["items"]): (row["count"], row["value"]) for row in found} == {
        own: money.worth(own, baskets) for own in expected(1, 2, "all")
    }


@pytest.mark.parametrize("seed", range(4))
def test_the_commonest_sets_and_pairs(seed):
    baskets = basketry.read(shop(seed)[0], **READING)

    def best(sets, k):
        return dict(sorted(sets.items(), key=lambda pair: (-pair[1], pair[0]))[:k])

    for size in (1, 2, 3, 4):
        every = expected(seed, 1, "all", lambda own, size=size: len(own) == size)
        assert listed(baskets.top(size=size, k=9)) == best(every, 9)
        with_p = {own: count for own, count in every.items() if "aisle=p" in own}
        assert listed(baskets.top(size=size, k=9, require="aisle=p")) == best(with_p, 9)
    assert listed(baskets.itemsets(top=8, min_size=2)) == best(expected(seed, 1, "closed", lambda own: own[1:]), 8)
    pairs = {(row["a"], row["b"]): row["count"] for row in baskets.pairs(min_count=2).to_arrow().to_pylist()}
    assert pairs == expected(seed, 2, "all", lambda own: len(own) == 2)
    kept = baskets.pairs(min_count=2, top_per_item=1).to_arrow().to_pylist()
    assert {item for row in kept for item in (row["a"], row["b"])} == {item for own in pairs for item in own}
    assert all((row["a"], row["b"]) in pairs for row in kept)


@pytest.mark.parametrize("options", [{"all_rules": True}, {}, {"max_consequent": 1}], ids=str)
def test_rules(options):
    rows, baskets, _ = shop(2)
    allowed = expected(2, 4, "all")
    every = {
        rule: counts
        for rule, counts in rules(list(baskets.values()), 4, 0.7, all_rules=True).items()
        if tuple(sorted(rule[0] + rule[1])) in allowed and len(rule[1]) <= options.get("max_consequent", 99)
    }
    found = basketry.read(rows, **READING).rules(min_count=4, min_confidence=0.7, **options).to_arrow().to_pylist()
    assert {
        (tuple(row["antecedent"]), tuple(row["consequent"])): (
            row["count"],
            row["antecedent_count"],
            row["consequent_count"],
        )
        for row in found
    } == (every if "all_rules" in options else unimplied(every))


@pytest.mark.parametrize(
    ("question", "options"),
    [("transversals", {}), ("profile", {}), ("counts", {}), ("top", {"size": 2, "sampler": "anneal"})],
)
def test_questions_that_need_one_level(question, options):
    with pytest.raises(basketry.InputError, match=f"{question}, as asked, works at one level at a time"):
        getattr(basketry.read(shop(0)[0], **READING), question)(**options)
