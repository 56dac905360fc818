"""Known answers, and inputs on which other miners go wrong."""

import pytest

import basketry
from tests.itemsets.support import KINDS, found, spelled, weighted
from tests.support.baskets import baskets_of, known_answers, public_input


def test_support_becomes_a_count_exactly(read):
    result = read(baskets_of("ab*7 c*18")).itemsets(kind="all", min_support=0.28)
    assert spelled(result) == {"a": 7, "b": 7, "ab": 7, "c": 18}


def test_a_repeat_counts_once(read):
    assert spelled(read([["a", "a", "b"], ["a"]]).itemsets(kind="all", min_count=1)) == {"a": 2, "b": 1, "ab": 1}


def test_null_is_no_item(read):
    assert spelled(read([["a", None], ["a", None], ["b"]]).itemsets(kind="all", min_count=1)) == {"a": 2, "b": 1}


def test_empty_baskets_count_in_the_total(read):
    rows = read([["a", "b"], ["b", "a"], [], None]).itemsets(min_count=1).to_arrow().to_pylist()
    assert rows == [{"items": ["a", "b"], "size": 2, "count": 2, "support": 0.5}]


def test_nothing_frequent_gives_a_typed_table(read):
    result = read(baskets_of("a b")).itemsets(min_support=0.9)
    table = result.to_arrow()
    assert (table.num_rows, table.column_names, result.status) == (0, ["items", "size", "count", "support"], "complete")


def test_maximal_sets_have_their_own_counts(read):
    lake = read(baskets_of("ab ac c"))
    assert spelled(lake.itemsets(kind="maximal", min_count=1)) == {"ab": 1, "ac": 1}
    assert spelled(lake.itemsets(min_count=1)) == {"ab": 1, "ac": 1, "a": 2, "c": 2}


def test_one_long_basket(read):
    lake = read([list(range(28))])
    assert found(lake.itemsets(min_count=1)) == {tuple(range(28)): 1}
    assert len(found(lake.itemsets(kind="all", min_count=1, max_size=2))) == 406
    assert lake.itemsets(kind="all", min_count=1).count() == 268_435_455
    with pytest.raises(basketry.InputError, match=r"268,435,455 itemsets.*max_rows"):
        lake.itemsets(kind="all", min_count=1).to_arrow()


def test_excluding_acts_before_mining_and_the_rest_filters():
    lake = basketry.read(baskets_of("abc*2 a"))
    assert spelled(lake.itemsets(min_count=1, exclude="c")) == {"ab": 2, "a": 3}
    assert spelled(lake.itemsets(min_count=1, max_size=2)) == {"a": 3}
    assert spelled(lake.itemsets(min_count=1, constraint="not has('c')")) == {"a": 3}
    assert spelled(lake.itemsets(min_count=3, require="b")) == {}


def test_counts_take_64_bits():
    lake = weighted(basketry.read, baskets_of("ab abc b"), [2**61 + 1, 2**60, 3])
    expected = {"b": 2**61 + 2**60 + 4, "ab": 2**61 + 2**60 + 1}
    assert spelled(lake.itemsets(min_count=2**60 + 1)) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_groups_have_their_own_answers(kind):
    groups = {"x": baskets_of("abc ab*2 cd"), "y": baskets_of("de*2 a"), "z": [[]]}
    table = [{"store": name, "items": basket} for name, baskets in groups.items() for basket in baskets]
    rows = basketry.read(table, by="store").itemsets(kind=kind, min_count=2).to_arrow().to_pylist()
    for name in "xy":
        own = {tuple(row["items"]): row["count"] for row in rows if row["store"] == name}
        assert own == found(basketry.read(groups[name]).itemsets(kind=kind, min_count=2))
    assert all(row["store"] != "z" for row in rows)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "min_count"),
        ({"min_count": 1, "min_size": 3, "max_size": 2}, "above max_size"),
        ({"min_count": 1, "require": "a", "exclude": "a"}, "both required and excluded"),
        ({"min_count": 1, "require": "z"}, "no basket holds"),
        ({"top": 3, "kind": "all"}, "closed sets"),
        ({"min_count": 1, "kind": "rare", "solver": "dpll"}, "no SAT encoding"),
        ({"min_count": 1, "solver": "search", "branching": "jw"}, "solver='dpll'"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(basketry.InputError, match=cause):
        basketry.read(baskets_of("ab")).itemsets(**options)


def test_public_answers(data):
    lakes = {}
    for name, kind, min_count, answer in known_answers(data, "closed", "maximal", "all"):
        if name not in lakes:
            source, options = public_input(data, name)
            lakes[name] = basketry.read(source, **options)
        assert lakes[name].itemsets(kind=kind, min_count=min_count).count() == answer, (name, kind, min_count)


def test_public_rows(read, data):
    source, options = public_input(data, "fimi/chess.dat")
    table = read(source, **options).itemsets(min_count=1500).to_arrow()
    baskets = [set(line.split()) for line in source.read_text().splitlines()]
    assert table.num_rows == 549_872
    for row in table.take(list(range(0, table.num_rows, 5000))).to_pylist():
        items = set(map(str, row["items"]))
        holders = [basket for basket in baskets if items <= basket]
        assert (len(holders), set.intersection(*holders)) == (row["count"], items)
