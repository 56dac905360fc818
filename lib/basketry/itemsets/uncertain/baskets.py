"""Baskets whose items have probabilities, and the fixed point in which those are summed.

A basket adds its weight times a product of probabilities, scaled by a power of two and rounded up to an integer.
Integers add up alike in any order, so no answer depends on how the rows were divided.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.model.dictionary import Dictionary, positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of, writable
from basketry.core.model.schemas import array
from basketry.core.native.jit import bare, step, u

_SLACK_BITS = 37
_DIGITS = 12


class Scale(NamedTuple):
    """The integer `unit` stands for one certain basket."""

    unit: int

    @staticmethod
    def of(total: int) -> Scale:
        return Scale(1 << max(0, 62 - total.bit_length()))

    def floor(self, threshold: Fraction) -> int:
        """The least sum that qualifies. It allows for 0.7 being less in binary, and for `counts` rounding up."""
        exact = math.ceil(threshold * self.unit)
        return exact - min(exact >> _SLACK_BITS, self.unit // 2)

    def counts(self, sums: np.ndarray) -> np.ndarray:
        """Positive sums as expected counts, without the last digits, which are noise."""
        counts = sums / self.unit
        shifts = 10.0 ** np.clip(_DIGITS - 1 - np.floor(np.log10(counts)), 0, 22)
        return np.rint(counts * shifts) / shifts


@step
def fixed(mass: float) -> int:
    return int(np.ceil(mass))


class Uncertain(NamedTuple):
    """Rows of ranks, and a positive probability for each of their entries."""

    rows: Rows
    probabilities: np.ndarray

    @staticmethod
    def concat(chunks: Sequence[Uncertain]) -> Uncertain:
        rows = Rows.concat([chunk.rows for chunk in chunks])
        return Uncertain(rows, np.concatenate([np.empty(0), *(chunk.probabilities for chunk in chunks)]))

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.probabilities.nbytes

    def take(self, indices: np.ndarray) -> Uncertain:
        entries = self.rows._replace(items=np.arange(len(self.probabilities), dtype=np.int32)).take(indices)
        return Uncertain(entries._replace(items=self.rows.items[entries.items]), self.probabilities[entries.items])

    def keep(self, entries: np.ndarray) -> Uncertain:
        """The entries that are marked, without the rows that this leaves empty."""
        offsets = offsets_of(entries)[self.rows.offsets]
        filled = np.diff(offsets) > 0
        rows = Rows.of(np.append(0, offsets[1:][filled]), self.rows.items[entries], self.rows.weights[filled])
        return Uncertain(rows, self.probabilities[entries])


def with_expected_counts(lake: Lake, scale: Scale) -> Lake:
    """The lake with each item's expected count, in fixed point, in place of its count."""
    return lake.part(lake.engine, lake.chunks.each(partial(_expected, scale)))


def uncertain_rows(lake: Lake, codes: np.ndarray) -> Chunks[Uncertain]:
    """Like `lake.rows(codes)`."""
    return lake.chunks.each(partial(_recode, lake.items.labels.take(array(codes))))


def _expected(scale: Scale, chunk: Encoded) -> Encoded:
    sums = np.zeros(len(chunk.items), np.int64)
    _sum_items(chunk.rows, _probabilities(chunk), float(scale.unit), sums)
    return replace(chunk, items=Dictionary(chunk.items.labels, sums))


def _recode(labels: pa.Array, chunk: Encoded) -> Uncertain:
    ranks = positions(chunk.items.labels, labels)
    rows = chunk.rows.recode(ranks)
    recoded = Uncertain(rows, np.empty(len(rows.items)))
    _align(chunk.rows, _probabilities(chunk), ranks, np.empty(len(labels) + 1), recoded)
    return recoded if recoded.probabilities.all() else recoded.keep(recoded.probabilities > 0)


def _probabilities(chunk: Encoded) -> np.ndarray:
    assert chunk.probabilities is not None
    return writable(chunk.probabilities, np.float64)


@bare
def _sum_items(rows: Rows, probabilities: np.ndarray, unit: float, sums: np.ndarray) -> None:
    for r in range(len(rows.weights)):
        for at in range(rows.offsets[r], rows.offsets[r + 1]):
            sums[u(rows.items[u(at)])] += fixed(unit * rows.weights[r] * probabilities[u(at)])


@bare
def _align(rows: Rows, probabilities: np.ndarray, ranks: np.ndarray, by_rank: np.ndarray, out: Uncertain) -> None:
    """Move each probability to where its item stands in the recoded row."""
    for r in range(len(rows.weights)):
        for at in range(rows.offsets[r], rows.offsets[r + 1]):
            by_rank[u(ranks[u(rows.items[u(at)])] + 1)] = probabilities[u(at)]
        for at in range(out.rows.offsets[r], out.rows.offsets[r + 1]):
            out.probabilities[u(at)] = by_rank[u(out.rows.items[u(at)] + 1)]
