"""A folder has one reading, whatever its files and whichever the engine."""

import json
import random
from datetime import UTC, date, datetime
from urllib.parse import quote

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from pyarrow import parquet

import basketry
from basketry.core.io.locations import Location
from tests.support.inputs import bag, contents, grouped, refusal, saved

BY_ROW = {"basket": "r", "item": "p"}


def stored(folder, name, columns, **options):
    """A Parquet, CSV or JSON Lines file, by its ending."""
    table = pa.table(columns)
    if name.endswith(".csv"):
        rows = [table.column_names, *(row.values() for row in table.to_pylist())]
        return saved(folder, name, "".join(",".join(map(str, row)) + "\n" for row in rows))
    if name.endswith(".jsonl"):
        return saved(folder, name, "".join(json.dumps(row) + "\n" for row in table.to_pylist()))
    return parquet.write_table(table, saved(folder, name, ""), **options)


def test_folder_names_are_groups_as_they_are_spelt(read, tmp_path):
    for number, folders in enumerate(
        ["s=01/n=1", "s=1/n=2", "2026/n=2/S=caf%C3%A9", "s=__HIVE_DEFAULT_PARTITION__/n=10/x"]
    ):
        stored(tmp_path / "s=above/lake", f"{folders}/a.parquet", {"items": [["a"]], "id": [number]})
    lake = tmp_path / "s=above/lake"
    assert grouped(read(lake, by="s")) == {"01": 1, "1": 1, "café": 1, None: 1}
    assert grouped(read(lake, by="n", where="n > 9 OR id = 0")) == {1: 1, 10: 1}


def test_only_folders_below_the_path_are_columns(read, tmp_path):
    stored(tmp_path, "s=above/lake/n=1/a.parquet", {"items": [["a"]], "s": ["own"]})
    assert grouped(read(tmp_path / "s=above/lake", by="s")) == {"own": 1}


def test_columns_may_be_added_widened_and_respelt(read, tmp_path):
    moments = pa.array([datetime(2026, 1, 1, 23, 59), datetime(2026, 1, 2)], pa.timestamp("ns"))
    stored(tmp_path, "0.parquet", {"r": pa.array([1, 1], pa.int32()), "p": pa.array([5, 6], pa.uint8()), "t": moments})
    stored(tmp_path, "1.parquet", {"T": moments, "new": ["x", "y"], "P": [2**40, 5], "R": [2, 2]})
    stored(tmp_path, "2.parquet", {"r": [3], "p": pa.nulls(1), "t": moments[:1]}, use_deprecated_int96_timestamps=True)
    assert contents(read(tmp_path, **BY_ROW)) == bag([[5, 6], [5, 2**40], []])
    assert contents(read(tmp_path, date_column="t", date="2026-01-01", **BY_ROW)) == bag([[5], [2**40], []])


def test_a_timestamp_with_a_zone_has_its_utc_day(read, tmp_path):
    moments = pa.array([datetime(2026, 1, day, 23, tzinfo=UTC) for day in (1, 2)], pa.timestamp("ns", "Asia/Tokyo"))
    stored(tmp_path, "a.parquet", {"items": [["a"], ["b"]], "t": moments})
    assert contents(read(tmp_path, date_column="t", date="2026-01-02")) == bag("b")


def test_types_that_clash_matter_only_if_they_are_read(tmp_path):
    stored(tmp_path, "0.parquet", {"r": [1], "p": [7], "x": [1.5]})
    stored(tmp_path, "1.parquet", {"r": [1], "p": ["a"], "x": ["high"]})
    assert contents(basketry.read(tmp_path, where="p <> 'b'", **BY_ROW)) == bag(["7a"])
    assert "'x' holds double in one file and string in another" in refusal(tmp_path, by="x", **BY_ROW)


@pytest.mark.parametrize("ending", ["parquet", "csv", "jsonl"])
def test_a_later_files_one_hot_column_is_counted(read, tmp_path, ending):
    stored(tmp_path, f"0.{ending}", {"id": [1], "a": [1], "b": [0]})
    stored(tmp_path, f"1.{ending}", {"id": [2], "B": [1], "new": [1], "a": [0]})
    stored(tmp_path, f"2.{ending}", {"id": [3], "a": [1]})
    assert contents(read(tmp_path, one_hot=True)) == bag([["a"], ["b", "new"], ["a"]])


