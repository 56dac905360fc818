"""A report straight from an input."""

import random

import pyarrow as pa
import pytest

import basketry
from basketry.report import direct
from tests.report.support import Data, text_of
from tests.support.baskets import baskets_of


@pytest.fixture
def sales(tmp_path):
    rng, lines = random.Random(0), ["receipt,store,sku,name,price"]
    for receipt in range(400):
        items = [*([0, 1] if receipt % 5 == 0 else []), *rng.sample(range(2, 30), 4)][:4]
        names = {0: "gin", 1: "tonic"}
        lines += [
            f"{receipt},{'north' if receipt % 4 else 'south'},{k},{names.get(k, f'other {k}')},2.5" for k in items
        ]
    (tmp_path / "sales.csv").write_text("\n".join(lines))
    return tmp_path / "sales.csv"


def test_the_command_takes_an_input_and_its_reading_options(cli, sales, tmp_path):
    reading = "--basket", "receipt", "--item", "sku", "--label", "name", "--value", "price", "--by", "store"
    page = tmp_path / "page.html"
    assert cli("report", sales, *reading, "--out", page).code == 0
    data = Data(page)
    assert [(view["name"], view["baskets"]) for view in data.views] == [("north", 300), ("south", 100)]
    assert "gin and tonic are together in 60 baskets" in text_of(page) and "worth 300.00 there" in text_of(page)
    assert all(data.rows(name) for name in ("findings", "pairs", "related", "rules", "itemsets"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["page.html", "sales.csv"]


def test_python_takes_baskets_a_table_or_lists(read, tmp_path):
    baskets, page = baskets_of("abc*3 bd*2 cde ab"), tmp_path / "page.html"
    basketry.report(read(baskets), page, min_count=3)
    assert "The commonest pair is a and b, in 4 baskets" in text_of(page)
    assert len(Data(page).rows("pairs")) == 3


@pytest.mark.parametrize("source", [[], [["a"]], pa.table({"items": [["a", "b"], []]}), {"items": [[1.5, 2.0]] * 3}])
def test_inputs_with_next_to_nothing(source, tmp_path):
    assert "How this was computed" in text_of(tmp_path / basketry.report(source, tmp_path / "page.html"))


def test_thresholds_rise_until_the_answer_is_of_a_size_to_read(tmp_path, monkeypatch):
    monkeypatch.setattr(direct, "_MOST_SETS", 500)
    rng = random.Random(0)
    dense = [[item for item in range(20) if rng.random() < 0.95 - item / 25] for _ in range(400)]
    basketry.report(dense, page := tmp_path / "page.html")
    assert {row["status"] for row in Data(page).rows("sections")} == {"complete"}
    assert 0 < len(Data(page).rows("itemsets")) < 500 and len(Data(page).rows("rules")) < 1500
    basketry.report([list(range(30))] * 9, page, overwrite=True)
    assert "stopped by its limit" in text_of(page)


def test_uncertain_items_get_the_one_question_that_takes_them(tmp_path):
    table = {"id": [1, 1, 1, 2, 2, 2, 3, 3, 3], "item": list("abc") * 3, "p": [0.9] * 9}
    basketry.report(table, page := tmp_path / "page.html", basket="id", item="item", probability="p")
    assert [row["table"] for row in Data(page).rows("sections")] == ["itemsets"]
