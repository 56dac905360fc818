"""Delta tables whose files basketry encodes itself."""

import json

import pyarrow as pa
import pytest
from deltalake import DeltaTable

import basketry
from basketry.core.io.sinks import delta_files
from basketry.core.io.sinks.parquet import row_groups
from tests.support.baskets import baskets_of
from tests.support.pipelines import rows_of

SHOP = baskets_of("ab*3 bc*2 abc d")


def many():
    return basketry.read([list(range(17))], threads=2, memory="64MB").itemsets(kind="all", min_count=1)


def files_under(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(autouse=True)
def small_files(monkeypatch):
    monkeypatch.setattr(delta_files, "FILE_BYTES", 1)


def test_files_hold_every_row_once_and_their_bounds_are_true(tmp_path):
    basketry.read(SHOP).pairs(min_count=1).write(tmp_path)
    (result := many()).write(tmp_path, overwrite=True)
    table = DeltaTable(tmp_path)
    assert len(table.file_uris()) > 1
    assert (
        result.count()
        == table.count()
        == next(iter(table.history(1)))["operationMetrics"]["num_added_rows"]
        == 2**17 - 1
    )
    sets = pa.table(table.scan())["items"].to_pylist()
    assert sorted(sum(1 << item for item in items) for items in sets) == list(range(1, 1 << 17))
    assert [len(pa.table(table.scan(["size"], f"size = {size}"))) for size in (1, 16, 17, 18)] == [17, 17, 1, 0]


def test_the_log_holds_no_infinity(tmp_path):
    basketry.read(SHOP).rules(min_count=1, min_confidence=0.5).write(tmp_path)
    actions = map(json.loads, next(tmp_path.glob("_delta_log/*.json")).read_text().splitlines())
    [text] = [action["add"]["stats"] for action in actions if "add" in action]
    assert float("inf") in [row["conviction"] for row in rows_of(tmp_path)]
    assert "Infinity" not in text
    assert json.loads(text)["maxValues"]["confidence"] == 1


@pytest.mark.parametrize(
    ("error", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError, basketry.BasketryError)]
)
def test_a_write_that_fails_leaves_the_table_as_it_was(tmp_path, monkeypatch, error, raised):
    basketry.read(SHOP).pairs(min_count=1).write(tmp_path)
    before, write = files_under(tmp_path), row_groups.write

    def write_then_fail(*arguments):
        write(*arguments)
        if len(files_under(tmp_path)) > len(before) + 1:
            raise error("no room")

    monkeypatch.setattr(row_groups, "write", write_then_fail)
    with pytest.raises(raised):
        many().write(tmp_path, overwrite=True)
    assert files_under(tmp_path) == before


@pytest.mark.parametrize("earlier", [None, 1, 99])
def test_of_two_writers_at_once_the_second_fails(tmp_path, monkeypatch, earlier):
    baskets, commit = basketry.read(SHOP), delta_files._commit
    if earlier:
        baskets.pairs(min_count=earlier).write(tmp_path)

    def overtaken(*arguments):
        monkeypatch.setattr(delta_files, "_commit", commit)
        baskets.pairs(min_count=4).write(tmp_path, overwrite=True)
        commit(*arguments)

    monkeypatch.setattr(delta_files, "_commit", overtaken)
    with pytest.raises(basketry.BasketryError, match="cannot write"):
        baskets.pairs(min_count=2).write(tmp_path, overwrite=True)
    assert [(row["a"], row["b"]) for row in rows_of(tmp_path)] == [("a", "b")]


def test_a_users_constraint_is_kept_to(tmp_path):
    basketry.read(SHOP).pairs(min_count=3).write(tmp_path)
    DeltaTable(tmp_path).alter.add_constraint({"often": "count > 2"})
    with pytest.raises(basketry.BasketryError, match="cannot write"):
        basketry.read(SHOP).pairs(min_count=1).write(tmp_path, overwrite=True)
    assert len(rows_of(tmp_path)) == 2


@pytest.mark.spark
def test_spark_reads_and_replaces_the_table(spark, tmp_path):
    baskets = basketry.read(SHOP)
    baskets.pairs(min_count=1).write(tmp_path)
    (result := baskets.itemsets(min_count=2)).write(tmp_path, overwrite=True)
    frame = spark.read.format("delta").load(str(tmp_path)).where("count >= 2")
    assert sorted(map(str, frame.toArrow().to_pylist())) == sorted(map(str, result.to_arrow().to_pylist()))
    basketry.read(SHOP, engine="spark").pairs(min_count=4).write(tmp_path, overwrite=True)
    assert len(rows_of(tmp_path)) == 1
