import math
import random
import re

import numpy as np
import pyarrow as pa
import pytest

import basketry
from basketry.core.mining import memory
from basketry.core.model.errors import InputError
from basketry.rules.fisher import log_p_values
from tests.oracles.rules import fisher, rules, unimplied
from tests.support.baskets import baskets_of, random_baskets


def found(result):
    rows = result.to_arrow().to_pylist()
    counts = {
        (tuple(row["antecedent"]), tuple(row["consequent"])): (
            row["count"],
            row["antecedent_count"],
            row["consequent_count"],
        )
        for row in rows
    }
    assert len(counts) == len(rows)
    return counts


def p_values(both, left, right, total):
    return np.exp(log_p_values(both, left, right, np.full(len(both), total)))


def a_to_b(baskets, **options):
    rows = baskets.rules(min_count=1, min_confidence=0, all_rules=True, **options).to_arrow().to_pylist()
    return next(row for row in rows if row["antecedent"] == ["a"])


@pytest.mark.parametrize("all_rules", [False, True])
def test_equals_brute_force(read, seeds, all_rules):
    for seed in seeds:
        rng = random.Random(seed)
        baskets = random_baskets(seed, most_items=8)
        weights = [rng.choice([1, 1, 3, 2**40]) if seed % 3 == 1 else 1 for _ in baskets]
        limits = {"min_count": rng.randint(1, 3), "min_confidence": rng.choice([0, 0.2, 1 / 3, 0.5, 0.75, 1])}
        opened = read(
            pa.table({"items": baskets, "n": weights}), weight="n", memory="0.01KB" if seed % 4 == 3 else None
        )
        expected = rules(baskets, **limits, all_rules=all_rules, weights=weights)
        assert found(opened.rules(**limits, all_rules=all_rules)) == expected, seed


def entangled(seed):
    """Few baskets, in which many items imply others."""
    return random_baskets(seed, most_items=6, most_baskets=[4, 8, 30][seed % 3])


@pytest.mark.parametrize("all_rules", [False, True])
def test_a_filter_leaves_out_a_rule_only_if_a_kept_one_implies_it(read, engine, all_rules):
    for seed in range(120) if engine == "local" else [7]:
        rng, baskets = random.Random(seed), entangled(seed)
        items = sorted(set().union(*baskets))
        rng.shuffle(items)
        left, right = items[: rng.choice([0, 0, 1, 2])], items[2 : 2 + rng.choice([0, 0, 1, 2])]
        sizes = {"max_antecedent": [1, 2], "max_consequent": [1, 1, 2, 3], "max_size": [2, 3, 4, 9]}
        most = {name: rng.choice(own) if rng.random() < 0.45 else None for name, own in sizes.items()}
        lift = rng.choice([0, 0, 1, 1.25])
        allowed = {
            (x, y): (both, own, other)
            for (x, y), (both, own, other) in rules(baskets, 1, 0.3, all_rules=True).items()
            if set(left) <= set(x) and set(right) <= set(y) and both * len(baskets) >= lift * own * other
            if all(len(side) <= (limit or 9) for side, limit in zip((x, y, x + y), most.values(), strict=True))
        }
        options = most | {"antecedent": left, "consequent": right, "min_lift": lift, "all_rules": all_rules}
        result = read(baskets).rules(min_count=1, min_confidence=0.3, **options)
        assert found(result) == (allowed if all_rules else unimplied(allowed)), seed


def test_a_size_limit_keeps_the_rules_within_a_longer_closed_set(read):
    baskets = read([["tea", "jam", "egg"]] * 3 + [["yam"]])
    assert baskets.rules(min_count=2, min_confidence=0.5, max_size=2).count() == 6


def test_a_limit_on_the_consequent_needs_only_the_closed_sets():
    assert basketry.read([list(range(300))] * 2).rules(min_count=2, min_confidence=1, max_consequent=1).count() == 89700


CONSTRAINTS = {
    "sum(price) <= 13": lambda prices: sum(prices) <= 13,
    "sum(price) >= 12": lambda prices: sum(prices) >= 12,
    "max(price) < 8 and any(price > 4)": lambda prices: 4 < max(prices) < 8,
}


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_a_constraint_is_on_both_sides_together(constraint):
    table = pa.table({"item": range(110), "price": [item % 10 for item in range(110)]})
    for seed in range(36):
        baskets, all_rules, most = (
            [*entangled(seed), [100, 105, 107]],
            seed % 4 == 0,
            [None, 1, None, 2, None][seed % 5],
        )
        allowed = {
            (x, y): counts
            for (x, y), counts in rules(baskets, 1, 0.4, all_rules=True).items()
            if CONSTRAINTS[constraint]([item % 10 for item in x + y]) and len(y) <= (most or 9)
        }
        options = {"constraint": constraint, "attributes": table, "all_rules": all_rules, "max_consequent": most}
        result = basketry.read(baskets).rules(min_count=1, min_confidence=0.4, **options)
        assert found(result) == (allowed if all_rules else unimplied(allowed)), seed


def test_confidence_is_compared_exactly(read):
    result = read(baskets_of("ab*3 a c*6")).rules(min_count=1, min_confidence=0.75)
    assert set(found(result)) == {(("a",), ("b",)), (("b",), ("a",))}


def test_measures(read):
    assert a_to_b(read(baskets_of("ab*3 a b*2 c*4")), test="fisher") == {
        **{"antecedent": ["a"], "consequent": ["b"], "count": 3, "support": 0.3, "confidence": 0.75, "lift": 1.5},
        **{"leverage": 0.1, "conviction": 2, "jaccard": 0.5, "odds_ratio": 6, "p_value": pytest.approx(11 / 42)},
        **{
            "antecedent_count": 4,
            "consequent_count": 5,
            "total": 10,
            "log10_p_value": pytest.approx(math.log10(11 / 42)),
        },
    }


