"""The best rows of a stream, against sorting it whole."""

import math
import random

import numpy as np
import pyarrow as pa
import pytest

from basketry.report import selection
from basketry.report.packing import Packer
from basketry.report.selection import KEY, Ranking, Selection

SCHEMA = pa.schema({"items": pa.list_(pa.int32()), "count": pa.float64(), "cost": pa.float64(), KEY: pa.uint64()})
COMMONEST, CHEAPEST = (("count", "descending"), ("cost", "ascending")), (("cost", "ascending"),)


def depths_by_sorting(rows):
    def cost(row):
        return math.inf if math.isnan(row["cost"]) else row["cost"]

    cheapest = sorted(rows, key=lambda row: (cost(row), row[KEY]))
    depths = {row[KEY]: place // 3 for place, row in enumerate(cheapest)}
    commonest = sorted(rows, key=lambda row: (-row["count"], cost(row), row[KEY]))
    for item in range(12):
        for place, row in enumerate(row for row in commonest if item in row["items"] and len(row["items"]) > 1):
            depths[row[KEY]] = min(depths[row[KEY]], place)
    return depths


@pytest.mark.parametrize("seed", range(12))
def test_each_products_best_rows_are_kept_in_any_order_of_batches(seed, monkeypatch):
    monkeypatch.setattr(selection, "DEEPEST", 8)
    monkeypatch.setattr(selection, "_WAITING_BYTES", 1)
    rng, costs = random.Random(seed), (0.5, 1, 2, math.inf, math.nan)
    rows = [
        {"items": rng.sample(range(12), rng.randrange(4)), "count": rng.randrange(6), "cost": rng.choice(costs), KEY: k}
        for k in range(500)
    ]
    rng.shuffle(rows)
    most = rng.choice([30, 1000])
    kept = Selection([Ranking(CHEAPEST, rows=3), Ranking(COMMONEST, ("items",), least=2)], most)
    for batch in pa.Table.from_pylist(rows, SCHEMA).to_batches(rng.randint(1, 90)):
        kept.add(batch)
    batch, depths = kept.rows()
    expected = {key: depth for key, depth in depths_by_sorting(rows).items() if depth < kept.depth}
    assert dict(zip(batch[KEY].to_pylist(), depths.tolist(), strict=True)) == expected
    assert len(batch) <= most and (kept.depth == 8) == (most == 1000)


def test_rounded_floats_take_less_room_and_whole_numbers_are_never_rounded():
    def size(values, rounded):
        packer = Packer()
        packer.array(values, rounded)
        return len(packer.text())

    values = np.random.default_rng(0).random(10_000)
    assert size(values, True) < 0.5 * size(values, False)
    assert size(np.floor(values * 2**31), True) == size(np.floor(values * 2**31), False)
