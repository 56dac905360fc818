"""Every question's result in a notebook: as a table, and as a chart."""

from xml.etree import ElementTree

import pytest

import basketry
from basketry.charts.axes import Scale
from basketry.questions import QUESTIONS
from tests.support.baskets import baskets_of

HOSTILE = '<script>&"\x01'
NAMES = {"code": list("abcdef"), "name": [HOSTILE, *"BCDEF"]}
BASKETS = baskets_of("ab*40 cd*30 ce*9 df*8 ef*7 abc*2")
TABLE = {"items": BASKETS * 2, "day": ["2026-01-01"] * 96 + ["2026-01-02"] * 96, "store": ["n"] * 60 + ["s"] * 132}
ASKED = {
    "profile": {},
    "pairs": {"min_count": 1},
    "itemsets": {"min_count": 1},
    "top": {"size": 2, "k": 3},
    "rules": {"min_count": 1, "min_confidence": 0.1, "measure": "conviction"},
    "findings": {},
    "compare": {"by": "store", "base": "n", "against": "s"},
    "related": {},
    "evaluate": {"date_column": "day", "split": "2026-01-02"},
    "recommend": {"min_count": 1, "min_confidence": 0.01},
    "transversals": {},
    "verify": {"sets": [["a", "c"]]},
    "counts": {},
    "symmetries": {},
}


def texts_of(chart, kind="text"):
    return [own.text for own in ElementTree.fromstring(chart._repr_svg_()).findall(f".//{{*}}{kind}")]


@pytest.mark.parametrize("by", [None, "store"])
@pytest.mark.parametrize("name", QUESTIONS)
def test_every_question_shows_and_plots(name, by):
    options = {"by": by} | ASKED[name] if name != "symmetries" else {}
    result = getattr(basketry.read(TABLE, items="items", labels=NAMES), name)(**options)
    assert "<table" in result._repr_html_() and "<script" not in result._repr_html_()
    title, *labels = texts_of(chart := result.plot())
    assert title.startswith(name) and labels and "No rows." not in labels
    assert "<script" not in chart._repr_html_()


def test_bars_are_the_best_rows_of_all_groups_by_name():
    chart = basketry.read(TABLE, items="items", labels=NAMES, by="store").pairs(min_count=1).plot(rows=3)
    name = HOSTILE.replace("\x01", "\\x01")
    assert texts_of(chart) == ["pairs: count", f"s: {name} + B", "44", f"n: {name} + B", "40", "s: C + D", "40"]


def test_charts_of_the_other_shapes():
    baskets = basketry.read(baskets_of("a*5 b*3 c*2"))
    assert texts_of(baskets.transversals(cheapest=1, curve=True).plot(), "title")[1] == "80% of the baskets: 2 cost"
    assert texts_of(baskets.transversals(cheapest=1).plot())[1:] == ["a + b + c", "3"]
    assert texts_of(baskets.pairs(min_count=1).plot())[1:] == ["No rows."]
    assert texts_of(basketry.read(baskets_of("ab z")).transversals().plot())[1:] == ["a", "50%", "b", "50%"]
    people = {"age": [22, 35, 51], "loans": [3, 2, 0]}
    assert texts_of(basketry.gradual(people, min_count=3).plot())[1:] == ["age rise, as these fall: loans", "3"]


def test_a_chart_replaces_only_a_chart(tmp_path):
    chart, file = basketry.read(BASKETS).pairs(min_count=1).plot(), tmp_path / "pairs.svg"
    for _ in range(2):
        chart.save(file)
    assert file.read_text("utf-8") == chart.svg
    file.write_text("<svg>a logo</svg>")
    for path, cause in ((file, "never replaced"), (tmp_path / "pairs.png", "end the name in")):
        with pytest.raises(basketry.InputError, match=cause):
            chart.save(path)


@pytest.mark.parametrize(("low", "high"), [(0, 1), (0, 0), (0.37, 1), (0, 7e-5), (1240, 1263), (0, 3e15)])
def test_a_scale_holds_its_values_between_a_few_ticks(low, high):
    scale = Scale.linear("", low, high)
    assert 2 <= len(scale.ticks) <= 7 and -1e-9 <= scale.fraction(low) <= scale.fraction(high) <= 1 + 1e-9
