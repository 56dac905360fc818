"""What the page says, which run it is of, and where it may be written."""

import random
import re
import shutil
import sys
from collections import Counter
from itertools import combinations

import pyarrow as pa
import pytest
from deltalake import DeltaTable

import basketry
from basketry.report import digests, views
from tests.report.support import PAIRS, SECTIONS, draw, figures_of, run_pipeline, text_of
from tests.support.baskets import baskets_of
from tests.support.pipelines import rows_of

BASKETS = baskets_of("abc*3 bd*2 cde ab")


@pytest.fixture
def gold(cli, tmp_path):
    return run_pipeline(cli, tmp_path, BASKETS, PAIRS)


def many_baskets(items, baskets, size):
    rng = random.Random(0)
    return [sorted(set(rng.choices(range(items), range(1, items + 1), k=size))) for _ in range(baskets)]


def test_charts_hold_the_figures_of_the_tables(cli, tmp_path):
    gold = run_pipeline(cli, tmp_path, BASKETS)
    page = draw(cli, gold)
    assert "The commonest pair is a b in 4 baskets (57.1%). That is 1.17 times" in text_of(page)
    assert "a b are together in 4 baskets (57.1%). It is proven" in text_of(page)

    def bars(kind):
        trace = figures_of(page, kind)[0]["data"][0]
        return dict(zip(trace["x"], trace["y"], strict=True))

    sample = rows_of(gold / "transversals")
    assert bars("basket-sizes") == {2: 3, 3: 4}
    assert bars("itemset-sizes") == Counter(row["size"] for row in rows_of(gold / "itemsets"))
    assert bars("transversal-sizes") == Counter(row["size"] for row in sample)
    names = figures_of(page, "transversal-items")[0]["layout"]["xaxis"]["ticktext"]
    shares = {name: sum(name in row["items"] for row in sample) / len(sample) for name in names}
    assert dict(zip(names, bars("transversal-items").values(), strict=True)) == shares
    assert figures_of(page, "top")[0]["data"][0]["x"] == [4, 3, 3]


def test_heat_map_has_every_pair_among_its_items(cli, tmp_path):
    baskets = many_baskets(120, 400, 12)
    counts = Counter(pair for basket in baskets for pair in combinations(basket, 2))
    page = draw(cli, run_pipeline(cli, tmp_path, baskets, PAIRS))
    layout = figures_of(page, "pairs")[0]["layout"]
    items = list(map(int, layout["xaxis"]["ticktext"]))
    cells = layout["updatemenus"][0]["buttons"][1]["args"][0]["z"][0]
    assert cells == [[counts.get((min(a, b), max(a, b))) for a in items] for b in items]
    assert len(items) == 32
    assert set(counts.most_common(1)[0][0]) <= set(items)
    shown = sum(pair in counts for pair in combinations(sorted(items), 2))
    assert f"Shown: {shown} of {len(counts):,} pairs" in text_of(page)


