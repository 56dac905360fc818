"""How likely two independent sides are to meet as often as they do, given their counts in each band.

Within a band the meetings are hypergeometric, and so a sum of independent trials (Vatutin and Mikhailov). Two bounds
on the tail of such a sum need only its moments: the binomial tail (Hoeffding), which is tight when one side is rare,
and Bennett's, which is tight when both are common. The p-value is the lesser, so it is never too small.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from basketry.core.native.floats import Float
from basketry.core.native.instructions import instruction
from basketry.core.native.jit import step, u

_HALF_LOG_TAU = 0.5 * math.log(math.tau)


@instruction
def summed(builder: Any, total: Float, term: Float) -> Float:
    """`total + term`, for a sum whose terms may be added in any order, and so several at a time."""
    return builder.fadd(total, term, flags=("reassoc", "nsz"))


class Bands(NamedTuple):
    """The number of baskets in each band, and what the tests would otherwise divide by."""

    totals: np.ndarray  # float64
    inverses: np.ndarray  # 1 / total
    spreads: np.ndarray  # 1 / (total² (total - 1))

    @staticmethod
    def of(totals: np.ndarray) -> "Bands":
        own = totals.astype(np.float64)
        inverses = 1 / np.maximum(own, 1)
        return Bands(own, inverses, inverses**2 / np.maximum(own - 1, 1))


class Meetings(NamedTuple):
    """How often two independent sides meet."""

    mean: float
    variance: float
    least: float
    most: float


@step
def meetings(left: np.ndarray, right: np.ndarray, bands: Bands, first: int) -> Meetings:
    """Over the bands from `first` on. Those before it are for baskets too small to hold both sides."""
    mean = variance = least = most = 0.0
    for band in range(first, len(bands.totals)):
        x, y, total = float(left[u(band)]), float(right[u(band)]), bands.totals[u(band)]
        mean = summed(mean, x * y * bands.inverses[u(band)])
        variance = summed(variance, x * y * (total - x) * (total - y) * bands.spreads[u(band)])
        least = summed(least, x + y - total if x + y > total else 0.0)
        most = summed(most, x if x < y else y)
    return Meetings(mean, variance, least, most)


@step
def log_tail(count: float, chance: Meetings) -> float:
    """At least the logarithm of the chance of `count` meetings or more."""
    if count < chance.mean + 1:
        return 0.0
    least = chance.least
    trials = max(chance.most, count) - least
    binomial = _log_binomial_tail(count - least, trials, max(chance.mean - least, 1e-300))
    return min(binomial, -surprise(count - chance.mean, chance.variance), 0.0)


@step
def surprise(excess: float, variance: float) -> float:
    """Bennett's exponent, about half the square of a z-score."""
    return deviance(variance + excess, variance) if variance > 0 else 0.0


@step
def deviance(count: float, mean: float) -> float:
    """Half the Poisson deviance: Chernoff's exponent for either tail."""
    return count * math.log1p((count - mean) / mean) - (count - mean) if count > 0 else mean


@step
def _log_binomial_tail(count: float, trials: float, mean: float) -> float:
    """The first term, by Stirling's bounds, and the others as a geometric series that falls no faster than they do."""
    misses = trials - count
    if misses < 1:
        return count * math.log(mean / trials) + math.log1p(misses * count)
    exponent = deviance(count, mean) + deviance(misses, trials - mean)
    ratio = misses * mean / ((count + 1) * (trials - mean))
    return -exponent - _HALF_LOG_TAU - 0.5 * math.log(count * misses / trials * (1 - ratio) ** 2)
