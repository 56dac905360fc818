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
from basketry.transversals.sampling.dice import fraction_of
from basketry.transversals.sampling.hits import members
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

    def draw(self, count: int, rng: np.random.Generator) -> Rows:
        """Independent draws. Each is sorted, since the search's own order depends on how it was split."""
        ascending = self.sets.recode(np.arange(self.sets.items.max() + 1))
        return ascending.take(rng.choice(self.sets.size, count, p=self.chances()))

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


class _Above(NamedTuple):
    """Answers of a `Found` that may enter the pool."""

    records: np.ndarray
    tips: np.ndarray
    twins: np.ndarray
    priorities: np.ndarray


class Reservoir:
    """The pool of a stream so far. A vertex has a random key, and an answer's number is hashed from their sum."""

    def __init__(self, size: int, twins: np.ndarray, seed: int) -> None:
        self._size, self._twins = size, twins
        self._keys = np.random.default_rng(seed).integers(0, 2**64, len(twins), np.uint64)
        self._held = [Pool(empty_sets(0), np.empty(0), np.empty(0), np.empty(0), 0.0, 0.0)]
        self._count = 0

    def add(self, found: Found) -> None:
        room, floor = len(found.tips.items), self._held[0].floor if self._size else np.inf
        above = _Above(np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room), np.empty(room))
        count, total = _prioritise(found, self._twins, self._keys, floor, above)
        records, tips, twins, priorities = (column[:count] for column in above)
        sets = joined(found.stems, records, tips)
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
def _prioritise(found: Found, twins: np.ndarray, keys: np.ndarray, floor: float, above: _Above) -> tuple[int, float]:
    """Note the answers whose priority is above the floor. Returns how many they are, and the mass of all."""
    count, total = 0, 0.0
    for record, weight in enumerate(found.weights):
        key, stem_twins = np.uint64(0), 1.0
        for vertex in members(found.stems, record):
            key, stem_twins = key + keys[u(vertex)], stem_twins * twins[u(vertex)]
        for tip in members(found.tips, record):
            spelt = stem_twins * twins[u(tip)]
            mass, chance = spelt * weight, 1 - fraction_of(mix(key + keys[u(tip)]))
            total += mass
            if mass > floor * chance:
                above.records[count], above.tips[count] = record, tip
                above.twins[count], above.priorities[count] = spelt, mass / chance
                count += 1
    return count, total