def test_division_by_zero_is_infinite_or_null(read):
    assert a_to_b(read(baskets_of("ab*2 c*2")))["conviction"] == math.inf
    assert a_to_b(read(baskets_of("ab*2 b*2")))["conviction"] is None


def test_a_consequent_filter_keeps_the_total(read):
    rows = read(baskets_of("ab*3 b c*4")).rules(min_count=1, min_confidence=0.5, consequent="b").to_arrow().to_pylist()
    assert [(row["antecedent"], row["consequent"], row["lift"]) for row in rows] == [(["a"], ["b"], 2)]


@pytest.mark.parametrize("shift", [25, 55])
def test_huge_weights_do_not_overflow(shift):
    table = pa.table({"items": baskets_of("ab a b c"), "n": [n << shift for n in (3, 1, 2, 4)]})
    row = a_to_b(basketry.read(table, weight="n"), test="fisher")
    assert [row[name] for name in ("lift", "leverage", "odds_ratio", "p_value")] == [
        1.5,
        0.1,
        6,
        None if shift > 40 else 0,
    ]


@pytest.mark.parametrize("total", [1, 7, 40, 900])
def test_fishers_test(total):
    rng = random.Random(total)
    sides = [(rng.randint(1, total), rng.randint(1, total)) for _ in range(100)]
    tables = [(rng.randint(max(1, left + right - total), min(left, right)), left, right) for left, right in sides]
    expected = [fisher(*table, total) for table in tables]
    assert p_values(*np.array(tables).T.copy(), total) == pytest.approx(expected, rel=1e-9, abs=1e-300)


def test_fishers_test_among_many_baskets():
    tables = [(3, 60, 70_000), (25, 40, 900_000), (1, 200, 40_000)]
    expected = [fisher(*table, 2_000_000) for table in tables]
    assert p_values(*np.array(tables).T.copy(), 2_000_000) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("measure", ["lift", "p_value"])
def test_the_best_rules(measure):
    baskets, limits = random_baskets(0, most_items=9), {"min_count": 2, "min_confidence": 0.1, "measure": measure}
    whole = basketry.read(baskets).rules(**limits).to_arrow()
    scores = whole[measure].to_pylist()
    assert len(scores) > 20
    assert scores == sorted(scores, reverse=measure == "lift")
    assert basketry.read(baskets, threads=2).rules(**limits, top=7).to_arrow() == whole.slice(0, 7)


def test_a_limit_gives_the_same_rows_however_the_work_is_divided():
    baskets, limits = random_baskets(0), {"min_count": 1, "min_confidence": 0.1, "limit": 9}
    result = basketry.read(baskets[::-1], threads=2, memory="0.01KB").rules(**limits)
    assert (found(result), result.stopped_by) == (found(basketry.read(baskets, threads=1).rules(**limits)), "limit")


def test_a_long_basket_has_few_rules_and_too_many_redundant_ones():
    assert basketry.read([list(range(300))] * 2).rules(min_count=2, min_confidence=1).count() == 300
    baskets = basketry.read([list(range(12))])
    assert baskets.rules(min_count=1, min_confidence=1, all_rules=True).count() == 3**12 - 2**13 + 1
    with pytest.raises(InputError, match="max_rows"):
        baskets.rules(min_count=1, min_confidence=1, all_rules=True, max_rows=100_000).count()


def test_an_itemset_whose_subsets_do_not_fit_is_refused_with_a_memory_that_would_do(monkeypatch):
    monkeypatch.setattr(memory, "LEAST_ROOM", 20_000)
    ask = {"min_count": 1, "min_confidence": 1, "all_rules": True}
    with pytest.raises(InputError, match="the subsets of one itemset") as refused:
        basketry.read([list(range(9))], memory="1KB").rules(**ask).count()
    enough = re.search(r"\d+MB", str(refused.value))[0]
    assert basketry.read([list(range(9))], memory=enough).rules(**ask).count() == 3**9 - 2**10 + 1


def test_endless_itemsets_are_refused_though_the_rules_have_a_limit():
    with pytest.raises(InputError, match=r"cut from more than .* itemsets"):
        basketry.read([list(range(300))]).rules(min_count=1, min_confidence=1, all_rules=True, limit=5).count()


def test_the_limit_on_rows_is_exact_and_counts_only_the_rules_that_are_kept():
    baskets, ask = basketry.read(random_baskets(0)), {"min_count": 1, "min_confidence": 0.1, "min_lift": 1.1}
    number = baskets.rules(**ask).count()
    assert baskets.rules(**ask, max_rows=number).count() == number
    with pytest.raises(InputError, match=f"more than {number - 1:,} rules"):
        next(baskets.rules(**ask, max_rows=number - 1).batches())


def test_each_group_has_its_own_totals():
    table = pa.table({"store": [1, 1, 2, 2, 2, 3], "items": baskets_of("ab c ab c c d")})
    rows = basketry.read(table, by="store").rules(min_count=1, min_confidence=1, antecedent="a").to_arrow().to_pylist()
    assert [(row["store"], row["lift"]) for row in rows] == [(1, 2), (2, 3)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "min_confidence is required"),
        ({"min_confidence": 80}, "at most 1"),
        ({"min_confidence": 1, "consequent": "z"}, "consequent: no basket holds"),
        ({"min_confidence": 1, "antecedent": "a", "consequent": "a"}, "both antecedent and consequent"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        basketry.read(baskets_of("ab")).rules(min_count=1, **options)
