"""Shuffled runs and limits, with work that is no algorithm of ours and with the questions."""

import math
import os

import pyarrow as pa
import pytest

import basketry
from basketry import BasketryError
from basketry.core.engines import open_engine
from basketry.core.engines.spark import shuffle
from basketry.core.model.options import Setup
from basketry.core.model.run import Run
from tests.core.engines.test_engines import numbers
from tests.itemsets.support import SHUFFLED, shop


@pytest.fixture
def workers(engine):
    return open_engine(Setup(engine=engine, threads=3))


def test_a_heavy_key_is_split_and_nothing_is_lost_or_doubled(workers):
    work, pairs = numbers(), workers.spread([(0, range(600)), (1, range(600, 605)), (0, range(605, 700))])
    results = pairs.explore(lambda _key, spans: (work, sorted(spans, key=min)), 2, Run()).collect()
    assert "split" in results
    assert sorted(result for result in results if result != "split") == list(range(700))


def test_a_partition_that_splits_otherwise_when_it_is_computed_again_fails():
    first, again = shuffle._Receipt(3, 2, b"first"), shuffle._Receipt(3, 2, b"again")
    assert list(shuffle._results({3: first}, iter(["row", first, shuffle._Receipt(4)]))) == ["row"]
    for known, seen in (({3: first}, again), ({3: first}, shuffle._Receipt(3)), ({}, first)):
        with pytest.raises(BasketryError, match="run it again"):
            list(shuffle._results(known, iter([seen])))


@pytest.mark.spark
def test_keys_are_dealt_evenly_to_partitions(spark):
    engine = open_engine(Setup(engine="spark"))
    pairs = engine.spread([(key, None) for key in range(36)])
    held = pairs.group(lambda key, _chunks: [key], 36).map(lambda keys: [sorted(keys)]).collect()
    assert len(held) >= 9
    assert sorted(held) == [list(range(first, 36, len(held))) for first in range(len(held))]


@pytest.mark.spark
def test_an_endless_search_with_a_limit_runs_on_an_executor(spark):
    def endless(_task, _split):
        while True:
            yield pa.record_batch({"process": [os.getpid()] * 2})

    engine, run = open_engine(Setup(engine="spark")), Run(limit=5)
    processes = pa.Table.from_batches(engine.limited(engine.search(endless, [0], run), run).collect())["process"]
    assert (len(processes), run.stopped_by) == (5, "limit")
    assert os.getpid() not in processes.to_pylist()


@pytest.mark.spark
@pytest.mark.parametrize(
    ("reading", "question", "options"),
    [
        ({"memory": SHUFFLED}, "itemsets", {"min_count": 2, "limit": 200}),
        ({"by": "store", "memory": "20KB"}, "itemsets", {"min_count": 2, "kind": "rare", "limit": 250}),
        ({}, "rules", {"min_count": 2, "min_confidence": 0.5, "limit": 40}),
    ],
)
def test_a_limit_gives_the_rows_of_the_local_engine(spark, reading, question, options):
    table = pa.table({"items": shop(0, 200, 20, 6), "store": [0] * 20 + [1] * 160 + [2] * 20})
    here = getattr(basketry.read(table, by=reading.get("by")), question)(**options)
    there = getattr(basketry.read(table, engine="spark", **reading), question)(**options)
    assert (there.to_arrow(), there.stopped_by) == (here.to_arrow(), "limit")


@pytest.mark.spark
def test_a_search_that_splits_on_the_executors_loses_no_itemset(spark, monkeypatch):
    def union(rounds):
        lengths.append(len(rounds))
        return original(rounds)

    baskets, lengths, original = (
        [[item for item in range(20) if item != left_out] for left_out in range(20)],
        [],
        shuffle.union,
    )
    monkeypatch.setattr(shuffle, "union", union)
    monkeypatch.setattr(shuffle, "_PAUSES_BEFORE_SPLIT", 2)
    rows = basketry.read(baskets, engine="spark", memory=SHUFFLED).itemsets(min_count=1).to_spark()
    sizes = rows.groupBy("size", "count").agg({"items": "count"}).collect()
    assert sorted(map(tuple, sizes)) == [(size, 20 - size, math.comb(20, size)) for size in range(1, 20)]
    assert lengths[-1] > 1
