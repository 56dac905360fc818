"""Rules whose itemsets do not fit in memory, or are dealt to several buckets."""

import random

import pyarrow as pa
import pytest

import basketry
from basketry.core.engines.local.engine import LocalEngine
from basketry.core.engines.spark.stage import Stage
from basketry.core.mining import memory
from basketry.core.model.rows import Rows
from basketry.rules import bucket, plan
from basketry.rules.itemsets import Sets
from tests.itemsets.support import shop
from tests.oracles.rules import rules, unimplied
from tests.rules.test_rules import CONSTRAINTS, found

PRICES = pa.table({"item": range(12), "price": range(12)})


@pytest.fixture
def cramped(monkeypatch):
    """Room for the subsets of a set of five items, and three buckets on either engine."""
    monkeypatch.setattr(memory, "LEAST_ROOM", 8_000)
    monkeypatch.setattr(plan, "TASK_COST", 1)
    monkeypatch.setattr(LocalEngine, "processes", 3)


def receipts(seed):
    rng = random.Random(seed)
    baskets = [rng.sample(range(9), rng.randint(1, 4)) for _ in range(rng.randint(20, 40))]
    return [[*basket, 9] if 0 in basket else basket for basket in [*baskets, [0, 1], [2]]]


def test_rules_made_in_slices_equal_brute_force(read, engine, cramped, monkeypatch):
    sliced, in_slices = [], bucket._Bucket.in_slices
    if engine == "local":
        monkeypatch.setattr(bucket._Bucket, "in_slices", lambda self: sliced.append(1) or in_slices(self))
    for seed in range(32) if engine == "local" else [8]:
        rng, baskets, all_rules = random.Random(seed), receipts(seed), seed % 4 == 3
        constraint = [None, *CONSTRAINTS][seed // 4 % 4]
        left, most, most_right = rng.choice([[], [], [1]]), rng.choice([None, None, 3]), rng.choice([None, None, 1])
        allowed = {
            (x, y): counts
            for (x, y), counts in rules(baskets, 1, 0.3, all_rules=True).items()
            if set(left) <= set(x) and len(x + y) <= (most or 9) and len(y) <= (most_right or 9)
            if not constraint or CONSTRAINTS[constraint](x + y)
        }
        options = {"antecedent": left, "max_size": most, "max_consequent": most_right, "all_rules": all_rules}
        options |= {"constraint": constraint, "attributes": PRICES} if constraint else {}
        result = read(baskets, memory="0.01KB").rules(min_count=1, min_confidence=0.3, **options)
        assert found(result) == (allowed if all_rules else unimplied(allowed)), seed
    assert engine == "spark" or len(sliced) > 32


@pytest.mark.parametrize("all_rules", [False, True])
def test_a_limit_gives_the_same_rules_from_slices(cramped, all_rules):
    for seed, limit in enumerate([1, 30, 150, 10_000]):
        ask = {"min_count": 1, "min_confidence": 0.2, "all_rules": all_rules, "limit": limit}
        whole, sliced = (basketry.read(receipts(seed), memory=own).rules(**ask) for own in (None, "0.01KB"))
        assert (found(sliced), sliced.status) == (found(whole), whole.status)


@pytest.mark.spark
def test_no_itemset_reaches_the_driver(spark, monkeypatch):
    def collect(stage):
        chunks = original(stage)
        assert not any(isinstance(chunk, Sets | Rows) for chunk in chunks)
        return chunks

    baskets, ask, original = shop(0, 200, 12, 6), {"min_count": 3, "min_confidence": 0.5}, Stage.collect
    opened = basketry.read(baskets, engine="spark", memory="20KB")
    monkeypatch.setattr(Stage, "collect", collect)
    monkeypatch.setattr(Stage, "__iter__", None)
    assert opened.rules(**ask).count() == basketry.read(baskets).rules(**ask).count() > 100
