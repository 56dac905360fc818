"""Run by spark-submit: a pipeline, and then the calls on which versions of Spark differ, against the local engine."""

import random
import sys
from datetime import date, datetime
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import SparkSession

import basketry
from basketry.cli.main import execute


def rows(result):
    found = sorted(result.to_arrow().to_pylist(), key=repr)
    assert found
    return found


def main(conf, folder):
    assert execute(["run", conf, "--engine", "spark", "--date", "2026-01-01"]) == 0
    session, rng = SparkSession.getActiveSession(), random.Random(0)
    sales = [
        {"basket": number, "item": f"i{item}", "at": datetime(2026, 1, 1 + number % 3, 23, 30), "shop": number % 2}
        for number in range(300)
        for item in rng.sample(range(12), 4)
    ]
    path, long = folder / "sales.parquet", {"basket": "basket", "item": "item"}
    parquet.write_table(pa.Table.from_pylist(sales), path)
    window = long | {"date_column": "at", "date": date(2026, 1, 2), "where": "shop = 1"}
    here, there = basketry.read(path, **window), basketry.read(path, engine="spark", **window)
    assert rows(there.itemsets(min_count=3, timeout=600)) == rows(here.itemsets(min_count=3))
    assert there.pairs(min_count=1000).to_arrow() == here.pairs(min_count=1000).to_arrow()
    shuffled = basketry.read(session.read.parquet(str(path)), memory="16KB", **long).itemsets(min_count=10)
    assert rows(shuffled) == rows(basketry.read(path, **long).itemsets(min_count=10))
    there.itemsets(min_count=3).write(folder / "sets")
    stored = basketry.read(folder / "sets", engine="spark", items="items")
    assert rows(stored.counts()) == rows(basketry.read(folder / "sets", items="items").counts())
    large = folder / "large.parquet"  # Its arrays are too large to travel inside a plan.
    parquet.write_table(pa.table({"items": [rng.sample(range(400), 12) for _ in range(40_000)]}), large)
    assert rows(basketry.read(large, engine="spark").itemsets(min_count=55)) == rows(
        basketry.read(large).itemsets(min_count=55)
    )
    print(f"checked Spark {session.version}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
