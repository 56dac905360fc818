"""Generated shops whose items are not associated, and ways to plant bundles in them. A shop is a boolean matrix."""

import numpy as np
import pyarrow as pa


def popularity(items, exponent=1.0):
    shares = 1 / np.arange(1, items + 1) ** exponent
    return shares / shares.sum()


def sizes(rng, baskets, items, median):
    return np.clip(np.rint(rng.lognormal(np.log(median), 0.8, baskets)), 1, items).astype(int)


def drawn(rng, baskets, items, median=6):
    """Log-normal sizes, filled without replacement by Zipf popularity."""
    keys = rng.standard_exponential((baskets, items), np.float32) / popularity(items).astype(np.float32)
    return keys <= np.sort(keys, axis=1)[np.arange(baskets), sizes(rng, baskets, items, median) - 1, None]


def scaled(rng, baskets, items, median=6):
    """Independent items, whose chances a log-normal factor of the basket multiplies."""
    factors = rng.lognormal(np.log(median), 0.8, (baskets, 1)).astype(np.float32)
    return rng.random((baskets, items), np.float32) < factors * popularity(items, 0.8).astype(np.float32)


def repeated(rng, baskets, items, median=6):
    """Log-normal numbers of draws with replacement, so that best sellers repeat."""
    owners = np.repeat(np.arange(baskets), sizes(rng, baskets, 10 * items, median))
    shop = np.zeros((baskets, items), bool)
    shop[owners, rng.choice(items, len(owners), p=popularity(items))] = True
    return shop


GENERATORS = drawn, scaled, repeated


def plant(rng, shop, bundle, buyers, kept=1.0):
    """Add the bundle to some baskets, each member with the chance `kept`."""
    shop[np.ix_(rng.choice(len(shop), buyers, replace=False), bundle)] |= rng.random((buyers, len(bundle))) < kept


def table(shop, **columns):
    offsets = np.append(0, np.cumsum(shop.sum(axis=1))).astype(np.int32)
    return pa.table({"items": pa.ListArray.from_arrays(offsets, np.nonzero(shop)[1]), **columns})


def listed(shop, weights=None):
    """The baskets as the oracles take them."""
    sets = [frozenset(np.flatnonzero(row).tolist()) for row in shop]
    return [(basket, 1 if weights is None else int(weights[k]), len(basket)) for k, basket in enumerate(sets)]
