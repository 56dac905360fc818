"""Sending each basket to its items, for baskets that do not fit in a worker.

The pair matrix tells how large each prefix's baskets are, and which items it can do without. Prefixes travel in
buckets of about equal size. What form the baskets have, and how they are mined, is the caller's business.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.mining.pair_matrix.counting import pair_matrix
from basketry.core.mining.prefixes import Family, Layout, Partners
from basketry.core.model.balance import cut
from basketry.core.model.engine import Chunks, Engine, Plan
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run

_SMALLEST_BUCKET = 1 << 16
_MANY_UNITS = 256


class Baskets(Protocol):
    @property
    def nbytes(self) -> int: ...


T = TypeVar("T")
B = TypeVar("B", bound=Baskets)


def partners_in(lake: Lake, codes: np.ndarray, min_count: int, run: Run) -> Partners:
    """Rank `k` is the item `codes[k]`. A timeout leaves them incomplete."""
    return Partners.of(pair_matrix(lake, codes, min_count, run), lake.items.counts[codes])


def unmerged_bytes(lake: Lake, partners: Partners, entry_bytes: int) -> np.ndarray:
    """About what each prefix's baskets take."""
    return partners.entries() * (entry_bytes * lake.tally["rows"] / max(lake.total, 1))


@dataclass(frozen=True)
class Shuffle(Generic[T, B]):
    project: Callable[[Layout, Iterator[T]], Iterable[tuple[int, B]]]
    """Gives each bucket what it needs of a partition's baskets."""
    plan: Callable[[Layout, int, list[B]], Plan]
    """The work on a bucket's units."""
    merge: Callable[[list[B]], B] | None = None
    """Joins chunks into one that is smaller than they are together."""
    unit_bytes: int = 1 << 15
    """Starting on a unit takes as long as mining so many bytes."""

    def explore(
        self, engine: Engine, partners: Rows, families: Sequence[Family], chunks: Chunks[T], run: Run
    ) -> Chunks[Any]:
        """What the plans' tasks yield."""
        sizes = np.concatenate([np.empty(0), *(family.sizes for family in families)])
        if run.stopped_by or not len(sizes):
            return engine.of([])
        bucket_bytes = max(engine.memory // 8, _SMALLEST_BUCKET)
        costs = sizes + min(self.unit_bytes, bucket_bytes // _MANY_UNITS)
        buckets = cut(costs, max(2 * engine.workers, int(costs.sum()) // bucket_bytes))
        layout = Layout.of(partners, families, buckets)
        scattered = chunks.map(partial(self._scatter, layout, run))
        return scattered.explore(partial(self._plan, layout, Room.of_task(engine)), len(buckets), run)

    def _scatter(self, layout: Layout, run: Run, chunks: Iterator[T]) -> Iterator[tuple[int, B]]:
        for keyed in self.project(layout, chunks):
            if run.out_of_time():  # Then no bucket is mined either, so no partial count passes for a whole one.
                return
            yield keyed

    def _plan(self, layout: Layout, room: Room, key: int, chunks: Iterator[B]) -> Plan:
        held: list[B] = []
        size, merged_at = 0, room.size // 3
        for chunk in chunks:
            held.append(chunk)
            size += chunk.nbytes
            if self.merge and size > merged_at:
                held = [self.merge(held)]
                size = held[0].nbytes
                merged_at = max(merged_at, 3 * size // 2)
            if size > room.size:
                needed = size + sum(later.nbytes for later in chunks)
                room.require(needed, "the baskets of one item", "raise the threshold, or --exclude the commonest items")
        return self.plan(layout, key, held)
