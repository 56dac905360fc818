"""Every shape and format gives the same baskets, however the file was saved."""

import bz2
import gzip
import json
import random
from collections import Counter
from datetime import date

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from deltalake import write_deltalake
from pyarrow import parquet

import basketry
from basketry.core.io.formats import tokenizer
from tests.support.baskets import PUBLIC_OPTIONS
from tests.support.inputs import bag, contents, saved

SHOP = [["egg", "milk"], ["egg", "milk", "thé vert"], ["thé vert"]]
LONG = "receipt,sku\n1,egg\n2,milk\n1,milk\n2,egg\n2,thé vert\n3,thé vert\n"
ONE_HOT = "egg,milk,thé vert\n1,1,0\n1,1,1\n0,0,1\n"
BY_ROW = {"basket": "receipt", "item": "sku"}


FILES = {
    "long": ("a.csv", LONG, BY_ROW),
    "tabs": ("a.tsv", LONG.replace(",", "\t"), BY_ROW),
    "semicolons": ("a.csv", LONG.replace(",", ";"), BY_ROW),
    "windows": ("a.CSV", "\ufeff" + LONG.replace("\n", "\r\n"), BY_ROW),
    "old mac": ("a.csv", LONG.replace("\n", "\r"), BY_ROW),
    "title": ("a.csv", "Sales, by receipt\n\n" + LONG, BY_ROW),
    "separator line": ("a.csv", "sep=;\n" + LONG.replace(",", ";"), BY_ROW),
    "blank rows": ("a.csv", LONG.replace("2,egg\n", "\n,\n  \n2,egg\n") + ",\n", BY_ROW),
    "letter case": ("a.csv", LONG.replace("receipt,sku", "Receipt, SKU "), BY_ROW),
    "spaces": ("a.csv", LONG.replace("1,milk", " 1 , milk "), BY_ROW),
    "repeats and nulls": ("a.csv", LONG + "1,egg\n3,\n", BY_ROW),
    "latin-1": ("a.csv", LONG.encode("latin-1"), BY_ROW | {"encoding": "latin-1"}),
    "utf-16": ("a.csv", LONG.encode("utf-16"), BY_ROW | {"encoding": "utf-16"}),
    "gzip": ("a.csv.gz", gzip.compress(LONG.encode()), BY_ROW),
    "table in txt": ("a.txt", LONG.replace(",", "\t"), BY_ROW),
    "one-hot": ("a.csv", ONE_HOT, {"one_hot": True}),
    "one-hot with index": (
        "a.csv",
        ",egg,milk,thé vert\n0,True,True,False\n1,TRUE,1,1\n2,,no,1\n,,,\n",
        {"one_hot": True},
    ),
    "one-hot with title": ("a.csv", "Baskets,,\n" + ONE_HOT, {"one_hot": True}),
    "separated": (
        "a.csv",
        'id,things\n1,"egg, milk"\n2,"milk,thé vert,egg"\n3,thé vert\n',
        {"items": "things", "separator": ","},
    ),
    "written lists": (
        "a.csv",
        "things\n\"['egg', 'milk']\"\n\"['milk', 'thé vert', 'egg']\"\n['thé vert']\n",
        {"items": "things"},
    ),
    "ragged": ("a.csv", "egg,milk\n\nmilk, thé vert ,egg,egg\nthé vert", {"lines": True}),
    "padded": (
        "a.csv",
        '\ufeffegg;milk;\r\n;;\r\n"";"";""\r\n"milk";"thé vert";egg\r\nthé vert;;\r\n',
        {"lines": True},
    ),
    "lines under a header": (
        "a.csv",
        "1,2,3\negg,milk\nmilk,thé vert,egg\nthé vert\n",
        {"lines": True, "skip_rows": 1},
    ),
    "lines under a separator line": ("a.csv", "sep=;\negg;milk\nmilk;thé vert;egg\nthé vert\n", {"lines": True}),
    "bzip2 lines": ("a.txt.bz2", bz2.compress("egg|milk\nmilk|thé vert|egg\nthé vert\n".encode()), {"separator": "|"}),
    "json objects": ("a.jsonl", "".join(json.dumps({"id": 1, "items": b}) + "\n\n" for b in SHOP), {}),
    "json lists": ("a.jsonl", "".join(json.dumps(basket) + "\r\n" for basket in SHOP), {}),
}
ON_BOTH = ["long", "title", "one-hot with index", "padded", "json objects"]


@pytest.mark.parametrize("case", FILES)
def test_files_as_people_save_them(tmp_path, case):
    name, content, options = FILES[case]
    assert contents(basketry.read(saved(tmp_path, name, content), **options)) == bag(SHOP)


