"""Both sides' counts in one number, so that any search counts both at once.

A basket of weight w weighs w * unit in the base and w * (unit + 1) against it, where the unit is more than all baskets
together. A set's count is then the number of its baskets times the unit, plus the number of those that stand against.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.compare.sides import sides_of
from basketry.core.mining.recount import judged_in_lake
from basketry.core.model.encoded import Encoded
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows

MAX_BASKETS = 2**31 - 2


class Paired(NamedTuple):
    lake: Lake
    unit: int

    @staticmethod
    def of(lake: Lake) -> "Paired":
        """From a `sided` lake."""
        if lake.total > MAX_BASKETS:
            raise InputError(f"compare takes at most {MAX_BASKETS:,} baskets, counted by their weights")
        unit = lake.total + 1
        return Paired(lake.part(lake.engine, lake.chunks.each(partial(_weighed, unit))), unit)

    def recount(self, sets: Rows) -> np.ndarray:
        """The counts of sets of codes, in one pass."""
        codes, places = np.unique(sets.items, return_inverse=True)
        unbounded = Rows.of(sets.offsets, places, np.full(sets.size, np.iinfo(np.int64).max))
        counts = judged_in_lake(lambda count, own: count(own), self.lake.engine.of([unbounded]), self.lake, codes)
        return apart(np.concatenate(counts.collect()), self.unit)


def apart(counts: np.ndarray, unit: int) -> np.ndarray:
    """Two rows: the counts in the base, and those against it."""
    both, against = np.divmod(counts, unit)
    return np.stack([both - against, against])


def _weighed(unit: int, chunk: Encoded) -> Encoded:
    weights = chunk.rows.weights * (sides_of(chunk).astype(np.int64) + unit)
    return Encoded(chunk.rows._replace(weights=weights), chunk.items).recounted()
