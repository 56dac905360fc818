import csv
import json

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from pyarrow import parquet

import basketry
from tests.support.baskets import baskets_of

SHOP = baskets_of("ab*3 bc*2 abc d")


def stored(path):
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_text().splitlines()]
    if path.suffix == ".csv":
        with path.open() as file:
            return [{name: json.loads(cell) for name, cell in row.items()} for row in csv.DictReader(file)]
    return sorted(pa.table(DeltaTable(path).scan()).to_pylist(), key=lambda row: (-row["count"], row["items"]))


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl", "table"])
def test_formats_hold_the_rows_and_replace_only_on_request(tmp_path, name):
    baskets, path = basketry.read(SHOP), tmp_path / "new" / name
    result = baskets.itemsets(min_count=2)
    result.write(path)
    with pytest.raises(basketry.InputError, match="overwrite=True"):
        baskets.itemsets(min_count=1).write(path)
    assert stored(path) == result.to_arrow().to_pylist() != []
    baskets.itemsets(min_count=99).write(path, overwrite=True)
    assert stored(path) == []
    assert [entry.name for entry in path.parent.iterdir()] == [name]


def test_a_parquet_result_may_be_replaced_by_that_of_another_question(tmp_path):
    baskets, path = basketry.read(SHOP), tmp_path / "a.parquet"
    baskets.counts().write(path)
    baskets.itemsets(min_count=2).write(path, overwrite=True)
    assert stored(path) == baskets.itemsets(min_count=2).to_arrow().to_pylist()


def test_a_result_with_lists_and_no_rows_is_written(read, tmp_path):
    read(SHOP).itemsets(min_count=99).write(tmp_path / "table")
    assert stored(tmp_path / "table") == []


def test_an_empty_result_is_typed(read):
    result = read(baskets_of("a b")).pairs(min_support=0.9)
    assert (result.to_arrow().num_rows, result.status) == (0, "complete")
    assert result.to_arrow().schema.types == [pa.string(), pa.string(), pa.int64(), pa.float64(), pa.float64()]


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl", "folder", "table"])
def test_overwrite_never_replaces_what_is_not_a_result(tmp_path, name):
    path, table = tmp_path / name, pa.table({"customer": ["precious"]})
    if name == "table":
        write_deltalake(path, table)
    elif name == "folder":
        parquet.write_to_dataset(table, path)
    elif name == "a.parquet":
        parquet.write_table(table, path)
    else:
        path.write_text('"customer"\n"precious"\n')
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    with pytest.raises(basketry.InputError, match="never replaced"):
        basketry.read(SHOP).pairs(min_count=1).write(path, overwrite=True)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


def test_the_input_is_never_a_target(tmp_path):
    source = tmp_path / "lake/sets.parquet"
    basketry.read(SHOP).itemsets(min_count=1).write(source)
    (tmp_path / "link.parquet").symlink_to(source)
    result = basketry.read(source.parent).pairs(min_count=1)
    for path in (source, source.parent, tmp_path, source.parent / "more.parquet", tmp_path / "link.parquet"):
        with pytest.raises(basketry.InputError, match="is the input"):
            result.write(path, overwrite=True)


def test_a_table_of_a_newer_format_is_left_alone(tmp_path):
    write_deltalake(tmp_path, pa.schema([pa.field("a", pa.string(), metadata={"basketry.format": "2"})]).empty_table())
    with pytest.raises(basketry.InputError, match="newer basketry"):
        basketry.read(SHOP).pairs(min_count=1).write(tmp_path, overwrite=True)


def test_csv_cells_are_never_formulas(tmp_path):
    basketry.read([["=1+1", "@x"], ["+a", "-b"]]).pairs(min_count=1).write(tmp_path / "a.csv")
    with (tmp_path / "a.csv").open() as file:
        assert [(row["a"], row["b"]) for row in csv.DictReader(file)] == [("'+a", "'-b"), ("'=1+1", "'@x")]


def test_labels_stand_beside_codes(read, tmp_path):
    (tmp_path / "names.csv").write_text("sku;name\n1;Milk\n2;Tea\n2;Tea, loose\n9;Unsold\n")
    row = read([[1, 2, 3]], labels=tmp_path / "names.csv").itemsets(min_count=1).to_arrow().to_pylist()[0]
    assert (row["items"], row["items_labels"]) == ([1, 2, 3], ["Milk", "Tea", None])


def test_pandas_shapes():
    result = basketry.read(SHOP).itemsets(min_count=4)
    assert result.to_pandas()["items"].tolist() == [["b"], ["a", "b"]]
    assert result.to_pandas("mlxtend").to_dict("list") == {"support": [6 / 7, 4 / 7], "itemsets": [{"b"}, {"a", "b"}]}


def test_a_notebook_shows_item_names_as_text():
    page = basketry.read([["<script>", "b"]]).pairs(min_count=1)._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_a_result_as_long_as_its_limit_is_complete():
    baskets = basketry.read(SHOP)
    assert [baskets.pairs(min_count=1, limit=limit).status for limit in (2, 3)] == ["stopped", "complete"]
