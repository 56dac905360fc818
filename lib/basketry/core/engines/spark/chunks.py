"""Chunks on Spark: pickles in a binary column, which the JVM moves and caches without looking inside."""

from __future__ import annotations

import pickle
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

import pyarrow as pa
from pyspark import StorageLevel, cloudpickle
from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from basketry.core.engines.local.engine import on_driver
from basketry.core.engines.spark.errors import translated
from basketry.core.model.engine import Chunks, Plan, Split, Work, in_order
from basketry.core.model.run import Run

T = TypeVar("T")
U = TypeVar("U")
Batches = Iterator[pa.RecordBatch]

_COLUMNS = "key long, chunk binary"
_RESULT, _SPLIT, _STOPPED = range(3)
_FETCH_BYTES = 1 << 25
_PAUSES_BEFORE_SPLIT = 64
_TASKS_PER_WORKER = 3


class Cached:
    """A DataFrame that stays persisted while this object lives."""

    def __init__(self, frame: DataFrame, repeatable: bool = True) -> None:
        # Spark shares a cache between equal plans, even if their files have changed since. This makes the plan unique.
        frame = frame.where(sf.lit(uuid.uuid4().hex).isNotNull())
        # What Spark could not compute the same way twice must fail when it is lost, not come back different.
        level = StorageLevel.DISK_ONLY  # Spark underestimates large binary rows, and overflows its heap with them.
        self.frame = frame.persist(level) if repeatable else frame.localCheckpoint(eager=False, storageLevel=level)
        weakref.finalize(self, _release, self.frame).atexit = False


