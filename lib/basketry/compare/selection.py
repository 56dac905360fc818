"""From the sets that changed to a list that has each change once.

A set gives way to a larger one that carries its change. The others are taken surest first, and one is passed over if a
set that was taken before explains it.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from basketry.compare.evidence import Changes, Evidence, log_commoner
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run

Items = tuple[int, ...]

_LOG_NOTICEABLE = math.log(1e-3)
_FEW = 10
_UNIONS_PER_PASS = 4000


class Change(NamedTuple):
    """They sort surest first."""

    log_change: float
    items: Items
    counts: tuple[int, int]
    rose: bool
    log_p: float


class Selector:
    def __init__(self, evidence: Evidence, fdr: float, recount: Callable[[Rows], np.ndarray], run: Run) -> None:
        self._evidence, self._log_fdr, self._recount, self._run = evidence, math.log(fdr), recount, run
        self._counts: dict[Items, tuple[int, int]] = {}
        self._taken: dict[int, list[Change]] = {}
        """For each item, the sets of several items that hold it and were taken."""

    def chosen(self, found: Iterable[Changes], shortest: int, most: int) -> list[Change]:
        """The j-th has a corrected p-value of at most j times the rate, and that divided by j is its `log_p`."""
        changes = {change.items: change for own in found for change in _listed(own)}
        self._counts.update({items: change.counts for items, change in changes.items()})
        waiting, listed = sorted(self._uncarried(changes)), list[Change]()
        for place, change in enumerate(waiting):
            log_rank = math.log(len(listed) + 1)
            if change.log_p > self._log_fdr + log_rank:
                continue
            earlier = _overlapping(change, self._taken)
            if any(_union(change, other) not in self._counts for other in earlier):
                if self._run.out_of_time():
                    break
                self._count_ahead(waiting[place : place + 2 * most + 100])
            if any(self._explains(other, change) for other in earlier):
                continue
            _note(change, self._taken)
            if len(change.items) >= shortest:
                listed.append(change._replace(log_p=change.log_p - log_rank))
            if len(listed) == most:
                break
        return listed

    def _uncarried(self, changes: dict[Items, Change]) -> Iterator[Change]:
        """Without those whose change is mostly that of a larger set, unless they merely took that set along."""
        pairs = [
            (part, whole)
            for whole in changes.values()
            if whole.log_p <= self._log_fdr
            for size in range(1, len(whole.items))
            for items in combinations(whole.items, size)
            if (part := changes.get(items)) and part.rose == whole.rose
        ]
        rose = np.array([part.rose for part, _ in pairs], np.bool_)
        parts, wholes = (np.array([pair[k].counts for pair in pairs], np.int64).reshape(-1, 2).T for k in range(2))
        parts, wholes, totals = (np.where(rose, own, own[::-1]) for own in (parts, wholes, self._evidence.totals))
        mostly = 2 * _gain(wholes, totals) >= _gain(parts, totals)
        closer = 2 * wholes[0] / np.maximum(parts[0], 1) < wholes[1] / parts[1]
        # A part that was hardly there before does not show whom it used to take along.
        new = parts[0] < np.where([len(part.items) > 2 for part, _ in pairs], np.maximum(parts[1] // _FEW, _FEW), _FEW)
        wholly = log_commoner(parts - wholes, totals - wholes) > _LOG_NOTICEABLE
        carried = {pairs[k][0].items for k in np.flatnonzero(mostly & (closer | new | wholly))}
        return (change for items, change in changes.items() if items not in carried)

    def _explains(self, earlier: Change, change: Change) -> bool:
        order, union = slice(None, None, 1 if change.rose else -1), _union(change, earlier)
        own, theirs, both = (np.array(n)[order, None] for n in (change.counts, earlier.counts, self._counts[union]))
        totals, limit = self._evidence.totals[order], self._log_fdr - self._evidence.log_shares[len(change.items)]
        if union == change.items:
            return bool(log_commoner(own, theirs)[0] > limit)
        mostly = len(change.items) > 1 and 2 * _gain(both, totals)[0] >= _gain(own, totals)[0]
        outside = log_commoner(own - both, totals - theirs)[0]
        return bool(mostly or outside > max(limit, change.log_change / 2))

    def _count_ahead(self, coming: list[Change]) -> None:
        """One pass counts what the next sets would need if all of them were taken."""
        taken, unions = {item: list(own) for item, own in self._taken.items()}, dict[Items, None]()
        for change in coming:
            wanted = (_union(change, other) for other in _overlapping(change, taken))
            unions.update(dict.fromkeys(union for union in wanted if union not in self._counts))
            if len(unions) > _UNIONS_PER_PASS:
                break
            _note(change, taken)
        self._counts.update(zip(unions, map(tuple, self._recount(rows_of(list(unions))).T.tolist()), strict=True))


def rows_of(sets: list[Items]) -> Rows:
    lengths = np.array(list(map(len, sets)), np.int64)
    return Rows.of(offsets_of(lengths), np.array([item for items in sets for item in items], np.int32))


def _listed(found: Changes) -> Iterator[Change]:
    sets, counts = (map(tuple, own.tolist()) for own in (found.sets, found.counts.T))
    return map(Change, found.log_change.tolist(), sets, counts, found.rose.tolist(), found.log_p.tolist())


def _gain(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """How much higher the second support is than the first."""
    return np.asarray(counts[1] / totals[1] - counts[0] / totals[0])


def _union(one: Change, other: Change) -> Items:
    return tuple(sorted({*one.items, *other.items}))


def _overlapping(change: Change, taken: dict[int, list[Change]]) -> list[Change]:
    return [other for item in change.items for other in taken.get(item, ()) if other.rose == change.rose]


def _note(change: Change, taken: dict[int, list[Change]]) -> None:
    for item in change.items if len(change.items) > 1 else ():
        taken.setdefault(item, []).append(change)