@pytest.mark.spark
@pytest.mark.parametrize("case", ON_BOTH)
def test_spark_reads_files_alike(spark, tmp_path, case):
    name, content, options = FILES[case]
    assert contents(basketry.read(saved(tmp_path, name, content), engine="spark", **options)) == bag(SHOP)


OBJECTS = {
    "lists": (SHOP, {}),
    "sets": (list(map(set, SHOP)), {}),
    "arrow": (pa.table({"things": SHOP}), {}),
    "pandas": (pd.DataFrame({"things": SHOP}), {}),
    "pandas series": (pd.Series(SHOP), {}),
    "polars": (pl.DataFrame({"things": SHOP}), {}),
    "polars long": (pl.DataFrame({"receipt": [1, 2, 3], "sku": SHOP}).explode("sku").lazy(), BY_ROW),
    "categories": (pd.DataFrame({"receipt": [1, 2, 3], "sku": SHOP}).explode("sku").astype("category"), BY_ROW),
    "flags": (
        pd.DataFrame([{item: item in basket for item in SHOP[1]} for basket in SHOP], list("xyz")),
        {"one_hot": True},
    ),
    "sparse flags": (
        pd.DataFrame([{i: i in b for i in SHOP[1]} for b in SHOP]).astype("Sparse[bool]"),
        {"one_hot": True},
    ),
}


@pytest.mark.parametrize("case", OBJECTS)
def test_objects_in_memory(case):
    source, options = OBJECTS[case]
    assert contents(basketry.read(source, **options)) == bag(SHOP)


def test_a_generator_can_be_read_under_other_options():
    baskets = basketry.read(iter(SHOP))
    assert contents(baskets) == contents(baskets.using(threads=1)) == bag(SHOP)


@pytest.mark.spark
def test_a_spark_frame_runs_on_its_session(spark):
    baskets = basketry.read(spark.createDataFrame([(basket,) for basket in [*SHOP, None]], "things array<string>"))
    assert (baskets.source.engine.session, contents(baskets)) == (spark, bag([*SHOP, []]))
    assert [tuple(row)[:3] for row in baskets.pairs(min_count=2).to_spark().collect()] == [("egg", "milk", 2)]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Sales"], [], ["receipt", "sku"], [1, 85123], [1, "007"], [], [2, "tea"]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert contents(basketry.read(tmp_path / "a.xlsx", **BY_ROW)) == bag([["85123", "007"], ["tea"]])
    book.create_sheet("other").append(["a", "b"])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(basketry.InputError, match="sheet"):
        basketry.read(tmp_path / "a.xlsx", **BY_ROW)
    assert contents(basketry.read(tmp_path / "a.xlsx", sheet="other", lines=True)) == bag([["a", "b"]])


def test_spmf_lines_name_the_items(tmp_path):
    path = saved(tmp_path, "a.txt", "@CONVERTED_FROM_TEXT\n@ITEM=1=red apple\n@ITEM=2=pear\n1 2\n1 2 3\n")
    assert contents(basketry.read(path)) == bag(["12", "123"])
    row = basketry.read(path).pairs(min_count=2).to_arrow().to_pylist()[0]
    assert (row["a"], row["a_label"], row["b_label"]) == ("1", "red apple", "pear")


def test_other_lines_that_start_with_a_sign_are_baskets(tmp_path):
    assert contents(basketry.read(saved(tmp_path, "a.txt", "@ann #x\n#x %y\n"))) == bag([["@ann", "#x"], ["#x", "%y"]])


def test_items_keep_their_spelling(read, tmp_path):
    path = saved(tmp_path, "a.csv", "receipt,sku\n1,007\n1,07\n1,7\n1,NA\n01,null\n")
    assert contents(read(path, **BY_ROW)) == bag([["007", "07", "7", "NA"], ["null"]])


def test_json_text_that_looks_like_a_date_stays_text(tmp_path):
    assert contents(basketry.read(saved(tmp_path, "a.jsonl", '{"items": ["2026-01-02"]}\n'))) == bag([["2026-01-02"]])


def test_categorical_values_keep_their_column(read):
    found = contents(read({"X": ["a", "b", None], "Y": ["b", "a", "a"]}, categorical=True))
    assert found == bag([["X=a", "Y=b"], ["X=b", "Y=a"], ["Y=a"]])


def test_the_summary_says_what_was_dropped():
    baskets = basketry.read([["a", "a", "b"], ["a", None, " "], [], None])
    assert baskets.summary == {"baskets": 4, "items": 2, "empty": 2, "repeats": 1, "nulls": 2}


