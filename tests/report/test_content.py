"""What the page says, which run it is of, and where it may be written."""

import random
import re
import shutil
from collections import Counter
from itertools import combinations

import pytest
from deltalake import DeltaTable

import basketry
from basketry.report import heat_map, selection
from basketry.report import page as rendering
from tests.report.support import PAIRS, SECTIONS, Data, draw, run_pipeline, text_of, tips_of
from tests.support.baskets import baskets_of
from tests.support.pipelines import rows_of

BASKETS = baskets_of("abc*3 bd*2 cde ab")


@pytest.fixture
def gold(cli, tmp_path):
    return run_pipeline(cli, tmp_path, BASKETS, PAIRS)


def many_baskets(items, baskets, size):
    rng = random.Random(0)
    return [sorted(set(rng.choices(range(items), range(1, items + 1), k=size))) for _ in range(baskets)]


def forget_census(gold):
    """As 0.1.0 wrote it."""
    DeltaTable(gold / "runs").update({"census": "NULL"})


def test_charts_and_tables_hold_the_figures_of_the_run(cli, tmp_path):
    gold = run_pipeline(cli, tmp_path, BASKETS)
    page = draw(cli, gold)
    assert "The commonest pair is a and b, in 4 baskets (57.1%). That is 1.17 times" in text_of(page)
    assert "a and b are together in 4 baskets (57.1%). It is proven" in text_of(page)

    def sizes(table, unit):
        counts = Counter(row["size"] for row in rows_of(gold / table))
        return [f"{size}: {count} {unit}" for size, count in sorted(counts.items())]

    assert tips_of(page, "Baskets by size") == ["2: 3 baskets", "3: 4 baskets"]
    assert tips_of(page, "All itemsets by size") == sizes("itemsets", "itemsets")
    assert tips_of(page, "Sets by size") == sizes("transversals", "sets")
    data, sample = Data(page), rows_of(gold / "transversals")
    shares = Counter(item for row in sample for item in row["items"])
    assert {row["product"][0]: row["sample"] * 3 for row in data.rows("transversals-shares")} == shares
    assert [row["count"] for row in data.rows("top")] == [4, 3, 3]
    assert {row["product"][0]: row["baskets"] for row in data.rows("products")} == Counter(
        "".join(map("".join, BASKETS))
    )
    shown = data.rows("rules")
    assert sorted(shown, key=repr) == sorted(
        ({key: row[key] for key in shown[0]} | {"count": int(row["count"])} for row in rows_of(gold / "rules")),
        key=repr,
    )


def test_heat_map_has_every_pair_among_its_items(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "DEEPEST", 1)
    baskets = many_baskets(120, 400, 12)
    counts = Counter(pair for basket in baskets for pair in combinations(basket, 2))
    page = draw(cli, run_pipeline(cli, tmp_path, baskets, PAIRS))
    cells = re.findall(r'title="(\d+) \+ (\d+): (\d+) basket', page.read_text("utf-8"))
    cells = {(int(a), int(b)): int(count) for a, b, count in cells}
    items = {a for a, _ in cells}
    assert len(items) == heat_map.WIDEST and set(counts.most_common(1)[0][0]) <= items
    assert cells == {(a, b): n for pair, n in counts.items() if set(pair) <= items for a, b in (pair, pair[::-1])}
    assert f"of {len(counts):,} pairs: the best by baskets and lift, and each product's own best 1." in text_of(page)


