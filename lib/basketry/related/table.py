"""The rows of `related`, as arrays."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.model.engine import Engine
from basketry.core.model.rows import Rows
from basketry.related.companions import Companions
from basketry.related.heaps import Ranked

_ROW_BYTES = 100
"""With its place in a heap, and the copies that put the rows in order."""


class Table(NamedTuple):
    """By item, and then best first. Items are the lake's codes."""

    items: np.ndarray
    related: np.ndarray
    scores: np.ndarray
    counts: np.ndarray

    @staticmethod
    def empty() -> Table:
        return Table(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0), np.empty(0, np.int64))

    @staticmethod
    def of(best: Ranked, codes: np.ndarray) -> Table:
        """From a heap for each of `codes`, with the keys as scores and the notes as counts."""
        order = np.argsort(codes)
        rows = Rows.of(best.offsets, np.arange(len(best.keys), dtype=np.int32)).take(order)
        places = rows.items.astype(np.intp)
        return Table(
            np.repeat(codes[order], rows.lengths()),
            *(own.take(places) for own in (best.partners, best.keys, best.notes)),
        )

    def take(self, rows: np.ndarray) -> Table:
        return Table(*(column[rows] for column in self))

    def ranks(self) -> np.ndarray:
        firsts = np.append(0, np.flatnonzero(self.items[1:] != self.items[:-1]) + 1).astype(np.int32)
        places = np.arange(1, len(self.items) + 1, dtype=np.int32)
        return places - np.repeat(firsts, np.diff(firsts, append=len(self.items)))

    def companions(self, width: int) -> Companions:
        return Companions.of(self.items, self.related, self.scores, width)


def require_room(engine: Engine, rows: int) -> None:
    Room.of(engine).require(_ROW_BYTES * rows, f"up to {rows:,} companions", "lower -k")
