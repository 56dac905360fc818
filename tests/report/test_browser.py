"""The page at work in Chromium, on a desktop and on a phone."""

import random
import re
from collections import Counter

import pyarrow as pa
import pytest
from pyarrow import parquet

import basketry
from basketry.report import kinds
from basketry.report import page as rendering
from tests.report.browser import DESKTOP, PHONE
from tests.support.pipelines import rows_of, write_conf

pytestmark = pytest.mark.slow

HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    '<a href="/x">a</a>',
    "<b>b</b><br>&amp;",
    "<!--<script>",
    "%{x} {{7*7}} $x$ #q=1&group=2",
    "__proto__",
    "2026-01-01",
    "007",
    "'\"\\",
    '=HYPERLINK("x")',
    "W" * 150,
]
MUG, CREAM = "Child's red mug", "Crème brûlée"
NAMES = [MUG, CREAM, *HOSTILE]
LARGE, SMALL = HOSTILE[0], "Île & <b>"
SECTIONS = {
    "findings": {},
    "pairs": {"min_count": 1},
    "related": {},
    "rules": {"min_count": 3, "min_confidence": 0.2},
    "rules.sure": {"min_count": 5, "min_confidence": 0.8, "measure": "confidence"},
    "top": {"size": 2, "k": 3, "sampler": "anneal"},
    "itemsets": {"min_count": 3},
    "evaluate": {"test_days": 1},
    "transversals": {"sample": 5, "compare": True},
    "transversals.range": {"cheapest": 1, "curve": True},
    "profile": {},
}
RULES, PRODUCTS = "section[data-section=rules]", "section[data-section=products]"


class Shop:
    """Two runs of two stores. A product's code is as hostile as its name."""

    def __init__(self, folder):
        rng, self.lines = random.Random(0), []
        for receipt in range(360):
            store, day = LARGE if receipt % 3 else SMALL, 1 + receipt // 120
            names = [*([MUG, CREAM] if rng.random() < 0.15 * day else []), *rng.sample(HOSTILE, 4)][:4]
            facts = {"receipt": receipt, "<i>store": store, "day": f"2026-01-0{day}", "price": 1.5}
            self.lines += [facts | {"name": name, "sku": f"{name}!"} for name in sorted(names)]
        parquet.write_table(pa.Table.from_pylist(self.lines), folder / "sales.parquet")
        reading = {"basket": "receipt", "item": "sku", "label": "name", "value": "price", "by": "<i>store"}
        reading |= {"date_column": "day", "window_days": 2}
        self.gold, self.page = folder / "gold", folder / "page.html"
        for day, sections in ((2, dict(list(SECTIONS.items())[:2])), (3, SECTIONS)):
            conf = write_conf(folder / "conf.toml", folder / "sales.parquet", self.gold, sections, **reading)
            basketry.run(conf, date=f"2026-01-0{day}")
        basketry.report(self.gold, self.page)

    def rows(self, table, store=LARGE):
        return [row for row in rows_of(self.gold / table) if row["<i>store"] == store and row["run_date"].day == 3]

    def baskets(self, store=LARGE):
        return Counter(line["name"] for line in self.lines if line["<i>store"] == store and line["day"] > "2026-01-01")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("shop"))


@pytest.fixture(params=[DESKTOP, PHONE])
def page(request, browser, shop):
    return browser.open(shop.page, width=request.param)


def place(page):
    return page.run("Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")


def test_it_opens_with_findings_and_changes_and_has_every_section(page):
    opening = page.text(".opening")
    assert re.search(f"What stands out {MUG} and {CREAM} are together in .* worth .* What changed since 2026", opening)
    drawn = page.each("section[data-section]:has(tbody tr, svg)", "e.dataset.section")
    assert set(drawn) == {name.replace(".", "_") for name in SECTIONS} | {"changes", "products", "loop", "run"}
    page.click(".contents [data-section=evaluate]")
    assert 0 <= page.each("section[data-section=evaluate]", "e.getBoundingClientRect().top")[0] < 100


