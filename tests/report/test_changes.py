"""What the page says has changed since the previous run."""

import shutil

import pytest

from tests.report.support import Data, draw, run_pipeline, text_of
from tests.support.baskets import baskets_of
from tests.support.pipelines import rows_of

BEFORE, NOW = "ab*300 cd*200 ef*100 a*200 g*200", "ab*303 xy*300 ef*300 a*197 g*100"
PAIRS = {"pairs": {"min_count": 50}}


def run_day(cli, folder, day, spec, sections=PAIRS, **reading):
    """Every line is worth 2."""
    lines = [(number, item) for number, basket in enumerate(baskets_of(spec)) for item in basket]
    columns = {"receipt": [number for number, _ in lines], "store": ["north"] * len(lines), "price": [2] * len(lines)}
    reading |= {"basket": "receipt", "item": "items", "value": "price"}
    return run_pipeline(cli, folder, [item for _, item in lines], sections, f"2026-01-0{day}", columns, **reading)


@pytest.mark.parametrize("reading", [{}, {"by": "store"}])
def test_totals_products_and_pairs_are_set_against_the_last_earlier_date(cli, tmp_path, reading):
    for day, spec in ((1, "pq*60"), (3, BEFORE), (4, NOW), (5, "pq*60")):
        gold = run_day(cli, tmp_path, day, spec, **reading)
    page = draw(cli, gold, "--date", "2026-01-04")
    for words in (
        "What changed since 2026-01-03 Baskets rose by 20%, from 1,000 to 1,200. Their value rose by 31.4%, from 3,200",
        "x rose from 0% to 25% of baskets. Its value went from 0.00 to 600.00.",
        "c fell from 20% to 0% of baskets.",
        "New among the pairs: x and y, in 300 baskets, worth 1,200.",
        "No longer among the pairs: c and d, then in 200 baskets, worth 800.00.",
    ):
        assert words in text_of(page)
    changed = {row["a"][0]: row for row in Data(page).rows("pairs-changes")}
    assert {a: (row["change"], row["base_count"], row["against_count"]) for a, row in changed.items()} == {
        "x": ("new", None, 300),
        "c": ("gone", 200, None),
        "e": ("up", 100, 300),
        "a": ("down", 300, 303),
    }
    moved = {row["product"][0]: row["clear"] for row in Data(page).rows("product-changes")}
    assert moved == dict.fromkeys("acdefgxy", "yes") | {"b": "no"}
    assert "no earlier run" in text_of(draw(cli, gold, "--date", "2026-01-01"))


def test_noise_is_not_told_as_news(cli, tmp_path):
    run_day(cli, tmp_path, 1, "ab*300 cd*200")
    text = text_of(draw(cli, run_day(cli, tmp_path, 2, "ab*305 cd*195")))
    assert "Baskets stayed at 500" in text and "No product's share of the baskets moved by more than chance" in text
    assert " rose from" not in text


def test_one_basket_is_no_trend(cli, tmp_path):
    run_day(cli, tmp_path, 1, "xy*1", {"pairs": {"min_count": 1}})
    text = text_of(draw(cli, run_day(cli, tmp_path, 2, "ab*15 cd*15", {"pairs": {"min_count": 1}})))
    assert "No product's share of the baskets moved by more than chance" in text
    assert "fell from" not in text and "No longer" not in text
    assert "Baskets rose by 2,900%, from 1 to 30. Their value rose by 2,900%," in text


def test_a_product_that_has_lost_its_name_keeps_the_earlier_one(cli, tmp_path):
    for day, items, names in ((1, ["a"] * 50, ["apple"] * 50), (2, ["a"] + ["b"] * 49, [None] + ["bread"] * 49)):
        columns, reading = {"receipt": list(range(50)), "name": names}, {"basket": "receipt", "item": "items"}
        gold = run_pipeline(cli, tmp_path, items, PAIRS, f"2026-01-0{day}", columns, label="name", **reading)
    assert "apple fell from 100% to 2% of baskets." in text_of(draw(cli, gold))


def test_findings_come_and_go(cli, tmp_path):
    run_day(cli, tmp_path, 1, BEFORE, {"findings": {}})
    text = text_of(draw(cli, run_day(cli, tmp_path, 2, NOW, {"findings": {}})))
    assert "New among the findings: x and y, in 300 baskets, worth 1,200." in text
    assert "No longer among the findings: c and d" in text
    assert text.index("What stands out") < text.index("are together in 300 baskets") < text.index("What changed")


def test_runs_that_differ_in_their_settings_are_not_taken_at_face_value(cli, tmp_path):
    run_day(cli, tmp_path, 1, BEFORE, {"pairs": {"min_count": 250}}, where="items <> 'g'")
    text = text_of(draw(cli, gold := run_day(cli, tmp_path, 2, NOW)))
    assert "searched for pairs differently" in text and "another where" in text and "New among" not in text
    run_day(cli, tmp_path, 3, NOW, by="store")
    assert "That run cannot be compared: it has other groups." in text_of(draw(cli, gold))


def test_an_earlier_table_that_is_lost_does_not_stop_the_report(cli, tmp_path):
    run_day(cli, tmp_path, 1, BEFORE)
    gold = run_day(cli, tmp_path, 2, NOW)
    shutil.rmtree(gold / "pairs" / "run_date=2026-01-01")
    text = text_of(draw(cli, gold))
    assert "cannot be compared" in text and "The commonest pair is a and b, in 303" in text


def test_a_comparison_is_told_at_the_opening(cli, tmp_path):
    baskets, sections = baskets_of(f"{BEFORE} {NOW}"), {"compare": {"base": "old", "against": "new"}}
    page = draw(
        cli, run_pipeline(cli, tmp_path, baskets, sections, columns={"era": ["old"] * 1000 + ["new"] * 1200}, by="era")
    )
    opening = text_of(page).partition("Comparison")[0]
    assert "How new differs from old" in opening and "in more baskets: 25% of baskets, against 0%." in opening
    stored = sorted(rows_of(tmp_path / "gold/compare"), key=lambda row: row["rank"])
    assert [row["items"] for row in Data(page).rows("compare")] == [row["items"] for row in stored]
