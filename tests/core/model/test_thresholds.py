"""One meaning of "meets the threshold", for every question."""

import math
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest

import basketry
from basketry.core.io.display import number, percent
from basketry.core.model.ratios import meets, ratio
from basketry.core.model.thresholds import least_count, least_ratio
from tests.support.baskets import baskets_of, random_baskets


def reaches(above, below, share):
    return (above / below if isinstance(share, float) else Fraction(above, below)) >= share


def near(rng, above, below):
    close = above / below
    return rng.choice([close, math.nextafter(close, 0), math.nextafter(close, math.inf), Fraction(above, below)])


def test_the_least_count_is_the_first_that_reaches_the_share():
    rng = random.Random(0)
    for _ in range(3000):
        total = rng.choice([rng.randint(1, 2 ** rng.randint(1, 62)), 2 ** rng.randint(50, 62)])
        share = near(rng, rng.randint(1, total), total)
        count = least_count(share, total)
        assert (reaches(count - 1, total, share), reaches(count, total, share)) == (False, True), (share, total)


def test_columns_of_ratios_are_correctly_rounded_and_compared():
    rng = random.Random(1)
    for bits in range(2, 63):
        a, b, c = np.array([[rng.randint(1, 2**bits) for _ in range(20)] for _ in range(3)])
        total = rng.randint(1, 2**bits)
        exact = [(int(x) * total, int(y) * int(z)) for x, y, z in zip(a, b, c, strict=True)]
        assert ratio([a, total], [b, c]).tolist() == [above / below for above, below in exact]
        for share in (near(rng, *exact[0]), Fraction(*exact[1]) + Fraction(1, 2**300)):
            expected = [reaches(*parts, share) for parts in exact]
            assert meets([a, total], [b, c], share).tolist() == expected
            assert [Fraction(*parts) >= least_ratio(share) for parts in exact] == expected


def test_five_of_six(read):
    baskets = read(baskets_of("ab*5 c"))
    shares = [5 / 6, Fraction(5, 6), math.nextafter(5 / 6, 1), Decimal(5 / 6)]
    assert [baskets.pairs(min_support=share).count() for share in shares] == [1, 1, 0, 0]


QUESTIONS = [
    ("pairs", {}, ["support"]),
    ("itemsets", {"kind": "all"}, ["support"]),
    ("rules", {"min_confidence": 0}, ["support", "confidence", "lift"]),
]


@pytest.mark.parametrize(("question", "options", "measures"), QUESTIONS)
def test_a_printed_figure_keeps_its_row(question, options, measures):
    for seed in range(25):
        rng, baskets = random.Random(seed), random_baskets(seed, most_items=5)
        weights = [rng.randint(1, [1, 2**30, 2**56][seed % 3]) for _ in baskets]
        ask = getattr(basketry.read(pa.table({"items": baskets, "n": weights}), weight="n"), question)
        rows = ask(min_count=1, **options).to_arrow().to_pylist()
        for measure in measures if rows else ():
            figure = rng.choice(rows)[measure]
            kept = ask(min_count=1, **options | {f"min_{measure}": figure}).to_arrow().to_pylist()
            assert kept == [row for row in rows if row[measure] >= figure], (seed, measure)


def test_a_printed_expected_support_keeps_its_row():
    for seed in range(25):
        rng = random.Random(seed)
        cells = [{"r": r, "p": p, "chance": rng.random()} for r in range(7) for p in "abc"]
        baskets = basketry.read(pa.Table.from_pylist(cells), basket="r", item="p", probability="chance")
        row = rng.choice(baskets.itemsets(min_support=0.01, kind="all").to_arrow().to_pylist())
        assert baskets.itemsets(min_support=row["support"], kind="all").to_arrow().to_pylist()[-1] == row


def test_a_shortened_figure_is_never_above_the_whole_one():
    assert (number(2 / 3), number(0.3), number(1234.9), percent(2 / 3)) == ("0.6666", "0.3", "1,234", "66.6%")


def test_the_higher_of_two_thresholds_holds_in_each_group(read):
    groups = [baskets_of("ab*5 cd*3 e*12"), baskets_of("ab*2 cd e")]
    table = pa.table({"shop": [n for n, own in enumerate(groups) for _ in own], "items": [*groups[0], *groups[1]]})
    rows = read(table, by="shop").pairs(min_count=2, min_support=0.25).to_arrow().to_pylist()
    assert [(row["shop"], row["a"], row["count"]) for row in rows] == [(0, "a", 5), (1, "a", 2)]
