import numpy as np

import basketry
from tests.support import shops


def two_sides(base, against, **columns):
    return shops.table(np.vstack([base, against]), side=np.repeat([0, 1], [len(base), len(against)]), **columns)


def changes(base, against, read=basketry.read, **options):
    return read(two_sides(base, against), by="side").compare(base=0, against=1, **options).to_arrow().to_pylist()


def named(rows):
    return sorted((row["items"], row["change"]) for row in rows)


def planted(seed, generate=shops.drawn, baskets=4000, items=40):
    """Two sides, and their differences. The pair 10, 11 belongs together on both."""
    rng = np.random.default_rng(seed)
    base, against = generate(rng, baskets, items, 4), generate(rng, baskets, items, 4)
    for shop, bundle, share in (
        (base, [10, 11], 0.05),
        (against, [10, 11], 0.05),
        (against, [10], 0.15),
        (against, [15], 0.15),
        (against, [20, 21], 0.08),
        (base, [30, 31, 32], 0.06),
    ):
        shops.plant(rng, shop, bundle, int(share * baskets))
    expected = [([10], "sold more"), ([15], "sold more"), ([20, 21], "more attached"), ([30, 31, 32], "less attached")]
    return base, against, expected
