"""Rules with limits on their consequent, from those without any.

A rule whose consequent is too long, or holds items that are not wanted there, gives way to each longest allowed part of
it that leaves the count as it is. A part that raises the count belongs to another closed set, so no rule is found
twice.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, step, u
from basketry.rules.index import count_of
from basketry.rules.kernel import FREE, Found, Problem

_RULES = 1 << 15
_WORK_PER_PAUSE = 2_000_000


class _Choice(NamedTuple):
    """The places in a consequent of the part to try next, and room to put it together with the antecedent."""

    places: np.ndarray
    whole: np.ndarray
    spare: np.ndarray


def shortened(problem: Problem, most: int, predictable: np.ndarray | None, rules: Found) -> Iterator[Found]:
    """The problem's subsets are generators. `predictable` marks the items that a consequent may hold."""
    uncut = rules.consequents.lengths()
    if predictable is not None:
        places = np.flatnonzero(rules.consequents.sums(predictable))
        rules, uncut = rules.take(places), uncut[places]
        wanted = np.where(predictable, np.arange(len(predictable)), -1)
        rules = rules._replace(consequents=rules.consequents.recode(wanted))
    longest = int((rules.antecedents.lengths() + rules.consequents.lengths()).max(initial=1))
    most, row = min(most, longest), 0
    choice = _Choice(np.arange(most), np.empty(longest, np.int32), np.empty((3, longest), np.int32))
    room = min(_RULES, 32 * _RULES // most + 1)
    parts = Rows(np.zeros(room + 1, np.int64), np.empty(room * most, np.int32), np.empty(room, np.int64))
    origins = np.empty(room, np.int64)
    while row < len(rules.both):
        row, size = _advance(problem, rules, uncut, row, choice, parts, origins)
        yield Found(rules.antecedents.take(origins[:size]), parts.take(np.arange(size)), rules.both[origins[:size]])


@bare
def _advance(
    problem: Problem, rules: Found, uncut: np.ndarray, row: int, choice: _Choice, parts: Rows, origins: np.ndarray
) -> tuple[int, int]:
    """Returns the rule to go on with, and how many parts were written, each with the rule that it came from."""
    (left, right, both), index, found, work = rules, problem.subsets, 0, 0
    while row < len(both) and found < len(origins) and work < _WORK_PER_PAUSE:
        antecedent = left.items[left.offsets[row] : left.offsets[row + 1]]
        consequent = right.items[right.offsets[row] : right.offsets[row + 1]]
        size, start, missing = min(len(choice.places), len(consequent)), parts.offsets[found], 0
        part = parts.items[start : start + size]
        for k in range(size):
            part[k] = consequent[choice.places[k]]
            missing -= problem.sides[u(part[k])] != FREE
        for item in consequent:
            missing += problem.sides[u(item)] != FREE
        kept = size == uncut[row]
        if not kept and not missing:
            length = merge(antecedent, part, choice.whole)
            kept = count_of(index, choice.whole, 0, length, both[row], choice.spare) == both[row]
        if kept:
            parts.weights[found] = count_of(index, part, 0, size, both[row], choice.spare)
            parts.offsets[found + 1], origins[found] = start + size, row
            found += 1
        work += len(antecedent) + len(consequent)
        row += not _choose_next(choice.places, size, len(consequent))
    return row, found


@step
def merge(first: np.ndarray, second: np.ndarray, out: np.ndarray) -> int:
    taken = 0
    for k in range(len(first) + len(second)):
        from_first = k - taken == len(second) or (taken < len(first) and first[taken] < second[k - taken])
        out[k] = first[taken] if from_first else second[k - taken]
        taken += from_first
    return len(first) + len(second)


@step
def _choose_next(places: np.ndarray, size: int, among: int) -> bool:
    """Step to the next choice of `size` places. After the last it is the first again, and the result is false."""
    k = size - 1
    while k >= 0 and places[k] == among - size + k:
        k -= 1
    start = max(k, 0)
    first = places[k] + 1 if k >= 0 else 0
    for later in range(start, size):
        places[later] = first + later - start
    return k >= 0
