"""Dropping, from all the allowed rules, those that another allowed rule implies.

With the same count and confidence, a rule implies another if it asks for no more and promises no less. Each rule is
compared with those that are one item away.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows, row_sums
from basketry.core.native.jit import bare, step, u
from basketry.rules.index import Index, count_by_hash, find, hash_of, number_by_hash, without
from basketry.rules.kernel import Found, Problem


class Marks(NamedTuple):
    """For each set of an index: whether it is allowed, and the items that may join it without changing its count."""

    allowed: np.ndarray
    joiners: Rows
    needed: np.ndarray
    """For each item code, whether every antecedent must hold it."""
    predictable: np.ndarray
    """For each item code, whether it may stand in a consequent. No other item counts as a joiner."""

    @staticmethod
    def of(index: Index, allowed: Iterable[Rows], needed: np.ndarray, predictable: np.ndarray) -> "Marks":
        marked, numbers, items = np.zeros(index.sets.size, np.bool_), [np.empty(0, np.int32)], [np.empty(0, np.int32)]
        for sets in allowed:
            joined = _joined(index, sets, marked)
            entries = np.flatnonzero(joined >= 0)
            entries = entries[predictable[sets.items[entries]]]
            numbers.append(joined[entries])
            items.append(sets.items[entries])
        grouped = Rows.grouping(np.concatenate(numbers), index.sets.size)
        return Marks(marked, grouped._replace(items=np.concatenate(items)[grouped.items]), needed, predictable)


def unextended(index: Index, others: Iterable[Rows]) -> Rows:
    """The sets of the index that none of the others extends by one item at the same count."""
    unused, extended = np.zeros(index.sets.size, np.bool_), np.zeros(index.sets.size + 1, np.bool_)
    for sets in others:
        extended[_joined(index, sets, unused)] = True
    return index.sets.take(np.flatnonzero(~extended[:-1]))


def extensions(index: Index, others: Iterable[Rows]) -> Iterator[Rows]:
    """Those of the others that extend a set of the index by one item at the same count."""
    unused = np.zeros(index.sets.size, np.bool_)
    for sets in others:
        yield sets.take(np.flatnonzero(row_sums(sets.offsets, _joined(index, sets, unused) >= 0)))


def unimplied(
    problem: Problem, marks: Marks, fitting: Callable[[Found], np.ndarray] | None, rules: Found
) -> Iterator[Found]:
    """The problem's consequents grow, and the marks are of its subsets.

    `fitting` tells which rules have a lift that is low enough. With it, the subsets must include those of the sets'
    `extensions`.
    """
    rivals = np.empty(len(rules.both), np.int64)
    _judge(problem, marks, fitting is not None, rules, rivals)
    implied = rivals > 0
    if fitting:
        implied &= fitting(rules._replace(consequents=rules.consequents._replace(weights=np.maximum(rivals, 1))))
    yield rules.take(np.flatnonzero(~implied))


def _joined(index: Index, sets: Rows, marked: np.ndarray) -> np.ndarray:
    """For each item of each set, the set of the index that is the rest and has the same count, or else -1.

    The sets of the index that are among `sets` get marked.
    """
    joined = np.full(len(sets.items), -1, np.int32)
    _mark(index, sets, marked, joined, np.empty(sets.lengths().max(initial=0), np.int32))
    return joined


@bare
def _mark(index: Index, sets: Rows, marked: np.ndarray, joined: np.ndarray, subset: np.ndarray) -> None:
    for number in range(len(sets.weights)):
        start = sets.offsets[number]
        items = sets.items[start : sets.offsets[number + 1]]
        if find(index, items, 0, len(items)):
            marked[number_by_hash(index, hash_of(index, items, 0, len(items)))] = True
        for place in range(len(items)):
            size = without(items, len(items), items[place], subset)
            if find(index, subset, 0, size) == sets.weights[number]:
                joined[u(start + place)] = number_by_hash(index, hash_of(index, subset, 0, size))


@bare
def _judge(problem: Problem, marks: Marks, by_lift: bool, rules: Found, rivals: np.ndarray) -> None:
    """For each rule, the highest count of a consequent among the rules that imply it, or 0 if there are none.

    Unless they are judged `by_lift`, any positive number stands for that count.
    """
    index, (left, right, _), joiners = problem.subsets, rules, marks.joiners
    for row in range(len(rivals)):
        start, stop, rival = left.offsets[row], left.offsets[row + 1], 0
        antecedent = hash_of(index, left.items, start, stop)
        consequent = hash_of(index, right.items, right.offsets[row], right.offsets[row + 1])
        whole = _sum(antecedent, consequent)
        may_grow = right.offsets[row + 1] - right.offsets[row] < problem.most_growing
        if may_grow:
            number = np.int64(number_by_hash(index, whole))
            for item in joiners.items[joiners.offsets[number] : joiners.offsets[number + 1]]:
                rival = max(rival, count_by_hash(index, _sum(consequent, index.keys[u(item)])) if by_lift else 1)
        for item in left.items[start : stop if stop - start > 1 else start]:
            key = index.keys[u(item)]
            if not marks.needed[u(item)] and count_by_hash(index, _sum(antecedent, -key)) == left.weights[row]:
                # The item is not needed on the left. It can perhaps move to the right, or go altogether.
                if may_grow and marks.predictable[u(item)]:
                    rival = max(rival, count_by_hash(index, _sum(consequent, key)) if by_lift else 1)
                if marks.allowed[number_by_hash(index, _sum(whole, -key))]:
                    rival = right.weights[row]
                    break
        rivals[row] = rival


@step
def _sum(code: int, other: int) -> int:
    """Hashes wrap around."""
    return int(np.int64(np.uint64(code) + np.uint64(other)))