class SparkChunks(Chunks[T]):
    """What `read` makes of each partition of `frame`. Maps are joined into `read`, and run in one Python pass."""

    def __init__(
        self, frame: DataFrame, read: Callable[[Batches], Iterable[T]], workers: int, held: tuple[Cached, ...] = ()
    ) -> None:
        self._frame, self._read, self._workers, self._held = frame, read, workers, held

    def map(self, function: Callable[[Iterator[T]], Iterable[U]]) -> Chunks[U]:
        return SparkChunks(self._frame, partial(_then, self._read, function), self._workers, self._held)

    def explore(self: SparkChunks[tuple[int, U]], plan: Callable[[int, Iterator[U]], Plan], run: Run) -> Chunks[Any]:
        keyed = self._frame.mapInArrow(partial(_then, self._read, _pack), _COLUMNS)
        if run.in_order:
            ordered = SparkChunks(keyed.orderBy("key"), _unpack, self._workers, self._held)
            return on_driver(lambda: _explore(plan, run, ordered._fetch(ordered._frame)))
        shuffled = keyed.repartition(_TASKS_PER_WORKER * self._workers, "key")
        groups = SparkChunks(shuffled.sortWithinPartitions("key"), _unpack_keyed, self._workers, self._held)
        if run.deadline is None:
            return groups.map(partial(_explore, plan, run))
        return _results([groups._settle(partial(_explore_in_time, plan, run), run)[0]], self._workers, self._held)

    def keep(self) -> Chunks[T]:
        if self._read is _unpack and self._held:
            return self
        cached = Cached(self._packed())
        with translated():
            cached.frame.count()
        return SparkChunks(cached.frame, _unpack, self._workers, (cached, *self._held))

    def collect(self) -> list[T]:
        with translated():
            return list(_unpack(self._packed().toArrow().to_batches()))

    def __iter__(self) -> Iterator[T]:
        kept: Any = self.keep()
        with translated():
            size = kept._frame.select(sf.sum(sf.length("chunk"))).first()[0] or 0
        if size <= _FETCH_BYTES:
            yield from kept.collect()
        else:  # The driver holds a partition at a time, so they must be small.
            yield from map(itemgetter(1), self._fetch(kept._frame.repartition(size // _FETCH_BYTES + 1)))

    def rows(self: SparkChunks[pa.RecordBatch], schema: Any) -> DataFrame:
        """Arrow batches as an ordinary DataFrame."""
        frame = self._frame.mapInArrow(partial(_then, self._read, iter), schema)
        frame.__dict__["_basketry_held"] = self._held
        return frame

    def _packed(self) -> DataFrame:
        if self._read is _unpack:
            return self._frame
        return self._frame.mapInArrow(partial(_then, self._read, _pack_results), _COLUMNS)

    @staticmethod
    def _fetch(frame: DataFrame) -> Iterator[tuple[int, Any]]:
        with translated():
            yield from ((row.key, pickle.loads(row.chunk)) for row in frame.toLocalIterator())

    def _settle(self, events: Callable[[Iterator[T]], Iterator[tuple[int, Any]]], run: Run) -> tuple[Cached, list[Any]]:
        """Compute and cache tagged events. Returns them, and the tasks that were split off."""
        tagged = partial(_then, partial(_then, self._read, events), _pack)
        cached = Cached(self._frame.mapInArrow(tagged, _COLUMNS), repeatable=run.deadline is None)
        with translated():
            notes = list(_unpack_keyed(cached.frame.where(sf.col("key") != _RESULT).toArrow().to_batches()))
        for cause in (note for tag, note in notes if tag == _STOPPED):
            run.stop(cause)
        return cached, [task for tag, note in notes if tag == _SPLIT for task in note]


def spread(session: Any, chunks: Sequence[T], workers: int) -> SparkChunks[T]:
    count = max(1, min(len(chunks), _TASKS_PER_WORKER * workers))
    return SparkChunks(session.range(0, count, 1, count), partial(_deal, chunks, count), workers)


def union(session: Any, sources: Sequence[Callable[[], Chunks[T]]], workers: int) -> SparkChunks[T]:
    kept: list[Any] = []
    for source in sources:
        chunks = source()
        kept.append((chunks if isinstance(chunks, SparkChunks) else spread(session, list(chunks), workers)).keep())
    frame = reduce(lambda a, b: a.union(b), (chunks._frame for chunks in kept))
    return SparkChunks(frame, _unpack, workers, tuple(cached for chunks in kept for cached in chunks._held))


def run_in_rounds(session: Any, work: Work, tasks: Sequence[Any], workers: int, run: Run) -> Chunks[Any]:
    """Run the tasks as one stage. Those that prove long split, and what they give away is the next stage."""
    rounds: list[Cached] = []
    done = 0
    while not rounds or (tasks and not run.out_of_time()):
        patience = _PAUSES_BEFORE_SPLIT << min(len(rounds), 4)
        done += len(tasks)
        cached, tasks = spread(session, tasks, workers)._settle(partial(_do_tasks, work, patience, run), run)
        rounds.append(cached)
        if run.progress:
            run.progress(done, done + len(tasks))
    return _results(rounds, workers, ())


def _results(rounds: list[Cached], workers: int, held: tuple[Cached, ...]) -> Chunks[Any]:
    frame = reduce(lambda a, b: a.union(b), (cached.frame for cached in rounds)).where(sf.col("key") == _RESULT)
    return SparkChunks(frame, _unpack, workers, (*rounds, *held))


def _do_tasks(work: Work, patience: int, run: Run, tasks: Iterator[Any]) -> Iterator[tuple[int, Any]]:
    """A task splits after a number of pauses, not of seconds, so that Spark's retry of it splits the same way."""
    for task in tasks:
        if run.out_of_time():
            break
        pauses = 0
        for event in work(task, lambda: pauses >= patience):  # noqa: B023
            pauses += 1  # noqa: SIM113
            if event is not None:
                yield (_SPLIT, event.tasks) if isinstance(event, Split) else (_RESULT, event)
            if run.out_of_time():
                break
    if run.stopped_by:
        yield _STOPPED, run.stopped_by


def _explore(plan: Callable[[int, Iterator[Any]], Plan], run: Run, pairs: Iterator[tuple[int, Any]]) -> Iterator[Any]:
    for key, group in groupby(pairs, itemgetter(0)):
        if run.out_of_time():
            return
        yield from in_order(*plan(key, map(itemgetter(1), group)), run)


def _explore_in_time(plan: Any, run: Run, pairs: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    yield from ((_RESULT, result) for result in _explore(plan, run, pairs))
    if run.out_of_time():
        yield _STOPPED, run.stopped_by


def _deal(chunks: Sequence[T], count: int, batches: Batches) -> Iterator[T]:
    for batch in batches:
        for partition in batch["id"].to_pylist():
            yield from chunks[partition::count]


def _then(
    first: Callable[[Any], Iterable[T]], second: Callable[[Iterator[T]], Iterable[U]], source: Any
) -> Iterator[U]:
    yield from second(iter(first(source)))


def _pack(pairs: Iterable[tuple[int, Any]]) -> Batches:
    for key, chunk in pairs:
        blob = pa.array([cloudpickle.dumps(chunk, protocol=5)], pa.binary())
        yield pa.record_batch([pa.array([key], pa.int64()), blob], ["key", "chunk"])


def _pack_results(chunks: Iterable[Any]) -> Batches:
    return _pack((_RESULT, chunk) for chunk in chunks)


def _unpack_keyed(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
    for batch in batches:
        for key, blob in zip(batch["key"].to_pylist(), batch["chunk"], strict=True):
            yield key, pickle.loads(blob.as_buffer())


def _unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return map(itemgetter(1), _unpack_keyed(batches))


def _release(frame: DataFrame) -> None:
    with suppress(Exception):  # The session may have been stopped.
        frame.unpersist()
