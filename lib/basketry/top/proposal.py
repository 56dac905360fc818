"""The threshold loop on a lake."""

import numpy as np

from basketry.core.mining.pair_matrix.counting import pair_matrix
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.solvers.qubo.options import Sampling
from basketry.top.loop import Candidate, candidate

_FIRST_ITEMS = 64


def propose(lake: Lake, allowed: np.ndarray, size: int, options: Sampling, run: Run) -> Candidate | None:
    """The loop's candidate, in codes. The matrix starts with the commonest pairs, and grows until it has a clique."""
    counts = lake.items.counts
    if size == 1 or len(allowed) < size:
        codes = np.sort(allowed)
        return _coded(candidate(Matrix.empty(), counts[codes], size, options, run), codes)
    floor, below = int(counts[allowed[-max(_FIRST_ITEMS, 2 * size) :][0]]), None
    while True:
        codes = allowed[counts[allowed] >= floor]
        matrix = pair_matrix(lake, codes, floor, run)
        found = candidate(matrix, counts[codes], size, options, run, below)
        if found or floor == 1 or run.stopped_by or run.details["capped"]:
            return _coded(found, codes)
        floor, below = max(1, floor // 4), floor


def _coded(found: Candidate | None, codes: np.ndarray) -> Candidate | None:
    return found and Candidate(np.sort(codes[found.items]), found.weakest_pair, codes[found.met])