def test_a_basket_may_be_scattered_over_the_input(read, tmp_path):
    rng = random.Random(0)
    baskets = {(store, f"r{n}"): rng.sample(range(30), rng.randint(1, 6)) for store in (1, 2) for n in range(700)}
    rows = [{"store": s, "receipt": r, "sku": item} for (s, r), basket in baskets.items() for item in basket]
    rng.shuffle(rows)
    for part in range(3):
        parquet.write_table(pa.Table.from_pylist(rows[part::3]), tmp_path / f"{part}.parquet")
    assert contents(read(tmp_path, basket="store,receipt", item="sku", memory="100KB")) == bag(baskets.values())


def test_a_file_that_changed_is_read_afresh(read, tmp_path):
    opened = []
    for basket in ([1, 2], [3, 4]):
        parquet.write_table(pa.table({"items": [basket]}), tmp_path / "a.parquet")
        opened.append(read(tmp_path / "a.parquet"))
        assert contents(opened[-1]) == bag([basket])


def write_days(kind, path):
    table = pa.table(
        {
            "day": [date(2026, 1, day) for day in (1, 2, 3, 3)],
            "Unit Price": [1.0, 2.5, 2.4, 9.0],
            "things": ["a", "b", "c", "d"],
            "n": [1, 2, 3, 4],
        }
    )
    if kind == "delta":
        write_deltalake(path, table, partition_by=["day"])
    elif kind == "parquet":
        parquet.write_to_dataset(table, path, ["day"])
    else:
        for (day,), rows in pl.from_arrow(table).group_by("day"):
            saved(path, f"day={day}/a.csv", rows.drop("day").write_csv())


@pytest.mark.parametrize("kind", ["parquet", "delta", "csv"])
def test_filters_weights_and_pruned_partitions(read, tmp_path, kind):
    write_days(kind, tmp_path / "lake")
    if kind == "delta":  # Its schema is in the log, so nothing needs to open a pruned file.
        next((tmp_path / "lake/day=2026-01-01").iterdir()).write_bytes(b"damaged")
    options = {"items": "things", "separator": " ", "weight": "n"}
    where = "day > '2026-01-01' AND \"Unit Price\" > 2.4 AND things <> 'it''s'"
    assert contents(read(tmp_path / "lake", where=where, **options)) == {("b",): 2, ("d",): 4}
    window = {"date_column": "DAY", "window_days": 1, "date": "2026-01-02"}
    assert contents(read(tmp_path / "lake", **window, **options)) == {("b",): 2}


def test_text_columns_compare_as_numbers_only_with_numbers(tmp_path):
    path = saved(tmp_path, "a.csv", "receipt,sku,price\n1,a,5.4\nC2,b,5\n3,c,10\n4,d,\n")
    kept = {"price = 5": "b", "price > 9": "c", "receipt LIKE 'C%' OR price > 9": "bc", "price IS NULL": "d"}
    for where, items in kept.items():
        assert contents(basketry.read(path, where=where, **BY_ROW)) == bag(items)


def test_dates_as_people_spell_them(tmp_path):
    def second_of_january(first, second, **options):
        path = saved(tmp_path, "a.csv", f'receipt,sku,day\n1,a,"{first}"\n2,b,"{second}"\n3,c,\n')
        return contents(basketry.read(path, date_column="day", date="2026-01-02", **BY_ROW, **options))

    clear = [("2026-02-01", "2026-01-02T08:30:00"), ("01.02.2026", "2.1.2026 8:30"), ("1 Feb 2026", "January 2, 2026")]
    for first, second in clear:
        assert second_of_january(first, second) == bag("b")
    for unclear in ("01/02/2026", "01/02/26", "26-01-02"):
        with pytest.raises(basketry.InputError, match=f"{unclear} is unclear.*date_format"):
            second_of_january(unclear, unclear)
    assert second_of_january("01/02/2026", "02/01/2026 10:00", date_format="%d/%m/%Y") == bag("b")


def test_globs_and_folders_leave_out_markers_and_other_files(tmp_path):
    for name in ("x/a.dat", "y[1]/b.dat", "x/.a.dat", "_tmp/c.dat", "README.md", "x/_SUCCESS"):
        saved(tmp_path, name, f"{name[0]} z\n")
    assert contents(basketry.read(tmp_path)) == contents(basketry.read(f"{tmp_path}/**/*.dat")) == bag(["xz", "yz"])
    assert contents(basketry.read(f"{tmp_path}/x*")) == bag(["xz"])
    assert contents(basketry.read(tmp_path / "y[1]")) == bag(["yz"])


