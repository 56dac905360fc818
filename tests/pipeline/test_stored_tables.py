"""What a run reads from tables, and what it leaves of other runs."""

from pathlib import Path

import pytest
from deltalake import DeltaTable

import basketry
from tests.report.support import draw, text_of
from tests.support.pipelines import rows_of, small_shop, write_conf, write_day

FIRST, SECOND, THIRD = (["--date", f"2026-01-0{day}"] for day in (1, 2, 3))
RULES = {"min_count": 2, "min_confidence": 0.5}
PAIRS = {"pairs": {"min_count": 2}}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(cli, sections, *options, name="shop", code=0, output="gold", **reading):
    small_shop(Path(), "unused")
    done = cli(
        "run", write_conf(Path(f"{name}.toml"), "lake", output, sections, date_column="day", **reading), *options
    )
    assert done.code == code, done.err
    return done.err


def picks(day):
    return {("".join(r["basket"]), r["item"]) for r in rows_of("gold/recommend") if r["run_date"].day == day}


def reused():
    return {row["section"] for row in rows_of("gold/runs") if row["reused"]}


def test_a_section_gets_this_runs_rules_and_a_new_date_may_have_none(cli, engine):
    sections = {"recommend": {"rules": "gold/rules"}, "rules": RULES}
    run(cli, sections, *FIRST)
    write_day(Path("lake"), 1, "xy*2 x")
    run(cli, sections, *FIRST)
    assert picks(1) == {("x", "y")}
    write_day(Path("lake"), 2, "x y")
    run(cli, sections, *SECOND, "--engine", engine)
    assert picks(2) == set()
    assert [row["rows"] for row in rows_of("gold/runs") if row["run_date"].day == 2] == [0, 0]
    assert basketry.read([["x"]]).recommend(rules="gold/rules").count() == 0


@pytest.mark.spark
def test_a_users_session_keeps_its_settings_and_another_file_its_runs(cli, spark):
    own = {
        "spark.sql.sources.partitionOverwriteMode": "dynamic",
        "spark.databricks.delta.history.metricsEnabled": "false",
    }
    run(cli, PAIRS, *FIRST)
    try:
        for name, value in own.items():
            spark.conf.set(name, value)
        run(cli, {"itemsets": {"min_count": 3}}, *FIRST, "--engine", "spark", name="other")
        assert {name: spark.conf.get(name) for name in own} == own
        assert spark.conf.get("spark.databricks.delta.skipRecordingEmptyCommits") == "true"
    finally:
        for name in own:
            spark.conf.unset(name)
    assert {row["section"]: row["rows"] for row in rows_of("gold/runs")} == {"pairs": 4, "itemsets": 4}


@pytest.mark.parametrize("path", ["./gold/rules/", "lake/../gold//rules", "link/rules", "file://{}/gold/rules"])
def test_any_spelling_of_the_path_names_the_section(cli, path):
    Path("link").symlink_to("gold")
    run(cli, {"recommend": {"rules": path.format(Path.cwd())}, "rules": RULES}, *FIRST)
    assert ("bd", "a") in picks(1)


def test_a_reader_is_skipped_only_with_the_section_that_it_reads(cli):
    sections = {"rules": RULES, "recommend": {"rules": "gold/rules"}}
    run(cli, sections, *FIRST)
    run(cli, sections, *FIRST)
    assert reused() == {"rules", "recommend"}
    run(cli, sections | {"recommend": {"rules": "gold/rules", "k": 1}}, *FIRST)
    assert reused() == {"rules"}
    run(cli, sections | {"rules": RULES | {"min_count": 9}}, *FIRST)
    assert (reused(), picks(1)) == (set(), set())


def test_sets_are_those_of_one_date(cli):
    def sets(rows):
        return sorted(row["items"] for row in rows)

    for day in (FIRST, SECOND):
        run(cli, {"verify": {"sets": "gold/transversals"}, "transversals": {}}, *day)
    last = [row for row in rows_of("gold/transversals") if row["run_date"].day == 2]
    assert all(row["minimal"] for row in rows_of("gold/verify"))
    assert len(rows_of("gold/verify")) == len(rows_of("gold/transversals")) > len(last)
    assert sets(basketry.read([["a"]]).verify(sets="gold/transversals").to_arrow().to_pylist()) == sets(last)


def test_a_table_that_is_the_input_gives_one_date_unless_told(cli):
    for day in (FIRST, SECOND):
        run(cli, {"itemsets": {"min_count": 2}}, *day)
    days = [row["run_date"].day for row in rows_of("gold/itemsets")]
    for reading, baskets in (
        ({}, days.count(2)),
        ({"where": "size > 0"}, days.count(2)),
        ({"where": "run_date = '2026-01-01'"}, days.count(1)),
        ({"by": "run_date"}, len(days)),
    ):
        assert basketry.read("gold/itemsets", **reading).summary["baskets"] == baskets


