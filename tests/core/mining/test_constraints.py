import random
import re
from decimal import Decimal
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

import basketry
from basketry.core.mining.constraints.compiler import compile_constraints
from basketry.core.mining.constraints.kernel import can_hold, can_satisfy, satisfies
from basketry.core.mining.constraints.syntax import parse_all
from basketry.core.native.jit import kernel
from tests.oracles.constraints import random_attributes, random_constraint
from tests.oracles.itemsets import itemsets
from tests.support.baskets import baskets_of, random_baskets

SHOP = """item,price,Unit Cost,category,organic
a,0.1,0.10,wine,yes
b,0.2,1,wine,no
c,-0.3,2,tea,
d,12,n/a,,true
"""


@pytest.fixture
def ask(tmp_path):
    (tmp_path / "shop.csv").write_text(SHOP)

    def sets(*constraints, baskets="abcd", attributes=tmp_path / "shop.csv", **options):
        options = {"min_count": 1, "kind": "all", "solver": "dpll", "attributes": attributes} | options
        result = basketry.read(baskets_of(baskets)).itemsets(constraint=constraints, **options)
        return " ".join(sorted(map("".join, result.to_arrow()["items"].to_pylist())))

    return sets


@kernel
def verdicts(constraints, items, candidates, fewest, most):
    size = len(items)
    holds = can_hold(constraints, items, size, candidates[0]) if len(candidates) else True
    return satisfies(constraints, items, size), holds, can_satisfy(constraints, items, size, candidates, fewest, most)


def problem(seed, items):
    rng = random.Random(seed)
    attributes = random_attributes(rng, items)
    texts, tests = zip(*(random_constraint(rng, attributes) for _ in range(rng.randint(1, 2))), strict=True)
    rows = {row["item"]: row for row in attributes}
    return attributes, texts, lambda chosen: all(test([rows[item] for item in chosen]) for test in tests)


def subsets(items, least=1):
    return [subset for size in range(least, len(items) + 1) for subset in combinations(items, size)]


@pytest.mark.parametrize("solver", ["auto", "dpll", "cdcl"])
def test_equals_filtering(read, seeds, solver):
    for seed in seeds:
        baskets, kind = random_baskets(seed, most_items=7), ("all", "closed", "maximal")[seed % 3]
        items = sorted(set().union(*baskets))
        attributes, texts, meets = problem(seed, items)
        try:
            result = read(baskets).itemsets(
                min_count=2, kind=kind, constraint=texts, attributes=attributes, solver=solver
            )
        except basketry.InputError as error:
            assert "contradict" in str(error) and not any(map(meets, subsets(items))), texts
            continue
        expected = sorted((list(own), n) for own, n in itemsets(baskets, 2, kind).items() if meets(own))
        assert sorted((row["items"], row["count"]) for row in result.to_arrow().to_pylist()) == expected, texts


def test_pruning_never_loses_an_answer():
    dictionary, pruned = basketry.read([list(range(6))]).lake.items, 0
    for seed in range(200):
        rng, (attributes, texts, meets) = random.Random(seed), problem(seed, range(6))
        try:
            compiled = compile_constraints(texts, attributes, dictionary)
        except basketry.InputError as error:
            assert "contradict" in str(error) and not any(map(meets, subsets(range(6)))), texts
            continue
        codes = np.array(rng.sample(range(6), 5), np.int32)
        constraints = compiled.ranked(codes)
        answers = [set(ranks) for ranks in subsets(range(5)) if meets(codes[list(ranks)])]
        assert all(set(constraints.required) <= own and not constraints.banned[list(own)].any() for own in answers)
        for chosen in subsets(range(5)):
            rest = [rank for rank in range(5) if rank not in chosen and rng.random() < 0.8]
            fewest, most = sorted(rng.choices(range(4), k=2))
            now, holds, later = verdicts(constraints, *(np.array(x, np.int32) for x in (chosen, rest)), fewest, most)
            above = [own - set(chosen) for own in answers if own >= set(chosen)]
            assert now == (set(chosen) in answers), texts
            assert holds or not any(rest[0] in added for added in above), texts
            assert later or not any(added <= set(rest) and fewest <= len(added) <= most for added in above), texts
            pruned += not later
    assert pruned > 1000


