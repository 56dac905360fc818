"""Whether independent chains agree, by the split R-hat and the effective sample size of the size and every vertex."""

from typing import NamedTuple

import numpy as np

_QUARTERS = 4
_LEAST_VARIANCE = 0.09
"""A vertex in or out of under a tenth of the sets is judged as if it were a tenth. Otherwise its few visits would
fail the check by chance, though they cannot move its frequency by much."""


class Tally(NamedTuple):
    """Sums over the sets of consecutive sweeps. Those beyond the room are left out."""

    sets: int
    totals: np.ndarray
    """How many hold each vertex, and last the sum of their sizes."""
    squared_sizes: float

    @staticmethod
    def of(states: np.ndarray) -> "Tally":
        sizes = np.count_nonzero(states, axis=1).astype(np.float64)
        return Tally(len(states), np.append(states.sum(axis=0, dtype=np.int32), sizes.sum()), float((sizes**2).sum()))

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.sets + other.sets, self.totals + other.totals, self.squared_sizes + other.squared_sizes)


class Mixing(NamedTuple):
    """The arrays have an entry for each vertex, and last one for the size."""

    r_hat: np.ndarray
    """How much wider all chains' values are spread than those of half a chain. It falls to 1 as they mix."""
    effective_size: np.ndarray
    """How many independent sets would give the mean as precisely."""
    overall_size: float
    """The same for the vertices taken together."""


def judge(chains: list[list[Tally]], sweeps: np.ndarray) -> Mixing | None:
    """Each chain's tallies cover these numbers of sweeps. None if a quarter of some chain has no set."""
    quarter = ((np.cumsum(sweeps) - sweeps / 2) * _QUARTERS / sweeps.sum()).astype(int)
    shape = (len(chains), _QUARTERS)
    sets, totals, squares = np.zeros((*shape, 1)), np.zeros((*shape, len(chains[0][0].totals))), np.zeros(shape)
    for number, tallies in enumerate(chains):
        for place, tally in zip(quarter, tallies, strict=True):
            sets[number, place] += tally.sets
            totals[number, place] += tally.totals
            squares[number, place] += tally.squared_sizes
    if not sets.all():
        return None
    count = sets.sum()
    mean = totals.sum(axis=(0, 1)) / count
    variance = np.append(mean[:-1], squares.sum() / count) - mean**2
    between = _spread(sets[:, ::2] + sets[:, 1::2], totals[:, ::2] + totals[:, 1::2], mean)
    within = np.maximum(variance - between, _LEAST_VARIANCE)
    r_hat = np.sqrt(1 + between * 2 * len(chains) / (2 * len(chains) - 1) / within)
    # The method of batch means: the quarters' spread gives the variance of their mean.
    noise = _spread(sets, totals, mean) / (sets.size - 1)
    judged = np.maximum(variance, _LEAST_VARIANCE)
    effective = judged / np.maximum(noise, judged / count)
    overall = variance[:-1].sum() / noise[:-1].sum() if noise[:-1].any() else count
    return Mixing(r_hat, effective, float(overall))


def _spread(sets: np.ndarray, totals: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The variance of the means of the chains' batches, each weighed by its number of sets."""
    return (sets * (totals / sets - mean) ** 2).sum(axis=(0, 1)) / sets.sum()
