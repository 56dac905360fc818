"""The main job on real data, in process and by spark-submit."""

import csv
import shutil
from collections import defaultdict

import pyarrow as pa
import pytest
from pyarrow import parquet

from basketry.cli.main import execute
from tests.support.clusters import submit
from tests.support.pipelines import rows_of, tables_of, write_conf

pytestmark = pytest.mark.slow

DAY = ["--date", "2011-12-09"]
SHAPE = {"basket": "InvoiceNo", "item": "StockCode"}
SECTIONS = {
    "pairs": {"min_count": 100},
    "top": {"size": 4, "sampler": "anneal"},
    "itemsets": {"min_count": 100, "solver": "cdcl"},
    "transversals": {"sample": 1000, "method": "local-search"},
}


@pytest.fixture(scope="module")
def days(data):
    def cells(path):
        with path.open(encoding="utf-8") as file:
            return [{name: row[name] for name in SHAPE.values()} for row in csv.DictReader(file)]

    return {path.stem: cells(path) for path in (data / "baskets/online_retail_by_day").iterdir()}


@pytest.fixture(scope="module")
def gold(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("retail")
    conf = write_conf(folder / "a.toml", data / "baskets/online_retail_by_day", folder / "gold", SECTIONS, **SHAPE)
    assert execute(["run", str(conf), *DAY]) == 0
    return folder / "gold"


@pytest.fixture(scope="module")
def lake(days, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake")
    for day, rows in days.items():
        (folder / f"day={day}").mkdir()
        parquet.write_table(pa.Table.from_pylist(rows), folder / f"day={day}/part.parquet")
    return folder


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


def test_a_parquet_copy_gives_the_same_tables(cli, gold, lake, tmp_path):
    conf = write_conf(
        tmp_path / "a.toml", lake, tmp_path / "gold", SECTIONS, date_column="day", window_days=400, **SHAPE
    )
    assert cli("run", conf, *DAY).code == 0
    assert tables_of(tmp_path / "gold") == tables_of(gold)


@pytest.mark.spark
def test_spark_submit_replaces_them_with_the_same_rows(spark, gold, lake, tmp_path):
    shutil.copytree(gold, tmp_path / "gold")
    conf = write_conf(tmp_path / "a.toml", lake, tmp_path / "gold", SECTIONS, **SHAPE)
    submit("--master", "local-cluster[2,1,2048]", "jobs/run.py", conf, *DAY)
    expected = tables_of(gold)
    assert tables_of(tmp_path / "gold") == expected
    assert [(run["engine"], run["reused"], run["table_version"]) for run in rows_of(tmp_path / "gold/runs")] == [
        ("spark", False, 1)
    ] * 4
    assert (
        sorted(spark.read.format("delta").load(str(gold / "itemsets")).toArrow().to_pylist(), key=repr)
        == expected["itemsets"]
    )