def test_a_search_leads_to_a_products_own_rows(page, shop):
    page.search("MUG  child\u2019s")
    assert page.rows(PRODUCTS)[0]["product"] == [MUG]
    page.search("brulee creme")
    assert [row["product"] for row in page.rows(PRODUCTS)] == [[CREAM]]
    page.press_enter()
    assert place(page) == {"group": LARGE, "product": f"{CREAM}!", "q": "brulee creme"}
    baskets = shop.baskets()[CREAM]
    assert page.each(".totals dd")[0:3:2] == [str(baskets), f"{1.5 * baskets:.2f}"]
    assert page.rows("[data-section=pairs]")[0]["companion"] == [MUG]
    companions = sorted(
        (row["rank"], row["related_label"]) for row in shop.rows("related") if row["item_label"] == CREAM
    )
    assert [(row["rank"], *row["related"]) for row in page.rows("[data-section=related]")] == companions
    lifts = sorted((row["lift"] for row in shop.rows("rules") if CREAM in row["antecedent_labels"]), reverse=True)
    assert [float(row["lift"]) for row in page.export(RULES)] == lifts
    bundles = [row["count"] for row in shop.rows("itemsets") if CREAM in row["items_labels"] and row["size"] > 1]
    assert [row["count"] for row in page.rows("[data-section=itemsets]")] == sorted(bundles, reverse=True)[:10]
    assert [row["baskets"] for row in page.rows("[data-section=groups]")] == [baskets, shop.baskets(SMALL)[CREAM]]
    page.search("no such thing")
    assert "No product matches" in page.text()


def test_group_product_and_search_live_in_the_address(page, shop):
    def shown():
        heading = page.each("main h2 > bdi, main h2 > small > bdi")
        return page.each("#group", "e.value")[0], page.each("#search", "e.value")[0], heading

    steps = [shown()]
    for typed in ("m", "mu", "mug"):
        page.search(typed)
    steps.append(shown())
    page.choose("#group", SMALL)
    assert page.rows(PRODUCTS)[0]["baskets"] == shop.baskets(SMALL)[MUG]
    steps.append(shown())
    page.click(f"{PRODUCTS} .item")
    last, address = shown(), page.run("location.hash")
    assert steps == [(LARGE, "", [LARGE]), (LARGE, "mug", [LARGE]), (SMALL, "mug", [SMALL])]
    assert last == (SMALL, "mug", [MUG, SMALL])
    for step in reversed(steps):
        page.back()
        assert shown() == step
    page.open(shop.page, address, page.run("innerWidth"))
    assert shown() == last
    page.click("h1 a")
    assert shown() == (SMALL, "", [SMALL]) and page.each(".totals dd")[0] == "80"
    page.click("section[data-section=pairs] .lead .item")
    assert place(page)["group"] == SMALL
    assert "has no group" in page.open(shop.page, "#group=x&product=y").text() and "No such product" in page.text()


def test_back_returns_to_the_row_that_was_left(page):
    page.click(f"{RULES} .next")
    page.click(f"{RULES} tbody .item")
    assert page.run("scrollY") < 200
    page.back()
    page.run("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))")
    assert page.text(f"{RULES} output").startswith("11 to 20")
    assert 0 < page.each(f"{RULES} tbody .item", "e.getBoundingClientRect().top")[0] < page.run("innerHeight")


def test_rules_are_filtered_sorted_paged_and_exported(page, shop):
    page.search("mug, creme")
    wanted = [
        row for row in shop.rows("rules") if {MUG, CREAM} <= {*row["antecedent_labels"], *row["consequent_labels"]}
    ]
    for _ in range(2):
        page.click(f"{RULES} th[data-column=count] button")
    page.click(f"{RULES} .next")
    counts = sorted(row["count"] for row in wanted)
    assert [row["count"] for row in page.rows(RULES)] == counts[10:20] != []
    exported = page.export(RULES)
    assert [int(row["count"]) for row in exported] == counts
    sides = ("antecedent", "consequent")
    assert sorted([row[side].lstrip("'") for side in sides] for row in exported) == sorted(
        [" + ".join(row[f"{side}_labels"]).lstrip("'") for side in sides] for row in wanted
    )
    page.choose(f"{RULES} select", "after “then”")
    assert all({MUG, CREAM} <= set(row["consequent"]) for row in page.rows(RULES))


