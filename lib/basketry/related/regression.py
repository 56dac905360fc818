"""Ridge regression of each item on its neighbours, from the Gram matrix alone.

With A = G + the ridge on the diagonal, item i's coefficients solve A[N, N] x = A[N, i] over its neighbours N, and the
variance that is left is A[i, i] - x . A[N, i]. One Cholesky factorisation of A over N and i, with i last, gives both.

The sums run in a fixed order, with no BLAS, so the floats are the same on every machine and for any number of threads.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import bare, step, u

_ITEMS_PER_PAUSE = 256


class Gram(NamedTuple):
    """Weighted counts of pairs, by the items' places. Each pair stands in the row of its rarer item, or is 0."""

    offsets: np.ndarray  # int64
    partners: np.ndarray  # int32
    counts: np.ndarray  # int64
    diagonal: np.ndarray  # float64


class Neighbours(NamedTuple):
    offsets: np.ndarray  # int64
    items: np.ndarray  # int32


class Fit(NamedTuple):
    """For the items from `first` on, a row for each ridge."""

    first: int
    coefficients: np.ndarray  # float32, one for each neighbour
    variances: np.ndarray  # float64, one for each item


class _Scratch(NamedTuple):
    slots: np.ndarray
    """Each item's place among the members. The last row and column of `block` take the pairs with any other item."""
    members: np.ndarray
    block: np.ndarray
    factor: np.ndarray
    solution: np.ndarray


def regress(
    gram: Gram, neighbours: Neighbours, ridges: np.ndarray, items: range, _split: Callable[[], bool]
) -> Iterator[Fit]:
    """A task. `ridges` has a row for each trial, with what it adds to each item's diagonal."""
    side = int(np.diff(neighbours.offsets).max(initial=0)) + 2
    slots = np.full(len(gram.diagonal), side - 1, np.int32)
    scratch = _Scratch(slots, np.empty(side, np.int32), np.zeros((side, side)), np.zeros((side, side)), np.empty(side))
    for first in items[::_ITEMS_PER_PAUSE]:
        stop = min(first + _ITEMS_PER_PAUSE, items.stop)
        entries = neighbours.offsets[stop] - neighbours.offsets[first]
        fit = Fit(first, np.empty((len(ridges), entries), np.float32), np.empty((len(ridges), stop - first)))
        _regress(gram, neighbours, ridges, scratch, fit)
        yield fit


@bare
def _regress(gram: Gram, neighbours: Neighbours, ridges: np.ndarray, scratch: _Scratch, fit: Fit) -> None:
    for item in range(fit.first, fit.first + fit.variances.shape[1]):
        start = neighbours.offsets[item]
        size = neighbours.offsets[item + 1] - start
        for k in range(size):
            scratch.members[k] = neighbours.items[start + k]
        scratch.members[size] = item
        _gather(gram, scratch, size + 1)
        for trial in range(len(ridges)):
            fit.variances[trial, item - fit.first] = _factorise(gram, ridges[trial], scratch, size + 1)
            _substitute(scratch, size)
            for k in range(size):
                fit.coefficients[trial, start - neighbours.offsets[fit.first] + k] = scratch.solution[k]


@step
def _gather(gram: Gram, scratch: _Scratch, size: int) -> None:
    """Put each pair of members in `block`, on one side of the diagonal or the other."""
    for k in range(size):
        scratch.slots[u(scratch.members[k])] = k
    for k in range(size):
        row, member = scratch.block[k], scratch.members[k]
        for column in range(size):
            row[u(column)] = 0
        for cell in range(gram.offsets[member], gram.offsets[member + 1]):
            row[u(scratch.slots[u(gram.partners[u(cell)])])] = gram.counts[u(cell)]
    for k in range(size):
        scratch.slots[u(scratch.members[k])] = len(scratch.members) - 1


@step
def _factorise(gram: Gram, ridge: np.ndarray, scratch: _Scratch, size: int) -> float:
    """A = U' D U, with D^-1 on the diagonal of `factor` and D U above it. Returns the last pivot.

    A true Gram matrix has no pivot below the ridge. One that lacks some pairs can, and then that neighbour is left out.
    """
    factor, pivot = scratch.factor, 0.0
    for k in range(size):
        row, member = factor[k], scratch.members[k]
        for column in range(k + 1, size):
            row[u(column)] = scratch.block[k, u(column)] + scratch.block[u(column), k]
        row[k] = gram.diagonal[member] + ridge[member]
        _eliminate(factor, k, size)
        pivot = max(row[k], ridge[member])
        row[k] = 1 / pivot if 2 * row[k] > ridge[member] else 0.0
    return pivot


@step
def _eliminate(factor: np.ndarray, k: int, size: int) -> None:
    """Take the earlier rows out of row `k`, four at a time while they last."""
    row, fours = factor[k], k - k % 4
    for j in range(0, fours, 4):
        a, b, c, d = factor[j], factor[j + 1], factor[j + 2], factor[j + 3]
        p, q, r, s = a[k] * a[j], b[k] * b[j + 1], c[k] * c[j + 2], d[k] * d[j + 3]
        for at in range(k, size):
            row[u(at)] -= (p * a[u(at)] + q * b[u(at)]) + (r * c[u(at)] + s * d[u(at)])
    for j in range(fours, k):
        a = factor[j]
        p = a[k] * a[j]
        for at in range(k, size):
            row[u(at)] -= p * a[u(at)]


@step
def _substitute(scratch: _Scratch, size: int) -> None:
    for k in range(size - 1, -1, -1):
        row = scratch.factor[k]
        rest = row[size]
        for column in range(k + 1, size):
            rest -= row[u(column)] * scratch.solution[u(column)]
        scratch.solution[k] = rest * row[k]
