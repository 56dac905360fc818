import math

import numpy as np
import pytest

from basketry.core.mining.significance.bands import FIRST_SIZES, Sizes
from basketry.core.mining.significance.correction import log_q_values, log_space
from basketry.core.mining.significance.tails import Bands, log_tail, meetings
from basketry.core.native.jit import bare
from tests.oracles import significance as oracle
from tests.support import shops


@bare
def one_tail(count, left, right, bands):
    chance = meetings(left, right, bands, 0)
    return chance.mean, log_tail(count, chance)


def log_tails(both, left, right, totals):
    """The expected counts, and the logarithms of the p-values."""
    margins = left.astype(float), right.astype(float), Bands.of(totals)
    return np.array([one_tail(float(count), *margins) for count in both]).T


def test_counts_by_band_are_exact(read, seeds):
    for seed in seeds[:5]:
        rng = np.random.default_rng(seed)
        shop, weights = shops.drawn(rng, 200, 60, median=12), rng.integers(1, 4, 200)
        lake, baskets = read(shops.table(shop, w=weights), weight="w").lake, shops.listed(shop, weights)
        codes = rng.permutation(len(lake.items))[:20]
        sizes = Sizes.of(lake, codes)
        found = [sizes.totals, *sizes.counts]
        for counts, places in zip(found, [[], *([k] for k in range(20))], strict=True):
            wanted = oracle.by_band(baskets, [lake.items.label(code) for code in codes[places]])
            assert {FIRST_SIZES[band]: count for band, count in enumerate(counts) if count} == wanted


def test_a_p_value_is_never_below_the_exact_one():
    rng = np.random.default_rng(0)
    for _ in range(300):
        totals = rng.integers(0, rng.choice([4, 30, 90]), rng.integers(1, 5))
        left, right = (rng.integers(0, totals // rng.integers(1, 6) + 1) for _ in range(2))
        both = np.unique(rng.integers(0, np.minimum(left, right).sum() + 1, 4))
        margins = np.stack([left, right, totals], axis=1).tolist()
        expected, log_p = log_tails(both, left, right, totals)
        assert expected == pytest.approx(sum(x * y / total for x, y, total in margins if total))
        assert (log_p >= [oracle.log_tail(count, margins) - 1e-9 for count in both]).all()


def test_far_tails_are_close_to_the_exact_ones():
    margins = [(30, 400, 9000), (200, 900, 4000), (150, 700, 1000)]
    both = np.array([200, 300, 380])
    _, log_p = log_tails(both, *np.array(margins).T)
    assert log_p == pytest.approx([oracle.log_tail(count, margins) for count in both], rel=0.4)
    assert -1e16 < log_tails(np.array([1e15]), np.array([2e15]), np.array([2e15]), np.array([1e18]))[1][0] < -1e15


def test_the_rate_is_shared_among_all_sets():
    sizes = np.arange(2, 13)
    shares = np.exp(-log_space(sizes, 12)) * [math.comb(12, size) for size in sizes]
    assert shares == pytest.approx(0.5 ** (sizes - 1))
    assert np.exp(log_q_values(np.log([0.03, 0.001, 0.04, 9]))) == pytest.approx([0.04 / 3, 0.004 / 4, 0.04 / 3, 1])
