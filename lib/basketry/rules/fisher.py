"""Fisher's exact test, one-sided: how likely two independent sides are to meet at least as often as they do."""

import math
from functools import cache

import numpy as np

from basketry.core.native import floats
from basketry.core.native.floats import FLOATS, counting_from
from basketry.core.native.jit import bare, step, u

MAX_TOTAL = 10**11
"""Past this many baskets, differences of log-factorials keep too few digits."""

_TABLED = 1 << 15
_HALF_LOG_TAU = 0.5 * math.log(math.tau)


def log_p_values(both: np.ndarray, left: np.ndarray, right: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Natural logarithms, from arrays of int64. NaN where the total is too large."""
    out = np.empty(len(both))
    _tails(both, left, right, totals, _log_factorials(), out)
    return out


@cache
def _log_factorials() -> np.ndarray:
    return np.array([math.lgamma(n + 1) for n in range(_TABLED)])


@step
def _log_factorial(n: int, table: np.ndarray) -> float:
    """From the table, or by Stirling's series."""
    if n < _TABLED:
        return float(table[u(n)])
    return (n + 0.5) * math.log(n) - n + _HALF_LOG_TAU + 1 / (12 * n)


@bare
def _tails(
    both: np.ndarray, left: np.ndarray, right: np.ndarray, totals: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
    for k in range(len(both)):
        a, b, c = both[k], left[k] - both[k], right[k] - both[k]
        d = totals[k] - a - b - c
        if totals[k] > MAX_TOTAL:
            out[k] = np.nan
            continue
        # Terms fall away from the mode, so below it the other tail is the one to sum.
        below = float(a) * d <= float(b) * c
        if below:
            a, b, c, d = b + 1, a - 1, d - 1, c + 1
        if min(b, c) >= 0:
            first = -_log_factorial(totals[k], table)
            for margin in (a + b, c + d, a + c, b + d):
                first += _log_factorial(margin, table)
            for cell in (a, b, c, d):
                first -= _log_factorial(cell, table)
            rest = _series(float(a), float(b), float(c), float(d))
            out[k] = min(math.log1p(-math.exp(first) * rest) if below else first + math.log(rest), 0.0)
        else:
            out[k] = 0.0


@step
def _series(a: float, b: float, c: float, d: float) -> float:
    """The chance of the table or one with a larger `a`, as a multiple of the table's own."""
    term = total = 1.0
    while term > 1e-12 * total:
        ratios = counting_from(-b) * counting_from(-c) / (counting_from(a + 1) * counting_from(d + 1))
        terms = floats.running_product(ratios)
        term, total = term * floats.last(terms), total + term * floats.total(terms)
        a, b, c, d = a + FLOATS, b - FLOATS, c - FLOATS, d + FLOATS
    return total
