"""Constraints as arrays, and the tests by which a search prunes.

An atom bounds a sum over a set's items from above. The formula joins atoms by `and` and `or` alone, so taking each
atom at its most hopeful never loses an answer. It is stored as jumps, which need no stack to follow.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.model.lineage import overlap
from basketry.core.native.instructions import Memory
from basketry.core.native.jit import step, u

REJECT = -1
_HUGE = 2**62


class Constraints(NamedTuple):
    """Atom `a` holds if `coefficients[a, profiles[rank]]`, summed over the set, is at most `bounds[a]`.

    Testing starts at atom 0 and goes on to `jumps[a, holds]`: a later atom, REJECT, or past the last to accept.
    No sum of an atom's coefficients reaches 2^61 in size.
    """

    profiles: np.ndarray  # int32, for each rank; items that no atom tells apart share one
    coefficients: np.ndarray  # int64, atoms by profiles
    bounds: np.ndarray  # int64
    floors: np.ndarray  # int64, each atom's least sum over the ranks that are not banned
    jumps: np.ndarray  # int32, atoms by 2
    banned: np.ndarray  # bool, for each rank: no answer holds it, though it still bears on what is closed or maximal
    required: np.ndarray  # int32, ascending ranks that every answer holds
    spans: np.ndarray = np.empty((0, 2), np.int32)  # Each profile's in a `Lineage`, if any: an answer's do not overlap.

    @staticmethod
    def none(width: int) -> Constraints:
        """What every set of `width` ranks satisfies."""
        no_atoms = np.empty((0, 1), np.int64), np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 2), np.int32)
        return Constraints(np.zeros(width, np.int32), *no_atoms, np.zeros(width, np.bool_), np.empty(0, np.int32))

    def take(self, ranks: np.ndarray) -> Constraints:
        """The same over other numbers: item `k` is `ranks[k]`."""
        required = np.flatnonzero(np.isin(ranks, self.required)).astype(np.int32)
        return self._replace(profiles=self.profiles[ranks], banned=self.banned[ranks], required=required)

    def apart(self, spans: np.ndarray) -> Constraints:
        """These, and that no two ranks have spans that overlap. A first atom says that a set is at most all ranks."""
        width = len(spans)
        jumps = np.vstack([[REJECT, 1], np.where(self.jumps == REJECT, REJECT, self.jumps + 1)]).astype(np.int32)
        coefficients = np.vstack([np.ones(width, np.int64), self.coefficients[:, self.profiles]]).astype(np.int64, "C")
        atoms = coefficients, np.append(width, self.bounds), np.append(0, self.floors), jumps
        return Constraints(np.arange(width, dtype=np.int32), *atoms, self.banned, self.required, spans)

    def overlapping(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """A table of whether each of some ranks keeps each of the others out of a set."""
        if not len(self.spans):
            return np.zeros((len(some), len(others)), np.bool_)
        rows, columns = self.spans[self.profiles[some]][:, None], self.spans[self.profiles[others]][None]
        return (rows[..., 0] < columns[..., 1]) & (columns[..., 0] < rows[..., 1])


@step
def _coefficient(constraints: Constraints, atom: int, rank: int) -> int:
    return constraints.coefficients[u(atom), u(constraints.profiles[u(rank)])]


@step
def _total(constraints: Constraints, atom: int, items: Memory, size: int) -> int:
    total = 0
    for k in range(size):
        total += _coefficient(constraints, atom, items[u(k)])
    return total


@step
def _after(constraints: Constraints, atom: int, total: int) -> int:
    return constraints.jumps[u(atom), u(total <= constraints.bounds[u(atom)])]


@step
def _keeps_out(constraints: Constraints, items: Memory, size: int, extra: int) -> bool:
    found = False
    for k in range(size if len(constraints.spans) else 0):
        found |= overlap(constraints.spans, constraints.profiles[u(items[u(k)])], constraints.profiles[u(extra)])
    return found


@step
def _first_atom(constraints: Constraints, items: Memory, size: int) -> int:
    for k in range(size if len(constraints.spans) else 0):
        if _keeps_out(constraints, items, k, items[u(k)]):
            return REJECT
    return 0


@step
def satisfies(constraints: Constraints, items: Memory, size: int) -> bool:
    """Whether the set `items[:size]` is an answer."""
    atom = _first_atom(constraints, items, size)
    while 0 <= atom < len(constraints.bounds):
        atom = _after(constraints, atom, _total(constraints, atom, items, size))
    return atom != REJECT


@step
def can_hold(constraints: Constraints, items: Memory, size: int, extra: int) -> bool:
    """False only if no answer holds both `items[:size]` and the rank `extra`, which is not among them."""
    atom = REJECT if constraints.banned[u(extra)] or _keeps_out(constraints, items, size, extra) else 0
    while 0 <= atom < len(constraints.bounds):
        least = constraints.floors[u(atom)] + max(_coefficient(constraints, atom, extra), 0)
        for k in range(size):
            least += max(_coefficient(constraints, atom, items[u(k)]), 0)
        atom = _after(constraints, atom, least)
    return atom != REJECT


@step
def can_satisfy(
    constraints: Constraints, items: Memory, size: int, candidates: np.ndarray, fewest: int, most: int
) -> bool:
    """False only if no answer is `items[:size]` plus between `fewest` and `most` of the candidates."""
    atom = _first_atom(constraints, items, size)
    while 0 <= atom < len(constraints.bounds):
        least = _total(constraints, atom, items, size) + _least_added(constraints, atom, candidates, fewest, most)
        atom = _after(constraints, atom, least)
    return atom != REJECT


@step
def _least_added(constraints: Constraints, atom: int, candidates: np.ndarray, fewest: int, most: int) -> int:
    """Take the smallest coefficients: the negative ones while there is room, and others while too few are taken."""
    if fewest <= 0 and constraints.floors[u(atom)] == 0:
        return 0
    total = taken = 0
    for rank in candidates:
        total += min(_coefficient(constraints, atom, rank), 0)
        taken += _coefficient(constraints, atom, rank) < 0
    last, wanted = -1, fewest
    if taken > most:
        total, taken, last, wanted = 0, 0, -_HUGE, most
    while taken < min(wanted, len(candidates)):
        lowest, times = _HUGE, 0
        for rank in candidates:
            coefficient = _coefficient(constraints, atom, rank)
            if last < coefficient <= lowest:
                lowest, times = coefficient, times * (coefficient == lowest) + 1
        total += lowest * min(times, wanted - taken)
        taken, last = taken + times, lowest
    return total
