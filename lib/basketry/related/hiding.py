"""Hiding an item of each basket, to see whether a model suggests it.

Every choice comes from a hash of the basket's items and the seed. So it does not depend on the order of the rows, on
the engine, or on whether equal baskets are written out or given a weight.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from basketry.core.model.dictionary import Dictionary
from basketry.core.model.rows import Rows, offsets_of
from basketry.related.matching import Suggestions


class Lots(NamedTuple):
    """A random number for each item. A basket's lot is their sum."""

    of_items: np.ndarray

    @staticmethod
    def of(items: Dictionary, seed: int) -> Lots:
        """Only the items that these baskets hold draw a number, so those of other groups or days change nothing."""
        lots, present = np.zeros(len(items), np.int64), np.flatnonzero(items.counts)
        lots[present] = np.random.PCG64(seed).random_raw(len(present)).view(np.int64)
        return Lots(lots)

    def of_rows(self, rows: Rows) -> np.ndarray:
        """Uniform from 0 to 2^63."""
        return rows.sums(self.of_items) & np.int64(2**63 - 1)


class Quiz(NamedTuple):
    """Baskets with an item taken out."""

    carts: Rows
    hidden: np.ndarray

    @staticmethod
    def of(baskets: Rows, lots: Lots, turn: int = 0) -> Quiz:
        """Each turn hides the next item. The baskets must have two items or more."""
        lengths = baskets.lengths()
        places = baskets.offsets[:-1] + (lots.of_rows(baskets) % lengths + turn) % lengths
        carts = Rows(offsets_of(lengths - 1), np.delete(baskets.items, places), baskets.weights)
        return Quiz(carts, baskets.items[places])


class Marks(NamedTuple):
    """How a model did. They are whole numbers, so they add up the same in any order."""

    baskets: int
    hits: np.ndarray
    """The baskets whose hidden item came at each rank."""
    suggested: np.ndarray
    """For each item, whether any basket was offered it."""

    @staticmethod
    def none(k: int, width: int) -> Marks:
        return Marks(0, np.zeros(min(k, width), np.int64), np.zeros(width, bool))

    def plus(self, other: Marks) -> Marks:
        return Marks(self.baskets + other.baskets, self.hits + other.hits, self.suggested | other.suggested)

    def after(self, quiz: Quiz, answers: Iterable[Suggestions]) -> Marks:
        hits, suggested = self.hits.copy(), self.suggested.copy()
        for answer in answers:
            right = np.flatnonzero(answer.items == quiz.hidden[answer.carts])
            np.add.at(hits, answer.ranks[right] - 1, quiz.carts.weights[answer.carts[right]])
            suggested[answer.items] = True
        return Marks(self.baskets + int(quiz.carts.weights.sum()), hits, suggested)

    @property
    def hit_rate(self) -> float:
        return int(self.hits.sum()) / self.baskets

    @property
    def reciprocal_rank(self) -> float:
        return math.fsum(self.hits / np.arange(1, len(self.hits) + 1)) / self.baskets