def test_a_page_that_would_be_too_large_keeps_the_best_of_each_measure_and_product(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(rendering, "MOST_BYTES", 250_000)
    monkeypatch.setattr(rendering, "_OTHER_BYTES", 0)
    gold = run_pipeline(cli, tmp_path, many_baskets(25, 300, 8), {"rules": SECTIONS["rules"] | {"max_size": 4}})
    page, rules = draw(cli, gold), rows_of(gold / "rules")
    shown, depth = Data(page).rows("rules"), Data(page).table("rules")["depth"]
    assert 150_000 < page.stat().st_size <= 250_000 and depth > 3
    assert f"{len(shown):,} of {len(rules):,} rules: the best by lift, confidence, baskets and" in text_of(page)
    for measure in ("count", "confidence", "lift", "leverage"):
        best = sorted(row[measure] for row in rules)[-60:]
        assert sorted(row[measure] for row in shown)[-60:] == pytest.approx(best, rel=1e-6)
    for side in ("antecedent", "consequent"):
        for item in range(25):
            best = sorted(row["lift"] for row in rules if item in row[side])[-depth:]
            assert sorted(row["lift"] for row in shown if str(item) in row[side])[-depth:] == pytest.approx(
                best, rel=1e-6
            )


@pytest.mark.parametrize(
    ("measure", "words"),
    [("confidence", "highest confidence (100%)"), ("count", "highest count (4)"), ("p_value", "lowest p-value")],
)
def test_the_lead_names_the_measure_of_the_rules(cli, tmp_path, measure, words):
    gold = run_pipeline(cli, tmp_path, BASKETS, {"rules": SECTIONS["rules"] | {"measure": measure}})
    page, best = draw(cli, gold), min if measure == "p_value" else max
    assert f"The rule of {words}" in text_of(page) and "highest lift" not in text_of(page)
    assert Data(page).rows("rules")[0][measure] == best(row[measure] for row in rows_of(gold / "rules"))


def test_uncertain_itemsets_show_expected_counts(cli, tmp_path):
    columns, reading = {"id": [1, 1], "p": [0.5, 0.5]}, {"basket": "id", "item": "items", "probability": "p"}
    gold = run_pipeline(cli, tmp_path, ["a", "b"], {"itemsets": {"min_support": 0.1}}, columns=columns, **reading)
    assert Data(draw(cli, gold)).rows("itemsets-distinct") == [{"items": ["a", "b"], "expected_count": 0.25}]


def test_empty_sections_say_so(cli, tmp_path):
    sections = {name: keys | {"min_count": 99} for name, keys in SECTIONS.items() if "min_count" in keys}
    text = text_of(draw(cli, run_pipeline(cli, tmp_path, BASKETS, sections | {"top": {"size": 9}})))
    assert text.count("No rows with") == 4
    assert "touch every basket" not in text


def test_a_run_of_no_baskets(cli, tmp_path):
    text = text_of(draw(cli, run_pipeline(cli, tmp_path, BASKETS, where="false", min_baskets=0)))
    assert "The input has 0 baskets." in text


def test_partial_and_unproven_answers_are_marked(cli, tmp_path):
    sections = {"pairs": {"min_count": 1, "limit": 2}, "top": {"size": 2, "no_proof": True}}
    text = text_of(draw(cli, run_pipeline(cli, tmp_path, BASKETS, sections, code=3)))
    assert "stopped by its limit" in text
    assert "not proven to be the best" in text
    assert "No proof followed" in text


@pytest.mark.parametrize("counted", [True, False])
def test_groups_are_chosen_by_their_baskets_and_can_be_named(cli, tmp_path, counted):
    """The fewer baskets a store has, the more pairs."""
    stores = [None, *range(14)]
    rows = [(store, list("abcdefghijklmnop"[: 16 - k])) for k, store in enumerate(stores) for _ in range(k + 1)]
    columns = {"Store": [store for store, _ in rows]}
    gold = run_pipeline(cli, tmp_path, [basket for _, basket in rows], PAIRS, columns=columns, by="store")
    if not counted:
        forget_census(gold)

    def views(page):
        data = Data(page)
        return [(view["name"], view["baskets"], len(data.rows("pairs", k))) for k, view in enumerate(data.views)]

    page = draw(cli, gold)
    assert views(page) == [(str(k - 1), k + 1, (16 - k) * (15 - k) // 2) for k in range(14, 2, -1)]
    assert "12 of 15 groups" in text_of(page)
    assert views(draw(cli, gold, "--group", 1, "--group", "(none)")) == [("1", 3, 91), ("(none)", 1, 120)]
    assert "no rows for '77'" in cli("report", gold, "--group", 77, "--out", tmp_path / "other.html").err


def test_groups_of_several_columns(cli, tmp_path):
    columns = {"store": ["n", "n", "n", "s"], "open": [True, True, False, None]}
    gold = run_pipeline(cli, tmp_path, baskets_of("ab*2 cd ef"), PAIRS, columns=columns, by="store,open")
    assert [view["name"] for view in Data(draw(cli, gold)).views] == ["n, true", "n, false", "s, (none)"]
    page = tmp_path / "one.html"
    basketry.report(gold, page, group=[("n", False)])
    assert "The commonest pair is c and d" in text_of(page) and "a and b" not in text_of(page)


def test_without_a_census_the_tables_tell_what_they_can(cli, tmp_path):
    gold = run_pipeline(cli, tmp_path, BASKETS, {"rules": SECTIONS["rules"], "pairs": {"min_count": 1}})
    forget_census(gold)
    counts = {row["product"][0]: row["baskets"] for row in Data(draw(cli, gold)).rows("products")}
    assert counts == {"a": 4, "b": 6, "c": 4, "d": 3, "e": None}


def test_a_run_with_nothing_to_draw_still_has_its_products(cli, tmp_path):
    sections = {"recommend": {"min_count": 1, "min_confidence": 0.5}}
    data = Data(draw(cli, run_pipeline(cli, tmp_path, BASKETS, sections)))
    assert data.rows("products")[0] == {"product": ["b"], "baskets": 6, "share": 6 / 7}


def test_little_memory_keeps_fewer_rows(cli, tmp_path):
    gold = run_pipeline(cli, tmp_path, many_baskets(120, 400, 12), PAIRS)
    assert 0 < len(Data(draw(cli, gold, "--memory", "1MB")).rows("pairs")) < 1800 < len(rows_of(gold / "pairs"))


def test_tables_stored_by_the_first_release(cli, data, tmp_path):
    if not (stored := data.parent / "stored-0.1.0").exists():
        pytest.skip("stored-0.1.0 is not beside the data sets")
    gold = shutil.copytree(stored / "gold", tmp_path / "gold")
    page, day = draw(cli, gold), max(row["run_date"] for row in rows_of(gold / "runs"))
    for name in ("pairs", "rules", "itemsets", "top", "transversals"):
        assert len(Data(page).rows(name)) == sum(row["run_date"] == day for row in rows_of(gold / name)) > 0
    assert "What changed since" in text_of(page)


def test_each_date_keeps_its_own_columns(cli, gold, tmp_path):
    (tmp_path / "names.csv").write_text("code,name\nx,Xylitol\n")
    later = {"columns": {"store": ["n"]}, "by": "store", "labels": str(tmp_path / "names.csv")}
    run_pipeline(cli, tmp_path, [["x", "y"]], PAIRS, "2026-01-02", **later)
    assert "The commonest pair is Xylitol and y, in 1 basket " in text_of(draw(cli, gold))
    assert "The commonest pair is a and b, in 4" in text_of(draw(cli, gold, "--date", "2026-01-01"))


def test_a_crashed_rerun_does_not_show(cli, gold, tmp_path):
    shutil.copytree(gold / "runs", tmp_path / "runs")
    run_pipeline(cli, tmp_path, [["x", "y"]], PAIRS)
    shutil.rmtree(gold / "runs")
    shutil.copytree(tmp_path / "runs", gold / "runs")
    assert "The commonest pair is a and b" in text_of(draw(cli, gold))
    DeltaTable(gold / "pairs").vacuum(0, dry_run=False, enforce_retention_duration=False)
    with pytest.raises(basketry.InputError, match="no longer holds"):
        basketry.report(gold, tmp_path / "other.html")


def test_a_date_outlives_its_version_in_the_log(cli, gold, tmp_path):
    run_pipeline(cli, tmp_path, [["x", "y"]], PAIRS, "2026-01-02")
    DeltaTable(gold / "pairs").create_checkpoint()
    (gold / "pairs" / "_delta_log" / f"{0:020}.json").unlink()
    assert "The commonest pair is a and b" in text_of(draw(cli, gold, "--date", "2026-01-01"))


def test_only_an_earlier_report_is_replaced(cli, gold, tmp_path):
    page = tmp_path / "new" / "page.html"
    assert basketry.report(gold, page, date="2026-01-01") == str(page)
    assert "add --overwrite" in cli("report", gold, "--out", page).err
    assert cli("report", gold, "--out", page, "--overwrite").code == 0
    page.write_text("<!doctype html><p>my own page about a basketry report")
    for taken in (page, gold, tmp_path / "lake.parquet"):
        outcome = cli("report", gold, "--out", taken, "--overwrite")
        assert (outcome.code, "never replaced" in outcome.err) == (2, True)
    assert "my own page" in page.read_text()


def test_bad_input_gets_one_line_and_no_file(cli, gold, tmp_path):
    def refused(cause, *arguments):
        outcome = cli("report", *arguments, "--out", tmp_path / "page.html")
        assert (outcome.code, outcome.err.count("\n"), cause in outcome.err) == (2, 1, True), outcome.err
        assert not (tmp_path / "page.html").exists()

    refused("does not exist", tmp_path / "nowhere")
    refused("no runs table", gold / "pairs")
    refused("--where has no use", gold, "--where", "true")
    refused("--group needs --by", tmp_path / "lake.parquet", "--group", "north")
    refused("'sku'", tmp_path / "lake.parquet", "--items", "sku")
    refused("no finished run of 2025-05-05: its runs are of 2026-01-01", gold, "--date", "2025-05-05")
    refused("--date", gold, "--date", "yesterday")
    refused("no groups", gold, "--group", "north")
    shutil.copytree(gold / "pairs", tmp_path / "failed/pairs")
    refused("holds no finished run", tmp_path / "failed")
    for file in (gold / "pairs").rglob("*.parquet"):
        file.write_bytes(b"\0" * file.stat().st_size)
    refused("cannot read", gold)
    shutil.rmtree(gold / "pairs")
    refused("is gone", gold)


def test_tables_of_either_engine(cli, tmp_path, engine):
    gold = run_pipeline(cli, tmp_path, BASKETS, {"pairs": {"min_count": 99}})
    (tmp_path / "conf.toml").write_text((tmp_path / "conf.toml").read_text() + "[top]\nsize = 3\n")
    shutil.rmtree(gold)
    assert cli("run", tmp_path / "conf.toml", "--engine", engine).code == 0
    text = text_of(draw(cli, gold))
    assert "a, b and c are together in 3 baskets" in text
    assert f"on the {engine} engine" in text


def test_an_evaluation_without_a_hit_names_no_winner(cli, tmp_path):
    sections = {"evaluate": {"date_column": "day", "test_days": 1}}
    days = {"day": ["2025-12-31", "2026-01-01"]}
    text = text_of(draw(cli, run_pipeline(cli, tmp_path, [["a", "b"], ["x", "y"]], sections, "2026-01-01", days)))
    assert "None of them ever found the hidden product. So few baskets say little" in text
    assert "most often" not in text
