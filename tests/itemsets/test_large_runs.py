"""Runs that finish, stop or warn first."""

import math
import random
from collections import Counter
from itertools import combinations, islice

import numpy as np
import pyarrow as pa
import pytest

import basketry
from basketry.core.mining.request import Request
from basketry.core.mining.shards import Shard
from basketry.core.model.engine import Split
from basketry.itemsets import search
from basketry.itemsets.estimate import estimate
from tests.itemsets.support import KINDS, SHUFFLED, found, shop, survey
from tests.oracles.itemsets import closed_sets, levelwise


def all_but_one(items):
    """Baskets in which every set of items but the whole is closed, and a generator."""
    return [[item for item in range(items) if item != missing] for missing in range(items)]


def long_baskets(count, length):
    return [sorted(random.Random(seed).sample(range(2 * length), length)) for seed in range(count)]


def test_a_basket_of_thousands_is_counted_at_once():
    lake = basketry.read([list(range(3000))])
    assert lake.itemsets(kind="all", min_count=1).count() == 2**3000 - 1
    assert lake.itemsets(kind="all", min_count=1, require=[5, 7]).count() == 2**2998
    sized = lake.itemsets(kind="all", min_count=1, min_size=3, max_size=40)
    assert sized.count() == sum(math.comb(3000, size) for size in range(3, 41))
    assert lake.itemsets(kind="generators", min_count=1).count() == 3000


@pytest.mark.parametrize(("min_size", "max_size"), [(1, None), (2, 3), (4, 9)])
def test_overlapping_long_baskets_are_counted(min_size, max_size):
    baskets, expected = list(map(set, long_baskets(5, 1500))), 0
    for size in range(1, 6):
        for some in combinations(baskets, size):
            shared = len(set.intersection(*some))
            within = sum(math.comb(shared, k) for k in range(min_size, max_size + 1)) if max_size else 2**shared - 1
            expected -= (-1) ** size * within
    lake = basketry.read(list(map(list, baskets)))
    assert lake.itemsets(kind="all", min_count=1, min_size=min_size, max_size=max_size).count() == expected


def test_long_baskets_have_few_closed_sets():
    baskets = long_baskets(7, 2000) + shop(0, 40, 4000, 6)
    lake, expected = basketry.read(baskets), closed_sets(baskets, 2)
    assert found(lake.itemsets(min_count=2)) == expected
    maximal = {own: n for own, n in expected.items() if not any(set(own) < set(other) for other in expected)}
    assert found(lake.itemsets(kind="maximal", min_count=2)) == maximal


@pytest.mark.parametrize("memory", [None, SHUFFLED], ids=["shared", "shuffled"])
@pytest.mark.parametrize("kind", ["closed", "all", "generators"])
def test_an_endless_listing_is_refused(kind, memory):
    with pytest.raises(basketry.InputError, match=r"about .* itemsets.*max_rows"):
        basketry.read(all_but_one(45), memory=memory).itemsets(kind=kind, min_count=1).to_arrow()


def test_a_few_explosive_prefixes_among_many_are_refused():
    baskets = [[item] for item in range(100, 50_000)] + [list(range(28))]
    with pytest.raises(basketry.InputError, match="max_rows"):
        for _ in basketry.read(baskets).itemsets(kind="all", min_count=1).batches():
            pass


def test_many_rare_pairs_are_refused():
    with pytest.raises(basketry.InputError, match="max_rows"):
        basketry.read([[item] for item in range(20_000)]).itemsets(kind="rare", min_count=1).to_arrow()


def test_the_limit_on_a_listing_can_be_moved(cli, tmp_path):
    (tmp_path / "in.dat").write_text("1 2 3 4 5\n")
    ask = "itemsets", tmp_path / "in.dat", "--kind", "all", "--min-count", 1
    refused = cli(*ask, "--max-rows", 30)
    assert (refused.code, refused.out) == (2, "")
    assert "31 itemsets" in refused.err
    assert len(cli(*ask, "--max-rows", 31).rows) == 31
    assert cli(*ask, "--max-rows", 30, "--count").out == "31\n"
    assert cli(*ask, "--max-rows", 30, "--solver", "dpll").code == 2