def test_of_many_rules_the_best_by_each_measure_are_shown(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(views, "_RULES", 400)
    monkeypatch.setattr("basketry.core.model.batches.BATCH_BYTES", 1)
    gold = run_pipeline(cli, tmp_path, many_baskets(25, 300, 8), {"rules": SECTIONS["rules"] | {"max_size": 4}})
    page, rules = draw(cli, gold), rows_of(gold / "rules")
    shown = [
        re.findall('data-v="(.*?)"', line) for line in page.read_text("utf-8").splitlines() if "<td data-v" in line
    ]
    assert len(shown) <= 400 < len(rules) / 50
    assert f"{len(shown)} of {len(rules):,} rules, the best 100 by each of" in text_of(page)
    for column, measure in {0: "count", 2: "confidence", 3: "lift", 4: "leverage"}.items():
        assert sorted(float(row[column]) for row in shown)[-100:] == sorted(row[measure] for row in rules)[-100:]


@pytest.mark.parametrize("seed", range(5))
def test_best_rows_do_not_depend_on_the_order_of_batches(seed):
    rng = random.Random(seed)
    rows = [{"items": list(f"{k:03}"), "count": rng.randrange(3), "lift": rng.randrange(3) / 2} for k in range(300)]
    expected = sorted(rows, key=lambda row: (-row["count"], -row["lift"], row["items"]))[:40]
    rng.shuffle(rows)
    best = digests.Best(40, "count", "lift")
    for batch in pa.Table.from_pylist(rows).to_batches(rng.randint(1, 90)):
        best.add(batch)
    assert best.rows() == expected


def test_a_sample_is_drawn_beside_the_whole(cli, tmp_path):
    gold = run_pipeline(cli, tmp_path, baskets_of("ab ac ad"), {"transversals": {"sample": 1, "compare": True}})
    page = draw(cli, gold)
    whole = figures_of(page, "transversal-sizes")[0]["data"][1]
    assert (whole["x"], whole["y"]) == ([1, 3], [0.5, 0.5])
    assert set(figures_of(page, "transversal-items")[0]["data"][1]["y"]) == {0.5}
    assert "sizes, total variation 0.500" in text_of(page)


def test_uncertain_itemsets_show_expected_counts(cli, tmp_path):
    columns, reading = {"id": [1, 1], "p": [0.5, 0.5]}, {"basket": "id", "item": "items", "probability": "p"}
    gold = run_pipeline(cli, tmp_path, ["a", "b"], {"itemsets": {"min_support": 0.1}}, columns=columns, **reading)
    assert figures_of(draw(cli, gold), "itemsets")[0]["data"][0]["x"] == [0.25]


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


def test_groups_are_drawn_apart_and_can_be_chosen(cli, tmp_path):
    stores = [None, *range(14)]
    baskets = [list("abcdefghijklmnop"[: 2 + k]) for k in range(15)]
    gold = run_pipeline(cli, tmp_path, baskets, PAIRS, columns={"Store": stores}, by="store")

    def widths(page):
        return [len(figure["layout"]["xaxis"]["ticktext"]) for figure in figures_of(page, "pairs")]

    assert widths(page := draw(cli, gold)) == list(range(5, 17))
    assert "12 of 15 groups" in text_of(page)
    assert widths(draw(cli, gold, "--group", 1, "--group", "(none)")) == [4, 2]
    assert "no rows for '77'" in cli("report", gold, "--group", 77, "--out", tmp_path / "other.html").err


def test_each_date_keeps_its_own_columns(cli, gold, tmp_path):
    (tmp_path / "names.csv").write_text("code,name\nx,Xylitol\n")
    later = {"columns": {"store": ["n"]}, "by": "store", "labels": str(tmp_path / "names.csv")}
    run_pipeline(cli, tmp_path, [["x", "y"]], PAIRS, "2026-01-02", **later)
    assert "The commonest pair is Xylitol x y in 1 basket " in text_of(draw(cli, gold))
    assert "The commonest pair is a b in 4" in text_of(draw(cli, gold, "--date", "2026-01-01"))


def test_a_crashed_rerun_does_not_show(cli, gold, tmp_path):
    shutil.copytree(gold / "runs", tmp_path / "runs")
    run_pipeline(cli, tmp_path, [["x", "y"]], PAIRS)
    shutil.rmtree(gold / "runs")
    shutil.copytree(tmp_path / "runs", gold / "runs")
    assert "The commonest pair is a b" in text_of(draw(cli, gold))
    DeltaTable(gold / "pairs").vacuum(0, dry_run=False, enforce_retention_duration=False)
    with pytest.raises(basketry.InputError, match="no longer holds"):
        basketry.report(gold, tmp_path / "other.html")


def test_a_date_outlives_its_version_in_the_log(cli, gold, tmp_path):
    run_pipeline(cli, tmp_path, [["x", "y"]], PAIRS, "2026-01-02")
    DeltaTable(gold / "pairs").create_checkpoint()
    (gold / "pairs" / "_delta_log" / f"{0:020}.json").unlink()
    assert "The commonest pair is a b" in text_of(draw(cli, gold, "--date", "2026-01-01"))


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


def test_bad_input_gets_one_line_and_no_file(cli, gold, tmp_path, monkeypatch):
    def refused(cause, *arguments):
        outcome = cli("report", *arguments, "--out", tmp_path / "page.html")
        assert (outcome.code, outcome.err.count("\n"), cause in outcome.err) == (2, 1, True), outcome.err
        assert not (tmp_path / "page.html").exists()

    refused("does not exist", tmp_path / "nowhere")
    refused("no runs table", gold / "pairs")
    refused("no runs table", tmp_path / "lake.parquet")
    refused("no finished run of 2025-05-05: its runs are of 2026-01-01", gold, "--date", "2025-05-05")
    refused("--date", gold, "--date", "yesterday")
    refused("no groups", gold, "--group", "north")
    for file in (gold / "pairs").rglob("*.parquet"):
        file.write_bytes(b"\0" * file.stat().st_size)
    refused("cannot read", gold)
    shutil.rmtree(gold / "pairs")
    refused("is gone", gold)
    monkeypatch.delitem(sys.modules, "basketry.report.page")
    monkeypatch.setitem(sys.modules, "jinja2", None)
    refused("'report' extra", gold)


def test_tables_of_either_engine(cli, tmp_path, engine):
    gold = run_pipeline(cli, tmp_path, BASKETS, {"pairs": {"min_count": 99}})
    (tmp_path / "conf.toml").write_text((tmp_path / "conf.toml").read_text() + "[top]\nsize = 3\n")
    shutil.rmtree(gold)
    assert cli("run", tmp_path / "conf.toml", "--engine", engine).code == 0
    text = text_of(draw(cli, gold))
    assert "a b c are together in 3 baskets" in text
    assert f"on the {engine} engine" in text
