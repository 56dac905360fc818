import random

import numpy as np
import pyarrow as pa

import basketry
from basketry.core.mining.shards import explore
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from tests.oracles.itemsets import itemsets, supports
from tests.support.baskets import random_baskets


def test_a_shard_has_the_true_counts_of_its_frequent_itemsets(read, seeds):
    def miner(shard):
        return lambda _task, _split: iter([shard]), [0]

    for seed in seeds:
        rng = random.Random(seed)
        baskets = random_baskets(seed, most_items=7)
        weights = [rng.randint(1, 3) for _ in baskets]
        min_count = rng.randint(1, 5)
        lake = read(pa.table({"items": baskets, "n": weights}), weight="n", memory="0.01KB").lake
        codes = lake.items.frequent(min_count)
        labels = np.array(lake.items.labels.to_pylist())[codes].tolist()
        truth = {own: n for own, n in supports(baskets, weights).items() if n >= min_count and own}
        shards = explore(lake, codes, min_count, miner, Run()).collect()
        assert sorted(prefix for shard in shards for prefix in shard.prefixes) == list(range(len(codes)))
        for shard in shards:
            item = labels[shard.prefixes[0]]
            rows = [[labels[rank] for rank in shard.rows.row(r)] for r in range(shard.rows.size)]
            counts = supports(rows, shard.rows.weights.tolist())
            found = {own: n for own, n in counts.items() if item in own and n >= min_count}
            assert found == {own: n for own, n in truth.items() if item in own}


def test_merged_shards_still_tell_which_itemsets_are_closed():
    def miner(shard):
        rows = [shard.rows.row(r).tolist() for r in range(shard.rows.size)]
        sets = itemsets(rows, min_count, "closed", shard.rows.weights.tolist())
        own = {tuple(sorted(labels[list(ranks)])): n for ranks, n in sets.items() if ranks[0] in shard.prefixes}
        return lambda _task, _split: iter(own.items()), [0]

    for seed in range(60):
        baskets, min_count = random_baskets(seed, most_items=7), 1 + seed % 4
        lake = basketry.read(baskets, memory="0.01KB").lake
        codes = lake.items.frequent(min_count)
        labels = np.array(lake.items.labels.to_pylist())[codes]
        found = explore(lake, codes, min_count, miner, Run(), counts_earlier=False).collect()
        assert sorted(found) == sorted(itemsets(baskets, min_count, "closed").items())


def test_rows_of_every_length_are_recoded_in_order():
    rng = np.random.default_rng(0)
    for width in (300, 3_000_000):
        mapping = np.where(rng.random(width) < 0.9, rng.permutation(width), -1)
        baskets = [rng.choice(width, length % 120, replace=False) for length in range(360)]
        rows = Rows.of(np.cumsum([0, *map(len, baskets)]), np.concatenate(baskets)).recode(mapping)
        assert [rows.row(r).tolist() for r in range(rows.size)] == [sorted({*mapping[b]} - {-1}) for b in baskets]
