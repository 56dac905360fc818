"""Lists and numbers, as other programs write them into a cell."""

import json
import random

import numpy as np
import pytest

import basketry
from tests.support.inputs import bag, contents, refusal, saved


def quoted(word):
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'


WRITERS = {
    "json": json.dumps,
    "json in unicode": lambda basket: json.dumps(basket, ensure_ascii=False, separators=(",", ":")),
    "list": repr,
    "tuple": lambda basket: repr(tuple(basket)),
    "set": lambda basket: repr(set(basket)),
    "frozenset": lambda basket: repr(frozenset(basket)),
    "numpy": lambda basket: str(np.array(basket, object)),
    "numpy's repr": lambda basket: repr(np.array(basket, str)),
    "numpy's scalars": lambda basket: repr(list(np.array(basket, str))),
    "r": lambda basket: f"c({', '.join(map(quoted, basket))})" if basket else "character(0)",
    "postgresql": lambda basket: "{" + ",".join(w if w.isalnum() and w != "NULL" else quoted(w) for w in basket) + "}",
}
WORDS = [
    "tea",
    "oat milk",
    "café",
    "it's",
    '7" pan',
    "a,b",
    "back\\slash",
    "[x]",
    "NULL",
    "007",
    "a rather long name" * 3,
]


@pytest.mark.parametrize("writer", WRITERS)
def test_written_collections(writer):
    for seed in range(8):
        rng = random.Random(seed)
        baskets = [rng.sample(WORDS, rng.randint(0, 5)) for _ in range(12)]
        cells = {"things": list(map(WRITERS[writer], baskets))}
        assert contents(basketry.read(cells, items="things", separator=rng.choice([None, ","]))) == bag(baskets), seed


@pytest.mark.parametrize(
    ("cells", "baskets"),
    [
        (["[1 20  3]", "[4]"], [["1", "20", "3"], ["4"]]),
        (["[1, null]", "[2, None]", "{3,NULL}", None], ["1", "2", "3", ""]),
        (
            ["(a, b)", "WrappedArray(a, c)", "ARRAY['a']", "'b','c'", "[b'a', Decimal('1')]"],
            ["ab", "ac", "a", "bc", "a1"],
        ),
        (["[tea, oat milk]", "[oat milk]"], [["tea", "oat milk"], ["oat milk"]]),
        (['c("a", "b")', "oat milk", "c(1L, 5L)", "2:4"], ["ab", ["oat milk"], "15", "234"]),
    ],
)
def test_lists_without_quotes(cells, baskets):
    assert contents(basketry.read({"things": cells}, items="things")) == bag(baskets)


def test_brackets_in_plain_text_are_no_list():
    cells = {"things": ["(small) fig,nut (raw)", "[gift]", "fig"]}
    expected = [["(small) fig", "nut (raw)"], ["[gift]"], ["fig"]]
    assert contents(basketry.read(cells, items="things", separator=",")) == bag(expected)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["['a' 'b' ... 'z']"], "not a whole, flat list"),
        (["[1 2 ... 9]"], "cut short"),
        (['[["a"], ["b"]]'], "not a whole, flat list"),
        (["[('a', 1), ('b', 2)]"], "not a whole, flat list"),
        (['{"a": 1}'], "not a whole, flat list"),
        (["[fig nut]"], "one item or several"),
        (["['a']", "b,c"], "both lists"),
    ],
)
def test_unclear_lists(cells, cause):
    assert cause in refusal({"things": cells}, items="things")


def weights(tmp_path, delimiter, *cells, **options):
    rows = [("r", "p", "n"), *((str(row), "a", f'"{cell}"') for row, cell in enumerate(cells))]
    path = saved(tmp_path, "a.csv", "".join(delimiter.join(row) + "\n" for row in rows))
    return basketry.read(path, basket="r", item="p", weight="n", **options).summary["baskets"]


def test_a_mark_that_could_part_thousands(tmp_path):
    for delimiter, cell in ((";", "1.200"), (";", "1,000"), (",", "1,000")):
        with pytest.raises(basketry.InputError, match=f"{cell} in the column 'n' could mean .* or 1.00"):
            weights(tmp_path, delimiter, cell, "3")
    assert weights(tmp_path, ";", "1.200", "3", decimal=",") == weights(tmp_path, ";", "1.200", "3,0") == 1203
    assert weights(tmp_path, ",", "1.000", "3") == weights(tmp_path, ";", "1.000", "3.0") == 4
    assert weights(tmp_path, ",", "1,000,000", "1 000", "2,000") == 1_003_000


def test_prices_in_a_file_with_semicolons(tmp_path):
    def cheap(*prices):
        table = saved(tmp_path, "a.csv", "item;price;grams\na;{};1.000\nb;{};2.000\n".format(*prices))
        found = basketry.read([["a"], ["b"]]).itemsets(min_count=1, constraint="sum(price) <= 10", attributes=table)
        return found.to_arrow()["items"].to_pylist()

    assert cheap("1.200,00", "2,5") == cheap("1.200", "2,5") == [["b"]]
    with pytest.raises(basketry.InputError, match=r"1\.200 in the column 'price' could mean 1\.2 or 1200"):
        cheap("1.200", "3")
    with pytest.raises(basketry.InputError, match=r"1\.200 in the column 'price' could mean"):
        basketry.read([["a", "b"]]).transversals(cheapest=1, costs=tmp_path / "a.csv", cost_column="price").count()


@pytest.mark.parametrize("cell", ["-2", "\u22122", "(2)", "2-", "(1,200.50)", "1.200,50-"])
def test_the_spellings_of_a_number_below_zero(tmp_path, cell):
    path = saved(tmp_path, "a.csv", f'r,p,n\n1,kept,10\n1,returned,"{cell}"\n')
    for where, item in (("n > 0", "kept"), ("n <= -2", "returned")):
        assert basketry.read(path, basket="r", item="p", where=where).lake.items.labels.to_pylist() == [item]


def test_baskets_in_a_block_of_markdown_are_refused(tmp_path):
    with pytest.raises(basketry.InputError, match="backticks"):
        basketry.read(saved(tmp_path, "a.csv", "```csv\na,b\nb\n```\n"), lines=True).pairs(min_count=1)
