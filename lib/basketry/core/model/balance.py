"""Dividing work evenly."""

from itertools import pairwise

import numpy as np


def cut(costs: np.ndarray, count: int) -> list[range]:
    """At most `count` runs of consecutive places, of about equal cost."""
    total = np.cumsum(costs, dtype=np.float64)
    inner = np.searchsorted(total, np.linspace(0, costs.sum(dtype=np.float64), min(count, len(costs)) + 1)[1:-1])
    return [range(start, stop) for start, stop in pairwise([0, *inner.tolist(), len(costs)]) if start < stop]
