"""Lakes larger than memory, other shapes, groups and stored counts. Each run is a process, to have its own peak."""

import json
import os
import shutil
from datetime import date, timedelta

import basketry
from basketry.cli.main import execute
from tests.bench._memory import peak_memory
from tests.bench.harness import ROOT, lake, measure, scratch, verdict
from tests.support.clusters import submit
from tests.support.pipelines import rows_of, tables_of, write_conf

DAY = ["--date", "2026-01-20"]
LONG = {"basket": "basket_id", "item": "item"}


def sections():
    return {
        "pairs": {"min_support": 0.0001},
        "top": {"size": 4},
        "itemsets": {"min_support": 0.0001},
        "transversals": {"sample": 100, "method": "local-search"},
    }


def pipeline(name, source, **reading):
    shutil.rmtree(scratch(f"gold_{name}"), ignore_errors=True)
    return write_conf(scratch(f"{name}.toml"), source, scratch(f"gold_{name}"), sections(), **reading)


def run_locally(name, source, **reading):
    """The whole command's time under --memory 2GB; the answer is its peak memory in GB."""

    timing = measure(lambda: peak_memory("run", pipeline(name, source, **reading), *DAY, "--memory", "2GB"))
    parts = {row["section"]: round(row["seconds"], 1) for row in rows_of(scratch(f"gold_{name}/runs"))}
    print(f"{name}: {timing.seconds:.1f} s, peak {timing.answer:.2f} GB, {json.dumps(parts)}", flush=True)
    return timing


def bench_shapes():
    lists = run_locally("5m", lake(5_000_000))
    verdict(
        "text items over integers",
        run_locally("5m_text", lake(5_000_000, "--text")).seconds / lists.seconds,
        at_most=1.5,
    )
    verdict(
        "long form over lists",
        run_locally("5m_long", lake(5_000_000, "--long"), **LONG).seconds / lists.seconds,
        at_most=3,
    )
    assert tables_of(scratch("gold_5m_long")) == tables_of(scratch("gold_5m"))


def bench_fifty_million():
    small, large = run_locally("5m", lake(5_000_000)), run_locally("50m", lake(50_000_000))
    verdict("peak GB", large.answer, at_most=3)
    verdict("50 million over 5 million", large.seconds / small.seconds, at_most=12)


def bench_spark_overhead():
    """Spark's local mode and the local engine, on the same cores."""

    def empty_job():
        shutil.rmtree(scratch("gold_floor"), ignore_errors=True)
        submit(ROOT / "tests/bench/_floor.py", scratch("gold_floor"))

    source = lake(5_000_000)
    local, floor = run_locally("5m", source).seconds, measure(empty_job, slow=60).seconds
    whole = measure(lambda: submit(ROOT / "jobs/run.py", pipeline("5m_submit", source), *DAY), slow=60).seconds
    assert tables_of(scratch("gold_5m_submit")) == tables_of(scratch("gold_5m"))
    print(f"by spark-submit {whole:.1f} s, of which an empty job with five Delta commits takes {floor:.1f} s")
    verdict("the rest over the local engine's time", (whole - floor) / local, at_most=1.5)


def bench_spark_at_fifty_million():
    def on_spark(name, source):
        cluster = ["--master", "local-cluster[2,1,2048]", "--driver-memory", "1g", "--executor-memory", "2g"]
        log = scratch(f"events_{name}")
        shutil.rmtree(log, ignore_errors=True)
        log.mkdir()
        events = {"enabled": "true", "dir": log, "compress": "false", "rolling.enabled": "false"}
        logging = [word for key, value in events.items() for word in ("--conf", f"spark.eventLog.{key}={value}")]
        timing = measure(lambda: submit(*cluster, *logging, ROOT / "jobs/run.py", pipeline(name, source), *DAY))
        print(f"{name}: {timing.seconds:.1f} s, {task_figures(max(log.glob('app*')))}", flush=True)
        return timing.seconds

    small, large = on_spark("5m_spark", lake(5_000_000)), on_spark("50m_spark", lake(50_000_000))
    verdict("50 million over 5 million", large / small, at_most=12)
    verdict("over the local engine's time", large / run_locally("50m", lake(50_000_000)).seconds, at_most=2)
    assert tables_of(scratch("gold_50m_spark")) == tables_of(scratch("gold_50m"))
    print("the rows equal the local engine's")


def task_figures(log):
    """From Spark's event log: the bytes shuffled, the tasks' total time, and the skew of the stages that take long."""
    stages, shuffled = {}, 0
    for event in map(json.loads, log.read_text().splitlines()):
        if event["Event"] == "SparkListenerTaskEnd" and (metrics := event.get("Task Metrics")):
            stages.setdefault(event["Stage ID"], []).append(metrics["Executor Run Time"] / 1000)
            shuffled += metrics["Shuffle Write Metrics"]["Shuffle Bytes Written"]
    skew = max((max(times) * len(times) / sum(times) for times in stages.values() if sum(times) > 10), default=1)
    seconds = sum(map(sum, stages.values()))
    return f"shuffled {shuffled >> 20} MB, {seconds:.0f} task seconds, longest task {skew:.1f} times the mean"


def bench_groups():
    import pyarrow.compute as pc
    from pyarrow import parquet

    table = parquet.read_table(lake(5_000_000) / "day=2026-01-01")
    table = table.append_column("branch", pc.bit_wise_and(table["basket_id"], 4095))
    for name in ("pairs", "itemsets"):
        timing = measure(
            lambda name=name: getattr(basketry.read(table, by="branch"), name)(min_count=3).count(), warm=True
        )
        print(f"{name} for 4,096 groups of 61 baskets: {1000 * timing.seconds / 4096:.2f} ms a group")


def bench_stored_counts():
    source, gold = lake(50_000_000, "--items", 2000), scratch("gold_counts")
    conf = write_conf(scratch("counts.toml"), source, gold, {"counts": {}}, date_column="day")
    shutil.rmtree(gold, ignore_errors=True)
    for day in range(19):
        execute(["run", str(conf), "--date", str(date(2026, 1, 1) + timedelta(day)), "--quiet"])

    def add_a_day():
        os.utime(next(source.glob("day=2026-01-20/*")))  # Or a repeat would be skipped as already done.
        execute(["run", str(conf), *DAY, "--quiet"])
        return basketry.read(gold / "counts", window_days=20, date=DAY[1]).pairs(min_count=5000).to_arrow()

    added, afresh = measure(add_a_day), measure(lambda: basketry.read(source).pairs(min_count=5000).to_arrow())
    by_items = [("a", "ascending"), ("b", "ascending")]
    assert added.answer.sort_by(by_items).equals(afresh.answer.sort_by(by_items))
    print(f"adding a day and summing the window {added.seconds:.2f} s, counting afresh {afresh.seconds:.2f} s")
    verdict("share of the time", added.seconds / afresh.seconds, at_most=0.2)


def bench_size_of_stored_counts():
    def megabytes(folder):
        return sum(path.stat().st_size for path in folder.rglob("*.parquet")) / 2**20

    for items in (2_000, 5_000, 10_000, 50_000):
        source, out = lake(2_500_000, "--days", 1, "--items", items), scratch("counts_of_a_day")
        shutil.rmtree(out, ignore_errors=True)
        result = basketry.read(source).counts()
        result.write(out)
        rows = result.count()
        print(f"{items:,} items: baskets {megabytes(source):.0f} MB, counts {megabytes(out):.0f} MB, {rows:,} rows")
