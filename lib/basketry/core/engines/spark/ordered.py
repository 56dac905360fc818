"""A search with `--limit`, whose rows must come in one order.

It is a sequence of parts, each of them one task on an executor. A part stops as soon as it has the rows that are still
wanted, and the next one starts only if it has too few.
"""

from __future__ import annotations

import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from basketry.core.engines.local.engine import on_driver
from basketry.core.engines.spark.cluster import Cluster
from basketry.core.engines.spark.packing import RESULT, SPLIT, STOPPED, Batches
from basketry.core.engines.spark.shuffle import Planner, each_key
from basketry.core.engines.spark.stage import Stage, spread
from basketry.core.model.engine import Chunks, Work, first_rows, in_order
from basketry.core.model.run import Run

T = TypeVar("T")
U = TypeVar("U")

_GROWTH = 4


class Part(NamedTuple):
    stage: Stage
    """Of one partition."""
    notes: Mapping[str, Callable[[Any], None]] = {}
    """What takes each kind of `_Aside` on the driver."""

    def tell(self, asides: Iterable[_Aside]) -> None:
        for name, chunk in asides:
            self.notes[name](chunk)


class _Aside(NamedTuple):
    """A diverted chunk. It travels among the others, unseen by the functions that they go through."""

    name: str
    chunk: Any


Parts = Callable[[], Iterable[Part | Chunks[Any]]]
"""Makes each part when it is reached. One that is no `Part` is computed on the driver."""


class Ordered(Chunks[T]):
    """The parts, and the same chunks as the driver computes them, for a reader there that may stop at any one."""

    def __init__(self, parts: Parts, for_driver: Chunks[T]) -> None:
        self._parts, self._for_driver = parts, for_driver

    @staticmethod
    def _of(parts: Parts, for_driver: Chunks[T], run: Run) -> Chunks[T]:
        return for_driver if run.serial else Ordered(parts, for_driver)

    @staticmethod
    def search(cluster: Cluster, work: Work, tasks: Sequence[Any], run: Run) -> Chunks[Any]:
        def parts() -> list[Part]:
            return [Part(spread(cluster, [tasks]).then(lambda own: in_order(work, next(own), run)))]

        return Ordered._of(parts, on_driver(lambda: in_order(work, tasks, run)), run)

    @staticmethod
    def by_key(pairs: Stage, plan: Planner, keys: int, run: Run) -> Chunks[Any]:
        """The results of each key's plan. Each part takes a few times as many keys as the one before."""

        def parts() -> Iterator[Part]:
            kept, wave = pairs.keep() if keys > _GROWTH else pairs, range(_GROWTH)
            while wave.start < keys:
                yield Part(kept.then(partial(_among, wave)).by_key(1).then(partial(each_key, plan, run)))
                wave = range(wave.stop, _GROWTH * wave.stop)

        return Ordered._of(parts, on_driver(lambda: each_key(plan, run, pairs.in_key_order())), run)

    @staticmethod
    def in_turn(sources: Sequence[Callable[[], Chunks[T]]], run: Run) -> Chunks[T]:
        def parts() -> Iterator[Part | Chunks[T]]:
            for source in sources:
                chunks = source()
                yield from chunks._parts() if isinstance(chunks, Ordered) else [chunks]

        return Ordered._of(parts, on_driver(lambda: (chunk for source in sources for chunk in source())), run)

    def map(self, function: Callable[[Iterator[T]], Iterable[U]]) -> Chunks[U]:
        def mapped(part: Part) -> Part:
            return part._replace(stage=part.stage.then(partial(_past_asides, function)))

        return self._changed(mapped, lambda chunks: chunks.map(function))

    def divert(self, kind: type[U], note: Callable[[U], None]) -> Chunks[Any]:
        name = uuid.uuid4().hex

        def diverted(part: Part) -> Part:
            return Part(part.stage.then(partial(_set_aside, kind, name)), {**part.notes, name: note})

        return self._changed(diverted, lambda chunks: chunks.divert(kind, note))

    def explore(self: Ordered[tuple[int, U]], plan: Planner, keys: int, run: Run, even: bool = False) -> Chunks[Any]:
        return self._for_driver.explore(plan, keys, run, even)

    def keep(self) -> Ordered[T]:
        kept = [_kept(part) if isinstance(part, Part) else part.keep() for part in self._parts()]
        return Ordered(lambda: kept, self._for_driver)

    def collect(self) -> list[T]:
        parts = (_kept(part).stage if isinstance(part, Part) else part for part in self._parts())
        return [chunk for part in parts for chunk in part.collect()]

    def __iter__(self) -> Iterator[T]:
        return iter(self._for_driver)

    def limited(self, run: Run) -> Iterator[Stage | list[Any]]:
        """The batches within the run's limit, computed and kept a part at a time."""
        left = run.limit or 0
        for part in self._parts():
            if isinstance(part, Part):
                read = partial(_first_rows, part.stage.read, left, run)
                rows, (*asides, (taken, cut)) = replace(part.stage, read=read).settle(run)
                part.tell(asides)
                yield rows
            else:
                batches = list(first_rows(left, cut := Run(), part))
                taken = sum(map(len, batches))
                yield batches
            left -= taken
            if cut.stopped_by:
                run.stop(cut.stopped_by)
            if cut.stopped_by or run.stopped_by == "timeout":
                return

    def _changed(self, there: Callable[[Part], Part], here: Callable[[Chunks[Any]], Chunks[Any]]) -> Ordered[Any]:
        def parts() -> Iterator[Part | Chunks[Any]]:
            return (there(part) if isinstance(part, Part) else here(part) for part in self._parts())

        return Ordered(parts, here(self._for_driver))


def _kept(part: Part) -> Part:
    stage = part.stage.keep()
    if not part.notes:
        return Part(stage)
    part.tell(stage.then(lambda chunks: (chunk for chunk in chunks if isinstance(chunk, _Aside))).collect())
    return Part(stage.then(lambda chunks: _without_asides(chunks, [])))


def _among(keys: range, pairs: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    return (pair for pair in pairs if pair[0] in keys)


def _set_aside(kind: type, name: str, chunks: Iterator[Any]) -> Iterator[Any]:
    return (_Aside(name, chunk) if isinstance(chunk, kind) else chunk for chunk in chunks)


def _without_asides(chunks: Iterator[Any], asides: list[_Aside]) -> Iterator[Any]:
    for chunk in chunks:
        if isinstance(chunk, _Aside):
            asides.append(chunk)
        else:
            yield chunk


def _past_asides(function: Callable[[Iterator[Any]], Iterable[Any]], chunks: Iterator[Any]) -> Iterator[Any]:
    asides: list[_Aside] = []
    for result in function(_without_asides(chunks, asides)):
        yield from asides
        asides.clear()
        yield result
    yield from asides


def _first_rows(
    read: Callable[[Batches], Iterable[Any]], most: int, run: Run, batches: Batches
) -> Iterator[tuple[int, Any]]:
    """The rows, and for the driver what was diverted, their number, and whether there were more."""
    asides: list[_Aside] = []
    taken, cut = 0, Run()
    for batch in first_rows(most, cut, _without_asides(iter(read(batches)), asides)):
        taken += len(batch)
        yield RESULT, batch
    deque(batches, maxlen=0)  # Spark ends a Python worker that leaves its input unread.
    yield SPLIT, [*asides, (taken, cut)]
    if not cut.stopped_by and run.out_of_time():
        yield STOPPED, run.stopped_by
