"""What a solver yields."""

from typing import NamedTuple

import numpy as np


class Models(NamedTuple):
    """Model `i` makes true the shown variables `1 + chosen[offsets[i]:offsets[i + 1]]`."""

    offsets: np.ndarray  # int64, from 0
    chosen: np.ndarray  # int32
    slacks: np.ndarray
    """int64: how far below its bound each model leaves the formula's first sum."""
