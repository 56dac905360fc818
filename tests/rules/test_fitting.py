"""Rules that fit a question: a least improvement, chosen consequents and a highest lift."""

import random
from fractions import Fraction

import pyarrow as pa
import pytest

import basketry
from basketry.core.model.errors import InputError
from tests.oracles.itemsets import supports
from tests.oracles.rules import improvement, rules, unimplied
from tests.rules.test_buckets import cramped, receipts  # noqa: F401
from tests.rules.test_rules import entangled, found
from tests.support.baskets import baskets_of

AISLES = pa.table({"item": [*"abcd"], "Aisle": ["tea", "dairy", "dairy", None], "shelf": [1, 2, 2, 3]})


def check(read, seed, baskets, **reading):
    rng, items = random.Random(seed), sorted(set().union(*baskets))
    weights = [rng.choice([1, 3, 2**40, 2**55 + 1]) if seed % 5 == 0 else 1 for _ in baskets]
    counts, total = supports(baskets, weights), sum(weights)

    def perhaps(*choices, chance=0.3):
        return rng.choice(choices) if rng.random() < chance else None

    listed = perhaps(rng.sample(items, rng.randint(1, len(items))), chance=0.5)
    right = perhaps((listed or items)[:1], chance=0.15) or []
    left = perhaps([item for item in items if item not in right][:2], items[-1:], chance=0.2) or []
    left = [item for item in left if item not in right]
    most = {"max_antecedent": perhaps(1, 2), "max_consequent": perhaps(1, 2), "max_size": perhaps(3, 4)}
    lift, least = perhaps(1, Fraction(4, 3), 2, 3, chance=0.5), perhaps(-1, 0, Fraction(1, 6), 0.25, chance=0.5)
    allowed = {
        (x, y): (both, own, other)
        for (x, y), (both, own, other) in rules(baskets, 1, 0.2, all_rules=True, weights=weights).items()
        if set(left) <= set(x) and set(right) <= set(y) <= set(listed or items)
        if all(len(side) <= (limit or 9) for side, limit in zip((x, y, x + y), most.values(), strict=True))
        if lift is None or both * total <= lift * own * other
        if least is None or improvement(counts, total, x, y) >= least
    }
    options = most | {"antecedent": left, "consequent": right, "consequent_in": listed, "all_rules": seed % 4 == 0}
    options |= {"max_lift": lift and Fraction(lift), "min_improvement": least if least is None else Fraction(least)}
    opened = read(pa.table({"items": baskets, "n": weights}), weight="n", **reading)
    result = opened.rules(min_count=1, min_confidence=Fraction(1, 5), **options)
    assert found(result) == (allowed if options["all_rules"] else unimplied(allowed)), seed
    for row in result.to_arrow().to_pylist() if least is not None else ():
        sides = tuple(row["antecedent"]), tuple(row["consequent"])
        assert row["improvement"] == float(improvement(counts, total, *sides)), seed


def test_equals_brute_force(read, engine):
    for seed in range(120) if engine == "local" else [23]:
        check(read, seed, entangled(seed))


def test_equals_brute_force_in_buckets_and_slices(cramped):  # noqa: F811
    for seed in range(16):
        check(basketry.read, seed, receipts(seed), memory="0.01KB")


def sides(result):
    return sorted(("".join(left), "".join(right)) for left, right in found(result))


def test_a_rule_stays_when_its_stronger_form_is_filtered_out():
    baskets, ask = basketry.read(baskets_of("abc*2 b*4 d*2")), {"min_count": 2, "min_confidence": 1, "antecedent": "a"}
    assert sides(baskets.rules(**ask)) == [("a", "bc")]
    assert sides(baskets.rules(**ask, max_lift=2)) == [("a", "b")]
    assert sides(baskets.rules(**ask, consequent_in=["c", "d"])) == [("a", "c")]


def test_a_printed_measure_meets_itself_as_a_threshold():
    baskets, ask = basketry.read(receipts(1)), {"min_count": 2, "min_confidence": 0.1, "all_rules": True}
    whole = baskets.rules(**ask, measure="improvement").to_arrow()
    gains, lifts = whole["improvement"].to_pylist(), whole["lift"].to_pylist()
    assert gains == sorted(gains, reverse=True)
    for gain, lift in list(zip(gains, lifts, strict=True))[::10]:
        assert baskets.rules(**ask, min_improvement=gain).count() == sum(own >= gain for own in gains)
        assert baskets.rules(**ask, max_lift=lift).count() == sum(own <= lift for own in lifts)
    assert baskets.rules(**ask, measure="improvement", top=5).to_arrow() == whole.slice(0, 5)


def test_consequents_come_from_a_table_or_a_category(tmp_path):
    table = pa.table({"store": [1, 1, 2, 2], "items": baskets_of("abd ac ad bcd")})
    baskets, ask = basketry.read(table, by="store"), {"min_count": 1, "min_confidence": 0.5, "min_improvement": 0}
    expected = baskets.rules(**ask, consequent_in=["b", "c"]).to_arrow()
    assert {item for side in expected["consequent"].to_pylist() for item in side} == {"b", "c"}
    for name, text in {"header": "sku\nb\nc\nunsold\n", "bare": "b\nc\n"}.items():
        (tmp_path / f"{name}.csv").write_text(text)
        assert baskets.rules(**ask, consequent_table=tmp_path / f"{name}.csv").to_arrow() == expected
    assert (
        baskets.rules(**ask, consequent_category="aisle=dairy", hierarchy=AISLES, level="item").to_arrow() == expected
    )
    for category in ("aisle=dairy", "shelf = 2"):
        assert baskets.rules(**ask, consequent_category=category, attributes=AISLES).to_arrow() == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_lift": 3, "max_lift": 2}, "above max_lift"),
        ({"consequent_in": "z"}, "no basket holds"),
        ({"consequent_in": "b", "consequent": "c"}, "not among"),
        ({"consequent_table": {"sku": ["z"]}}, "matches no item"),
        ({"consequent_category": "dairy"}, "COLUMN=VALUE"),
        ({"consequent_category": "aisle=dairy"}, "needs a table"),
        ({"consequent_category": "aisle=diary", "attributes": AISLES}, "dairy"),
        ({"consequent_category": "isle=dairy", "attributes": AISLES}, "no column 'isle'"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        basketry.read(baskets_of("abc")).rules(min_count=1, min_confidence=1, **options)
