"""A DataFrame, and the Python that is still to be run over each of its partitions."""

from __future__ import annotations

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from basketry.core.engines.spark.actions import action
from basketry.core.engines.spark.cached import cache
from basketry.core.engines.spark.cluster import Cluster
from basketry.core.engines.spark.packing import (
    ASIDE,
    COLUMNS,
    RESULT,
    SIZE,
    SPLIT,
    STOPPED,
    Batches,
    pack,
    pack_keyed,
    pack_measured,
    pickled,
    pickles,
    unpack,
    unpack_keyed,
)
from basketry.core.engines.spark.relay import Hand, opened, streamed
from basketry.core.engines.spark.shipping import ship
from basketry.core.engines.spark.versions import to_arrow
from basketry.core.model.run import Run

_FETCH_BYTES = 1 << 25
_EARLY_BYTES = 1 << 17
_LEAST_PARTITION = 1 << 20

Notes = dict[int, list[Any]]
"""What the tasks told the driver, by key."""


@dataclass(frozen=True, eq=False)
class Stage:
    """What `read` makes of each partition of `frame`. Functions are joined into `read`, and run in one Python pass."""

    cluster: Cluster
    frame: DataFrame
    read: Callable[[Batches], Iterable[Any]]
    held: tuple[Any, ...] = ()
    """What must live as long as the frame is used."""
    stored: int | None = None
    """The bytes of the chunks, if they have been computed and stored."""
    steps: tuple[str, ...] = ()
    """What the functions in `read` are called, for Spark's UI."""

    def then(self, function: Callable[[Iterator[Any]], Iterable[Any]]) -> Stage:
        return replace(self, read=partial(_then, self.read, function), stored=None)

    def by_key(self, partitions: int) -> Stage:
        """These (key, chunk) pairs, shuffled so that those of one key are together, one after another."""
        keyed = self._run(pack_keyed)
        shuffled = _numbered(keyed.frame).repartition(partitions, "key").sortWithinPartitions("key", "row")
        return replace(keyed, frame=shuffled, read=unpack_keyed)

    def in_key_order(self) -> Iterator[tuple[int, Any]]:
        """These (key, chunk) pairs, streamed to the driver by ascending key."""
        keyed = self._run(pack_keyed)
        ordered = _numbered(keyed.frame).repartitionByRange("key").sortWithinPartitions("key", "row")
        yield from unpack_keyed(keyed._fetch(ordered))

    def rows(self, schema: Any) -> DataFrame:
        """These Arrow batches as an ordinary DataFrame."""
        stage = self._run(iter, schema)
        stage.frame.__dict__["_basketry_held"] = stage.held
        return stage.frame

    def keep(self, needed: bool = True) -> Stage:
        """Unless that is `needed`, the chunks are not kept where they would have to pass through the driver."""
        if self.stored is not None:
            return self
        measured = self.then(_results)._measured()
        if found := measured._cached("keep") or (needed and measured._relayed("keep")):
            return found[0]
        return self

    def set_aside(self, kind: type, again: Callable[[], Stage] | None) -> tuple[list[Any], Stage]:
        """Like that of `Chunks`, in one job."""
        measured = self.then(partial(_sorted_out, kind))._measured()
        others, notes = measured._cached("keep") or (
            (again(), measured._notes(measured.frame, "read")) if again else measured._relayed("keep")
        )
        return notes[ASIDE], others

    def settle(self, run: Run) -> tuple[Stage, list[Any]]:
        """Compute these (RESULT, SPLIT or STOPPED, value) pairs, once. Returns the results, and the tasks split off."""
        measured = self._measured()
        results, notes = measured._cached("search", repeatable=run.deadline is None) or measured._relayed("search")
        for cause in notes[STOPPED]:
            run.stop(cause)
        return results, [task for tasks in notes[SPLIT] for task in tasks]

    def collect(self) -> list[Any]:
        packed = self._packed()
        with self._action("collect"):
            return list(unpack(to_arrow(packed.frame).to_batches()))

    def __iter__(self) -> Iterator[Any]:
        rest = self
        if self.stored is None:
            measured = self.then(_results)._measured(early=_EARLY_BYTES)
            if not (found := measured._cached("collect")):
                yield from (chunk for key, chunk in unpack_keyed(measured._fetch(measured.frame)) if key != SIZE)
                return
            rest, notes = found
            yield from notes.pop(ASIDE, ())
        if rest.stored and rest.stored > _FETCH_BYTES:  # The driver holds a partition at a time, so they must be small.
            rows, last_of_chunk = _numbered(rest._packed().frame), sf.col("row") + sf.col("left")
            parts = rows.repartitionByRange(rest.stored // _FETCH_BYTES + 1, last_of_chunk).sortWithinPartitions("row")
            yield from unpack(rest._fetch(parts))
        elif rest.stored:
            yield from rest.collect()

    def _measured(self, early: int = 0) -> Stage:
        return self._run(partial(pack_measured, early))

    def _cached(self, name: str, repeatable: bool = True) -> tuple[Stage, Notes] | None:
        """Of a measured stage, store the results on the executors and fetch the rest. None if that is forbidden."""
        if not (cached := cache(self.frame, repeatable)):
            return None
        notes, results = self._notes(cached.frame, name), cached.frame.where(sf.col("key") == RESULT)
        size = sum(notes[SIZE])
        if (partitions := size // _LEAST_PARTITION + 1) < len(notes[SIZE]):
            results = results.coalesce(partitions)
        return Stage(self.cluster, results, unpack, (cached, *self.held), size), notes

    def _relayed(self, name: str) -> tuple[Stage, Notes]:
        """Like `_cached`, by way of the driver. No earlier stage is computed again for these results."""
        session = self.cluster.session
        hands = [Hand(session)]
        notes: Notes = defaultdict(list)
        for key, stream in pickles(self._fetch(self.frame, name)):
            if key == RESULT:
                hands[-1].add(stream.read())
            else:
                notes[key].append(pickle.load(stream))
            if key == SIZE and hands[-1].size >= _LEAST_PARTITION:
                hands[-1].parcels()
                hands.append(Hand(session))
        return replace(_of_hands(self.cluster, hands), stored=sum(notes[SIZE])), notes

    def _notes(self, frame: DataFrame, name: str) -> Notes:
        notes: Notes = defaultdict(list)
        with self._action(name):
            for key, note in unpack_keyed(to_arrow(frame.where(sf.col("key") != RESULT)).to_batches()):
                notes[key].append(note)
        return notes

    def _run(self, finish: Callable[[Iterator[Any]], Iterable[Any]], schema: Any = COLUMNS) -> Stage:
        """With the Python in the frame. `finish` makes Arrow batches of the chunks."""
        function = ship(self.cluster.session, partial(_then, self.read, finish))
        frame = self.frame.mapInArrow(function, schema)
        return Stage(self.cluster, frame, unpack, (function, *self.held), steps=self.steps)

    def _packed(self) -> Stage:
        return self if self.read is unpack else self._run(pack)

    def _fetch(self, frame: DataFrame, name: str = "fetch") -> Batches:
        with self._action(name):
            yield from streamed(frame)

    def _action(self, name: str) -> AbstractContextManager[None]:
        return action(self.cluster.session, ", ".join((*self.steps, name)))


def spread(cluster: Cluster, chunks: Sequence[Any], partitions: int | None = None) -> Stage:
    """Chunks from the driver, dealt over partitions. They may share arrays, since every task is given them all."""
    count = max(1, min(len(chunks), partitions or cluster.tasks))
    return Stage(cluster, cluster.session.range(0, count, 1, count), partial(_deal, chunks, count))


def scatter(cluster: Cluster, chunks: Sequence[Any], partitions: int) -> Stage:
    """Like `spread`, for chunks that may be large. A task opens only its own."""
    hands = [Hand(cluster.session) for _ in range(min(len(chunks), partitions))]
    for first, hand in enumerate(hands):
        for chunk in chunks[first :: len(hands)]:
            hand.add(pickled(chunk))
        hand.parcels()
    return _of_hands(cluster, hands)


def union(stages: Sequence[Stage]) -> Stage:
    """The chunks of several stages, one after another. The plan is a shallow tree, as Connect limits its depth."""
    if len(stages) == 1:
        return stages[0]
    halves = union(stages[: len(stages) // 2]), union(stages[len(stages) // 2 :])
    a, b = (half._packed() for half in halves)
    sizes = [half.stored for half in halves if half.stored is not None]
    return Stage(a.cluster, a.frame.union(b.frame), unpack, a.held + b.held, sum(sizes) if len(sizes) == 2 else None)


def _of_hands(cluster: Cluster, hands: list[Hand]) -> Stage:
    filled = [hand.parcels() for hand in hands if hand.size]
    return spread(cluster, filled, len(filled)).then(opened)


def _numbered(frame: DataFrame) -> DataFrame:
    """Sorting by `row` brings the pieces of each chunk together again."""
    return frame.withColumn("row", sf.monotonically_increasing_id())


def _results(chunks: Iterator[Any]) -> Iterator[tuple[int, Any]]:
    return ((RESULT, chunk) for chunk in chunks)


def _sorted_out(kind: type, chunks: Iterator[Any]) -> Iterator[tuple[int, Any]]:
    return ((ASIDE if isinstance(chunk, kind) else RESULT, chunk) for chunk in chunks)


def _deal(chunks: Sequence[Any], count: int, batches: Batches) -> Iterator[Any]:
    for batch in batches:
        for partition in batch["id"].to_pylist():
            yield from chunks[partition::count]


def _then(
    first: Callable[[Any], Iterable[Any]], second: Callable[[Iterator[Any]], Iterable[Any]], source: Any
) -> Iterator[Any]:
    yield from second(iter(first(source)))