def test_groups_get_their_own_rules_within_a_run(cli):
    run(cli, {"rules": RULES}, *FIRST)
    write_day(Path("lake"), 1, "ab*2 a")
    write_day(Path("lake"), 2, "ac*2 a")
    run(cli, {"recommend": {"rules": "gold/rules"}, "rules": RULES}, *SECOND, by="day", window_days=2)
    assert {(str(row["day"]), row["item"]) for row in rows_of("gold/recommend")} == {
        ("2026-01-01", "b"),
        ("2026-01-02", "c"),
    }
    with pytest.raises(basketry.InputError, match="the rules of each 'day'"):
        basketry.read([["a"]]).recommend(rules="gold/rules")
    assert basketry.read([["a"]]).recommend(rules="gold/rules", rules_where="run_date = '2026-01-01'").count() == 2


def test_a_backfill_reads_another_pipelines_rules_as_of_its_date(cli):
    for day in (FIRST, SECOND):
        run(cli, {"rules": RULES}, *day)
    run(cli, {"recommend": {"rules": "gold/rules"}}, *FIRST, name="picks")
    assert ("bd", "a") in picks(1)
    assert "e" not in {item for _, item in picks(1)}


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"verify": {"sets": "gold/verify"}}, "[verify] reads [verify]"),
        (
            {"rules": RULES, "recommend": {"rules": "gold/rules", "rules_where": "lfit > 1"}},
            "[recommend]: rules_where: no column",
        ),
        ({"rules": RULES, "recommend": {"rules": "gold/rule"}}, "[recommend]: gold/rule does not exist"),
        ({"rules": {"min_count": 2}}, "[rules]: min_confidence is required"),
        ({"pairs": {"min_count": 2, "min_baskets": 2}}, "belongs under [input]"),
    ],
)
def test_a_bad_section_is_named_and_nothing_is_written(cli, sections, cause):
    assert cause in run(cli, sections, *FIRST, code=2)
    assert not Path("gold").exists()


def test_part_of_a_sections_table_is_not_read_behind_its_back(cli):
    run(cli, {"rules": RULES}, *FIRST)
    sections = {"rules": RULES, "recommend": {"rules": "gold/rules/run_date=2026-01-01"}}
    assert "gold/rules, where old ones linger" in run(cli, sections, *FIRST, code=2)


def test_too_few_baskets_write_nothing(cli):
    assert "has 0 baskets, and min_baskets is 1" in run(cli, PAIRS, *THIRD, code=2)
    assert "has 6 baskets" in run(cli, PAIRS, *FIRST, min_baskets=7, code=2)
    assert "[input]: min_baskets must be at least 0" in run(cli, PAIRS, *FIRST, min_baskets=-1, code=2)
    assert not Path("gold").exists()
    run(cli, PAIRS, *FIRST, min_baskets=6)
    run(cli, PAIRS, *FIRST, min_baskets=7, code=2)
    run(cli, PAIRS, *THIRD, min_baskets=0)
    assert {row["run_date"].day: row["baskets"] for row in rows_of("gold/runs")} == {1: 6, 3: 0}


def test_two_files_keep_each_others_runs(cli):
    run(cli, PAIRS | {"profile": {}}, *FIRST)
    run(cli, {"rules": RULES}, *FIRST, name="other")
    assert sorted(row["section"] for row in rows_of("gold/runs")) == ["pairs", "profile", "rules"]
    run(cli, PAIRS, *FIRST)
    assert sorted(row["section"] for row in rows_of("gold/runs")) == ["pairs", "rules"]
    text = text_of(draw(cli, Path("gold").absolute()))
    assert "What is bought together" in text and "Rules" in text


def test_a_file_never_replaces_what_another_found(cli):
    run(cli, PAIRS, *FIRST)
    before = rows_of("gold/pairs")
    assert "shop.toml found for 2026-01-01" in run(cli, {"pairs": {"min_count": 3}}, *FIRST, name="other", code=2)
    assert rows_of("gold/pairs") == before
    run(cli, PAIRS, *FIRST, name="same")


def test_a_report_does_not_mix_runs_of_other_baskets(cli):
    run(cli, PAIRS, *SECOND)
    run(cli, {"rules": RULES}, *SECOND, name="other", window_days=2)
    text = text_of(draw(cli, Path("gold").absolute()))
    assert "This date also has pairs" in text and "What is bought together" not in text


def test_rules_that_were_removed_by_hand_are_not_used(cli):
    run(cli, {"rules": RULES}, *FIRST)
    DeltaTable("gold/rules").delete("count < 3")
    assert basketry.read([["d"]]).recommend(rules="gold/rules").count() == 0
    DeltaTable("gold/rules").delete()
    with pytest.raises(basketry.InputError, match="run that date again"):
        basketry.read([["d"]]).recommend(rules="gold/rules")


@pytest.mark.parametrize("output", ["go[l]d", "run#2?"])
def test_an_odd_output_path_takes_dates_reruns_and_a_report(cli, output):
    sections = {
        "rules": RULES,
        "recommend": {"rules": f"{output}/rules"},
        "itemsets": {"min_count": 2, "solver": "cdcl"},
    }
    for day in (FIRST, SECOND, FIRST):
        said = run(cli, sections, *day, output=output)
    assert said.count("kept from an earlier run") == 3
    assert len(rows_of(f"{output}/runs")) == 6
    assert "Rules" in text_of(draw(cli, Path(output).absolute()))
