"""The rules of each itemset, by growing one side an item at a time.

For all rules the consequent grows, until the confidence fails: a larger one only leaves a commoner antecedent. For
the minimal non-redundant rules of a closed set the antecedent grows, while it is a generator, or as near to one as the
items that it must hold allow.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, step, u
from basketry.rules.index import Index, count_by_hash, count_of, find, hash_of, without

FREE, GROWING, OTHER = range(3)
"""The side on which an item must stand."""

_RULES = 1 << 15
_WORK_PER_PAUSE = 5_000_000
_SET, _DEPTH, _NEXT, _FOUND = range(4)


class Problem(NamedTuple):
    """Itemset `s` has a rule for each antecedent with a count of at most `ceilings[s]`."""

    sets: Rows
    ceilings: np.ndarray
    subsets: Index
    sides: np.ndarray  # int8, for each item code
    binds_growing: bool
    """Whether any item must stand on the growing side."""
    grows_consequent: bool
    most_growing: int
    most_other: int


class Found(NamedTuple):
    """Rules. Each side is weighted by its own count."""

    antecedents: Rows
    consequents: Rows
    both: np.ndarray
    """The count of both sides together."""

    def take(self, indices: np.ndarray) -> "Found":
        return Found(self.antecedents.take(indices), self.consequents.take(indices), self.both[indices])


class _Output(NamedTuple):
    """Each side is weighted by its own count."""

    growing: Rows
    other: Rows
    both: np.ndarray


class _Walk(NamedTuple):
    """The growing side of set `at[_SET]` is its items at `places[:at[_DEPTH]]`. Place `at[_NEXT]` is tried next."""

    at: np.ndarray
    places: np.ndarray
    spare: np.ndarray
    """Three rows for `count_of`, and two for the sets that it is asked about."""


def rules_of(problem: Problem, task: range) -> Iterator[Found]:
    """The rules of some consecutive sets."""
    lengths = np.diff(problem.sets.offsets[task.start : task.stop + 1])
    longest, room = int(lengths.max(initial=0)), min(_RULES, 16 * len(task) + 1024)
    walk = _Walk(np.array([task.start, 0, 0, 0]), np.empty(longest, np.int64), np.empty((5, longest), np.int32))
    growing, other = (
        Rows(np.zeros(room + 1, np.int64), np.empty(4 * room + longest, np.int32), np.empty(room, np.int64))
        for _ in range(2)
    )
    both = np.empty(room, np.int64)
    while walk.at[_SET] < task.stop:
        _advance(problem, task.stop, walk, _Output(growing, other, both))
        size = walk.at[_FOUND]
        sides = (other, growing) if problem.grows_consequent else (growing, other)
        left, right = (Rows(*map(np.copy, side.slice(0, size))) for side in sides)
        yield Found(left, right, both[:size].copy())


@bare
def _advance(problem: Problem, stop: int, walk: _Walk, out: _Output) -> None:
    sets, at, places, (growing, other, both) = problem.sets, walk.at, walk.places, out
    number, depth, place, found, work = at[_SET], at[_DEPTH], at[_NEXT], 0, 0
    while number < stop and found < len(both) and work < _WORK_PER_PAUSE:
        start = sets.offsets[u(number)]
        size = sets.offsets[u(number + 1)] - start
        if max(growing.offsets[u(found)], other.offsets[u(found)]) + size > len(growing.items):
            break
        work += size
        if place >= size or depth >= min(size - 1, problem.most_growing):
            if depth == 0:
                number, place = number + 1, 0
                continue
            depth -= 1
            place = places[u(depth)]
        elif problem.sides[u(sets.items[u(start + place)])] != OTHER:
            places[u(depth)] = place
            if problem.grows_consequent:
                grows, holds = _try_consequent(problem, walk, number, depth + 1, out, found)
            else:
                grows, holds = _try_antecedent(problem, walk, number, depth + 1, out, found)
            found += holds
            if grows:
                depth, place = depth + 1, place + 1
                continue
        # Moving on leaves this place to the other side, which an item bound to the growing one forbids.
        place = size if problem.sides[u(sets.items[u(start + place)])] == GROWING else place + 1
    at[_SET], at[_DEPTH], at[_NEXT], at[_FOUND] = number, depth, place, found


@step
def _try_consequent(
    problem: Problem, walk: _Walk, number: int, depth: int, out: _Output, row: int
) -> tuple[bool, bool]:
    """Whether the side may grow further, and whether it makes a rule, which is then at `row`."""
    sets, index = problem.sets, problem.subsets
    start, code = sets.offsets[u(number)], np.uint64(0)
    for k in range(depth):
        code += np.uint64(index.keys[u(sets.items[u(start + walk.places[u(k)])])])
    whole = np.uint64(hash_of(index, sets.items, start, sets.offsets[u(number + 1)]))
    out.other.weights[u(row)] = left = count_by_hash(index, int(np.int64(whole - code)))
    if left > problem.ceilings[u(number)]:
        return False, False
    out.growing.weights[u(row)] = count_by_hash(index, int(np.int64(code)))
    return True, _write(problem, walk, number, depth, out, row)


@step
def _try_antecedent(
    problem: Problem, walk: _Walk, number: int, depth: int, out: _Output, row: int
) -> tuple[bool, bool]:
    """Likewise, among generators."""
    sets, index, (growing, other, _) = problem.sets, problem.subsets, out
    start, first = sets.offsets[u(number)], growing.offsets[u(row)]
    for k in range(depth):
        growing.items[u(first + k)] = sets.items[u(start + walk.places[u(k)])]
    if problem.binds_growing:
        left = _count_if_minimal(problem, walk, number, depth)
    else:
        left = find(index, growing.items, first, first + depth)
    growing.weights[u(row)] = left
    if not 0 < left <= problem.ceilings[u(number)] or not _write(problem, walk, number, depth, out, row):
        return left > 0, False
    first, end = other.offsets[u(row)], other.offsets[u(row + 1)]
    other.weights[u(row)] = count_of(index, other.items, first, end, sets.weights[u(number)], walk.spare)
    return True, True


@step
def _count_if_minimal(problem: Problem, walk: _Walk, number: int, depth: int) -> int:
    """The count of the antecedent with all the items that it must hold, or 0 if it has another that it needs not."""
    sets, side, subset = problem.sets, walk.spare[3], walk.spare[4]
    start, size = sets.offsets[u(number)], sets.offsets[u(number + 1)] - sets.offsets[u(number)]
    length = taken = count = 0
    for place in range(size):
        side[length] = item = sets.items[u(start + place)]
        grown = taken < depth and place == walk.places[u(taken)]
        length, taken = length + (grown or problem.sides[u(item)] == GROWING), taken + grown
    for k in range(-1, length if length < size else -1):  # The first round drops nothing.
        if k < 0 or problem.sides[u(side[k])] != GROWING:
            kept = without(side, length, side[k] if k >= 0 else -1, subset)
            own = count_of(problem.subsets, subset, 0, kept, sets.weights[u(number)], walk.spare)
            if own == count:
                return 0
            count = count or own
    return count


@step
def _write(problem: Problem, walk: _Walk, number: int, depth: int, out: _Output, row: int) -> bool:
    """Deal the set's items to the two sides. Returns whether the other side is allowed its share."""
    sets, (growing, other, both) = problem.sets, out
    start, size = sets.offsets[u(number)], sets.offsets[u(number + 1)] - sets.offsets[u(number)]
    first, end = growing.offsets[u(row)], other.offsets[u(row)]
    taken, allowed = 0, size - depth <= problem.most_other
    walk.places[u(depth)] = size
    for place in range(size):
        growing.items[u(first + taken)] = other.items[u(end)] = item = sets.items[u(start + place)]
        grown = place == walk.places[u(taken)]
        allowed &= grown | (problem.sides[u(item)] != GROWING)
        taken, end = taken + grown, end + 1 - grown
    growing.offsets[u(row + 1)], other.offsets[u(row + 1)], both[u(row)] = first + depth, end, sets.weights[u(number)]
    return allowed
