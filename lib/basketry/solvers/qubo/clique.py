"""Maximum clique as a QUBO: a reward of 1 for each vertex, and a penalty for each two that are not joined.

A penalty of 2 makes it pay to drop an end of any missing edge, so the minima are the maximum cliques. A larger one
only steepens the landscape, and on hardware scales the reward down into the noise.
"""

import dimod
import numpy as np

PENALTY = 2.0


def formulate(joined: np.ndarray) -> dimod.BinaryQuadraticModel:
    """The model for an adjacency matrix. Variable `v` is 1 if vertex `v` is chosen."""
    a, b = np.nonzero(np.triu(~joined, 1))
    missing = a, b, np.full(len(a), PENALTY)
    return dimod.BinaryQuadraticModel.from_numpy_vectors(-np.ones(len(joined)), missing, 0.0, dimod.BINARY)


def choices(samples: dimod.SampleSet, order: int) -> np.ndarray:
    """A row of Booleans for each sample, by vertex."""
    return samples.record.sample[:, [samples.variables.index(vertex) for vertex in range(order)]] > 0


def repaired(chosen: np.ndarray, joined: np.ndarray) -> np.ndarray:
    """Each row as a maximal clique: the vertices with most conflicts go, then the busiest that fit come in."""
    chosen, missing = chosen.copy(), (~joined).astype(np.float32)
    np.fill_diagonal(missing, 0)
    conflicts = chosen.astype(np.float32) @ missing
    while len(rows := np.flatnonzero((conflicts * chosen).any(axis=1))):
        worst = (conflicts[rows] * chosen[rows]).argmax(axis=1)
        chosen[rows, worst] = False
        conflicts[rows] -= missing[worst]
    appeal = joined.sum(axis=1) + 1
    while len(rows := np.flatnonzero((fitting := (conflicts == 0) & ~chosen).any(axis=1))):
        best = (fitting[rows] * appeal).argmax(axis=1)
        chosen[rows, best] = True
        conflicts[rows] += missing[best]
    return chosen
