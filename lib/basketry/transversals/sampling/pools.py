"""A bounded, unbiased sample of a stream of weighted answers, by priority sampling.

An answer's priority is its mass over a uniform number hashed from its vertices, and the highest priorities are kept.
So the sample does not depend on the order of the stream, and with equal masses it is exactly uniform.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, mix, u
from basketry.transversals.hypergraph import empty_sets
from basketry.transversals.listing import joined
from basketry.transversals.search import Found


class Pool(NamedTuple):
    """Answers, highest priority first. `floor` is the highest priority that was left out."""

    sets: Rows
    twins: np.ndarray
    """How many answers each set spells."""
    masses: np.ndarray
    priorities: np.ndarray
    floor: float
    total: float
    """The mass of the whole stream."""

    @staticmethod
    def concat(pools: list[Pool]) -> Pool:
        sets, twins, masses, priorities, floors, totals = zip(*pools, strict=True)
        columns = (np.concatenate(column) for column in (twins, masses, priorities))
        return Pool(Rows.concat(sets), next(columns), next(columns), next(columns), max(floors), sum(totals))

    @staticmethod
    def average(pools: list[Pool]) -> Pool:
        """One pool from independent ones of the same answers."""
        shrunk = [p._replace(masses=p.weights() / len(pools), floor=0.0, total=p.total / len(pools)) for p in pools]
        return Pool.concat(shrunk)

    def weights(self) -> np.ndarray:
        """How many answers each set stands for."""
        return np.maximum(self.masses, self.floor)

    def chances(self) -> np.ndarray:
        weights = self.weights() / self.weights().max(initial=1)
        return weights / (weights.sum() or 1)

    def shares(self, width: int, height: int) -> np.ndarray:
        """The share of answers that hold each vertex, and then of those of each size."""
        chances, sizes = self.chances(), self.sets.lengths()
        return np.append(
            np.bincount(self.sets.items, np.repeat(chances, sizes), width), np.bincount(sizes, chances, height)
        )

    def effective_size(self) -> float:
        """How many independent draws are as good. A set that stands only for its own twins adds no variance."""
        variance = float(self.chances() ** 2 @ np.maximum(1 - self.twins / self.weights(), 0))
        return 1 / max(variance, 1e-18)


class Reservoir:
    def __init__(self, size: int, twins: np.ndarray, seed: int) -> None:
        self._size, self._twins = size, twins
        self._keys = np.random.default_rng(seed).integers(0, 2**64, len(twins), np.uint64)
        self._held = [Pool(empty_sets(0), np.empty(0), np.empty(0), np.empty(0), 0.0, 0.0)]
        self._count = 0

    def add(self, found: Found) -> None:
        tips = len(found.tips.items)
        places, numbers = np.empty((2, tips), np.int64), np.empty((2, tips))
        count, total = _prioritise(
            found, self._twins, self._keys, self._held[0].floor if self._size else np.inf, places, numbers
        )
        (records, chosen), (twins, priorities) = places[:, :count], numbers[:, :count]
        sets = joined(found.stems, records, found.tips.items[chosen])
        self.merge(Pool(sets, twins.copy(), twins * found.weights[records], priorities.copy(), 0.0, total))

    def merge(self, pool: Pool) -> None:
        self._held.append(pool)
        self._count += pool.sets.size + 1
        if self._count > 2 * self._size:
            self.pool()

    def pool(self) -> Pool:
        held = Pool.concat(self._held)
        order = np.argsort(-held.priorities)
        kept, floor = order[: self._size], held.priorities[order[self._size : self._size + 1]].max(initial=held.floor)
        pool = Pool(held.sets.take(kept), held.twins[kept], held.masses[kept], held.priorities[kept], floor, held.total)
        self._held, self._count = [pool], len(kept)
        return pool


@bare
def _prioritise(
    found: Found, twins: np.ndarray, keys: np.ndarray, floor: float, places: np.ndarray, numbers: np.ndarray
) -> tuple[int, float]:
    """Note the record, tip, twins and priority of each answer above the floor. Returns how many, and all the mass."""
    stems, tips, count, total = found.stems, found.tips, 0, 0.0
    for r in range(len(found.weights)):
        key, spelt = np.uint64(0), 1.0
        for p in range(stems.offsets[r], stems.offsets[r + 1]):
            key, spelt = key + keys[u(stems.items[u(p)])], spelt * twins[u(stems.items[u(p)])]
        for p in range(tips.offsets[r], tips.offsets[r + 1]):
            tip = u(tips.items[u(p)])
            mass = spelt * twins[tip] * found.weights[r]
            chance = np.int64((mix(key + keys[tip]) >> np.uint64(11)) + np.uint64(1)) * 2.0**-53
            total += mass
            if mass > floor * chance:
                places[0, count], places[1, count] = r, p
                numbers[0, count], numbers[1, count] = spelt * twins[tip], mass / chance
                count += 1
    return count, total