def test_the_files_of_a_folder_may_be_saved_differently(tmp_path):
    texts = ["receipt,sku\n1,egg\n", "receipt,sku\n2,egg\n", "receipt,sku", "receipt,sku2,sku\n1,x,milk\n", ""]
    texts += ["SKU;receipt\nmilk;2\n", "May\n\nreceipt,sku\n2,thé vert\n", "receipt,sku\n3,thé vert\n"]
    for number, text in enumerate(texts):
        saved(tmp_path, f"{number}.csv", text)
    assert contents(basketry.read(tmp_path, threads=1, **BY_ROW)) == bag(SHOP)


def test_a_large_file_of_lines_is_cut_between_lines(tmp_path):
    rng = random.Random(0)
    baskets = [[f"product-{rng.randrange(50_000)}" for _ in range(rng.randint(1, 9))] for _ in range(30_000)]
    path = saved(tmp_path, "a.dat", "\n".join(map(" ".join, baskets)))
    assert contents(basketry.read(path, threads=4)) == bag(map(set, baskets))


def test_the_line_parser_agrees_with_plain_splitting():
    rng = random.Random(0)
    for _ in range(1500):
        text = "".join(rng.choices(["a", "b", "é", "12345678", " ", "\t", ",", "\n", "\r\n"], k=rng.randint(0, 25)))
        for separator in (" ", ","):
            raw = tokenizer.parse(text.encode(), separator)
            cells = raw.items.to_pylist()
            split = [line.split(None if separator == " " else ",") for line in text.splitlines()]
            expected = [row for row in ([cell.strip() for cell in row if cell.strip()] for row in split) if row]
            assert [cells[a:b] for a, b in zip(raw.offsets, raw.offsets[1:], strict=False)] == expected


def test_random_bytes_are_read_or_refused(tmp_path):
    rng, outcomes = random.Random(0), Counter()
    for _ in range(300):
        path = saved(tmp_path, "a.csv", bytes(rng.choices(b'abab",,;\n\n\r \0\xc3', k=rng.randint(0, 12))))
        try:
            outcomes[basketry.read(path, **rng.choice([{"lines": True}, {"categorical": True}])).lake.total > 0] += 1
        except basketry.InputError:
            outcomes["refused"] += 1
    assert min(outcomes[True], outcomes["refused"]) > 20


BAD = {
    "unclear": ("a.csv", LONG, {}, "receipt, sku. Try basket='receipt', item='sku'"),
    "unclear and ragged": ("a.csv", "a,b\nc\nd,e,f\n", {}, "Try lines=True"),
    "column": ("a.csv", LONG, {"basket": "receipt", "item": "skew"}, "no column 'skew'"),
    "no separator": ("a.csv", 'x,y\n1,"milk,egg"\n', {"items": "y"}, "separator=','"),
    "commas in txt": ("a.txt", "milk,egg\ntea,egg\n", {}, "separator=','"),
    "encoding": ("a.csv", LONG.encode("latin-1"), BY_ROW, "encoding"),
    "encoding of lines": ("a.dat", "thé a".encode("latin-1"), {"separator": " "}, "encoding"),
    "short row": ("a.csv", LONG + "4\n", BY_ROW, "Expected 2 columns"),
    "open quote": ("a.csv", 'a,"b\nc\n', {"lines": True}, "quote is not closed"),
    "title above lines": ("a.csv", "May report,\n,\n" + "a,b\n" * 12, {"lines": True}, "skip_rows=1,"),
    "title above numbers": ("a.dat", "Sales of week 1\n" + "1 2\n" * 12, {}, "skip_rows=1,"),
    "comments above lines": ("a.dat", "# made in May\n# by hand\n1 2\n", {}, "skip_rows=2,"),
    "no basket": ("a.csv", LONG + ",jam\n", BY_ROW, "'jam' has no 'receipt'"),
    "negative weight": ("a.csv", "receipt,sku,n\n1,a,-1\n", BY_ROW | {"weight": "n"}, "not -1"),
    "fractional weight": ("a.csv", "receipt,sku,n\n1,a,1.5\n", BY_ROW | {"weight": "n"}, "whole number"),
    "two weights": ("a.csv", "receipt,sku,n\n1,a,1\n1,b,2\n", BY_ROW | {"weight": "n"}, "basket receipt=1"),
    "not a flag": ("a.csv", "who,a\nann,1\n", {"one_hot": True}, "basket='who'"),
    "where": ("a.csv", LONG, BY_ROW | {"where": "price >"}, "where"),
    "where column": ("a.csv", LONG, BY_ROW | {"where": "price > 1"}, "price"),
    "damaged parquet": ("a.parquet", b"PAR1 not really", {}, "a.parquet"),
    "damaged gzip": ("a.dat.gz", gzip.compress(b"a b\n" * 99)[:-9], {}, "a.dat.gz"),
    "damaged json": ("a.jsonl", '{"items": ["a"]}\n{"items": [', {}, "a.jsonl"),
    "empty": ("a.csv", "", BY_ROW, "is empty"),
    "format": ("a.bin", "a b\n", {}, "format"),
    "long basket": ("a.dat", " ".join(map(str, range(1_000_001))), {}, "limit of 1,000,000"),
}


