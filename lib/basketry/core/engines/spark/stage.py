"""A DataFrame, and the Python that is still to be run over each of its partitions."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import itemgetter
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from basketry.core.engines.spark.actions import action
from basketry.core.engines.spark.cached import Cached
from basketry.core.engines.spark.cluster import Cluster
from basketry.core.engines.spark.packing import (
    COLUMNS,
    RESULT,
    SPLIT,
    STOPPED,
    Batches,
    pack,
    pack_keyed,
    unpack,
    unpack_keyed,
)
from basketry.core.engines.spark.versions import to_arrow
from basketry.core.model.run import Run

_FETCH_BYTES = 1 << 25


@dataclass(frozen=True, eq=False)
class Stage:
    """What `read` makes of each partition of `frame`. Functions are joined into `read`, and run in one Python pass."""

    cluster: Cluster
    frame: DataFrame
    read: Callable[[Batches], Iterable[Any]]
    held: tuple[Any, ...] = ()
    """What must live as long as the frame is used."""

    def then(self, function: Callable[[Iterator[Any]], Iterable[Any]]) -> Stage:
        return replace(self, read=partial(_then, self.read, function))

    def by_key(self, partitions: int) -> Stage:
        """These (key, chunk) pairs, shuffled so that those of one key are together, one after another."""
        shuffled = self._keyed().repartition(partitions, "key").sortWithinPartitions("key")
        return replace(self, frame=shuffled, read=unpack_keyed)

    def in_key_order(self) -> Iterator[tuple[int, Any]]:
        """These (key, chunk) pairs, streamed to the driver by ascending key."""
        return self._fetch(self._keyed().orderBy("key"))

    def rows(self, schema: Any) -> DataFrame:
        """These Arrow batches as an ordinary DataFrame."""
        frame = self.frame.mapInArrow(partial(_then, self.read, iter), schema)
        frame.__dict__["_basketry_held"] = self.held
        return frame

    def keep(self) -> Stage:
        if self.read is unpack and self.held:
            return self
        cached = Cached(self._packed())
        with action(self.cluster.session, "compute and keep"):
            cached.frame.count()
        return Stage(self.cluster, cached.frame, unpack, (cached, *self.held))

    def settle(self, run: Run) -> tuple[Stage, list[Any]]:
        """Compute these (RESULT, SPLIT or STOPPED, value) pairs, once. Returns the results, and the tasks split off."""
        cached = Cached(self._keyed(), repeatable=run.deadline is None)
        with action(self.cluster.session, "search"):
            notes = list(unpack_keyed(to_arrow(cached.frame.where(sf.col("key") != RESULT)).to_batches()))
        for cause in (note for tag, note in notes if tag == STOPPED):
            run.stop(cause)
        results = Stage(self.cluster, cached.frame.where(sf.col("key") == RESULT), unpack, (cached, *self.held))
        return results, [task for tag, note in notes if tag == SPLIT for task in note]

    def collect(self) -> list[Any]:
        with action(self.cluster.session, "collect"):
            return list(unpack(to_arrow(self._packed()).to_batches()))

    def __iter__(self) -> Iterator[Any]:
        kept = self.keep()
        with action(self.cluster.session, "measure"):
            size = kept.frame.select(sf.sum(sf.length("chunk"))).collect()[0][0] or 0
        if size <= _FETCH_BYTES:
            yield from kept.collect()
        else:  # The driver holds a partition at a time, so they must be small.
            yield from map(itemgetter(1), self._fetch(kept.frame.repartition(size // _FETCH_BYTES + 1)))

    def _keyed(self) -> DataFrame:
        return self.frame.mapInArrow(partial(_then, self.read, pack_keyed), COLUMNS)

    def _packed(self) -> DataFrame:
        return self.frame if self.read is unpack else self.frame.mapInArrow(partial(_then, self.read, pack), COLUMNS)

    def _fetch(self, frame: DataFrame) -> Iterator[tuple[int, Any]]:
        with action(self.cluster.session, "fetch"):
            yield from ((row.key, pickle.loads(row.chunk)) for row in frame.toLocalIterator())


def spread(cluster: Cluster, chunks: Sequence[Any]) -> Stage:
    """Chunks from the driver, dealt over partitions."""
    count = max(1, min(len(chunks), cluster.tasks))
    return Stage(cluster, cluster.session.range(0, count, 1, count), partial(_deal, chunks, count))


def union(stages: Sequence[Stage]) -> Stage:
    """The chunks of several stages that have been kept or settled."""
    frame = reduce(lambda a, b: a.union(b), (stage.frame for stage in stages))
    return Stage(stages[0].cluster, frame, unpack, tuple(held for stage in stages for held in stage.held))


def _deal(chunks: Sequence[Any], count: int, batches: Batches) -> Iterator[Any]:
    for batch in batches:
        for partition in batch["id"].to_pylist():
            yield from chunks[partition::count]


def _then(
    first: Callable[[Any], Iterable[Any]], second: Callable[[Iterator[Any]], Iterable[Any]], source: Any
) -> Iterator[Any]:
    yield from second(iter(first(source)))
