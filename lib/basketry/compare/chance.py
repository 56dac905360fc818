"""What the items' popularity and the baskets' sizes explain.

In the model, a basket holds an item with the chance 1 - exp(-appeal * reach). Each item has an appeal, which fits its
count, and each stratum of baskets a reach, which fits their size. Counting the items in each stratum would not do:
where a new bundle makes baskets longer than any were before, it would be explained by the size that it caused.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.floats import FLOATS
from basketry.rules.strata import Merged, Strata

_ROUNDS = 30
_NEARLY_ALL = 1 - 1e-6
_SETS_AT_ONCE = 1 << 13


class Chance(NamedTuple):
    sides: tuple[Strata, Strata]
    """Each side's own model."""
    rates: np.ndarray
    """One model for both: for each item, its chance in each stratum of the base and then of the other side."""
    baskets: np.ndarray
    sizes: np.ndarray

    @staticmethod
    def of(bands: np.ndarray, counts: np.ndarray, sized: np.ndarray, codes: np.ndarray) -> "Chance":
        """For the items `codes`. Each side has a row of baskets by band, and one of counts by item code.

        The items that are `sized` make up a basket's size.
        """
        merged, sides = [Merged.of(own) for own in bands], []
        for side, own in zip(merged, counts, strict=True):
            _, _, baskets, sizes, unevenness = side
            crowding = 1 / np.maximum(sizes, 1)  # One item of a pair takes up a place that the other cannot have.
            rates = _fitted(baskets, sizes, own[sized], own[codes])
            sides.append(Strata.of(len(own), codes, rates, side, unevenness - crowding))
        baskets, sizes = np.concatenate([own.baskets for own in merged]), np.concatenate([own.sizes for own in merged])
        pooled = counts.sum(axis=0)
        return Chance((sides[0], sides[1]), _fitted(baskets, sizes, pooled[sized], pooled[codes]), baskets, sizes)

    def expected(self, left: Rows, right: Rows, left_counts: np.ndarray, right_counts: np.ndarray) -> np.ndarray:
        """For each side, how many baskets would hold both of two sets with these counts."""
        expected = np.empty(left_counts.shape)
        for side, strata in enumerate(self.sides):
            x, y = left_counts[side], right_counts[side]
            own = strata.expected(left._replace(weights=np.maximum(x, 1)), right._replace(weights=np.maximum(y, 1)))
            expected[side] = np.where((x > 0) & (y > 0), np.nan_to_num(own), 0)
        return expected

    def lengths(self) -> np.ndarray:
        """A column with each side's mean size of the basket that an item is in."""
        items, squares = ((self.baskets * self.sizes**power).reshape(2, FLOATS).sum(axis=1) for power in (1, 2))
        return np.asarray(np.maximum(squares / np.maximum(items, 1), 1)[:, None])

    def by_size(self, sets: np.ndarray) -> np.ndarray:
        """For each side, how many baskets would hold each row of codes if the sides differed only in their sizes."""
        places, out = self.sides[0].places[sets], np.empty((2, len(sets)))
        free = np.maximum(1 - np.arange(sets.shape[1])[:, None] / np.maximum(self.sizes, 1), 1e-3).prod(axis=0)
        for start in range(0, len(sets), _SETS_AT_ONCE):
            shares = self.rates[places[start : start + _SETS_AT_ONCE]].prod(axis=1) * (self.baskets * free)
            out[:, start : start + _SETS_AT_ONCE] = shares.reshape(-1, 2, FLOATS).sum(axis=2).T
        return out


def _fitted(baskets: np.ndarray, sizes: np.ndarray, sized: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each of the `wanted` counts, the chances of such an item in the strata. Items of one count are alike."""
    counts, places = np.unique(np.concatenate([sized, wanted]), return_inverse=True)
    number = np.bincount(places[: len(sized)], minlength=len(counts))
    shares, counts = baskets / baskets.sum(), np.maximum(counts, 0.5) / baskets.sum()
    reach, appeal = np.maximum(sizes, 1e-9), counts / max(float(sizes @ shares), 1e-9)
    fullness = reach / len(sized)
    for turn in range(2 * _ROUNDS):
        rates = -np.expm1(-np.outer(appeal, reach))
        if turn % 2 and turn < _ROUNDS:
            reach = reach * _hazard(fullness) / _hazard(np.einsum("i,is->s", number, rates) / len(sized))
        else:
            appeal = appeal * _hazard(counts) / _hazard(np.einsum("is,s->i", rates, shares))
    return np.asarray(rates[places[len(sized) :]])


def _hazard(chances: np.ndarray) -> np.ndarray:
    return np.asarray(-np.log1p(-np.clip(chances, 1e-100, _NEARLY_ALL)))
