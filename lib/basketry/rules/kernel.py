"""The rules of each itemset, by growing one side an item at a time.

For all rules the consequent grows, until the confidence fails: a larger one only leaves a commoner antecedent. For
the minimal non-redundant rules of a closed set the antecedent grows, while it is a generator.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.data import schemas
from basketry.data.rows import Rows
from basketry.jit import bare, step, u
from basketry.rules.index import Index, count_of, find

FREE, GROWING, OTHER = range(3)
"""The side on which an item must stand."""

_RULES = 1 << 15
_WORK_PER_PAUSE = 3_000_000
_SET, _DEPTH, _NEXT, _FOUND = range(4)


class Problem(NamedTuple):
    """Itemset `s` has a rule for each antecedent with a count of at most `ceilings[s]`."""

    sets: Rows
    ceilings: np.ndarray
    subsets: Index
    sides: np.ndarray  # int8, for each item code
    grows_consequent: bool
    most_growing: int
    most_other: int


class Found(NamedTuple):
    """Rules, with the counts of each side and of both together."""

    antecedents: pa.Array
    consequents: pa.Array
    both: np.ndarray
    left: np.ndarray
    right: np.ndarray


class _Walk(NamedTuple):
    """The growing side of set `at[_SET]` is its items at `places[:at[_DEPTH]]`. Place `at[_NEXT]` is tried next."""

    at: np.ndarray
    places: np.ndarray
    spare: np.ndarray


def rules_of(problem: Problem, task: range, _should_split: Callable[[], bool]) -> Iterator[Found | None]:
    """The rules of some consecutive sets."""
    lengths = np.diff(problem.sets.offsets[task.start : task.stop + 1])
    longest, room = int(lengths.max(initial=0)), min(_RULES, 16 * len(task) + 1024)
    walk = _Walk(np.array([task.start, 0, 0, 0]), np.empty(longest, np.int64), np.empty((3, longest), np.int32))
    growing, other = (
        Rows(np.zeros(room + 1, np.int64), np.empty(4 * room + longest, np.int32), np.empty(room, np.int64))
        for _ in range(2)
    )
    both = np.empty(room, np.int64)
    while walk.at[_SET] < task.stop:
        _advance(problem, task.stop, walk, growing, other, both)
        size = walk.at[_FOUND]
        sides = [side.slice(0, size) for side in ((other, growing) if problem.grows_consequent else (growing, other))]
        left, right = (schemas.lists(side.offsets, side.items.copy()) for side in sides)
        yield Found(left, right, both[:size].copy(), *(side.weights.copy() for side in sides)) if size else None


@bare
def _advance(problem: Problem, stop: int, walk: _Walk, growing: Rows, other: Rows, both: np.ndarray) -> None:
    sets, at, places = problem.sets, walk.at, walk.places
    number, depth, place, found, work = at[_SET], at[_DEPTH], at[_NEXT], 0, 0
    while number < stop and found < len(both) and work < _WORK_PER_PAUSE:
        start = sets.offsets[u(number)]
        size = sets.offsets[u(number + 1)] - start
        if max(growing.offsets[u(found)], other.offsets[u(found)]) + size > len(growing.items):
            break
        work += depth + 1
        if place >= size or depth >= min(size - 1, problem.most_growing):
            if depth == 0:
                number, place = number + 1, 0
                continue
            depth -= 1
            place = places[u(depth)]
        elif problem.sides[u(sets.items[u(start + place)])] != OTHER:
            places[u(depth)] = place
            grows, holds = _try(problem, walk, number, depth + 1, growing, other, found)
            both[u(found)] = sets.weights[u(number)]
            found += holds
            if grows:
                depth, place = depth + 1, place + 1
                continue
        # Moving on leaves this place to the other side, which an item bound to the growing one forbids.
        place = size if problem.sides[u(sets.items[u(start + place)])] == GROWING else place + 1
    at[_SET], at[_DEPTH], at[_NEXT], at[_FOUND] = number, depth, place, found


@step
def _try(
    problem: Problem, walk: _Walk, number: int, depth: int, growing: Rows, other: Rows, found: int
) -> tuple[bool, bool]:
    """Write the rule as row `found`. Returns whether its side may grow further, and whether the rule is to be kept."""
    sets, index, ceiling = problem.sets, problem.subsets, problem.ceilings[u(number)]
    start, stop, first = sets.offsets[u(number)], sets.offsets[u(number + 1)], growing.offsets[u(found)]
    for k in range(depth):
        growing.items[u(first + k)] = sets.items[u(start + walk.places[u(k)])]
    own = growing.weights[u(found)] = find(index, growing.items, first, first + depth)
    if not problem.grows_consequent and not 0 < own <= ceiling:
        return own > 0, False
    rest = end = other.offsets[u(found)]
    taken, allowed = 0, stop - start - depth <= problem.most_other
    for p in range(start, stop):
        if taken < depth and p == start + walk.places[u(taken)]:
            taken += 1
        else:
            other.items[u(end)] = sets.items[u(p)]
            allowed &= problem.sides[u(sets.items[u(p)])] != GROWING
            end += 1
    if not problem.grows_consequent and not allowed:
        return True, False
    other.weights[u(found)] = count_of(index, other.items, rest, end, sets.weights[u(number)], walk.spare)
    growing.offsets[u(found + 1)], other.offsets[u(found + 1)] = first + depth, end
    grows = not problem.grows_consequent or other.weights[u(found)] <= ceiling
    return grows, grows and allowed
