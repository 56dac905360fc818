"""Results as DataFrames, and on a screen."""

import pandas as pd
import pyarrow as pa
import pytest

import basketry
from basketry.core.io.display import html_table, text_table
from tests.support.baskets import baskets_of, random_baskets


def assert_same_rows(ours, theirs, *sets):
    frames = [frame.sort_values(list(sets), key=lambda column: column.map(sorted).map(str)) for frame in (ours, theirs)]
    pd.testing.assert_frame_equal(*(frame.reset_index(drop=True) for frame in frames), rtol=1e-9, atol=1e-12)


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("baskets", [baskets_of("ab*2 b*2 bc"), *(random_baskets(seed, 6) for seed in range(8))])
def test_mlxtend_style_equals_mlxtend(baskets):
    patterns = pytest.importorskip("mlxtend.frequent_patterns")
    one_hot = pd.DataFrame([dict.fromkeys(map(str, basket), 1) for basket in baskets]).notna()
    theirs = patterns.fpgrowth(one_hot, 0.5 / len(baskets), use_colnames=True)
    read = basketry.read(one_hot, one_hot=True)
    itemsets = read.itemsets(kind="all", min_count=1).to_pandas("mlxtend")
    assert_same_rows(itemsets, theirs, "itemsets")
    rules = read.rules(min_count=1, min_confidence=0, all_rules=True).to_pandas("mlxtend")
    for given in (theirs, itemsets):
        assert_same_rows(rules, patterns.association_rules(given, min_threshold=0), "antecedents", "consequents")


def test_mlxtend_style_keeps_groups_labels_and_the_columns_of_no_rows():
    table, names = {"items": [[1, 2]], "store": ["north"]}, pa.table({"code": [1, 2], "name": ["tea", "jam"]})
    frame = basketry.read(table, by="store", labels=names).itemsets(min_count=1).to_pandas("mlxtend")
    assert frame.to_dict("split")["columns"] == ["store", "support", "itemsets", "items_labels"]
    assert frame.to_dict("split")["data"] == [["north", 1.0, {1, 2}, ["tea", "jam"]]]
    some, none = (basketry.read(table).rules(min_count=n, min_confidence=1).to_pandas("mlxtend") for n in (1, 2))
    assert (len(some), len(none)) == (2, 0)
    assert some.dtypes.to_dict() == none.dtypes.to_dict()
    with pytest.raises(basketry.InputError, match="itemsets and for rules only"):
        basketry.read(table).pairs(min_count=1).to_pandas("mlxtend")


def test_columns_line_up_and_names_stay_text():
    table = pa.table(
        {"items": [["緑茶"], ["\x1b[2J", "<b>"]], "nested": [[[1, 2], [3]], None], "lift": [1234.5678, 0.5]}
    )
    assert text_table(table).splitlines() == [
        "items         nested       lift",
        "緑茶          [1, 2], [3]  1234",
        "\\x1b[2J, <b>                0.5",
    ]
    assert "<b>" not in html_table(table, "<b>")
