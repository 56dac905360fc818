"""Generators run by several threads at once."""

import queue
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from basketry.core.model.engine import Split, Work
from basketry.core.model.run import Run

T = TypeVar("T")
Producer = Callable[[], Iterable[T]]
"""What each thread runs. The producers of one execution draw on the same source."""

_FINISHED = object()
_CANCELLERS: ContextVar[tuple[threading.Event, ...]] = ContextVar("cancellers", default=())
"""What cancels this thread's work: its own execution, and those in whose tasks that was started."""


def check_cancelled() -> None:
    """Cancelling is an exception, so that no reader takes what it got so far for the whole."""
    for event in _CANCELLERS.get():
        if event.is_set():
            raise CancelledError


def cancelled_by(event: threading.Event, chunks: Iterable[T]) -> Iterator[T]:
    """The chunks, until the event is set. Whichever thread asks for the next one, their work then stops."""
    source: Iterator[T] | None = None
    while True:
        before = _CANCELLERS.set((*_CANCELLERS.get(), event))
        try:
            check_cancelled()
            source = source or iter(chunks)
            chunk = next(source)
        except StopIteration:
            return
        finally:
            _CANCELLERS.reset(before)
        yield chunk


def merge(producer: Producer[T], threads: int) -> Iterator[T]:
    """Yield what `threads` producers yield. A slow reader holds them back; one that leaves, or a failure, ends them."""
    if threads == 1:
        yield from producer()
        return
    results: queue.Queue[Any] = queue.Queue(2 * threads)
    failures: list[BaseException] = []
    cancelled = threading.Event()
    cancellers = (*_CANCELLERS.get(), cancelled)

    def produce() -> None:
        _CANCELLERS.set(cancellers)
        try:
            for chunk in producer():
                results.put(chunk)
                check_cancelled()
        except BaseException as error:
            failures.append(error)
            cancelled.set()
        finally:
            results.put(_FINISHED)

    # They are daemons because a reader may still hold an unfinished stream when the program ends.
    for _ in range(threads):
        threading.Thread(target=produce, name="basketry", daemon=True).start()
    try:
        while threads:
            chunk = results.get()
            if chunk is _FINISHED:
                threads -= 1
            elif not failures:
                yield chunk
    finally:
        cancelled.set()
        while threads and not sys.is_finalizing():
            threads -= results.get() is _FINISHED
    if failures:
        raise failures[0]


class Shared(Generic[T]):
    """An iterator from which several threads take turns."""

    def __init__(self, source: Iterable[T]) -> None:
        self._source = iter(source)
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[T]:
        return self

    def __next__(self) -> T:
        with self._lock:
            check_cancelled()
            return next(self._source)


class Backlog:
    """Tasks that several threads work through. A thread with none left asks the others to split theirs."""

    def __init__(self, work: Work, tasks: Sequence[Any], run: Run) -> None:
        self._work, self._run = work, run
        self._waiting = deque(tasks)
        self._changed = threading.Condition()
        self._known, self._done, self._idle = len(tasks), 0, 0

    def producer(self) -> Iterator[Any]:
        for task in self._tasks():
            try:
                for event in self._work(task, self._should_split):
                    if isinstance(event, Split):
                        self._update(event.tasks, done=0)
                    elif event is not None:
                        yield event
                    if self._must_stop():
                        return
            finally:
                self._update((), done=1)

    def _tasks(self) -> Iterator[Any]:
        while True:
            with self._changed:
                self._idle += 1
                while not self._changed.wait_for(lambda: self._waiting or self._done == self._known, 0.1):
                    check_cancelled()  # A thread whose reader failed never reports its task as done.
                self._idle -= 1
                if not self._waiting or self._must_stop():
                    return
                task = self._waiting.popleft()
            yield task

    def _update(self, added: Sequence[Any], done: int) -> None:
        with self._changed:
            self._waiting.extend(added)
            self._known += len(added)
            self._done += done
            self._changed.notify_all()

    def _should_split(self) -> bool:
        return self._idle > len(self._waiting)

    def _must_stop(self) -> bool:
        check_cancelled()
        if self._run.progress:
            self._run.progress(self._done, self._known)
        return self._run.out_of_time()