@pytest.mark.parametrize("case", BAD)
def test_bad_input_names_its_cause(tmp_path, case):
    name, content, options, cause = BAD[case]
    with pytest.raises(basketry.InputError) as refusal:
        contents(basketry.read(saved(tmp_path, name, content), **options))
    assert cause in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_parquet_file_without_the_items_is_not_read_as_empty_baskets(read, tmp_path):
    for day, column in ((1, "items"), (2, "Items"), (3, "products")):
        (tmp_path / f"day={day}").mkdir()
        parquet.write_table(pa.table({"id": [1, 2], column: [["a"], []]}), tmp_path / f"day={day}/part.parquet")
    assert contents(read(tmp_path, items="items", where="day < 3 AND id > 0")) == {("a",): 2, (): 2}
    with pytest.raises(basketry.InputError, match=r"day=3/part\.parquet has no column 'items'"):
        contents(read(tmp_path, items="items"))


def test_an_unsigned_item_too_large_for_delta_is_refused():
    with pytest.raises(basketry.InputError, match="as text"):
        contents(basketry.read({"items": pa.array([[2**63]], pa.list_(pa.uint64()))}))


def test_an_error_in_a_worker_stays_an_input_error(read):
    with pytest.raises(basketry.InputError, match=r"^weight must be a whole number from 0 up, not -2$"):
        contents(read({"items": [["a"]], "n": [-2]}, weight="n"))


@pytest.mark.spark
def test_deletion_vectors_and_column_mapping(spark, tmp_path):
    table = f"delta.`{tmp_path}`"
    features = "'delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = 'name'"
    rows = "SELECT id, array(id % 2, 5) AS old FROM range(0, 6, 1, 1)"
    spark.sql(f"CREATE TABLE {table} USING delta TBLPROPERTIES ({features}) AS {rows}")
    spark.sql(f"DELETE FROM {table} WHERE id = 0")
    spark.sql(f"ALTER TABLE {table} RENAME COLUMN old TO things")
    opened = [basketry.read(tmp_path, items="things", engine=engine) for engine in ("local", "spark")]
    spark.sql(f"INSERT INTO {table} VALUES (9, array(9))")
    assert list(tmp_path.glob("deletion_vector*"))
    for baskets in opened:
        assert contents(baskets) == {(0, 5): 2, (1, 5): 3}
        assert baskets.source.version.startswith("version 2 ")


@pytest.mark.parametrize(
    ("name", "options", "baskets", "items"),
    [
        ("groceries.csv", None, 9_835, 169),
        ("Groceries_dataset.csv", None, 14_963, 167),
        ("online_retail_by_day", None, 25_900, 4_070),
        ("BreadBasket_DMS.csv", {"basket": "Transaction", "item": "Item"}, 9_531, 95),
        ("onehot_01_basket_analysis.csv", {"one_hot": True}, 999, 16),
    ],
)
def test_public_files_untouched(data, name, options, baskets, items):
    summary = basketry.read(data / "baskets" / name, **options or PUBLIC_OPTIONS[f"baskets/{name}"]).summary
    assert (summary["baskets"], summary["items"]) == (baskets, items)


def test_a_single_precision_probability_is_the_decimal_that_was_meant():
    table = pa.table({"receipt": range(10), "sku": ["a"] * 10, "p": pa.array([0.7] * 10, pa.float32())})
    assert basketry.read(table, probability="p", **BY_ROW).itemsets(min_count=7).count() == 1


def test_frozensets_keep_the_type_of_their_items():
    pd = pytest.importorskip("pandas")
    rules = pd.DataFrame({"antecedents": [frozenset({1})], "consequents": [frozenset({2})], "confidence": [0.5]})
    assert basketry.Recommender(rules).suggest([1]) == [(2, 0.5)]
    baskets = basketry.read(pd.Series([frozenset({1, 2}), None, frozenset({2})]))
    assert baskets.itemsets(min_count=2).to_arrow()["items"].to_pylist() == [[2]]
