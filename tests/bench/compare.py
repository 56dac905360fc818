"""`compare`: its false discoveries, its recall of planted changes, and its speed."""

from itertools import cycle, islice

import numpy as np

import basketry
from tests.bench.harness import command, data, flags, lake, measure, verdict
from tests.compare.support import changes
from tests.support import shops

SHOPS = {"small": (2000, 2000, 100, 5), "uneven sides": (6000, 600, 300, 8)}
"""The baskets of each side, the items and the median size."""


def generators(number):
    for seed, generator in enumerate(islice(cycle(shops.GENERATORS), number)):
        yield np.random.default_rng(seed), generator


def bench_no_difference():
    for name, (base, against, *shape) in SHOPS.items():
        reported = sum(
            bool(changes(make(rng, base, *shape), make(rng, against, *shape))) for rng, make in generators(100)
        )
        verdict(f"{name}: shops of 100 with any change", reported, at_most=5)


def bench_longer_baskets():
    pairs = ((make(rng, 5000, 100, 4), make(rng, 5000, 100, 8)) for rng, make in generators(100))
    verdict(
        "shops of 100 with any set more attached", sum(bool(changes(*pair, min_size=2)) for pair in pairs), at_most=5
    )


def bench_planted():
    """An item and sets of 2 to 5 items, each added to baskets of one side, in each of 30 shops."""
    for buyers, kept in ((300, 1.0), (300, 0.85), (1000, 1.0)):
        whole = part = repeats = others = 0
        for rng, make in generators(30):
            sides = make(rng, 10_000, 200), make(rng, 10_000, 200)
            bundles = np.split(20 + rng.choice(180, 15, replace=False), np.cumsum([1, 2, 3, 4]))
            for bundle in bundles:
                shops.plant(rng, sides[rng.integers(2)], bundle, buyers, kept)
            rows = [frozenset(row["items"]) for row in changes(*sides)]
            others += len(rows)
            for bundle in map(frozenset, bundles):
                own = [row for row in rows if row <= bundle]
                whole, part = whole + (bundle in own), part + (bool(own) and bundle not in own)
                repeats, others = repeats + len(own[1:]), others - len(own)
        print(
            f"{buyers} buyers, {kept:.0%} kept, of 150: {whole} whole, {part} in part; {repeats} twice, {others} else"
        )


def bench_speed():
    months = {"by": "InvoiceDate", "base": "2011-11", "against": "2011-12"}
    timed("Online Retail", data("baskets/online_retail_by_day"), basket="InvoiceNo", item="StockCode", **months)
    timed(
        "lake of 5 million", lake(5_000_000), by="day", base="2026-01-01..2026-01-10", against="2026-01-11..2026-01-20"
    )


def timed(name, path, **options):
    sides = {key: options.pop(key) for key in ("base", "against")}
    ours = measure(lambda: basketry.read(path, **options).compare(**sides).count(), warm=True)
    whole = command("compare", path, *flags(options | sides))
    print(f"{name}: {ours.answer} changes in {ours.seconds:.2f} s (command {whole.seconds:.2f} s)")