@pytest.mark.parametrize("ending", ["parquet", "csv", "jsonl"])
@pytest.mark.parametrize("lacking", ["r", "p", "d", "q", "s"])
def test_a_column_that_one_file_lacks_is_never_null(tmp_path, ending, lacking):
    columns = {"r": [1], "p": ["a"], "d": ["2026-01-01"], "q": [1], "s": ["x"]}
    for number in range(3):
        stored(tmp_path, f"{number}.{ending}", {k: v for k, v in columns.items() if number != 1 or k != lacking})
    message = refusal(tmp_path, date_column="d", date="2026-01-01", where="q > 0", by="s", **BY_ROW)
    assert f"1.{ending} has no column {lacking!r}" in message


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_a_file_outside_the_partition_folders_is_not_dropped(tmp_path, ending):
    for name in ("day=2026-01-01/a", "late"):
        stored(tmp_path, f"{name}.{ending}", {"r": [1], "p": ["a"]})
    assert f"late.{ending} has no column 'day'" in refusal(tmp_path, date_column="day", date="2026-01-01", **BY_ROW)


def test_parquet_without_an_ending_is_read_and_other_files_are_counted(read, tmp_path):
    for name in ("day=1/000000_0", "day=2/part-0.parquet", "_old/a.parquet", "day=2/part-0.parquet.bak"):
        stored(tmp_path, name, {"items": [["a"]]})
    for name in ("README.txt", "notes.docx", "_SUCCESS", "day=2/.gone.parquet.crc"):
        saved(tmp_path, name, "words")
    summary = read(tmp_path).summary
    assert (summary["baskets"], summary["passed_over"]) == (2, 4)
    saved(tmp_path, "day=3/000000_0", "ORC")
    assert "day=3/000000_0 is of no known format" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("log", "kind"),
    [(".hoodie/hoodie.properties", "Hudi"), ("metadata/v1.metadata.json", "Iceberg"), ("_spark_metadata/0", "Spark")],
)
@pytest.mark.parametrize("path", ["", "t", "t/data", "t/data/day=1", "t/**/*.parquet", "*/data/day=1/*.parquet"])
def test_a_table_with_a_log_is_never_read_as_plain_files(tmp_path, log, kind, path):
    stored(tmp_path, "t/data/day=1/a.parquet", {"items": [["a"]]})
    saved(tmp_path, f"t/{log}", "{}")
    assert f"{kind} " in refusal(f"{tmp_path}/{path}")


def test_a_partition_of_a_delta_table_is_not_read_as_plain_files(tmp_path):
    write_deltalake(tmp_path, pa.table({"day": [1], "items": [["a"]]}), partition_by=["day"])
    assert f"Delta table {tmp_path}," in refusal(tmp_path / "day=1")


def test_a_scheme_is_never_a_folders_name(tmp_path):
    for spelt in (f"file:{tmp_path}", f"file://{tmp_path}", f"FILE://localhost{tmp_path}"):
        assert Location.of(spelt) == Location.of(str(tmp_path))
    assert "dbfs: paths are reached only through a cluster" in refusal("dbfs:/gold")


def test_baskets_read_the_same_in_any_layout(read, seeds, tmp_path):
    for seed in seeds:
        rng, lake = random.Random(seed), tmp_path / str(seed)
        stores, days = rng.sample(["01", "1", "a b", "é", "x=y", "7%"], 3), [date(2026, 1, n) for n in (1, 2, 3)]
        rows = [
            {"r": r, "p": f"i{p}", "s": store, "d": str(day), "q": rng.randrange(20)}
            for r in range(30)
            for store, day in [(stores[r % 3], rng.choice(days))]
            for p in rng.sample(range(9), rng.randint(1, 4))
        ]
        ending, keys = (
            rng.choice(["parquet", "csv", "jsonl"] if seed else ["parquet"]),
            rng.sample("sd", rng.randint(0, 2)),
        )
        files = {}
        for row in rng.sample(rows, len(rows)):
            folders = [f"{key}={quote(row[key], safe='')}" for key in keys]
            files.setdefault(
                "/".join([*folders, *["x"] * rng.randrange(2), f"{rng.randrange(2)}.{ending}"]), []
            ).append(row)
        for name, own in files.items():
            columns = [key for key in rng.sample("rpsdq", 5) if key not in keys]
            stored(lake, name, {rng.choice([key, key.upper()]): [row[key] for row in own] for key in columns})
        expected = {}
        for row in rows:
            if row["d"] >= "2026-01-02" and row["q"] > 4:
                expected.setdefault((row["s"], row["r"]), []).append(row["p"])
        found = read(lake, by="s", where="q > 4", date_column="d", date="2026-01-03", window_days=2, **BY_ROW)
        assert contents(found) == bag(expected.values()), seed
        assert sorted(grouped(found).elements()) == sorted(store for store, _ in expected), seed
