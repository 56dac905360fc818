"""Formulas as arrays. Literals are as in DIMACS: a variable from 1, or its negative."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

NO_CLAUSES = np.empty(0, np.int32)


class AtMost(NamedTuple):
    """The weights of the true literals add up to at most `bound`."""

    literals: np.ndarray
    weights: np.ndarray  # positive
    bound: int


class Formula(NamedTuple):
    """Models that agree on the first `shown` variables are one answer.

    A list of clauses is one int32 array, in which a 0 ends each clause.
    """

    variables: int
    shown: int
    pairs: np.ndarray
    """The clauses of two literals, a row each."""
    clauses: np.ndarray
    definitions: np.ndarray
    """Clauses that only make true what no other clause could make false. A solver may assume that they have."""
    sums: list[AtMost]

    @property
    def size(self) -> int:
        """The number of clauses, the sums aside."""
        return len(self.pairs) + clause_count(self.clauses) + clause_count(self.definitions)


class Variables:
    """Hands out variable numbers."""

    def __init__(self, used: int = 0) -> None:
        self.used = used

    def fresh(self, count: int) -> np.ndarray:
        self.used += count
        return np.arange(self.used - count + 1, self.used + 1, dtype=np.int32)


def clause_count(clauses: np.ndarray) -> int:
    return len(clauses) - int(np.count_nonzero(clauses))


def join(lists: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([NO_CLAUSES, *lists], dtype=np.int32)


def each(*columns: np.ndarray | np.integer) -> np.ndarray:
    """A clause for each place in the arrays, with one literal from every array."""
    table = np.zeros((*np.broadcast_shapes(*set(map(np.shape, columns))), len(columns) + 1), np.int32)
    for place, column in enumerate(columns):
        table[..., place] = column
    return table.ravel()


def selected(heads: np.ndarray, literals: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """For each row of `chosen`, the clause of its head, unless that is 0, and of the literals that the row marks."""
    table = np.zeros((len(heads), len(literals) + 2), np.int32)
    table[:, 0] = heads
    np.multiply(chosen, literals, out=table[:, 1:-1])
    kept = table != 0
    kept[:, -1] = True
    return np.compress(kept.ravel(), table)


def as_lists(clauses: np.ndarray) -> Iterator[list[int]]:
    ends = np.flatnonzero(clauses == 0).tolist()
    return (clauses[start + 1 : end].tolist() for start, end in pairwise([-1, *ends]))


def at_most(variables: np.ndarray, coefficients: np.ndarray, bound: int, when: int = 0) -> AtMost:
    """A bound on a sum with coefficients of any sign, that applies `when` a literal is true, or else always."""
    used = coefficients != 0
    literals, weights = np.where(coefficients > 0, variables, -variables)[used], np.abs(coefficients[used])
    bound -= int(coefficients[coefficients < 0].sum())
    total = int(weights.sum())
    if not when or bound >= total:
        return AtMost(literals, weights, bound)
    return AtMost(np.append(literals, np.int32(when)), np.append(weights, total - max(bound, -1)), total)
