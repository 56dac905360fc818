import json
from datetime import date
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable
from pyarrow import parquet

from basketry.core.io.source import Source
from tests.support.pipelines import SECTIONS, rows_of, small_shop, tables_of, write_conf, write_day

FIRST, SECOND = ["--date", "2026-01-01"], ["--date", "2026-01-02"]


def test_one_read_gives_every_table_and_then_runs(cli, tmp_path, monkeypatch):
    loads, load = [], Source._load
    monkeypatch.setattr(Source, "_load", lambda source, *rest: loads.append(source) or load(source, *rest))
    assert cli("run", small_shop(tmp_path), *FIRST).code == 0
    tables, runs = tables_of(tmp_path / "gold"), {row["section"]: row for row in rows_of(tmp_path / "gold/runs")}
    assert len(loads) == 1
    assert {(row["a"], row["b"], row["count"]) for row in tables["pairs"]} == {
        ("a", "b", 3),
        ("a", "c", 3),
        ("b", "c", 3),
        ("b", "d", 2),
    }
    assert {name: run["status"] for name, run in runs.items()} == dict.fromkeys(SECTIONS, "complete") | {
        "transversals": "sampled"
    }
    for name, run in runs.items():
        assert (run["rows"], run["baskets"], run["items"], run["run_date"]) == (
            len(tables[name]),
            6,
            5,
            date(2026, 1, 1),
        )
        assert json.loads(run["parameters"]).items() >= SECTIONS[name].items()
        assert rows_of(tmp_path / "gold" / name, run["table_version"]) == tables[name]
        assert DeltaTable(tmp_path / "gold" / name).metadata().partition_columns == ["run_date"]


def test_a_rerun_replaces_its_date_alone_even_with_no_rows(cli, engine, tmp_path):
    conf = small_shop(tmp_path, sections={"pairs": {"min_count": 2}})
    for day in (FIRST, SECOND):
        assert cli("run", conf, *day).code == 0
    second = [row for row in rows_of(tmp_path / "gold/pairs") if row["run_date"].day == 2]
    write_day(tmp_path / "lake", 1, "a b")
    assert cli("run", conf, *FIRST, "--engine", engine).code == 0
    assert rows_of(tmp_path / "gold/pairs") == second != []
    assert {row["run_date"].day: row["rows"] for row in rows_of(tmp_path / "gold/runs")} == {1: 0, 2: 2}


def test_a_rerun_skips_what_is_unchanged(cli, tmp_path):
    def reused(**pairs):
        prices = {"min_count": 2, "attributes": str(tmp_path / "prices.csv"), "constraint": "sum(price) < 3"}
        conf = small_shop(tmp_path, sections={"pairs": {"min_count": 2} | pairs, "itemsets": prices})
        assert cli("run", conf, *FIRST).code == 0
        return {row["section"] for row in rows_of(tmp_path / "gold/runs") if row["reused"]}

    (tmp_path / "prices.csv").write_text("item,price\na,1\nb,1\nc,1\nd,1\ne,1\n")
    assert reused() == set()
    before = tables_of(tmp_path / "gold", ["pairs", "itemsets"])
    assert reused() == {"pairs", "itemsets"}
    assert tables_of(tmp_path / "gold", before) == before
    assert reused(min_count=3) == {"itemsets"}
    (tmp_path / "prices.csv").write_text("item,price\na,0.5\nb,1\nc,1\nd,1\ne,1\n")
    assert reused(min_count=3) == {"pairs"}
    DeltaTable(tmp_path / "gold/pairs").delete("a = 'a'")
    assert reused(min_count=3) == {"itemsets"}
    write_day(tmp_path / "lake", 1, "ab*4")
    assert reused(min_count=3) == set()


def test_a_stopped_section_is_recorded_and_exits_3(cli, tmp_path):
    assert cli("run", small_shop(tmp_path, sections={"pairs": {"min_count": 1, "limit": 2}}), *FIRST).code == 3
    (run,) = rows_of(tmp_path / "gold/runs")
    assert (run["status"], run["stopped_by"], run["rows"]) == ("stopped", "limit", 2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[pairs]", "[pears]", "did you mean 'pairs'"),
        ("size = 2", "sise = 2", "[top]: unknown option 'sise'"),
        ("size = 2", 'size = "two"', "[top]: size cannot be"),
        ("size = 2", 'size = 2\nby = "day"', "under [input]"),
        ('solver = "cdcl"', 'require = "jam"', "'jam'"),
        ("min_count = 2\nsolver", "min_support = 2\nsolver", "at most 1"),
        ('date_column = "day"', 'date_column = "when"', "no column 'when'"),
        ("/lake", "/pond", "does not exist"),
        ("/gold", "/lake/gold", "is the input"),
        ("[output]", "[output", "line"),
    ],
)
def test_a_bad_pipeline_writes_nothing(cli, tmp_path, old, new, cause):
    conf = small_shop(tmp_path)
    conf.write_text(conf.read_text().replace(old, new))
    done = cli("run", conf, *FIRST)
    assert (done.code, done.err.count("\n"), cause in done.err) == (2, 1, True), done.err
    assert not list(tmp_path.rglob("gold"))


def test_items_of_another_type_are_not_cast_into_an_old_table(cli, tmp_path):
    for name, items, code in (("ints", [7, 8], 0), ("text", ["007", "008"], 2)):
        parquet.write_table(pa.table({"items": [items]}), tmp_path / f"{name}.parquet")
        conf = write_conf(
            tmp_path / "a.toml", tmp_path / f"{name}.parquet", tmp_path / "gold", {"pairs": {"min_count": 1}}
        )
        assert cli("run", conf).code == code


def test_a_single_result_does_not_replace_a_pipelines_table(cli, tmp_path):
    cli("run", small_shop(tmp_path, sections={"pairs": {"min_count": 2}}), *FIRST)
    done = cli("pairs", tmp_path / "lake", "--min-count", 1, "--out", tmp_path / "gold/pairs", "--overwrite")
    assert (done.code, "many dates" in done.err) == (2, True)


def test_the_demo(cli, tmp_path, monkeypatch):
    conf = Path(__file__).parents[2] / "conf/demo.toml"
    monkeypatch.chdir(tmp_path)
    assert cli("demo", "build/demo").code == 0
    assert cli("run", conf, "--date", "2026-01-28").code == 0
    tables = tables_of("build/demo/gold")
    assert set(tables["top"][0]["items"]) < {"pasta", "tomatoes", "basil", "parmesan", "garlic"}
    assert len(tables["transversals"]) == 1000


@pytest.mark.parametrize("reading", [{}, {"by": "day"}], ids=["whole", "by day"])
def test_a_reused_section_has_the_status_and_details_of_its_first_run(cli, tmp_path, reading):
    small_shop(tmp_path)
    conf, runs = write_conf(tmp_path / "a.toml", tmp_path / "lake", tmp_path / "gold", **reading), []
    for reused in (False, True):
        assert cli("run", conf).code == 0
        rows = rows_of(tmp_path / "gold/runs")
        assert {row["reused"] for row in rows} == {reused}
        runs.append({row["section"]: (row["status"], json.loads(row["details"])) for row in rows})
    assert runs[0] == runs[1]
    assert (runs[1]["transversals"][0], runs[1]["itemsets"][1]["clauses"] > 0) == ("sampled", True)
