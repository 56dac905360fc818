"""The baskets that hold one prefix, cut down to what its formula needs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints, can_hold, can_satisfy
from basketry.core.mining.request import Request
from basketry.core.model.errors import InputError
from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, prefetch, step, u

_BYTES_PER_CELL = 48
_LEAST_MEMORY = 1 << 30
_LONG_BASKET, _SEARCH_STEPS = 256, 32
"""Looking one item up in a long basket takes about as long as reading so many."""


class Projection(NamedTuple):
    """Baskets that agree on the `own` items are merged. Their order does not depend on the lake's."""

    own: np.ndarray
    """The ranks that a set may hold, ascending. The first is the prefix."""
    weights: np.ndarray
    held: np.ndarray
    """For each own item, and then each other that is frequent here: how much of each merged basket holds it."""


class Projector:
    """Projects baskets on one prefix after another. It has scratch arrays, so each task needs its own."""

    def __init__(self, rows: Rows, occurrences: Rows, request: Request, memory: int) -> None:
        self._rows, self._occurrences, self._request = rows, occurrences, request
        self._most_cells = max(memory, _LEAST_MEMORY) // _BYTES_PER_CELL
        width = occurrences.size
        self._counts, self._ranks = np.zeros(width, np.int64), np.empty(width + 1, np.int32)
        self._places = np.full(width, -1, np.int32)
        self._mean_length = len(rows.items) // max(rows.size, 1)

    def project(self, prefix: int) -> Projection | None:
        """None if the prefix plainly has no answers."""
        rows, occurrences = self._rows, self._occurrences.row(prefix)
        long = self._mean_length >= _LONG_BASKET
        if long and (candidates := self._candidates(occurrences)) is not None:
            rows, occurrences = self._cut(occurrences, candidates)
        own, others = self._items(rows, occurrences, prefix)
        if not len(own):
            return None
        ranks = np.concatenate([own, others])
        if long and rows is self._rows:
            rows, occurrences = self._cut(occurrences, np.sort(ranks))
        self._places[ranks] = np.arange(len(ranks))
        try:
            return self._merge(rows, occurrences, own, len(ranks))
        finally:
            self._places[ranks] = -1

    def _candidates(self, occurrences: np.ndarray) -> np.ndarray | None:
        """An item that is frequent here cannot miss many of the first baskets. None if those would be most of them."""
        min_count, read = self._request.min_count, np.cumsum(self._rows.weights[occurrences])
        spare = int(read[-1]) - min_count if len(read) else -1
        first = int(np.searchsorted(read, spare + min_count // 6 + 1)) + 1
        if spare < 0 or 2 * first > len(read):
            return None
        size = _frequent(self._rows, occurrences[:first], int(read[first - 1]) - spare, self._counts, self._ranks)
        self._counts[self._ranks[:size]] = 0
        return np.sort(self._ranks[:size])

    def _cut(self, occurrences: np.ndarray, ranks: np.ndarray) -> tuple[Rows, np.ndarray]:
        """The baskets with just the ascending ranks, if looking those up is quicker than reading the baskets."""
        if len(ranks) * _SEARCH_STEPS > self._mean_length:
            return self._rows, occurrences
        size = len(occurrences)
        cut = Rows(np.zeros(size + 1, np.int64), np.empty(size * len(ranks), np.int32), self._rows.weights[occurrences])
        _look_up(self._rows, occurrences, ranks, cut)
        return cut, np.arange(size, dtype=np.int32)

    def _items(self, rows: Rows, occurrences: np.ndarray, prefix: int) -> tuple[np.ndarray, np.ndarray]:
        """The frequent items that a set may hold, and those that can only keep it from being closed or maximal."""
        request = self._request
        size = _frequent(rows, occurrences, request.min_count, self._counts, self._ranks)
        ranks = np.sort(self._ranks[:size])
        counts, whole = self._counts[ranks], self._counts[prefix]
        self._counts[ranks] = 0
        usable = ranks >= prefix if request.max_size > 1 else ranks == prefix
        if request.constraints is not None and size:
            _keep_usable(request.constraints, prefix, ranks, request.min_size, request.max_size, usable)
        others = ~usable & (request.kind != "all")
        own = ranks[usable]
        lacking = len(own) < request.min_size or (request.required and not np.isin(request.required, own).all())
        return own[:0] if lacking or (counts[others] == whole).any() else own, ranks[others]

    def _merge(self, rows: Rows, occurrences: np.ndarray, own: np.ndarray, height: int) -> Projection:
        words = (len(own) + 63) // 64
        self._check_size(words * len(occurrences))
        signatures = np.zeros((words, len(occurrences)), np.uint64)
        _sign(rows, occurrences, self._places, len(own), signatures)
        order = np.lexsort(signatures)
        signatures = signatures[:, order]
        merged = np.zeros(len(occurrences), np.int64)
        np.cumsum((signatures[:, 1:] != signatures[:, :-1]).any(axis=0), out=merged[1:])
        self._check_size(height * (int(merged[-1]) + 1))
        held = np.zeros((height, merged[-1] + 1), np.int64)
        _tally(rows, occurrences[order], merged, self._places, held)
        return Projection(own, held[0], held)

    def _check_size(self, cells: int) -> None:
        if cells > self._most_cells:
            raise InputError(
                f"one prefix's formula needs about {cells * _BYTES_PER_CELL / 2**30:.1f} GB in each worker: "
                "raise the threshold or --memory, or use --solver search"
            )


@step
def _occurrence(rows: Rows, occurrences: np.ndarray, h: int) -> int:
    """`occurrences[h]`. Later ones are fetched meanwhile, since they lie far apart."""
    soon, later = occurrences[u(min(h + 8, len(occurrences) - 1))], occurrences[u(min(h + 16, len(occurrences) - 1))]
    prefetch(rows.offsets, later)
    prefetch(rows.weights, later)
    prefetch(rows.items, rows.offsets[u(soon)])
    prefetch(rows.items, rows.offsets[u(soon + 1)] - 1)
    return occurrences[u(h)]


@bare
def _frequent(rows: Rows, occurrences: np.ndarray, min_count: int, counts: np.ndarray, ranks: np.ndarray) -> int:
    """List the items that are frequent among these baskets. Only their counts are left above 0."""
    seen = size = 0
    for h in range(len(occurrences)):
        r = _occurrence(rows, occurrences, h)
        for p in range(rows.offsets[r], rows.offsets[r + 1]):
            item = rows.items[u(p)]
            ranks[u(seen)] = item
            seen += counts[u(item)] == 0
            counts[u(item)] += rows.weights[r]
    for k in range(seen):
        if counts[ranks[k]] >= min_count:
            ranks[size] = ranks[k]
            size += 1
        else:
            counts[ranks[k]] = 0
    return size


@bare
def _look_up(rows: Rows, occurrences: np.ndarray, ranks: np.ndarray, cut: Rows) -> None:
    size = 0
    for h in range(len(occurrences)):
        start, stop = rows.offsets[occurrences[h]], rows.offsets[occurrences[h] + 1]
        for rank in ranks:
            at, left = start, stop - start
            while left > 1:
                at += left // 2 * (rows.items[u(at + left // 2)] <= rank)
                left -= left // 2
            cut.items[u(size)] = rank
            size += rows.items[u(at)] == rank
        cut.offsets[h + 1] = size


@bare
def _keep_usable(
    constraints: Constraints, prefix: int, ranks: np.ndarray, min_size: int, max_size: int, usable: np.ndarray
) -> None:
    at = _place_of(prefix, ranks)
    chosen, later = ranks[at : at + 1], ranks[at + 1 :]
    hopeful = not constraints.banned[prefix] and can_satisfy(constraints, chosen, 1, later, min_size - 1, max_size - 1)
    for k in range(at, len(ranks)):
        usable[k] &= hopeful and (k == at or can_hold(constraints, chosen, 1, ranks[k]))


@step
def _place_of(rank: int, ranks: np.ndarray) -> int:
    at = 0
    while ranks[at] < rank:
        at += 1
    return at


@bare
def _sign(rows: Rows, occurrences: np.ndarray, places: np.ndarray, own: int, signatures: np.ndarray) -> None:
    for h in range(len(occurrences)):
        r = _occurrence(rows, occurrences, h)
        for p in range(rows.offsets[r], rows.offsets[r + 1]):
            place = places[u(rows.items[u(p)])]
            if 0 <= place < own:
                signatures[u(place >> 6), h] |= np.uint64(1) << np.uint64(place & 63)


@bare
def _tally(rows: Rows, occurrences: np.ndarray, merged: np.ndarray, places: np.ndarray, held: np.ndarray) -> None:
    for h in range(len(occurrences)):
        r = _occurrence(rows, occurrences, h)
        for p in range(rows.offsets[r], rows.offsets[r + 1]):
            place = places[u(rows.items[u(p)])]
            if place >= 0:
                held[u(place), u(merged[h])] += rows.weights[r]