def test_a_ceiling_prunes_by_the_cheapest_completion():
    prices = dict(zip("abcde", [5, 1, 8, 8, 9], strict=True))
    compiled = compile_constraints(["sum(value) <= 21"], prices, basketry.read([list(prices)]).lake.items)
    constraints, ranks = compiled.ranked(np.arange(5)), np.arange(5, dtype=np.int32)
    assert [verdicts(constraints, ranks[:1], ranks[1:], n, n)[2] for n in (2, 3)] == [True, False]


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("sum(price) == 0.3", "ab"),
        ("sum(price) == 0", "abc"),
        ("sum(price) < -0.1", "ac c"),
        ("0.29999999999999999999 < sum(PRICE) < 0.30000000000000000001", "ab"),
        ("count(category == 'wine') == 2 and not has('d')", "ab abc"),
        ("all(organic)", "a ad d"),
        ("all(organic == False)", "b"),
        ("all(category is None)", "d"),
        ("all('in' in category)", "a ab b"),
        ("not has('d') and all(column('Unit Cost') == price)", "a"),
        ("all(item in ['a', 'c'])", "a ac c"),
        ("has('a') + has('b') + has('c') == 0", "d"),
        ("max(abs(round(price, 0))) == 0 and size > 2", "abc"),
        ("avg(price) >= 6", "ad bd d"),
        ("sum(price) > 1e30", ""),
        ("False or (\n size == 4 # everything\n)", "abcd"),
    ],
)
def test_meanings(ask, constraint, expected):
    assert ask(constraint) == expected


@pytest.mark.parametrize("kind", [pa.float32(), pa.float64(), pa.decimal128(5, 2)])
def test_typed_prices_are_the_decimals_that_they_show(ask, kind):
    prices = pa.array([Decimal("0.1"), Decimal("0.2")]).cast(pa.string()).cast(kind)
    assert ask("sum(price) == 0.3", baskets="ab", attributes=pa.table({"item": ["a", "b"], "price": prices})) == "ab"


def test_sums_too_fine_for_64_bits_name_their_cure(ask):
    table = pa.table({"item": ["a", "b"], "price": [1 / 3000, 1e6]})
    with pytest.raises(basketry.InputError, match="round"):
        ask("sum(price) <= 1", baskets="ab", attributes=table)
    assert ask("sum(round(price, 2)) <= 1", baskets="ab", attributes=table) == "a"


def test_a_missing_value_is_an_error_only_where_it_matters(ask):
    with pytest.raises(basketry.InputError, match="at character 5: the item 'z' has no value in attributes"):
        ask("sum(price) >= 100", baskets="az")
    assert ask("sum(price) <= 1", baskets="az a", min_count=2) == "a"
    assert ask("sum(price) <= 1", baskets="az", exclude="z") == "a"
    assert ask("sum(price) <= 1", "all(price is not None)", baskets="az") == "a"
    assert ask("sum(price or 5) >= 1", baskets="az") == "az z"
    assert ask("count(category == 'wine') == 0", baskets="az") == "z"


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        ("has('a') and has('x')", "character 18: no basket holds the item 'x'"),
        ("any(item == 'x')", "character 13: no basket holds the item 'x'"),
        ("'é' < sum(prise)", "character 1: expected a number"),
        ("count(category == 'é') < sum(prise)", "character 30: unknown column 'prise' (did you mean 'price'?)"),
        ("sum(price) <= ", "invalid syntax"),
        ("size = 3", "character 6: invalid syntax (compare with ==)"),
        ("has(a)", "character 5: expected an item, such as 'milk' in quotes"),
        ("price <= 3", "character 1: a column needs sum()"),
        ("sum(price)", "character 1: expected a condition"),
        ("sum(category) <= 3", "character 5: the item 'a' (like 3 more) has 'wine' where a number is needed"),
        ("sum(price) * size <= 3", "character 14: a sum can be multiplied or divided only by a number"),
        ("sum(1 / (price - 12)) <= 3", "the item 'd' makes it divide by zero"),
        ("max(price) <= size", "only with a number"),
        ("summ(price) <= 3", "unknown function 'summ' (did you mean 'sum'?)"),
        ("size < 9 ** 9 ** 9", "character 8: the operators are"),
        ("size < 1e999999999", "character 8: expected a number of at most 100 digits"),
        ("size.real > 1", "character 1: a constraint cannot hold this kind of expression"),
        ("not " * 60 + "has('a')", "nested more than 50 deep"),
        ("-" * 90_000 + "1 < size", "nested more than 50 deep"),
        ("(" * 5000 + "size" + ")" * 5000, "nested"),
        (" " * 100_001, "the limit is 100,000"),
        (" or ".join(["has('a')"] * 2001), "the limit is 2,000"),
    ],
    ids=lambda value: value[:30],
)
def test_messages_point_at_the_place(ask, constraint, message):
    with pytest.raises(basketry.InputError, match=re.escape(message)) as caught:
        ask(constraint)
    assert "\n" not in str(caught.value) and len(str(caught.value)) < 400


