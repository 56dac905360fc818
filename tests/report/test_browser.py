"""The page at work in Chromium."""

import csv
from itertools import combinations

import pytest

from tests.report.support import draw, run_pipeline
from tests.support.baskets import baskets_of
from tests.support.pipelines import rows_of

pytestmark = pytest.mark.slow

HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    '<a href="/x">a</a>',
    "<b>b</b><br>&amp;",
    "<!--<script>",
    "%{x} {{7*7}} $x$",
    "__proto__",
    "2026-01-01",
    "007",
    "'\"\\",
]
CHARTS = "pairs top rules itemsets itemset-sizes commonest basket-sizes transversal-sizes transversal-items loop"
SIDES = "[0, 1].map((k) => [...e.cells[k].querySelectorAll('.item')].map((item) => item.textContent))"


def test_every_chart_is_drawn_and_the_rule_table_works(cli, tmp_path, browser):
    gold = run_pipeline(cli, tmp_path, baskets_of("abc*3 bd*2 cde*2 ab bcd*11 ae*2"))
    rules = rows_of(gold / "rules")
    page = browser.open(draw(cli, gold))
    assert page.each(".chart:has(.main-svg .trace, .main-svg .hm)", "e.dataset.chart") == CHARTS.split()
    assert set(page.each(".modebar-btn", "e.dataset.title.split(' ')[0]")) == {"Download", "Reset"}

    def column(place):
        return page.each(f".rules td:nth-child({place})", "e.dataset.v")

    assert page.each("output") == [f"1 to 15 of {len(rules)}"]
    assert list(map(float, column(6))) == sorted((rule["lift"] for rule in rules), reverse=True)[:15]
    page.point_at(".rules th:nth-child(8)", click=True)
    assert list(map(float, column(8))) == sorted((rule["conviction"] for rule in rules), reverse=True)[:15]
    for _ in range(2):
        page.point_at(".rules th:nth-child(3)", click=True)
    page.point_at("[data-step='1']", click=True)
    assert list(map(int, column(3))) == sorted(rule["count"] for rule in rules)[15:30]

    page.choose("input", "A, b")
    wanted = [[rule["antecedent"], rule["consequent"]] for rule in rules]
    assert sorted(page.each(".rules tbody tr", SIDES)) == sorted(r for r in wanted if {"a", "b"} <= {*r[0], *r[1]})
    page.choose(".controls select", "after “then”")
    assert page.each(".rules tbody tr", SIDES) == [[["c"], ["a", "b"]]]
    assert page.each("[data-chart=rules]", "e.data[0].selectedpoints.length") == [1]
    page.choose("input", "nothing")
    assert page.each("output") == ["No rule matches"]

    page.point_at("[data-chart=rules] .point:last-child", click=True)
    assert float(page.each(".picked td:nth-child(6)", "e.dataset.v")[0]) == max(rule["lift"] for rule in rules)
    page.point_at(".updatemenu-button:last-child", click=True)
    assert page.each("[data-chart=pairs] .cbtitle") == ["baskets"]


@pytest.mark.parametrize("labelled", [False, True])
def test_hostile_names_are_text(cli, tmp_path, browser, labelled):
    items, reading = HOSTILE, {}
    if labelled:
        items, reading = list(range(len(HOSTILE))), {"labels": str(tmp_path / "names.csv")}
        with (tmp_path / "names.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("code", "name"), *enumerate(HOSTILE)])
    baskets = [*map(list, combinations(items, 2)), items[2:4]] * 4
    columns = {HOSTILE[1]: [HOSTILE[0], HOSTILE[4]] * (len(baskets) // 2)}
    baskets = sorted(baskets)
    page = browser.open(draw(cli, run_pipeline(cli, tmp_path, baskets, columns=columns, by=HOSTILE[1], **reading)))
    assert page.each("#group option") == [HOSTILE[4], HOSTILE[0]]
    page.choose("#group", HOSTILE[0])
    view = ".view:not([hidden])"
    ticks = page.each(f"{view} [data-chart=pairs] .ytick text")
    assert sorted(ticks) == sorted(name if len(name) <= 24 else f"{name[:11]}…{name[-12:]}" for name in HOSTILE)
    assert set(page.each(f"{view} [data-chart=commonest] .textpoint")) == set(HOSTILE)
    assert set(page.each(f"{view} .item", "e.firstChild.data.trim()")) == set(HOSTILE)
    page.point_at(f"{view} [data-chart=top] .point")
    assert all(name in page.each(".hovertext")[0] for name in HOSTILE[2:4])
    assert not page.each("main img, main a[href], svg a, main b, main script:not([type])")
