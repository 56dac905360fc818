"""Baskets with what each item in them is worth. Values are whole numbers of a unit 10^-scale, so sums are exact."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from basketry.core.model.errors import InputError
from basketry.core.model.rows import Rows, writable
from basketry.core.native.jit import bare, u

MAX_SCALE = 9
MAX_UNITS = 2**62
"""The sizes of all a lake's values add up to less."""


class Valued(NamedTuple):
    """A value for each of `rows.items`. It is that of all the baskets that the row stands for, and may be negative."""

    rows: Rows
    values: np.ndarray  # int64

    @staticmethod
    def concat(chunks: Sequence[Valued]) -> Valued:
        values = np.concatenate([np.empty(0, np.int64), *(chunk.values for chunk in chunks)])
        return Valued(Rows.concat([chunk.rows for chunk in chunks]), values)

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.values.nbytes

    def take(self, indices: np.ndarray) -> Valued:
        rows = self.rows.take(indices)
        return Valued(rows, self.values[entries_of(self.rows, indices, rows)])

    def recode(self, mapping: np.ndarray, min_length: int = 0) -> Valued:
        """As `Rows.recode`, and each value follows its item."""
        mapping = writable(mapping, np.int32)
        rows = self.rows.recode(mapping, min_length)
        recoded = Valued(rows, np.empty(len(rows.items), np.int64))
        by_code = np.empty(int(mapping.max(initial=0)) + 2, np.int64)
        _follow(Valued(self.rows, writable(self.values, np.int64)), mapping, min_length, by_code, recoded)
        return recoded


def entries_of(rows: Rows, indices: np.ndarray, taken: Rows) -> np.ndarray:
    """Where each item of `taken`, which is `rows.take(indices)`, stands in `rows.items`."""
    shifts = np.repeat(rows.offsets[indices] - taken.offsets[:-1], taken.lengths())
    return np.arange(len(shifts)) + shifts


def as_floats(units: np.ndarray, scale: int) -> np.ndarray:
    """The float nearest to each exact value."""
    floats = units / float(10**scale)
    long = np.flatnonzero(np.abs(units) > 2**53)  # Those would be rounded twice.
    floats[long] = [own / 10**scale for own in units[long].tolist()]
    return floats


def check_units(total: float, scale: int, option: str = "--value") -> None:
    """`total` is a sum of sizes."""
    if total >= MAX_UNITS:
        fewer = "round it, as in round(price / 1.2, 2), or " if scale > 2 else ""
        raise InputError(
            f"{option} adds up to more than 18 digits, with its {scale} decimal places: {fewer}give it in a larger unit"
        )


@bare
def _follow(source: Valued, mapping: np.ndarray, min_length: int, by_code: np.ndarray, out: Valued) -> None:
    at = 0
    for r in range(len(source.rows.weights)):
        length = 0
        for p in range(source.rows.offsets[r], source.rows.offsets[r + 1]):
            code = mapping[u(source.rows.items[u(p)])]
            by_code[u(max(code, -1) + 1)] = source.values[u(p)]
            length += code >= 0
        if length >= min_length:
            for p in range(at, at + length):
                out.values[u(p)] = by_code[u(out.rows.items[u(p)] + 1)]
            at += length
