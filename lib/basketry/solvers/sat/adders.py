"""Weighted sums as plain clauses: a network of binary adders, and a comparison of its output with the bound.

PySAT's own encoders need a C++ extra for weights, and leave their new variables free, which repeats models. Here
each new variable is a function of the old ones, and the size grows with the weights' digits, not their values.
"""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from basketry.solvers.sat.formula import NO_CLAUSES, AtMost, Variables, each, join


def as_clauses(bounded: AtMost, variables: Variables) -> np.ndarray:
    if bounded.bound < 0:
        return np.zeros(1, np.int32)
    heavy = bounded.weights > bounded.bound
    literals, weights = bounded.literals[~heavy], bounded.weights[~heavy]
    clauses = [each(-bounded.literals[heavy])]
    if sum(weights.tolist()) > bounded.bound:
        digits = _add(literals, weights, variables, clauses)
        clauses += _compare(digits, bounded.bound)
    return join(clauses)


def _add(literals: np.ndarray, weights: np.ndarray, variables: Variables, clauses: list[np.ndarray]) -> list[int]:
    """The sum's binary digits, lowest first, as literals. A digit that is never set is 0."""
    digits: list[int] = []
    carries = NO_CLAUSES
    while len(carries) or weights.any():
        column, carries, weights = join([literals[weights & 1 == 1], carries]), NO_CLAUSES, weights >> 1
        while len(column) > 1:
            arity = min(len(column), 3)
            count = len(column) // arity
            low, high = variables.fresh(count), variables.fresh(count)
            clauses += _adders(list(column[: arity * count].reshape(arity, count)), low, high)
            column, carries = join([column[arity * count :], low]), join([carries, high])
        digits.append(int(column[0]) if len(column) else 0)
    return digits


def _adders(inputs: list[np.ndarray], low: np.ndarray, high: np.ndarray) -> Iterator[np.ndarray]:
    """`low` is the parity of two or three inputs, and `high` says that two of them are true."""
    for values in product((0, 1), repeat=len(inputs)):
        differs = (-literal if value else literal for literal, value in zip(inputs, values, strict=True))
        yield each(*differs, low if sum(values) % 2 else -low)
    for first, second in combinations(inputs, 2):
        yield each(-first, -second, high)
    for others in combinations(inputs, len(inputs) - 1):
        yield each(*others, -high)


def _compare(digits: list[int], bound: int) -> Iterator[np.ndarray]:
    """A number is too large if it has a 1 where the bound has a 0, and all the bound's 1s above that."""
    ones: list[int] = []
    for place, digit in reversed(list(enumerate(digits))):
        if bound >> place & 1:
            if not digit:
                return
            ones.append(-digit)
        elif digit:
            yield np.array([-digit, *ones, 0], np.int32)
