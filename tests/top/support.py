import numpy as np

PLANTED = tuple(range(1, 21))


def found(result):
    return [(tuple(row["items"]), row["count"]) for row in result.to_arrow().to_pylist()]


def planted(seed, items=PLANTED):
    """Nüßlein's experiment: 24,000 random baskets of 22 among 250 items, and one basket 1,000 times."""
    noise = np.random.default_rng(seed).random((24_000, 250)).argpartition(22)[:, :22] + 1
    return noise.tolist() + [list(items)] * 1000