def test_a_long_listing_within_the_limit_starts(data):
    result = basketry.read(data / "fimi/chess.dat").itemsets(kind="all", min_count=1000)
    assert sum(map(len, islice(result.batches(), 40))) > 1_100_000


def test_estimates_are_near(data):
    for name, kind, min_count, answer in [
        ("chess", "all", 1000, 29_442_848),
        ("connect", "closed", 5000, 14_475_835),
        ("retail", "closed", 2, 2_109_005),
        ("T10I4D100K", "closed", 2, basketry.read(data / "fimi/T10I4D100K.dat").itemsets(min_count=2).count()),
    ]:
        lake = basketry.read(data / f"fimi/{name}.dat").lake
        codes = lake.items.frequent(min_count)
        assert 0.6 < estimate(Request(kind, min_count, 1, len(codes)), lake, codes).number / answer < 1.6


@pytest.mark.parametrize("kind", KINDS)
def test_a_limit_gives_the_same_rows_however_the_work_is_divided(kind):
    for baskets, min_count in ((survey(1, 200, 12), 25), (shop(1, 900, 300, 6), 3)):
        first = found(basketry.read(baskets, threads=1).itemsets(kind=kind, min_count=min_count, limit=90))
        for options in ({"threads": 2}, {"memory": "2KB"}):
            result = basketry.read(baskets[::-1], **options).itemsets(kind=kind, min_count=min_count, limit=90)
            assert (found(result), result.stopped_by) == (first, "limit")


@pytest.mark.parametrize("counting", [False, True])
def test_a_timeout_keeps_what_was_found(counting):
    lake = basketry.read(all_but_one(60))
    lake.itemsets(min_count=59).count()
    result = lake.itemsets(min_count=1, timeout=0.2, count=counting, constraint="has(0) or has(1)")
    assert (result.status, result.stopped_by) == ("stopped", "timeout")
    assert result.count() > 0


@pytest.mark.parametrize("kind", KINDS[:4])
def test_splitting_at_every_chance_changes_nothing(kind, monkeypatch):
    monkeypatch.setattr(search, "_QUANTUM", 0)
    for baskets, min_count in ((survey(2, 150, 14), 12), (shop(2, 600, 200, 6), 4)):
        lake = basketry.read(baskets).lake
        codes = lake.items.frequent(min_count)
        shard = Shard(lake.gather(codes), len(codes), range(len(codes)), whole=True)
        work, tasks = search.PrefixSearch(Request(kind, min_count, 1, len(codes))).plan(shard)
        sets, tasks, labels = Counter(), list(tasks), np.array(lake.items.labels.to_pylist())
        for task in tasks:
            for event in filter(None, work(task, lambda: True)):
                if isinstance(event, Split):
                    tasks += event.tasks
                else:
                    rows = search.coded(codes, event)
                    sets.update({tuple(labels[rows.row(k)]): count for k, count in enumerate(rows.weights)})
        assert len(tasks) > 4
        assert sets == levelwise(baskets, min_count, kind)


def test_equal_long_baskets_among_many_short_ones():
    short = shop(3, 700, 300, 3)
    sets = closed_sets(short, 1)
    expected = {own: count + 3 for own, count in sets.items()} | {tuple(range(2000)): 3}
    assert found(basketry.read(short + [list(range(2000))] * 3).itemsets(min_count=3)) == expected


@pytest.mark.parametrize("weight", [1, 2])
def test_repeated_long_baskets_that_overlap(weight):
    baskets = shop(4, 900, 2500, 3) + long_baskets(2, 1200) * 2 + long_baskets(3, 1200)
    lake = basketry.read(pa.table({"items": baskets, "n": [weight] * len(baskets)}), weight="n")
    closed = {own: weight * count for own, count in closed_sets(baskets, 2).items()}
    assert found(lake.itemsets(min_count=2 * weight)) == closed
    sets = list(map(set, closed))
    maximal = {own: count for own, count in closed.items() if not any(map(set(own).__lt__, sets))}
    assert found(lake.itemsets(kind="maximal", min_count=2 * weight)) == maximal
