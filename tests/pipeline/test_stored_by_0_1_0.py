"""What basketry 0.1.0 stored must stay readable, and take new dates, for good."""

import csv
import os
import shutil
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest
from deltalake import DeltaTable
from pyarrow import parquet

import basketry
from tests.report.support import draw, text_of
from tests.support.pipelines import rows_of, tables_of, write_conf

TABLES = ("counts", "pairs", "top", "itemsets", "rules", "transversals", "runs")
LONG = {"basket": "receipt", "item": "product"}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A copy of the folder, as the working folder."""
    data = os.environ.get("BASKETRY_DATA")
    shared = os.environ.get("BASKETRY_SHARED") or (data and Path(data).parent)
    if not shared or not Path(shared, "stored-0.1.0").is_dir():
        pytest.skip("set BASKETRY_SHARED to the folder that holds stored-0.1.0")
    shutil.copytree(Path(shared, "stored-0.1.0"), tmp_path / "shop", copy_function=shutil.copyfile)
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop"


def sales(shop):
    with (shop / "sales.csv").open() as file:
        return list(csv.DictReader(file))


def on(day, rows, columns=None):
    kept = ({name: row[name] for name in columns or row} for row in rows if row["run_date"].day == day)
    return sorted(kept, key=repr)


def test_both_dates_are_reported_on(cli, shop):
    for day in (1, 2):
        text = text_of(draw(cli, shop / "gold", "--date", f"2026-01-0{day}"))
        assert f"rules {len(on(day, rows_of('gold/rules')))} " in text


def test_the_counts_are_summed(shop):
    baskets = {}
    for row in sales(shop):
        baskets.setdefault((row["day"], row["receipt"]), set()).add(row["product"])
    expected = Counter(pair for basket in baskets.values() for pair in combinations(sorted(basket), 2))
    summed = basketry.read("gold/counts", date="2026-01-02", window_days=2).pairs(min_count=1).to_arrow()
    assert {(row["a"], row["b"]): row["count"] for row in summed.to_pylist()} == expected


def test_the_rules_recommend(shop):
    carts = basketry.read([[item] for item in sorted({row["product"] for row in sales(shop)})])
    for source, rules in (
        ("gold/rules", on(2, rows_of("gold/rules"))),
        ("rules.parquet", parquet.read_table("rules.parquet").to_pylist()),
    ):
        expected = {}
        for rule in sorted(rules, key=lambda rule: rule["confidence"]):
            if len(rule["antecedent"]) == 1:
                expected |= {(*rule["antecedent"], item): rule["confidence"] for item in rule["consequent"]}
        picks = carts.recommend(rules=source, k=99).to_arrow().to_pylist()
        assert {(*row["basket"], row["item"]): row["score"] for row in picks} == expected != {}


def test_the_parquet_result_may_be_overwritten(shop):
    basketry.read("sales.csv", **LONG).pairs(min_count=5).write("rules.parquet", overwrite=True)
    assert parquet.read_schema("rules.parquet").names[:2] == ["a", "b"]


def test_a_rerun_leaves_the_older_date_whole(cli, shop):
    before = tables_of("gold", TABLES)
    assert cli("run", "shop.toml", "--date", "2026-01-02").code == 0
    for name, rows in tables_of("gold", TABLES).items():
        assert on(1, rows, before[name][0]) == on(1, before[name])
        assert len(on(2, rows)) == len(on(2, before[name]))


def test_another_file_adds_to_a_stored_date(cli, shop):
    before, sections = rows_of("gold/runs"), {"recommend": {"rules": "gold/rules"}}
    conf = write_conf(shop / "new.toml", "sales.csv", "gold", sections, date_column="day", **LONG)
    assert cli("run", conf, "--date", "2026-01-02").code == 0
    kept = [row for row in rows_of("gold/runs") if row["section"] != "recommend"]
    assert (on(2, kept, before[0]), len(kept)) == (on(2, before), len(rows_of("gold/runs")) - 1)


def test_a_new_date_may_bring_new_columns(cli, engine, shop):
    names = ("transversals", "runs")
    before = tables_of("gold", names)
    (shop / "new.csv").write_text("receipt,product\n1,tea\n1,jam\n2,tea\n")
    conf = write_conf(shop / "new.toml", "new.csv", "gold", {"transversals": {"cheapest": 1}}, **LONG)
    done = cli("run", conf, "--date", "2026-01-03", "--engine", engine)
    assert done.code == 0, done.err
    after = tables_of("gold", names)
    assert on(3, after["transversals"], ["items", "cost", "method"]) == [{"items": ["tea"], "cost": 1, "method": None}]
    for name in names:
        assert DeltaTable(f"gold/{name}").protocol()[:2] == (1, 2)
        for day in (1, 2):
            assert on(day, after[name], before[name][0]) == on(day, before[name])
    assert "Sets that touch every basket" in text_of(draw(cli, shop / "gold", "--date", "2026-01-01"))
