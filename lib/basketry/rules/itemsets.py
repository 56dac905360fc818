"""The itemsets that rules are cut from, and the subsets whose counts they need. The driver holds both.

A rule is implied by one with the same counts that asks for no more and promises no less. So rules come from the sets
that no item can join at the same count. Those are the closed sets, unless a limit keeps a closed set out.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.memory import Room
from basketry.core.mining.request import Kind, Request
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets import estimate, search
from basketry.itemsets.direct import Asked
from basketry.rules.implied import Marks
from basketry.rules.index import Index

_QUICK_EFFORT = 6
_SET_BYTES, _ITEM_BYTES = 96, 8
"""With a copy, a place in the index, and what the tasks are planned by."""
_WHAT, _CURE = "the itemsets behind these rules", "raise the threshold or give --max-size"


class Collector:
    """Mines itemsets as codes, weighted by their counts, while all of them together fit in memory."""

    def __init__(self, asked: Asked, min_count: int, lake: Lake, run: Run) -> None:
        self._asked, self._min_count, self._lake, self._run = asked, min_count, lake, run
        self._room, self._used = Room.of(lake.engine), 0

    def allowed(self) -> Rows:
        """Every frequent set that the options allow."""
        return self._mine(*self._asked.at(self._min_count))

    def saturated(self) -> Rows:
        """The allowed sets that no item can join and leave them allowed, with the same count."""
        request, codes = self._asked.at(self._min_count)
        if request.constraints is not None and request.constraints.banned.any():
            request, codes = self._asked.at(self._min_count, without=codes[request.constraints.banned])
        if request.constraints is not None and not _survives_additions(request.constraints):
            sets = self._mine(request, codes)  # An item may break a constraint, so any set may be the last that holds.
            return sets.take(np.flatnonzero(~Marks.of(Index.of(sets, len(self._lake.items)), sets).extendable))
        if request.max_size == len(codes):
            return self._mine(replace(request, kind="closed"), codes)
        longest = self._mine(replace(request, min_size=request.max_size), codes)
        if request.max_size == request.min_size:
            return longest
        return Rows.concat([self._mine(replace(request, kind="closed", max_size=request.max_size - 1), codes), longest])

    def subsets(self, sets: Rows, kind: Kind) -> Rows:
        """Itemsets of a kind, among which is every such proper subset of the sets."""
        absent = np.flatnonzero(sets.item_counts(len(self._lake.items), weighted=False) == 0)
        min_count, max_size = int(sets.weights.min()), int(sets.lengths().max()) - 1
        return self._mine(
            Request(kind, min_count, 1, max_size), self._lake.items.frequent(min_count, absent), last=True
        )

    def _mine(self, request: Request, codes: np.ndarray, last: bool = False) -> Rows:
        """A refusal counts on the subsets, which are mined last, taking as much again."""
        chunks, number, size = list[Rows](), 0, 0

        def require(sets: int, each: float) -> None:
            needed = self._used + min(sets, 2**62) * each
            self._room.require(needed * (1 if last or needed <= self._room.size else 2), _WHAT, _CURE)

        with self._run.unlimited() as whole:
            estimator, start = search.prepare(request, self._lake, codes, whole)
            # An engine may finish a search before it hands any of it over, so one that cannot fit must not start.
            if self._lake.fits(codes) and estimator(_QUICK_EFFORT).number * _SET_BYTES > 4 * self._room.size:
                require(estimator(estimate.EFFORT).number, _SET_BYTES + 8 * _ITEM_BYTES)
            for chunk in start(None).each(partial(search.coded, codes)):
                chunks.append(chunk)
                number, size = number + chunk.size, size + _SET_BYTES * chunk.size + _ITEM_BYTES * len(chunk.items)
                if self._used + size > self._room.size:
                    require(max(number, estimator(estimate.EFFORT).number), size / number)
        self._used += size
        return Rows.concat(chunks)


def _survives_additions(constraints: Constraints) -> bool:
    """Every atom is an upper bound on a sum, so no item may raise one."""
    return bool((constraints.coefficients[:, np.unique(constraints.profiles)] <= 0).all())
