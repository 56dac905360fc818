"""The best few partners of each item, kept in a heap whose root is the worst of them.

Of two partners the better has the higher key, or the same key and the lower code. That order is total, so what a heap
holds in the end does not depend on the order of the offers.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import offsets_of
from basketry.core.native.jit import bare, step, u


class Heaps(NamedTuple):
    """Heap `h` has the places from `starts[h]` to `starts[h + 1]`, and fills the first `sizes[h]` of them."""

    starts: np.ndarray  # int64
    sizes: np.ndarray  # int64
    bars: np.ndarray  # float64: no lower key can enter
    keys: np.ndarray  # float64
    partners: np.ndarray  # int32
    notes: np.ndarray  # int64: what the caller wants back with each partner

    @staticmethod
    def of(capacities: np.ndarray) -> Heaps:
        starts, bars = offsets_of(capacities), np.where(capacities > 0, -np.inf, np.inf)
        entries = (np.empty(starts[-1], kind) for kind in (np.float64, np.int32, np.int64))
        return Heaps(starts, np.zeros(len(capacities), np.int64), bars, *entries)

    def ranked(self) -> Ranked:
        """What they hold. They are no heaps afterwards."""
        offsets = offsets_of(self.sizes)
        _close_up(self)
        return Ranked(offsets, *(column[: offsets[-1]].copy() for column in (self.keys, self.partners, self.notes)))


class Ranked(NamedTuple):
    """The partners of each heap, best first."""

    offsets: np.ndarray
    keys: np.ndarray
    partners: np.ndarray
    notes: np.ndarray

    @staticmethod
    def concat(parts: Sequence[Ranked]) -> Ranked:
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        return Ranked(offsets, *map(np.concatenate, list(zip(*parts, strict=True))[1:]))

    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))


@step
def offer(heaps: Heaps, heap: int, key: float, partner: int, note: int) -> None:
    """Hot loops test the key against the heap's bar first."""
    start, size = heaps.starts[u(heap)], heaps.sizes[u(heap)]
    capacity = heaps.starts[u(heap + 1)] - start
    if size < capacity:
        at = size
        while at and _beats(heaps, start + (at - 1) // 2, key, partner):
            _move(heaps, start + (at - 1) // 2, start + at)
            at = (at - 1) // 2
        _put(heaps, start + at, key, partner, note)
        heaps.sizes[u(heap)] = size + 1
    elif size and not _beats(heaps, start, key, partner):
        _replace_worst(heaps, start, size, key, partner, note)
    if capacity and size + 1 >= capacity:
        heaps.bars[u(heap)] = heaps.keys[u(start)]


@step
def sort_heap(heaps: Heaps, heap: int) -> None:
    """Put its partners best first."""
    start = heaps.starts[u(heap)]
    for size in range(heaps.sizes[u(heap)] - 1, 0, -1):
        last = start + size
        key, partner, note = heaps.keys[u(last)], heaps.partners[u(last)], heaps.notes[u(last)]
        _move(heaps, start, last)
        _replace_worst(heaps, start, size, key, partner, note)


@step
def _replace_worst(heaps: Heaps, start: int, size: int, key: float, partner: int, note: int) -> None:
    at = 0
    while 2 * at + 1 < size:
        child = start + 2 * at + 1
        if 2 * at + 2 < size:
            child += _beats(heaps, child, heaps.keys[u(child + 1)], heaps.partners[u(child + 1)])
        if _beats(heaps, child, key, partner):
            break
        _move(heaps, child, start + at)
        at = child - start
    _put(heaps, start + at, key, partner, note)


@step
def _beats(heaps: Heaps, place: int, key: float, partner: int) -> bool:
    own = heaps.keys[u(place)]
    return bool((own > key) | ((own == key) & (heaps.partners[u(place)] < partner)))


@step
def _move(heaps: Heaps, source: int, target: int) -> None:
    _put(heaps, target, heaps.keys[u(source)], heaps.partners[u(source)], heaps.notes[u(source)])


@step
def _put(heaps: Heaps, place: int, key: float, partner: int, note: int) -> None:
    heaps.keys[u(place)], heaps.partners[u(place)], heaps.notes[u(place)] = key, partner, note


@bare
def _close_up(heaps: Heaps) -> None:
    """Sort each heap, and move it up to the one before."""
    at = 0
    for heap in range(len(heaps.sizes)):
        sort_heap(heaps, heap)
        for place in range(heaps.starts[heap], heaps.starts[heap] + heaps.sizes[heap]):
            _move(heaps, place, at)
            at += 1
