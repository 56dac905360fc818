"""Baskets that are held out of a model, to tune it on.

They are chosen by their lots, so equal baskets are chosen together. Just one copy of each leaves the model, though, or
it would be tuned for baskets that nobody has ever bought. No copy can know that it is that one, so of n copies each
gives up 1 / n of its weight.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.model.dictionary import positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.related.hiding import Lots

_SHARE, _MOST = 0.15, 10_000


class HoldOut(NamedTuple):
    baskets: Rows
    """Distinct, of two items or more, and in order of their lots."""
    lots: Lots
    labels: pa.Array

    @staticmethod
    def of(lake: Lake, seed: int) -> HoldOut:
        lots, below = Lots.of(lake.items, seed), int(2**63 * min(_SHARE, _MOST / max(lake.total, 1)))
        chosen = lake.chunks.each(partial(_chosen, lots, lake.items.labels, below))
        baskets = Rows.concat(chosen.collect()).merge_equal()
        return HoldOut(baskets.take(np.argsort(lots.of_rows(baskets))), lots, lake.items.labels)

    def shares(self, chunk: Encoded) -> np.ndarray:
        """How much of each basket stays in the model."""
        held, shares = self.lots.of_rows(self.baskets), np.ones(chunk.rows.size)
        lots = Lots(self.lots.of_items[positions(chunk.items.labels, self.labels)]).of_rows(chunk.rows)
        rows = np.flatnonzero(lots <= held[-1])
        places = np.searchsorted(held, lots[rows])
        shares[rows] -= (held[places] == lots[rows]) / self.baskets.weights[places]
        return shares


def _chosen(lots: Lots, labels: pa.Array, below: int, chunk: Encoded) -> Rows:
    codes = positions(chunk.items.labels, labels)
    rows = chunk.rows.take(np.flatnonzero(Lots(lots.of_items[codes]).of_rows(chunk.rows) < below))
    return rows.recode(codes, min_length=2).merge_equal()