def test_every_table_sorts_and_exports(browser, shop):
    page = browser.open(shop.page)
    for number in page.each("[data-table]", "e.dataset.table"):
        table = f"[data-table='{number}']"
        column = page.each(f"{table} th.figure", "e.dataset.column")[-1]
        page.click(f"{table} th[data-column='{column}'] button")
        descending = page.each(f"{table} [aria-sort]", "e.ariaSort") == ["descending"]
        exported = [float(row[column]) for row in page.export(table) if row[column]]
        shown = [row[column] for row in page.rows(table) if row[column] is not None]
        assert exported == sorted(exported, reverse=descending) and shown == exported[: len(shown)] != [], column
        page.run("new Promise((done) => setTimeout(done, 100))")  # Chromium drops the eleventh download in a second.


def test_hostile_names_are_text_everywhere(page, shop):
    exported = {row["product"]: int(row["baskets"]) for row in page.export(PRODUCTS)}
    guarded = {"2026-01-01", "007", '=HYPERLINK("x")'}
    assert exported == {"'" * (name in guarded) + name: count for name, count in shop.baskets().items()}
    assert page.each("#group option") == [LARGE, SMALL]
    assert set(page.each(".heat b bdi")) == set(NAMES)
    injected = "body img, body a[href]:not([href^='#']), td b, h2 b, i, main script, [onerror]"
    assert not page.each(injected)
    for name in HOSTILE:
        page.search(name)
        page.click(f"{PRODUCTS} .item")
        assert page.each(".totals h2 > bdi") == [name] and place(page)["product"] == f"{name}!"
        assert not page.each(injected)


def test_nothing_is_cut_off_or_covered_on_a_phone(browser, shop):
    for address in ("", "#q=w", f"#product={HOSTILE[-1]}!"):
        page = browser.open(shop.page, address, PHONE)
        assert page.run("[innerWidth, document.documentElement.scrollWidth]") == [PHONE, PHONE]
        assert not any(page.each(".scroll, .heat, td, figcaption", "e.scrollWidth > e.clientWidth + 1"))
        sizes = page.each("main :is(p, td, text, .heat span)", "parseFloat(getComputedStyle(e).fontSize)")
        assert min(sizes) >= 10
        assert page.run("scrollTo(0, 600), document.querySelector('.bar').getBoundingClientRect().bottom") < 0
    page = browser.open(shop.page, width=PHONE)
    widths = page.each(".heat span[title]", "e.offsetWidth")
    assert sum(map(bool, widths)) == 8 * 7 and min(filter(None, widths)) >= 22
    outside = "(({left, right}) => left < 0 || right > innerWidth)(e.getBoundingClientRect())"
    assert not any(page.each("svg text", outside))
    assert set(page.each("svg", "getComputedStyle(e).touchAction")) == {"auto"}


def test_the_printed_pages_are_the_same_from_any_window(browser, shop):
    def printed(width):
        """What is drawn on each page."""
        streams = re.findall(
            rb"/FlateDecode\s*/Length \d+>> stream(.*?)endstream", browser.open(shop.page, width=width).pdf(), re.S
        )
        return Counter(streams)

    wide, narrow = printed(DESKTOP), printed(PHONE)
    assert len(wide) > 5 and wide == narrow


def test_a_product_says_when_rows_are_left_out(browser, shop, tmp_path, monkeypatch):
    monkeypatch.setattr(rendering, "MOST_BYTES", 0)
    monkeypatch.setattr(kinds, "_OTHER", 1)
    monkeypatch.setattr(kinds, "_LEAD", 1)
    basketry.report(shop.gold, tmp_path / "small.html")
    page = browser.open(tmp_path / "small.html", "#product=007!")
    own = [row["lift"] for row in shop.rows("rules") if "007" in row["antecedent_labels"]]
    held = page.export(RULES)
    assert float(held[0]["lift"]) == max(own)
    assert f"holds {len(held)} of its {len(own)} rules, with its best 1 by lift" in page.text(RULES)


def test_the_policy_blocks_any_other_script(browser, shop):
    page = browser.open(shop.page)
    page.call("Log.disable")
    added = "Object.assign(document.createElement('script'), {textContent: 'window.ran = true'})"
    assert page.run(f"document.body.append({added}), window.ran") is None
    page.call("Log.clear")
    page.call("Log.enable")
