"""False discovery rates that hold for every set of items, whether a search met it or not.

Half of the rate goes to the smallest sets, a quarter to those of one more item, and so on, and all sets of one size
share theirs evenly (Webb's layered critical values). Benjamini and Hochberg's procedure then runs over the rows that
are reported and no others: counting the many repeats of a strong finding would make room for false ones.
"""

import math

import numpy as np

from basketry.core.model.lake import Lake


def log_space(sizes: np.ndarray, items: int, smallest: int = 2) -> np.ndarray:
    """What to add to the logarithm of the p-value of a set of each size, drawn from so many items."""
    steps = np.arange(int(sizes.max(initial=0)))
    log_sets = np.append(0.0, np.cumsum(np.log(np.maximum(items - steps, 1)) - np.log(steps + 1)))
    return np.maximum(log_sets[sizes], 0) + (sizes - smallest + 1) * math.log(2)


def log_groups(lake: Lake) -> float:
    """What to add as well under `--by`, for the rate to hold over all the groups together."""
    return math.log(max((lake.common or {}).get("groups", 1), 1))


def log_q_values(corrected: np.ndarray) -> np.ndarray:
    """For the corrected logarithms of the reported rows' p-values, those of their q-values."""
    order = np.argsort(corrected, kind="stable")
    ranked = corrected[order] - np.log(np.arange(1, len(order) + 1))
    log_q = np.empty(len(order))
    log_q[order] = np.minimum(np.minimum.accumulate(ranked[::-1])[::-1], 0)
    return log_q