def test_a_column_needs_a_table(ask):
    with pytest.raises(basketry.InputError, match="give attributes"):
        ask("sum(price) < 3", attributes=None)


def test_nothing_is_evaluated(ask, tmp_path):
    for call in (f"open({str(tmp_path / 'made')!r}, 'w')", f"__import__('os').mkdir({str(tmp_path / 'made')!r})"):
        with pytest.raises(basketry.InputError):
            ask(f"count({call}) > 0")
    assert not (tmp_path / "made").exists()


def test_long_flat_formulas_are_within_the_limits():
    lake = basketry.read([[item, item + 1] for item in range(0, 1000, 2)])
    calls = [f"has({item})" for item in range(0, 900)]
    for text in (" or ".join(calls), " + ".join(calls) + " >= 1"):
        assert lake.itemsets(min_count=1, constraint=text).count() == 450


@pytest.mark.parametrize(
    ("constraints", "named"),
    [
        (["has('a')", "size < 4", "not has('a')"], "\"has('a')\" and \"not has('a')\""),
        (["sum(price) <= 5 and has('b') and sum(2 * price) > 10"], "'sum(price) <= 5' and 'sum(2 * price) > 10'"),
        (["has('d')", "sum(price) <= 11"], "\"has('d')\" and 'sum(price) <= 11'"),
        (["count(category == 'wine') >= 2", "size == 1"], "\"count(category == 'wine') >= 2\" and 'size == 1'"),
        (["has('a') == has('b')", "has('c')", "has('a') != has('b')"], "\"has('a') == has('b')\" and \"has('a') != "),
    ],
)
def test_contradictions_are_named(ask, constraints, named):
    with pytest.raises(basketry.InputError, match=re.escape(f"contradict each other: {named}")):
        ask(*constraints)


def test_contradictions_with_other_options_are_named(ask):
    with pytest.raises(basketry.InputError, match=r"contradict each other: .* and exclude='a'"):
        ask("has('a')", exclude="a")
    with pytest.raises(basketry.InputError, match=r"contradict each other: .* and require='a'"):
        ask("not has('a')", require="a")


def test_fuzzed_text_compiles_or_gets_one_line():
    rng, items = random.Random(0), basketry.read([list(range(4))]).lake.items
    attributes = random_attributes(rng, range(4))
    table, compiled = pa.Table.from_pylist(attributes), 0
    signs = "( ) [ ] , ' - / * . = < == in not is if else or None True 0 1j 1e400 b'x' '' ... f'{1}' é \\ #"
    names = "size item price category has sum min column round abs count()"
    words = [*signs.split(), *names.split(), "\0", "\n", "\ud800", ""]
    for _ in range(3000):
        tokens = re.findall(r"'[^']*'|[\w.]+|[<>=!]=|\S", random_constraint(rng, attributes, depth=1)[0])
        for _ in range(rng.randint(1, 2)):
            place = rng.randrange(len(tokens))
            tokens[place : place + rng.randint(0, 1)] = [rng.choice(rng.choice([words, tokens]))]
        try:
            parse_all([" ".join(tokens)])
            compile_constraints([" ".join(tokens)], table, items).ranked(np.arange(4))
            compiled += 1
        except basketry.InputError as error:
            assert "\n" not in str(error)
    assert compiled > 100


def test_groups_share_one_reading_of_the_attributes(read, tmp_path):
    path = tmp_path / "shop.csv"
    path.write_text(SHOP)
    lake = read(pa.table({"items": baskets_of("ab ad cd"), "shop": [1, 2, 3]}), by="shop")
    options = {"min_count": 1, "constraint": "sum(price) < 12", "attributes": path}
    sets, rules = lake.itemsets(**options), lake.rules(**options, min_confidence=1)
    path.unlink()
    assert sets.to_arrow()["items"].to_pylist() == [["a", "b"], ["c", "d"]]
    assert rules.to_arrow()["shop"].to_pylist() == [1, 1, 3, 3]
