"""The main job on real data."""

from collections import defaultdict

import pytest

from tests.support.pipelines import rows_of, tables_of, write_conf
from tests.support.retail import DAY, SECTIONS, SHAPE, mined, rows_by_day, write_lake

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def days(data):
    return rows_by_day(data)


@pytest.fixture(scope="module")
def gold(data, tmp_path_factory):
    return mined(data, tmp_path_factory.mktemp("retail"))


def test_the_known_answers(gold):
    tables = tables_of(gold)
    assert (len(tables["pairs"]), len(tables["itemsets"])) == (8_150, 18_937)
    assert [(row["size"], row["count"], row["proven"]) for row in tables["top"]] == [(4, 303, True)]
    assert {run["section"]: run["rows"] for run in rows_of(gold / "runs")} == {
        n: len(rows) for n, rows in tables.items()
    }


def test_the_transversals_are_distinct_and_minimal(gold, days):
    baskets, holders = {}, defaultdict(int)
    for row in (row for rows in days.values() for row in rows):
        holders[row["StockCode"].strip()] |= 1 << baskets.setdefault(row["InvoiceNo"], len(baskets))
    samples = {frozenset(row["items"]) for row in rows_of(gold / "transversals")}
    assert len(samples) == 1000
    for sample in samples:
        once = twice = 0
        for item in sample:
            once, twice = once | holders[item], twice | once & holders[item]
        assert once == (1 << len(baskets)) - 1
        alone = once ^ twice
        assert all(holders[item] & alone for item in sample)


def test_a_parquet_copy_gives_the_same_tables(cli, gold, days, tmp_path):
    lake = write_lake(days, tmp_path / "lake")
    conf = write_conf(
        tmp_path / "a.toml", lake, tmp_path / "gold", SECTIONS, date_column="day", window_days=400, **SHAPE
    )
    assert cli("run", conf, *DAY).code == 0
    assert tables_of(tmp_path / "gold") == tables_of(gold)


@pytest.mark.spark
def test_spark_reads_a_table_of_the_local_engine(spark, gold):
    rows = spark.read.format("delta").load(str(gold / "itemsets")).toArrow().to_pylist()
    assert sorted(rows, key=repr) == rows_of(gold / "itemsets")
