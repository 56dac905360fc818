"""What an engine does. Algorithms see nothing else of it, and it knows nothing of them.

Functions given to an engine may run in other processes: bind their arrays with `functools.partial`, and treat
those as read-only. Work may be repeated after a failure, so it has no side effects that matter.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from basketry.core.model.run import Run

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Split:
    """Yielded by a task to hand part of its work to other workers."""

    tasks: Sequence[Any]


Work = Callable[[Any, Callable[[], bool]], Iterator[Any]]
"""`work(task, should_split)` is a generator that does one task.

It yields results, and None where it has none, at least every 0.1 s: those pauses give streaming, timeouts and
Ctrl-C. When `should_split()` is true at a pause, it may yield a `Split` with work that it will not do itself.
"""

Plan = tuple[Work, Sequence[Any]]
"""Some work, and its tasks in the order in which to start them."""


def never() -> bool:
    return False


def in_order(work: Work, tasks: Iterable[Any], run: Run) -> Iterator[Any]:
    """Do the tasks one after another in this thread, and yield their results."""
    for task in tasks:
        if run.out_of_time():
            return
        for event in work(task, never):
            if isinstance(event, Split):
                yield from in_order(work, event.tasks, run)
            elif event is not None:
                yield event
            if run.out_of_time():
                return


class _Begun(NamedTuple):
    """What is left of a nested task."""

    work: Work
    tasks: Sequence[Any]


def nested(plan: Callable[[Any], Plan]) -> Work:
    """Work for whose task `plan` gives the real work. It can split between the tasks of that, or in one."""

    def work(task: Any, should_split: Callable[[], bool]) -> Iterator[Any]:
        inner, tasks = task if isinstance(task, _Begun) else plan(task)
        while len(tasks):
            if len(tasks) > 1 and should_split():
                yield Split([_Begun(inner, tasks[len(tasks) // 2 :])])
                tasks = tasks[: len(tasks) // 2]
            for event in inner(tasks[0], should_split):
                yield Split([_Begun(inner, [part]) for part in event.tasks]) if isinstance(event, Split) else event
            tasks = tasks[1:]
            yield None

    return work


def first_rows(most: int, run: Run, batches: Iterable[Any]) -> Iterator[Any]:
    """The first rows of some Arrow batches. A result with exactly as many as its limit is not stopped."""
    for batch in batches:
        yield batch.slice(0, min(most, len(batch)))
        most -= len(batch)
        if most < 0:
            run.stop("limit")
            return


class Chunks(ABC, Generic[T]):
    """A lazy collection of large picklable chunks, such as Arrow batches, spread over partitions in no set order."""

    on_driver = False
    """Whether the chunks are one partition, in order, in this process."""

    @abstractmethod
    def map(self, function: Callable[[Iterator[T]], Iterable[U]]) -> Chunks[U]:
        """Call a function once for each partition."""

    def each(self, function: Callable[[T], U]) -> Chunks[U]:
        """Call a function on each chunk."""
        return self.map(lambda chunks: map(function, chunks))

    @abstractmethod
    def explore(
        self: Chunks[tuple[int, U]], plan: Callable[[int, Iterator[U]], Plan], keys: int, run: Run, even: bool = False
    ) -> Chunks[Any]:
        """Bring (key, chunk) pairs together by key, and do the work that `plan(key, chunks)` gives for each key.

        The keys are below `keys`, and should cost about the same. If they are sure to, they are `even`, and an engine
        need not split them. If not, a plan's work may be pickled with some of its tasks, so it should hold little.
        If the run is `in_order`, the keys are taken in ascending order, one at a time.
        """

    def group(
        self: Chunks[tuple[int, U]], function: Callable[[int, Iterator[U]], Iterable[Any]], keys: int
    ) -> Chunks[Any]:
        """Bring (key, chunk) pairs together by key, and yield from `function(key, chunks)` for each key."""

        def plan(key: int, chunks: Iterator[U]) -> Plan:
            return lambda _task, _split: iter(function(key, chunks)), [key]

        return self.explore(plan, keys, Run(), even=True)

    def set_aside(self, kind: type[U], again: Callable[[], Chunks[Any]] | None = None) -> tuple[list[U], Chunks[Any]]:
        """Compute the chunks now. Returns those of one type, on the driver, and the others, which are kept.

        An engine that may keep nothing reads those of `again` instead each time. They must hold the same data.
        """
        kept = self.keep()
        chosen = kept.map(lambda chunks: [chunk for chunk in chunks if isinstance(chunk, kind)]).collect()
        return chosen, kept.map(lambda chunks: (chunk for chunk in chunks if not isinstance(chunk, kind)))

    def divert(self, kind: type[U], note: Callable[[U], None]) -> Chunks[Any]:
        """Without the chunks of one type. Those go to `note` on the driver, by the time the others have been read."""
        diverted, others = self.set_aside(kind)
        for chunk in diverted:
            note(chunk)
        return others

    @abstractmethod
    def keep(self) -> Chunks[T]:
        """Compute the chunks now and store them, on disk if need be, until the returned object is dropped."""

    def keep_for_copying(self) -> Chunks[T]:
        """Like `keep`, for chunks on which later passes do so little that a few megabytes are not worth sharing out."""
        return self.keep()

    @abstractmethod
    def __iter__(self) -> Iterator[T]:
        """Stream the chunks to the driver, in bounded memory."""

    def collect(self) -> list[T]:
        """All the chunks, on the driver."""
        return list(self)


class Engine(ABC):
    """Runs functions over partitions and tasks."""

    name: str
    workers: int
    """How many tasks should be able to run at once."""
    memory_limit: int
    """The bytes of `--memory`, or its default."""
    memory: int
    """Bytes that one running task may use for itself."""
    shared_memory: int
    """Bytes of arrays that the driver may gather and share with every task."""
    streams = False
    """Whether a search hands over its chunks as it finds them, so that their reader can stop it."""
    commits_at_once = 1
    """How many results are worth writing side by side."""

    @property
    def processes(self) -> int:
        """How many copies it takes for every worker to have something."""
        return self.workers

    def expect(self, nbytes: int) -> None:  # noqa: B027
        """Told the size of an input, which `workers` may follow."""

    @abstractmethod
    def spread(self, chunks: Sequence[T]) -> Chunks[T]:
        """Deal chunks from the driver over partitions, which may be the more, the more `nbytes` they have."""

    def of(self, chunks: Iterable[T]) -> Chunks[T]:
        """Chunks that the driver has computed. They stay there, in order."""
        return self.stream(list(chunks).__iter__, in_order=True)

    @abstractmethod
    def stream(self, source: Callable[[], Iterable[T]], in_order: bool) -> Chunks[T]:
        """Chunks that the driver computes when asked. Unless they must stay in order, its threads may share them."""

    @abstractmethod
    def run(self, work: Work, tasks: Sequence[Any], run: Run) -> Chunks[Any]:
        """The results of all tasks, and of those split from them, until the run's deadline."""

    def search(self, work: Work, tasks: Sequence[Any], run: Run) -> Chunks[Any]:
        """Like `run`, for a result's rows. With a limit it does the tasks in order, so that the same rows come first.

        The rows of the tasks, end to end, must then not depend on the number of workers.
        """
        return self.stream(lambda: in_order(work, tasks, run), True) if run.in_order else self.run(work, tasks, run)

    @abstractmethod
    def concat(self, sources: Sequence[Callable[[], Chunks[T]]]) -> Chunks[T]:
        """The chunks of several collections. Each is made only when those before it have been computed."""

    def in_turn(self, sources: Sequence[Callable[[], Chunks[T]]], run: Run) -> Chunks[T]:
        """Like `concat`, for a result's rows. With a limit they stay in order, and a source may never be made."""
        return self.concat(sources)

    def limited(self, batches: Chunks[T], run: Run) -> Chunks[T]:
        """A result's Arrow batches, up to the run's limit. They are computed now, and kept."""
        return self.stream(partial(first_rows, run.limit or 0, run, batches), in_order=True).keep()
