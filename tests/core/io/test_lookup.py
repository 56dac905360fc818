"""Tables about items find their items, or say that they do not."""

from decimal import Decimal

import pyarrow as pa
import pytest

import basketry
from basketry.core.io.lookup import read_whole
from tests.support.inputs import saved


def names(baskets, labels):
    rows = basketry.read(baskets, labels=labels).itemsets(min_count=1).to_arrow().to_pylist()
    return sorted(name for row in rows for name in row["items_labels"] if name)


@pytest.mark.parametrize(
    ("item", "key"),
    [
        (4006381333931.0, "4006381333931"),
        (4006381333931.0, 4006381333931),
        ("4006381333931.0", "4006381333931"),
        ("7", 7.0),
        (7, "7.0"),
        (Decimal("2.6"), "2.60"),
        (2.6, Decimal("2.60")),
        (100, Decimal("1E+2")),
    ],
)
def test_equal_numbers_match(item, key):
    assert names([[item]], pa.table({"item": [key], "name": ["found"]})) == ["found"]
    assert basketry.read([[item]]).itemsets(min_count=1, require=[str(key)]).count() == 1


def test_codes_that_only_look_alike_do_not_match():
    labels = {"item": ["7", "1.10", "x", "8.0", "8"], "name": ["seven", "tenth", "x", "float", "eight"]}
    assert names([["007", "1.1", "x", "8"]], labels) == ["eight", "x"]


def test_a_table_that_matches_no_item_is_refused():
    table = {"name": ["Fig"], "item": ["a"]}
    with pytest.raises(basketry.InputError, match="labels matches no item: its first column, 'name'"):
        names([["a"]], table)
    with pytest.raises(basketry.InputError, match="attributes matches no item"):
        basketry.read([["a"]]).itemsets(min_count=1, attributes=table, constraint="size >= 1 and all(item != 'b')")


def test_labels_need_no_header(tmp_path):
    assert names([["1", "2"]], saved(tmp_path, "a.csv", "1,fig\n2,nut\n")) == ["fig", "nut"]
    assert names([["1"]], saved(tmp_path, "a.csv", "1,fig\n")) == ["fig"]
    assert names([["0", "1"]], saved(tmp_path, "a.csv", "0,1\n0,fig\n1,nut\n")) == ["fig", "nut"]
    assert names([["1", "2"]], saved(tmp_path, "a.csv", ",sku,name\n0,1,fig\n1,2,nut\n")) == ["fig", "nut"]


def test_a_label_serves_wherever_an_item_is_named(read):
    labels = {"a": "JUMBO BAG", "b": "MUG", "c": "MUG"}
    rows = {"items": [["a", "b"], ["a", "c"], ["b"]], "store": [1, 1, 1]}
    for by in (None, "store"):
        rules = read(rows, labels=labels, by=by).rules(min_count=1, min_confidence=0.1, antecedent="JUMBO BAG")
        assert sorted(rules.to_arrow()["consequent"].to_pylist()) == [["b"], ["c"]]
    baskets = basketry.read(rows, labels=labels)
    assert baskets.itemsets(min_count=1, constraint="has('JUMBO BAG')").count() == 3
    assert baskets.transversals(exclude="JUMBO BAG").to_arrow()["items"].to_pylist() == [["b", "c"]]
    with pytest.raises(basketry.InputError, match="2 items are called 'MUG'"):
        baskets.itemsets(min_count=1, require="MUG")


def test_one_column_as_pandas_saves_it(tmp_path):
    (tmp_path / "one.csv").write_text(",sku\n0,b\n1,c\n")
    assert read_whole(tmp_path / "one.csv")["sku"].to_pylist() == ["b", "c"]
