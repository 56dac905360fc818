"""The baskets and value of each item and group, which `runs` keeps."""

import random
from collections import Counter
from datetime import date

import pytest

import basketry
from basketry.pipeline import census
from tests.support.pipelines import rows_of, small_shop


@pytest.mark.parametrize("by", [None, "store"])
def test_it_equals_a_count_of_the_rows(read, by, monkeypatch):
    for name, value in {"_MOST_ITEMS": 7, "_MOST_GROUPS": 3, "_MOST_CELLS": 0, "_FEWEST_ITEMISED": 2}.items():
        monkeypatch.setattr(census, name, value)
    rng, stores = random.Random(0), [None] * 9 + ["a"] * 7 + ["b"] * 3 + ["c"]
    lines = [
        {"receipt": receipt, "store": store, "item": item, "price": rng.randrange(-4, 40) / 4, "times": 2}
        for receipt, store in enumerate(stores)
        for item in rng.sample(range(9), 4)
    ]
    found = census.take(read(lines, basket="receipt", item="item", value="price", weight="times", by=by))
    assert len(found.items) == 7 and not found.all_items
    assert [(own.group, own.baskets, own.items is None) for own in found.groups] == (
        [((None,), 18, False), (("a",), 14, False), (("b",), 6, True)] if by else []
    )
    for sales in (found.whole, *found.groups[:2]):
        own = [line for line in lines if sales.group in ((), (line["store"],))]
        counts, values = Counter(), Counter()
        for line in (line for line in own if str(line["item"]) in found.items):
            counts[str(line["item"])] += 2
            values[str(line["item"])] += 2 * line["price"]
        items = [found.items[place] for place in sales.items]
        assert dict(zip(items, sales.counts, strict=True)) == counts
        assert dict(zip(items, sales.values, strict=True)) == values
        assert sales.value == sum(2 * line["price"] for line in own)


def test_a_run_that_reads_nothing_keeps_the_last_one(tmp_path):
    conf, kept = small_shop(tmp_path, sections={"pairs": {"min_count": 1}, "top": {"size": 2}}), []
    for _ in range(2):
        outcome = basketry.run(conf, date=date(2026, 1, 1))
        kept += [row["census"] for row in rows_of(tmp_path / "gold/runs") if row["census"]]
    assert all(outcome["reused"].to_pylist())
    assert kept == [kept[0]] * 2 and census.Census.parse(kept[0]).whole.counts == [3, 5, 4, 3, 1]
