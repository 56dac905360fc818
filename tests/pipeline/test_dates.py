"""Ranges of dates, the check that reads no rows, and `basketry.run`."""

import inspect
import shutil
from datetime import date

import pytest
from deltalake import DeltaTable

import basketry
from basketry.core.model.options import Setup
from basketry.pipeline.options import Running
from tests.support.pipelines import small_shop, tables_of, write_conf, write_day

SECTIONS = {"pairs": {"min_count": 2}, "itemsets": {"min_count": 2}}
RANGE = {"from_date": "2026-01-01", "to_date": "2026-01-02"}


def ran(conf, **options):
    rows = basketry.run(conf, **options).to_pylist()
    return {(row["run_date"].day, row["section"]) for row in rows if not row["reused"]}


def test_a_range_gives_the_tables_of_its_dates_run_one_by_one(tmp_path, engine):
    for day in RANGE.values():
        basketry.run(small_shop(tmp_path, "single", SECTIONS), date=day)
    basketry.run(small_shop(tmp_path, "gold", SECTIONS), engine=engine, **RANGE)
    assert tables_of(tmp_path / "gold", SECTIONS) == tables_of(tmp_path / "single", SECTIONS)


def test_a_range_skips_finished_dates_though_the_lake_has_grown(cli, tmp_path):
    conf = small_shop(tmp_path, sections=SECTIONS)
    assert len(ran(conf, **RANGE)) == 4
    write_day(tmp_path / "lake", 3, "xy*2")
    outcome = cli("run", conf, "--from", "2026-01-01", "--to", "2026-01-03")
    assert outcome.code == 0 and outcome.err.count("is finished already") == 2
    assert [DeltaTable(tmp_path / "gold" / name).version() for name in ("pairs", "runs")] == [2, 2]
    assert len(ran(conf, force=True, **RANGE)) == 4
    assert ran(conf, date=date(2026, 1, 1), force=True) == {(1, "pairs"), (1, "itemsets")}


def test_a_date_is_not_finished_after_a_change_of_settings_or_the_loss_of_a_table(tmp_path):
    ran(small_shop(tmp_path, sections=SECTIONS), **RANGE)
    conf = small_shop(tmp_path, sections=SECTIONS | {"itemsets": {"min_count": 3}})
    assert ran(conf, **RANGE) == {(1, "itemsets"), (2, "itemsets")}
    shutil.rmtree(tmp_path / "gold/pairs")
    assert ran(conf, **RANGE) == {(1, "pairs"), (2, "pairs")}
    shutil.rmtree(tmp_path / "gold/pairs")
    ran(conf, date="2026-01-02")
    assert ran(conf, **RANGE) == {(1, "pairs")}


def test_a_day_without_baskets_fails_a_range_after_the_other_days(cli, tmp_path):
    conf = small_shop(tmp_path, sections=SECTIONS)
    write_day(tmp_path / "lake", 4, "xy*2")
    outcome = cli("run", conf, "--from", "2026-01-01", "--to", "2026-01-04")
    assert outcome.code == 2 and outcome.err.rstrip().endswith("All dates are finished except 2026-01-03")
    assert {row["run_date"].day for row in tables_of(tmp_path / "gold", ["runs"])["runs"]} == {1, 2, 4}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"from_date": "2026-01-01"}, "needs both from_date and to_date"),
        ({"date": "2026-01-01", **RANGE}, "either date or the range"),
        ({"from_date": "2026-01-02", "to_date": "2026-01-01"}, "ends before it begins"),
        ({"from_date": "0026-01-02", "to_date": "2026-01-01"}, "more than 10,000 dates"),
        ({"date": "yesterday"}, "date cannot be 'yesterday'"),
    ],
)
def test_bad_dates_are_refused(tmp_path, options, cause):
    with pytest.raises(basketry.InputError, match=cause):
        basketry.run(small_shop(tmp_path), **options)


def test_a_range_needs_a_date_column(tmp_path):
    small_shop(tmp_path)
    with pytest.raises(basketry.InputError, match="needs a date_column"):
        basketry.run(write_conf(tmp_path / "a.toml", tmp_path / "lake", tmp_path / "gold", SECTIONS), **RANGE)


@pytest.mark.parametrize(
    ("reading", "sections", "cause"),
    [
        ({}, SECTIONS, None),
        ({"item": "skew"}, SECTIONS, "no column 'skew'"),
        ({"where": "qyt > 0"}, SECTIONS, "qyt"),
        ({"by": "store"}, SECTIONS, "no column 'store'"),
        ({"probability": "qty"}, SECTIONS, "[pairs]: [input] probability is for itemsets"),
        ({}, {"itemsets": {"min_count": 2, "constraint": "size >"}}, "[itemsets]"),
        ({}, {"recommend": {"rules": "nowhere"}}, "nowhere does not exist"),
    ],
)
def test_the_check_finds_faults_without_reading_a_row(cli, tmp_path, monkeypatch, reading, sections, cause):
    monkeypatch.setattr("basketry.core.model.lake.Lake.load", lambda *_: pytest.fail("rows were read"))
    (tmp_path / "sales.csv").write_text("receipt,sku,qty\n1,tea,1\n1,jam,2\n")
    reading = {"basket": "receipt", "item": "sku"} | reading
    conf = write_conf(tmp_path / "a.toml", tmp_path / "sales.csv", tmp_path / "gold", sections, **reading)
    outcome = cli("run", conf, "--check")
    assert outcome.code == (2 if cause else 0)
    assert (cause or "would write pairs, itemsets") in outcome.err
    assert not (tmp_path / "gold").exists()


def test_python_takes_the_options_of_the_command():
    assert inspect.signature(basketry.run).parameters.keys() == {"conf", *Running.fields(), *Setup.fields()}
