"""What the page says of sets that touch every basket, and of how far to trust them."""

import json

import pytest

from tests.report.support import Data, draw, run_pipeline, text_of, tips_of
from tests.support.baskets import baskets_of
from tests.support.pipelines import rows_of

MANY = baskets_of("ab cd ef gh ij kl mn op z*3")


def page_of(cli, folder, baskets, keys, **more):
    return draw(cli, run_pipeline(cli, folder, baskets, {"transversals": keys}, **more))


def test_a_sample_is_drawn_beside_the_whole(cli, tmp_path):
    page = page_of(cli, tmp_path, baskets_of("ab ac ad"), {"sample": 1, "compare": True})
    assert tips_of(page, "Sets by size")[1:] == ["Of all sets, 1: 0.5 sets", "Of all sets, 3: 0.5 sets"]
    assert {row["whole"] for row in Data(page).rows("transversals-shares")} == {0.5}
    assert {row["check"]: row["result"] for row in Data(page).rows("transversals-checks")}["distance in sizes"] == 0.5


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "the table has every one, 256 in all"),
        ({"sample": 1000}, "the table has every one, 256 in all"),
        ({"sample": 2}, "too few to tell what is typical"),
        ({"sample": 100}, "within 9.8 points"),
        ({"sample": 50, "method": "local-search"}, "It is not uniform"),
        ({"sample": 4, "method": "diverse"}, "They are alternatives"),
        ({"cheapest": 1}, "It is proven that no set costs less"),
    ],
)
def test_trust_follows_the_method_and_only_forced_products_stand_apart(cli, tmp_path, keys, words):
    page = page_of(cli, tmp_path, MANY, keys)
    assert words in text_of(page) and "has 9 products: the 1 product that no set can do without, with " in text_of(page)
    assert Data(page).rows("transversals-forced") == [{"product": ["z"], "baskets": 3}]


def test_forced_products_do_not_crowd_out_the_comparison(cli, tmp_path):
    baskets = [*MANY, *([f"forced {k}"] for k in range(300))]
    shares = Data(page_of(cli, tmp_path, baskets, {"sample": 40, "compare": True})).rows("transversals-shares")
    assert {row["product"][0]: row["whole"] for row in shares} == dict.fromkeys("abcdefghijklmnop", 0.5)


def test_each_group_has_its_own_comparison(cli, tmp_path, engine):
    baskets, columns = baskets_of("ab ac ad xy z"), {"store": [1, 1, 1, 2, 2]}
    run_pipeline(cli, tmp_path, baskets, {"transversals": {"sample": 1, "compare": True}}, columns=columns, by="store")
    assert cli("run", tmp_path / "conf.toml", "--date", "2026-01-01", "--engine", engine, "--force").code == 0
    (run,) = rows_of(tmp_path / "gold" / "runs")
    own = json.loads(run["details"])["by_group"]
    assert [(g["group"], g["forced_items"], g["representativeness"]["size"]["values"]) for g in own] == [
        (["1"], [], [1, 3]),
        (["2"], ["z"], [2]),
    ]
    data = Data(draw(cli, tmp_path / "gold"))
    assert [data.rows("transversals-checks", view)[0]["result"] for view in (0, 1)] == [0.5, 0]


def test_the_coverage_curve(cli, tmp_path):
    page = page_of(cli, tmp_path, baskets_of("a*5 b*3 c*2"), {"cheapest": 1, "curve": True})
    steps = [f"{share}% of the baskets: {size} products" for size, share in enumerate((50, 80, 100), 1)]
    assert tips_of(page, "What each share of the baskets takes") == steps
    assert "To touch 80% of the baskets takes 2 products: a and b. For 100% it takes 3 products." in text_of(page)
