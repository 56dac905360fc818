"""The default test is not misled by long baskets."""

import math

import numpy as np
import pytest

import basketry
from tests.oracles.rules import fisher
from tests.support import shops
from tests.support.baskets import baskets_of, random_baskets


@pytest.mark.parametrize("generate", shops.GENERATORS)
def test_p_values_are_uniform_or_conservative_where_nothing_is_associated(generate):
    baskets = basketry.read(shops.table(generate(np.random.default_rng(0), 20_000, 120)))
    ask = {"min_count": 60, "min_confidence": 0, "all_rules": True, "max_size": 4}
    found = baskets.rules(**ask).to_arrow()
    p = found["p_value"].to_numpy()
    for level in (0.05, 0.01, 0.001):
        assert (p <= level).mean() <= level
    assert p.min() > 0.05 / len(p)
    assert (fisher_p(baskets, ask) < 0.001).mean() > 0.5


def test_long_rules_are_not_misled_where_a_few_baskets_hold_nearly_every_aisle():
    rng = np.random.default_rng(0)
    draws = np.where(rng.random(20_000) < 0.1, rng.integers(40, 120, 20_000), rng.integers(1, 4, 20_000))
    shop = rng.multinomial(draws, shops.popularity(10, 0.5)) > 0
    rules = basketry.read(shops.table(shop)).rules(min_count=20, min_confidence=0, all_rules=True, max_size=4)
    p = rules.to_arrow()["p_value"].to_numpy()
    assert (p <= 0.05).mean() <= 0.05
    assert p.min() > 0.05 / len(p)


def fisher_p(baskets, ask):
    return baskets.rules(**ask, test="fisher").to_arrow()["p_value"].to_numpy()


def test_real_rules_rank_first_though_their_p_values_underflow():
    rng = np.random.default_rng(1)
    shop = shops.drawn(rng, 30_000, 60)
    shops.plant(rng, shop, [50, 51], 3000)
    shops.plant(rng, shop, [52, 53], 2000)
    best = basketry.read(shops.table(shop)).rules(
        min_count=1500, min_confidence=0.3, max_size=2, top=4, measure="p_value"
    )
    rows = best.to_arrow().to_pylist()
    assert [sorted(row["antecedent"] + row["consequent"]) for row in rows] == [[50, 51]] * 2 + [[52, 53]] * 2
    assert all(row["p_value"] == 0 and -math.inf < row["log10_p_value"] < -400 for row in rows)


def test_baskets_of_one_size_get_fishers_test():
    rows = basketry.read(baskets_of("ab*5 ac*2 bd cd*4")).rules(min_count=1, min_confidence=0).to_arrow().to_pylist()
    counts = [[row[name] for name in ("count", "antecedent_count", "consequent_count", "total")] for row in rows]
    assert [row["p_value"] for row in rows] == pytest.approx([fisher(*own) for own in counts])


def test_an_excluded_item_adds_nothing_to_a_baskets_size():
    baskets, ask = random_baskets(0), {"min_count": 2, "min_confidence": 0.1}
    gone = max(baskets, key=len)[0]
    without = basketry.read([[item for item in basket if item != gone] for basket in baskets])
    assert basketry.read(baskets).rules(**ask, exclude=gone).to_arrow() == without.rules(**ask).to_arrow()
