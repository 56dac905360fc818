"""The main job on Online Retail, as its daily CSV files and as a Parquet lake."""

import csv

import pyarrow as pa
from pyarrow import parquet

from basketry.cli.main import execute
from tests.support.pipelines import write_conf

DAY = ["--date", "2011-12-09"]
SHAPE = {"basket": "InvoiceNo", "item": "StockCode"}
SECTIONS = {
    "pairs": {"min_count": 100},
    "top": {"size": 4, "sampler": "anneal"},
    "itemsets": {"min_count": 100, "solver": "cdcl"},
    "transversals": {"sample": 1000, "method": "local-search"},
}


def rows_by_day(data):
    def cells(path):
        with path.open(encoding="utf-8") as file:
            return [{name: row[name] for name in SHAPE.values()} for row in csv.DictReader(file)]

    return {path.stem: cells(path) for path in (data / "baskets/online_retail_by_day").iterdir()}


def mined(data, folder):
    """The folder of the tables that the local engine makes of the CSV files."""
    conf = write_conf(folder / "a.toml", data / "baskets/online_retail_by_day", folder / "gold", SECTIONS, **SHAPE)
    assert execute(["run", str(conf), *DAY]) == 0
    return folder / "gold"


def write_lake(days, folder):
    for day, rows in days.items():
        (folder / f"day={day}").mkdir(parents=True)
        parquet.write_table(pa.Table.from_pylist(rows), folder / f"day={day}/part.parquet")
    return folder
