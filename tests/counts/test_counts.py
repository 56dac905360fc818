"""Daily counts, stored by a pipeline or a stream, and summed over windows."""

import os
import threading
import time
from datetime import date

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from pyarrow import parquet

import basketry
from basketry.core.io.locations import Location
from basketry.core.io.stored.delta import has_table
from tests.support.baskets import baskets_of, random_baskets


def day_of(day, baskets, kind=None):
    return pa.table({"day": [date(2026, 1, day)] * len(baskets), "items": pa.array(baskets, kind)})


def pairs(path, **options):
    return basketry.read(path, **options).pairs(min_count=3).to_arrow().to_pylist()


def test_any_window_of_stored_counts_equals_counting_afresh(cli, read, tmp_path):
    for day in (1, 2, 3):
        parquet.write_to_dataset(day_of(day, random_baskets(day, most_baskets=80)), tmp_path / "lake", ["day"])
    (tmp_path / "a.toml").write_text(
        f'[input]\npath = "{tmp_path}/lake"\ndate_column = "day"\n[output]\npath = "{tmp_path}/gold"\n[counts]\n'
    )
    for day in (1, 2, 3, 2):
        assert cli("run", tmp_path / "a.toml", "--date", f"2026-01-0{day}").code == 0
    for window, memory in (({"date": "2026-01-03", "window_days": 2}, None), ({}, "0.1KB")):
        afresh = pairs(tmp_path / "lake", **window, date_column="day" if window else None)
        summed = read(tmp_path / "gold/counts", memory=memory, **window).pairs(min_count=3)
        assert summed.to_arrow().to_pylist() == afresh != []
    with pytest.raises(basketry.InputError, match="itemsets needs baskets"):
        read(tmp_path / "gold/counts").itemsets(min_count=1)


def test_many_days_of_few_items_are_summed_cell_by_cell(read):
    days = [[[item % 6 for item in basket] for basket in random_baskets(day)] for day in range(40)]
    stored = pa.concat_tables(basketry.read(baskets).counts().to_arrow() for baskets in days)
    afresh = basketry.read([basket for baskets in days for basket in baskets]).pairs(min_count=60).to_arrow()
    assert read(stored).pairs(min_count=60).to_arrow().to_pylist() == afresh.to_pylist() != []


def test_overlapping_windows_cannot_be_stored(cli, tmp_path):
    (tmp_path / "a.toml").write_text(
        '[input]\npath = "x"\ndate_column = "d"\nwindow_days = 2\n[output]\npath = "y"\n[counts]'
    )
    assert "a window of one day" in cli("run", tmp_path / "a.toml").err


def test_a_stream_refuses_baskets_that_could_be_split(cli, tmp_path):
    done = cli("stream", tmp_path, "--basket", "b", "--item", "i", "--date-column", "day", "--out", tmp_path / "x")
    assert (done.code, "two batches" in done.err) == (2, True)


@pytest.mark.spark
def test_a_stream_counts_each_basket_once_across_restarts(spark, cli, tmp_path):
    source, counts = tmp_path / "sales", tmp_path / "counts"

    def catch_up():
        return cli("stream", source, "--date-column", "day", "--out", counts, "--once")

    write_deltalake(source, day_of(1, baskets_of("ab*2")))
    assert catch_up().code == 0
    write_deltalake(source, day_of(2, [*baskets_of("ab*3 c"), []]), mode="append")
    assert catch_up().code == 0
    # A crash between the table's commit and the checkpoint's makes Spark repeat the batch.
    for record in (counts / "_checkpoint/commits").glob("*1*"):
        record.unlink()
    assert "batch 1" in catch_up().err
    assert pairs(counts) == pairs(source) == [{"a": "a", "b": "b", "count": 5, "support": 5 / 7, "lift": 7 / 5}]
    assert pairs(counts, date="2026-01-02")[0]["count"] == 3
    (counts / "_checkpoint").rename(tmp_path / "lost")
    assert catch_up().code == 2


@pytest.mark.spark
def test_a_continuous_stream_follows_new_parquet_files(spark, cli, tmp_path):
    source, counts, seen = tmp_path / "sales", tmp_path / "counts", []

    def total_reaches(count):
        deadline = time.time() + 120
        while time.time() < deadline:
            if has_table(Location.of(str(counts))) and [row["count"] for row in pairs(counts)] == [count]:
                return seen.append(count)
            time.sleep(0.5)
        return None

    def shop():
        total_reaches(3)
        parquet.write_to_dataset(day_of(2, baskets_of("ab*4")), tmp_path / "arriving", ["day"])
        (tmp_path / "arriving/day=2026-01-02").rename(source / "day=2026-01-02")
        total_reaches(7)
        for query in spark.streams.active:
            query.stop()

    parquet.write_to_dataset(day_of(1, baskets_of("ab*3")), source, ["day"])
    (thread := threading.Thread(target=shop)).start()
    cli("stream", source, "--date-column", "day", "--out", counts, "--every", 0.5)
    thread.join()
    assert seen == [3, 7]


def test_counts_that_lack_a_day_are_refused(tmp_path):
    days = [basketry.read(baskets_of("ab*3")).counts().to_arrow() for _ in range(2)]
    dated = [
        rows.append_column("run_date", [[date(2026, 1, n)] * len(rows)]) for rows, n in zip(days, (1, 4), strict=True)
    ]
    write_deltalake(tmp_path, pa.concat_tables(dated), partition_by=["run_date"])
    with pytest.raises(basketry.InputError, match="lack 2026-01-02, 2026-01-03:"):
        pairs(tmp_path, date="2026-01-04", window_days=4)
    assert pairs(tmp_path, where="run_date BETWEEN '2026-01-01' AND '2026-01-04'")[0]["count"] == 6


def test_counts_in_a_csv_keep_items_that_look_like_formulas(tmp_path):
    baskets = [["-5", "=x", "'-5", "'a"]] * 3
    basketry.read(baskets).counts().write(tmp_path / "c.csv")
    assert pairs(tmp_path / "c.csv") == pairs(baskets)


@pytest.mark.spark
def test_a_stream_counts_old_files_in_any_folder(spark, cli, tmp_path):
    source, counts = tmp_path / "sales", tmp_path / "counts"
    for folder, day, age in (("2026/01", "2026-01-01T23:30:00-05:00", 0), ("store=a b%2F/x", "2.1.2026", 400)):
        (source / folder).mkdir(parents=True)
        parquet.write_table(pa.table({"day": [day] * 3, "items": baskets_of("ab*3")}), source / folder / "a.parquet")
        os.utime(source / folder / "a.parquet", (time.time() - age * 86_400,) * 2)
        assert cli("stream", source, "--date-column", "day", "--out", counts, "--once").code == 0
    assert pairs(counts, date="2026-01-02")[0]["count"] == 6
