import random

import numpy as np
import pyarrow as pa

from basketry.itemsets.shards import explore
from basketry.run import Run
from tests.oracles.itemsets import supports
from tests.support import random_baskets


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
