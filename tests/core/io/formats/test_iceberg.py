"""Iceberg tables on the local engine. Those that need Spark to write them are in tests/clusters/."""

import shutil
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.utils.config import Config

import basketry
from basketry.core.io.stored.iceberg_filters import row_filter
from tests.support.inputs import bag, contents
from tests.support.pipelines import write_conf

DAYS = (1, 2, 3)


def rows_of_day(day):
    return pa.table(
        {
            "items": [[f"a{day}", "tea"], [f"b{day}"]],
            "day": [date(2026, 1, day)] * 2,
            "text": [f"2026-01-0{day}"] * 2,
            "number": [20260100 + day] * 2,
            "at": [datetime(2026, 1, day, 0, 0, tzinfo=UTC), datetime(2026, 1, day, 23, 59, 59, 999999, tzinfo=UTC)],
            "store": ["north", None],
        }
    )


@pytest.fixture
def catalog(tmp_path, monkeypatch):
    settings = {"uri": f"sqlite:///{tmp_path}/catalog.db", "warehouse": f"file://{tmp_path}"}
    for name, value in settings.items():
        monkeypatch.setenv(f"PYICEBERG_CATALOG__DEFAULT__{name.upper()}", value)
    monkeypatch.setattr("pyiceberg.catalog._ENV_CONFIG", Config())
    made = SqlCatalog("default", **settings)
    made.create_namespace("shop")
    return made


def sales(catalog, partition=None):
    table = catalog.create_table("shop.sales", rows_of_day(1).schema)
    if partition:
        table.update_spec().add_identity(partition).commit()
    for day in DAYS:
        table.append(rows_of_day(day))
    return table


def test_by_folder_by_metadata_file_and_by_name(catalog, tmp_path):
    table = sales(catalog)
    earlier = table.metadata_location
    table.delete("store = 'north'")
    left = bag([f"b{day}"] for day in DAYS)
    for source in (tmp_path / "shop/sales", table.metadata_location, "table:shop.sales", "table:default.shop.sales"):
        assert contents(basketry.read(source, engine="local")) == left
    assert basketry.read(earlier).summary["baskets"] == 6


@pytest.mark.parametrize(
    ("partition", "column"), [(None, "day"), (None, "at"), ("text", "text"), ("number", "number"), ("day", "day")]
)
def test_the_files_of_other_days_are_not_opened(catalog, tmp_path, partition, column):
    table = sales(catalog, partition)
    for task in table.scan("number < 20260102 OR number > 20260102").plan_files():
        table.io.delete(task.file.file_path)
    found = basketry.read(tmp_path / "shop/sales", date_column=column, date="2026-01-02")
    assert contents(found) == bag(rows_of_day(2)["items"].to_pylist())
    with pytest.raises(basketry.InputError, match="cannot read"):
        contents(basketry.read(tmp_path / "shop/sales"))


def test_conditions_keep_the_same_rows_as_in_memory(catalog, tmp_path):
    table = sales(catalog)
    table.update_spec().add_identity("text").commit()  # The earlier files have no value for it.
    table.append(rows_of_day(1))
    whole = pa.concat_tables(map(rows_of_day, (*DAYS, 1)))
    narrowing = [
        "store = 'north' OR day > '2026-01-02'",
        "store NOT IN ('south', 'west') OR store IS NULL",
        "store IS NOT NULL AND store <> 'south'",
        "20260102 <= number",
        "number BETWEEN 20260101 AND 20260102 AND len(items) = 2",
        "\"at\" < '2026-01-02'",
        "\"at\" >= TIMESTAMP '2026-01-02 23:59:59.999999'",
        "CAST(\"at\" AS DATE) = DATE '2026-01-02'",
        "CAST(\"at\" AS DATE) <= '2026-01-02'",
    ]
    others = ["NOT (store = 'north')", "number < 20260102.5", "text = '2026-01-02'", "day = day OR number = 1"]
    for where in narrowing + others:
        assert contents(basketry.read(tmp_path / "shop/sales", where=where)) == contents(
            basketry.read(whole, where=where)
        ), where
    assert [where for where in narrowing if str(row_filter([where], whole.schema)) == "AlwaysTrue()"] == []


def test_a_renamed_column_is_read_under_its_new_name_and_ends_resuming(catalog, tmp_path):
    table = sales(catalog)
    conf = write_conf(tmp_path / "shop.toml", "table:shop.sales", tmp_path / "gold", {"pairs": {"min_count": 1}})

    def reused():
        return basketry.run(conf, engine="local")["reused"].to_pylist()

    assert (reused(), reused()) == ([False], [True])
    table.update_schema().rename_column("items", "goods").commit()
    assert reused() == [False]
    assert basketry.read("table:shop.sales", items="goods", engine="local").summary["baskets"] == 6


def test_what_cannot_be_done_is_refused(catalog, cli, tmp_path):
    sales(catalog)
    folder, local = tmp_path / "shop/sales", ["--min-count", 1, "--engine", "local"]
    for arguments, cause in (
        (["table:shop.none"], "table:shop.none does not exist"),
        (["table:shop..sales"], "is no name of a table"),
        (["table:shop.`${env:HOME}`"], "is no name of a table"),
        (["table:shop.sales", "--format", "csv"], "--format is for files"),
        (["table:shop.sales", "--lines"], "--lines is for text files"),
        (["table:shop.sales", "--out", "table:shop.pairs"], "only Spark writes to a catalog"),
        (["table:shop.sales", "--out", folder / "data/pairs"], "would become part of one"),
        ([folder / "data"], "give that path"),
    ):
        done = cli("pairs", *arguments, *local)
        assert (done.code, cause in done.err) == (2, True), done.err
    newest = max(folder.glob("metadata/*.metadata.json"))
    shutil.copy(newest, newest.with_name(f"{newest.name[:6]}{'0' * 36}.metadata.json"))
    assert "only its catalog knows" in cli("pairs", folder, *local).err
