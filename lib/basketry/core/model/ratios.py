"""Ratios of counts, for whole columns. Each is correctly rounded, so a printed one meets itself as a threshold."""

import operator
from functools import reduce

import numpy as np

from basketry.core.model.options import Share
from basketry.core.model.thresholds import least_ratio

Factors = list[np.ndarray | int]
"""Positive counts that are to be multiplied."""

_WHOLE_BELOW = 2.0**53
"""A float holds every integer below this."""


def ratio(above: Factors, below: Factors) -> np.ndarray:
    numerator, denominator = (_product(factors, np.float64) for factors in (above, below))
    quotient = numerator / denominator
    if max(numerator.max(initial=0), denominator.max(initial=0)) >= _WHOLE_BELOW:
        rounded = np.flatnonzero(np.maximum(numerator, denominator) >= _WHOLE_BELOW)
        quotient[rounded] = _exact(above, rounded) / _exact(below, rounded)
    return quotient


def meets(above: Factors, below: Factors, share: Share) -> np.ndarray:
    """Whether each ratio meets a threshold. Rounding keeps the order, so only a tie needs a closer look."""
    quotient = ratio(above, below)
    met = quotient >= float(share)
    if not isinstance(share, float):
        tied, least = np.flatnonzero(quotient == float(share)), least_ratio(share)
        met[tied] = _exact(above, tied) * least.denominator >= _exact(below, tied) * least.numerator
    return met


def _product(factors: Factors, kind: type) -> np.ndarray:
    return np.asarray(reduce(operator.mul, (np.asarray(factor).astype(kind) for factor in factors)), kind)


def _exact(factors: Factors, places: np.ndarray) -> np.ndarray:
    """The products at some places, as Python's integers."""
    return _product([factor[places] if isinstance(factor, np.ndarray) else factor for factor in factors], object)
