"""The order of `--top`, which is the same however the work was divided."""

import numpy as np
import pyarrow.compute as pc

from basketry.core.model.rows import Rows, sort_key
from basketry.core.model.schemas import numbers


def best_first(most: int, sets: Rows, scores: np.ndarray) -> np.ndarray:
    """The places of the sets with the highest scores. Ties go by the items."""
    places = np.arange(sets.size)
    if sets.size > most:
        places = np.flatnonzero(scores >= np.partition(scores, -most)[-most])
        sets = sets.take(places)
    places = places[numbers(pc.sort_indices(sort_key(sets.offsets, sets.items)))]
    return places[np.argsort(-scores[places], kind="stable")[:most]]
