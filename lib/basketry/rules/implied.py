"""Dropping, from all the allowed rules, those that another allowed rule implies.

With the same count and confidence, a rule implies another if it asks for no more and promises no less. Each rule is
compared with those that are one item away.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, step, u
from basketry.rules.index import Index, count_by_hash, find, hash_of, number_by_hash, without
from basketry.rules.kernel import FREE, Found, Problem


class Marks(NamedTuple):
    """For each set of an index: whether it is allowed, and whether an allowed set with one more item has its count."""

    allowed: np.ndarray
    extendable: np.ndarray

    @staticmethod
    def of(index: Index, allowed: Iterable[Rows]) -> "Marks":
        marks = Marks(*np.zeros((2, index.sets.size), np.bool_))
        for sets in allowed:
            _mark(index, sets, marks, np.empty(sets.lengths().max(initial=0), np.int32))
        return marks


def unimplied(problem: Problem, marks: Marks, rules: Found) -> Iterator[Found]:
    """The problem's consequents grow, and the marks are of its subsets."""
    kept = np.empty(len(rules.both), np.bool_)
    _judge(problem, marks, rules, kept)
    yield rules.take(np.flatnonzero(kept))


@bare
def _mark(index: Index, sets: Rows, marks: Marks, subset: np.ndarray) -> None:
    for number in range(len(sets.weights)):
        items = sets.items[sets.offsets[number] : sets.offsets[number + 1]]
        if find(index, items, 0, len(items)):
            marks.allowed[number_by_hash(index, hash_of(index, items, 0, len(items)))] = True
        for item in items:
            size = without(items, len(items), item, subset)
            if find(index, subset, 0, size) == sets.weights[number]:
                marks.extendable[number_by_hash(index, hash_of(index, subset, 0, size))] = True


@bare
def _judge(problem: Problem, marks: Marks, rules: Found, kept: np.ndarray) -> None:
    index, (left, right, _) = problem.subsets, rules
    for row in range(len(kept)):
        start, stop = left.offsets[row], left.offsets[row + 1]
        antecedent = hash_of(index, left.items, start, stop)
        whole = _sum(antecedent, hash_of(index, right.items, right.offsets[row], right.offsets[row + 1]))
        may_grow = right.offsets[row + 1] - right.offsets[row] < problem.most_growing
        implied = may_grow and marks.extendable[number_by_hash(index, whole)]
        for item in left.items[start : stop if stop - start > 1 else start]:
            less = -index.keys[u(item)]
            if problem.sides[u(item)] == FREE and count_by_hash(index, _sum(antecedent, less)) == left.weights[row]:
                # The item is not needed on the left. It can move to the right, or perhaps go altogether.
                implied |= may_grow or marks.allowed[number_by_hash(index, _sum(whole, less))]
        kept[row] = not implied


@step
def _sum(code: int, other: int) -> int:
    """Hashes wrap around."""
    return int(np.int64(np.uint64(code) + np.uint64(other)))
