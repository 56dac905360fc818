import random

import pyarrow as pa

KINDS = ["closed", "maximal", "all", "generators", "rare"]
SHUFFLED = "0.01KB"


def found(result):
    rows = result.to_arrow().to_pylist()
    sets = {tuple(row["items"]): row["count"] for row in rows}
    assert len(sets) == len(rows)
    assert all(row["size"] == len(row["items"]) for row in rows)
    return sets


def spelled(result):
    return {"".join(items): count for items, count in found(result).items()}


def weighted(read, baskets, weights, **options):
    return read(pa.table({"items": baskets, "n": weights}), weight="n", **options)


def random_weights(seed, baskets):
    rng = random.Random(seed)
    choices = [[1], [1], [0, 1, 2, 5], [1, 3, 2**40]][seed % 4]
    return [1, *(rng.choice(choices) for _ in baskets[1:])]


def shop(seed, baskets, items, length):
    """Baskets with popular items and bundles, so that some items imply others."""
    rng = random.Random(seed)
    popularity = [1 / (rank + 3) for rank in range(items)]
    bundles = [rng.sample(range(items), rng.randint(2, 5)) for _ in range(items // 4)]
    loose = (rng.choices(range(items), popularity, k=rng.randint(1, length)) for _ in range(baskets))
    return [sorted({*basket, *(rng.choice(bundles) if rng.random() < 0.4 else ())}) for basket in loose]


def survey(seed, baskets, items):
    """Dense baskets in which some items follow from others."""
    rng = random.Random(seed)
    chances = [rng.uniform(0.3, 1.05) for _ in range(items)]
    implied = [rng.sample(range(items), 3) for _ in range(3)]
    rows = [{item for item, chance in enumerate(chances) if rng.random() < chance} for _ in range(baskets)]
    return [sorted(row | {c for a, b, c in implied if {a, b} <= row}) for row in rows]
