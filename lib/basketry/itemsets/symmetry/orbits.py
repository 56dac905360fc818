"""Which itemset stands for its orbit, and how to list the rest of the orbit.

Items are numbered class by class, in the chain's order. The set that stands for an orbit takes the first items of
each class, and of all such sets takes the most of the first class, then of the second, and so on.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows, offsets_of
from basketry.itemsets.symmetry import kernel
from basketry.itemsets.symmetry.chain import Chain, build_chain, check_size
from basketry.itemsets.symmetry.group import Group
from basketry.itemsets.twins import choices, row_kinds

_IMAGES_AT_ONCE = 1 << 16


class Orbits(NamedTuple):
    codes: np.ndarray
    """The code of each item number."""
    numbers: np.ndarray
    """The number of each code, or -1."""
    classes: np.ndarray
    """The class of each item number."""
    firsts: np.ndarray
    """The first item number of each class, and then the number of items."""
    chain: Chain

    @staticmethod
    def of(group: Group, codes: np.ndarray, width: int) -> Orbits:
        """How a group acts on sets of `codes`, which it must map onto themselves. `width` is above every code."""
        generators, order = _generators(group, codes)
        chain, places = build_chain(generators, group.classes.size, order)
        classes, fixed = group.classes.take(np.argsort(places)), np.setdiff1d(codes, group.classes.items)
        lengths = np.append(classes.lengths(), np.ones(len(fixed), np.int64))
        own, numbers = np.append(classes.items, fixed), np.full(width, -1, np.int32)
        numbers[own] = np.arange(len(own))
        return Orbits(own, numbers, np.repeat(np.arange(len(lengths)), lengths), offsets_of(lengths), chain)

    @property
    def places(self) -> np.ndarray:
        """For each item number, how many items of its class come before it."""
        return np.arange(len(self.classes)) - self.firsts[self.classes]

    def leaders(self) -> np.ndarray:
        """For each item number, whether its class is the first of its orbit. A set that stands has such an item."""
        lowest = np.arange(len(self.firsts) - 1, dtype=np.int32)
        moving = lowest[: self.chain.bounds[-1]]
        for start, stop in self._levels()[::-1]:
            moving[:] = moving.take(self.chain.elements[start:stop]).min(axis=0)
        return lowest[self.classes] == self.classes

    def standing(self, sets: Rows) -> np.ndarray:
        """Whether each set of item numbers stands for its orbit."""
        verdicts, done, room = np.empty(sets.size, np.bool_), 0, 64
        while done < sets.size:
            pool = kernel.Pool.of(room, int(sets.lengths().max()))
            done, room = kernel.judge(sets, self.classes, self.firsts, self.chain, pool, done, verdicts), 4 * room
        return verdicts

    def expand(self, sets: Rows) -> Iterator[Rows]:
        """The orbits of sets that stand for them. Each set keeps its weight."""
        start, batch = 0, 1
        while start < sets.size:
            images = self._images(sets.take(np.arange(start, min(start + batch, sets.size))))
            start, batch = start + batch, max(1, min(4 * batch, batch * _IMAGES_AT_ONCE // images.size))
            yield from choices(images, self.classes, self.firsts)

    def _images(self, sets: Rows) -> Rows:
        """Under the permutations of whole classes: the inverses of each level's elements, last level first."""
        targets, places = np.arange(len(self.firsts) - 1), self.places
        for start, stop in self._levels()[::-1]:
            images = []
            for element in self.chain.elements[start:stop]:
                targets[element] = np.arange(len(element))
                images.append(sets.recode(self.firsts[targets[self.classes]] + places))
            sets = Rows.concat(images)
            sets = sets.take(np.unique(row_kinds(sets), return_index=True)[1])
        return sets

    def _levels(self) -> list[tuple[int, int]]:
        return list(pairwise(self.chain.starts.tolist()))


def _generators(group: Group, codes: np.ndarray) -> tuple[list[np.ndarray], int]:
    """Permutations of the classes, and how many they generate. Families outside `codes` are left in order."""
    wanted = np.isin(group.classes.items[group.classes.offsets[group.families[:-1]]], codes)
    spans = np.column_stack([group.families[:-1], group.families[1:]])[wanted & (np.diff(group.families) > 1)]
    families, degree = [np.arange(start, stop)[:, None] for start, stop in spans], group.classes.size
    exchanged = [*families, *(kind.parts for kind in group.kinds)]
    check_size(sum(len(parts) * (len(parts) + 1) // 2 for parts in exchanged) * degree)

    def move(classes: np.ndarray, images: np.ndarray) -> np.ndarray:
        permutation = np.arange(degree, dtype=np.int32)
        permutation[classes] = images
        return permutation

    # Each rotation of the last few parts gives a whole level of the chain, which spares it the search for one.
    moves = [move(parts[k:], np.roll(parts[k:], 1, axis=0)) for parts in exchanged for k in range(len(parts) - 1)]
    moves += [move(parts[0], parts[0][images]) for parts, generators, _ in group.kinds for images in generators]
    orders = [*(math.factorial(len(parts)) for parts in families), *(kind.order for kind in group.kinds)]
    return moves, math.prod(orders)
