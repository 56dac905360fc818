"""The itemsets that rules are cut from, and the subsets whose counts they need. Both stay where the engine keeps them.

A rule is implied by one with the same counts that asks for no more and promises no less. So rules come from the sets
that no item can join at the same count. Those are the closed sets, unless a limit keeps a closed set out.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.listing import FEW_ROWS, capped, once_past
from basketry.core.mining.memory import Room
from basketry.core.mining.request import Found, Kind, Request
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.options import MAX_ROWS
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets import estimate, search
from basketry.itemsets.direct import Asked

_QUICK_EFFORT = 6
_MARGIN = 2
_SET_BYTES, _ITEM_BYTES = 96, 8
"""With a copy, a place in the index, and what the tasks are planned by."""

Role = Literal["own", "allowed", "subsets", "candidates"]
"""Sets to cut rules from; a copy of all of those; subsets; or sets among which the generators are yet to be picked."""


class Sets(NamedTuple):
    """Itemsets as codes, weighted by their counts."""

    role: Role
    rows: Rows

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes


def working_bytes(sets: Rows) -> int:
    """What itemsets take while rules are made of them."""
    return _SET_BYTES * sets.size + _ITEM_BYTES * len(sets.items)


class Census(NamedTuple):
    """What the driver learns of some itemsets."""

    lengths: Counter[int]
    """How many there are of each length."""
    least: int
    """Their lowest count."""
    items: np.ndarray
    """The codes that they hold."""

    @staticmethod
    def of(chunks: Chunks[Sets], width: int) -> "Census":
        def own(sets: Sets) -> Census:
            lengths = Counter({k: n for k, n in enumerate(np.bincount(sets.rows.lengths()).tolist()) if n})
            items = np.flatnonzero(sets.rows.item_counts(width, weighted=False))
            return Census(lengths, int(sets.rows.weights.min(initial=2**62)), items)

        return next(_combined(width, chunks.each(own).map(partial(_combined, width)).collect()))


def _combined(width: int, parts: Iterable[Census]) -> Iterator[Census]:
    lengths, least, held = Counter[int](), 2**62, np.zeros(width, np.bool_)
    for part in parts:
        lengths.update(part.lengths)
        least, held[part.items] = min(least, part.least), True
    yield Census(lengths, least, np.flatnonzero(held))


class Collector:
    """Mines itemsets and keeps them, unless they are so many that no disk would hold them."""

    def __init__(self, asked: Asked, min_count: int, max_rows: int, lake: Lake, run: Run) -> None:
        self._asked, self._min_count, self._lake, self._run = asked, min_count, lake, run
        self._most = max(max_rows, MAX_ROWS, Room.of(lake.engine).size // _SET_BYTES)

    def allowed(self) -> Chunks[Sets]:
        """Every frequent set that the options allow."""
        return self._mine("own", *self._asked.at(self._min_count))

    def saturated(self) -> tuple[list[Chunks[Sets]], bool]:
        """The allowed sets that no item can join and leave them allowed, with the same count.

        The second value is true if they could not be told from the other allowed sets, and so come among them.
        """
        request, codes = self._asked.at(self._min_count)
        if request.constraints is not None and request.constraints.banned.any():
            request, codes = self._asked.at(self._min_count, without=codes[request.constraints.banned])
        if request.constraints is not None and not _survives_additions(request.constraints):
            return [self._mine("own", request, codes)], True  # Any set may be the last that meets a constraint.
        if request.max_size == len(codes):
            return [self._mine("own", replace(request, kind="closed"), codes)], False
        requests = [replace(request, min_size=request.max_size)]
        if request.max_size > request.min_size:
            requests.append(replace(request, kind="closed", max_size=request.max_size - 1))
        return [self._mine("own", own, codes) for own in requests], False

    def subsets(self, sets: Census, kind: Kind) -> Chunks[Sets]:
        """Itemsets of a kind, among which is every such proper subset of the sets."""
        absent = np.delete(np.arange(len(self._lake.items)), sets.items)
        codes = self._lake.items.frequent(sets.least, absent)
        role: Role = "candidates" if kind == "generators" and not self._lake.fits(codes) else "subsets"
        return self._mine(role, Request(kind, sets.least, 1, max(sets.lengths) - 1), codes)

    def _mine(self, role: Role, request: Request, codes: np.ndarray) -> Chunks[Sets]:
        refusal = InputError(
            f"these rules would be cut from more than {self._most:,} itemsets: raise the threshold, give --max-size, "
            "or allow them with --max-rows"
        )
        with self._run.unlimited() as whole:
            estimator, start = search.prepare(request, self._lake, codes, whole, proved=False)

            def refuse_if_endless() -> None:
                numbers = (estimator(effort).number for effort in (_QUICK_EFFORT, estimate.EFFORT))
                if self._lake.fits(codes) and all(number > _MARGIN * self._most for number in numbers):
                    raise refusal

            if self._lake.engine.streams:  # Only a search that proves long is worth an estimate.
                found = once_past(start(None), _size, FEW_ROWS, refuse_if_endless)
            else:
                refuse_if_endless()
                found = start(None)
            found = capped(found, _size, self._most, refusal)
            return found.each(partial(_coded, role, codes)).keep_for_copying()


def _size(found: Found) -> int:
    return len(found.counts)


def _coded(role: Role, codes: np.ndarray, found: Found) -> Sets:
    return Sets(role, search.coded(codes, found))


def _survives_additions(constraints: Constraints) -> bool:
    """Every atom is an upper bound on a sum, so no item may raise one."""
    return bool((constraints.coefficients[:, np.unique(constraints.profiles)] <= 0).all())
