"""Fisher's exact test, one-sided: how likely two independent sides are to meet at least as often as they do."""

import math
from functools import cache

import numpy as np

from basketry.core.native.jit import bare, step, u

MAX_TOTAL = 10**11
"""Past this many baskets, differences of log-factorials keep too few digits."""

_TABLED = 1 << 15
_HALF_LOG_TAU = 0.5 * math.log(math.tau)


def p_values(both: np.ndarray, left: np.ndarray, right: np.ndarray, total: int) -> np.ndarray:
    """NaN if the total is too large."""
    out = np.full(len(both), np.nan)
    if total <= MAX_TOTAL:
        _tails(both, left, right, total, _log_factorials(), out)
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
    both: np.ndarray, left: np.ndarray, right: np.ndarray, total: int, table: np.ndarray, out: np.ndarray
) -> None:
    whole = _log_factorial(total, table)
    for k in range(len(both)):
        a, b, c = both[k], left[k] - both[k], right[k] - both[k]
        d = total - a - b - c
        # Terms fall away from the mode, so below it the other tail is the one to sum.
        below = float(a) * d <= float(b) * c
        if below:
            a, b, c, d = b + 1, a - 1, d - 1, c + 1
        tail = 0.0
        if min(b, c) >= 0:
            first = -whole
            for margin in (a + b, c + d, a + c, b + d):
                first += _log_factorial(margin, table)
            for cell in (a, b, c, d):
                first -= _log_factorial(cell, table)
            tail = math.exp(first) * _series(a, b, c, d)
        out[k] = min(max(1 - tail if below else tail, 0.0), 1.0)


@step
def _series(a: float, b: float, c: float, d: float) -> float:
    """The chance of the table or one with a larger `a`, as a multiple of the table's own."""
    term = total = 1.0
    while term > 1e-12 * total:
        a, d = a + 1, d + 1
        term *= float(b) * c / (float(a) * d)
        total += term
        b, c = b - 1, c - 1
    return total
