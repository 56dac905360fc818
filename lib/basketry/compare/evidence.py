"""The tests of a change. Each is Fisher's, one-sided, and gives the natural logarithm of its p-value.

Counts come as two rows, for the base and the other side. A set's p-value is the greatest of those of the explanations
that it must overcome, so it is valid if any one of them is true.
"""

import math
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from basketry.compare.chance import Chance
from basketry.core.mining.significance.correction import log_space
from basketry.core.model.rows import Rows, writable
from basketry.rules.fisher import log_p_values

Counter = Callable[[np.ndarray], np.ndarray]
"""The counts of the sets that are the rows of a matrix of codes."""

_CHANCE_MARGIN = 1.15
_EXPLAINED_POWER, _EXPLAINED_MARGIN = 1.2, 1.02
"""The model of chance is not exact, so an explanation is granted more than the model gives it."""
_MOST_EXPLAINED = 1e4
_LOG_TOGETHER = math.log(1e-4)


def log_commoner(counts: np.ndarray, among: np.ndarray) -> np.ndarray:
    """That the second count is the higher share. 0 where the numbers are too large to tell."""
    columns = counts[1], counts[0] + counts[1], among[1], among[0] + among[1]
    log_p = log_p_values(*(writable(np.broadcast_to(own, counts[1].shape), np.int64) for own in columns))
    return np.nan_to_num(log_p)


def low_first(counts: np.ndarray, rose: np.ndarray) -> np.ndarray:
    """With the rows swapped for the sets that fell."""
    return np.where(rose, counts, counts[::-1])


class Changes(NamedTuple):
    """Sets of one size."""

    sets: np.ndarray
    """A row of ascending codes for each."""
    counts: np.ndarray
    rose: np.ndarray
    log_change: np.ndarray
    """Of the change in support."""
    log_p: np.ndarray
    """Of all the tests."""

    def where(self, kept: np.ndarray) -> "Changes":
        return Changes(self.sets[kept], self.counts[:, kept], self.rose[kept], self.log_change[kept], self.log_p[kept])


class Evidence(NamedTuple):
    totals: np.ndarray
    """A column with each side's baskets."""
    items: np.ndarray
    """The counts, by item code."""
    log_shares: np.ndarray
    """For each size, what corrects a p-value for all the sets, groups and both directions."""
    log_level: float
    """No corrected p-value above this can be reported."""
    chance: Chance | None = None

    @staticmethod
    def of(totals: np.ndarray, items: np.ndarray, longest: int, log_groups: float, level: float) -> "Evidence":
        spaces = log_space(np.arange(longest + 1), int(items.any(axis=0).sum()), smallest=1)
        spaces[1] += math.log(2)  # The tests of items have no slack, so half of the rate would be nearly all used.
        return Evidence(totals, items, np.maximum.accumulate(spaces) + math.log(2) + log_groups, math.log(level))

    def least_count(self, size: int) -> int | None:
        """On both sides together. A set with fewer baskets is not significant even if all are on the smaller side."""
        totals = np.sort(self.totals, axis=0)[::-1]
        counts = np.arange(1, min(totals[1, 0], 4096) + 1)
        enough = log_commoner(np.stack([0 * counts, counts]), totals) + self.log_shares[size] <= self.log_level
        return int(counts[enough][0]) if enough.any() else None

    def changes(self, sets: np.ndarray, counts: np.ndarray, count: Counter | None = None) -> Changes:
        """The sets that pass every test, with corrected p-values. `count` is for their subsets of several items."""
        size, rose = sets.shape[1], counts[1] * self.totals[0] > counts[0] * self.totals[1]
        limit = self.log_level - self.log_shares[size]
        log_change = log_commoner(low_first(counts, rose), low_first(self.totals, rose))
        found = Changes(sets, counts, rose, log_change, log_change).where(log_change <= limit)
        if not len(found.sets):
            return found

        def counts_of(subsets: np.ndarray) -> np.ndarray:
            return count(subsets) if count and subsets.shape[1] > 1 else self.items[:, subsets[:, 0]]

        for test in (self._beyond_item, self._beyond_chance) if size > 1 else ():
            for place in range(size):
                log_p = np.maximum(found.log_p, test(found, place, counts_of))
                found = found._replace(log_p=log_p).where(log_p <= limit)
        for length in range(1, size // 2 + 1) if size > 2 else ():
            for places in combinations(range(size), length):
                found = found.where(self._together(found, list(places), counts_of) <= _LOG_TOGETHER)
        return found._replace(log_p=found.log_p + self.log_shares[size])

    def _beyond_item(self, found: Changes, place: int, _count: Counter) -> np.ndarray:
        """That the set changed among the baskets with one of its items."""
        among = self.items[:, found.sets[:, place]]
        return log_commoner(low_first(found.counts, found.rose), low_first(among, found.rose))

    def _beyond_chance(self, found: Changes, place: int, count: Counter) -> np.ndarray:
        """Likewise, by more than the rest's own popularity or the baskets' sizes would change it.

        The share of the item's baskets that hold the rest is what chance gives, plus an attachment that is the same on
        both sides.
        """
        assert self.chance
        item, rest = _split(found.sets, [place])
        among = count(item)
        expected = self.chance.expected(_rows(item), _rows(rest), among, count(rest))
        attached = np.maximum(found.counts.sum(axis=0) - _CHANCE_MARGIN * expected.sum(axis=0), 0) / among.sum(axis=0)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            by_rest = _rise(expected / among + attached, found.rose)
            by_size = _rise(self.chance.by_size(found.sets) / self.chance.by_size(item), found.rose)
        # A side with no basket long enough for the set would explain anything, however little the lengths differ.
        by_size = np.minimum(by_size, _rise(self.chance.lengths(), found.rose) ** (2 * rest.shape[1]))
        explained = np.clip(np.nan_to_num(np.maximum(by_rest, by_size), nan=_MOST_EXPLAINED), 1, _MOST_EXPLAINED)
        low, high = low_first(among, found.rose)
        # Being that much likelier in each basket is like having that many more baskets.
        stretched = np.ceil(high * explained**_EXPLAINED_POWER * _EXPLAINED_MARGIN).astype(np.int64)
        return log_commoner(low_first(found.counts, found.rose), np.stack([low, stretched]))

    def _together(self, found: Changes, places: list[int], count: Counter) -> np.ndarray:
        """That two parts meet more than by chance where the set is commoner. A best seller joins any set by chance."""
        assert self.chance
        left, right = _split(found.sets, places)
        x, y = count(left), count(right)
        expected = _CHANCE_MARGIN * np.maximum(
            self.chance.expected(_rows(left), _rows(right), x, y), x * y / self.totals
        )
        both, x, y, expected = (low_first(own, found.rose)[1] for own in (found.counts, x, y, expected))
        total = np.maximum(x / expected * y, np.maximum(x, y))
        return log_p_values(*(writable(own, np.int64) for own in (both, x, y, total)))


def _rise(shares: np.ndarray, rose: np.ndarray) -> np.ndarray:
    low, high = low_first(shares, rose)
    return np.asarray(high / low)


def _split(sets: np.ndarray, places: list[int]) -> tuple[np.ndarray, np.ndarray]:
    return sets[:, places], np.delete(sets, places, axis=1)


def _rows(sets: np.ndarray) -> Rows:
    return Rows.of(np.arange(len(sets) + 1) * sets.shape[1], sets.ravel())
