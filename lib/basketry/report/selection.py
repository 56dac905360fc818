"""The best rows of a table of any size: of the whole, and of each product. Rows stream through, and few are held.

A row's depth is its best place in any ranking, counted from 0. So the rows of depth under d hold each product's d best.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.model.ordering import Order

KEY = "key"
"""The column of a hash of each row's products. It breaks ties, so the order of a table's files does not matter."""
DEEPEST = 50

_WAITING_BYTES = 1 << 24


class Ranking(NamedTuple):
    order: Order
    within: tuple[str, ...] = ()
    """Rows compete apart for each product or number in these columns. Without any, they all compete."""
    rows: int = 1
    """How many places make one step of depth."""
    least: int = 1


class Selection:
    """The depth is halved whenever more than `most` rows would be held."""

    def __init__(self, rankings: Sequence[Ranking], most: int) -> None:
        self.depth, self._rankings, self._most = DEEPEST, rankings, most
        self._held: list[pa.RecordBatch] = []
        self._depths = np.empty(0, np.int64)
        self._waiting = 0
        self._bars = [np.empty(0) for _ in rankings]
        """For each ranking and each of its contests, the score that a row must reach to have a chance."""

    def add(self, batch: pa.RecordBatch) -> None:
        hopeful = np.zeros(len(batch), bool)
        for ranking, bars in zip(self._rankings, self._bars, strict=True):
            rows, contests = entries(batch, ranking.within, ranking.least)
            bar = np.append(bars, np.inf)[np.minimum(contests, len(bars))]
            hopeful[rows[_score(batch, ranking.order[0])[rows] <= bar]] = True
        self._held.append(batch.take(np.flatnonzero(hopeful)))
        self._waiting += self._held[-1].nbytes
        if self._waiting > max(_WAITING_BYTES, self._held[0].nbytes):
            self._settle()

    def rows(self) -> tuple[pa.RecordBatch, np.ndarray]:
        """The rows that are held, in no set order, and their depths. A batch must have been added."""
        if self._waiting:
            self._settle()
        return self._held[0], self._depths

    def _settle(self) -> None:
        batch = pa.concat_batches(self._held)
        depths = np.full(len(batch), self.depth)
        sorted_by: dict[Order, np.ndarray] = {}
        for number, ranking in enumerate(self._rankings):
            rows, contests, places = self._contest(batch, ranking, sorted_by)
            np.minimum.at(depths, rows, places // ranking.rows)
            last = places == self.depth * ranking.rows - 1
            self._bars[number] = np.full(contests.max(initial=0) + 1, np.inf)
            self._bars[number][contests[last]] = _score(batch, ranking.order[0])[rows[last]]
        while self.depth > 1 and np.count_nonzero(depths < self.depth) > self._most:
            self.depth //= 2
        kept = np.flatnonzero(depths < self.depth)
        self._held, self._depths, self._waiting = [batch.take(kept)], depths[kept], 0

    def _contest(
        self, batch: pa.RecordBatch, ranking: Ranking, sorted_by: dict[Order, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each entry's row, its contest and its place there."""
        if not ranking.within:
            rows = best(batch, ranking.order, self.depth * ranking.rows)
            return rows, np.zeros(len(rows), np.int64), np.arange(len(rows))
        if ranking.order not in sorted_by:
            sorted_by[ranking.order] = best(batch, ranking.order, len(batch))
        in_order, standing = sorted_by[ranking.order], np.empty(len(batch), np.int64)
        standing[in_order] = np.arange(len(batch))
        rows, contests = entries(batch, ranking.within, ranking.least)
        contests, standing = np.divmod(np.sort(contests * len(batch) + standing[rows]), max(len(batch), 1))
        sizes = np.bincount(contests)
        return in_order[standing], contests, np.arange(len(contests)) - (np.cumsum(sizes) - sizes)[contests]


def entries(batch: pa.RecordBatch, columns: Sequence[str], least: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """For each product or number in the columns, its row and itself. Lists shorter than `least` are passed over."""
    every = np.arange(len(batch))
    rows, values = ([every], [np.zeros(len(batch))]) if not columns else ([], [])
    for column in map(batch.column, columns):
        listed = pa.types.is_list(column.type)
        offsets, own = schemas.flat(column) if listed else (np.arange(len(batch) + 1), schemas.numbers(column))
        lengths = np.diff(offsets)
        counts = np.repeat(lengths >= least, lengths) if least > 1 else slice(None)
        rows.append(np.repeat(every, lengths)[counts])
        values.append(own[counts])
    return np.concatenate(rows), np.concatenate(values).astype(np.int64)


def best(batch: pa.RecordBatch, order: Order, most: int) -> np.ndarray:
    """The places of the best rows, best first."""
    scores, rows = [_score(batch, key) for key in order], np.arange(len(batch))
    if most < len(batch):
        rows = np.flatnonzero(scores[0] <= np.partition(scores[0], most - 1)[most - 1])
    keys = [schemas.numbers(batch[KEY]), *reversed(scores)]
    return rows[np.lexsort([key[rows] for key in keys])[:most]]


def _score(batch: pa.RecordBatch, key: tuple[str, str]) -> np.ndarray:
    """Less is better, and an undefined measure is the worst."""
    values = schemas.numbers(batch[key[0]])
    return np.where(np.isnan(values), np.inf, values if key[1] == "ascending" else -values)
