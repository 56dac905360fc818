"""Generators run by several threads at once."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from basketry.engines.base import Split, Work
from basketry.run import Run

T = TypeVar("T")
Lane = Callable[[], Iterable[T]]
"""What each thread runs. The lanes of one execution draw on the same source."""

_FINISHED = object()
_ENCLOSING: ContextVar[threading.Event | None] = ContextVar("enclosing", default=None)
"""What cancels the execution that this thread belongs to, and so any that one of its tasks starts."""


def merge(lane: Lane[T], threads: int, cancelled: threading.Event) -> Iterator[T]:
    """Yield what `threads` lanes yield. A slow reader holds them back; one that leaves, or a failure, ends them."""
    if threads == 1:
        yield from lane()
        return
    results: queue.Queue[Any] = queue.Queue(2 * threads)

    def produce() -> None:
        _ENCLOSING.set(cancelled)
        try:
            for piece in lane():
                results.put(piece)
                if cancelled.is_set():
                    break
        except CancelledError:
            pass
        except BaseException:
            cancelled.set()
            raise
        finally:
            results.put(_FINISHED)

    with ThreadPoolExecutor(threads, "basketry") as pool:
        lanes = [pool.submit(produce) for _ in range(threads)]
        running = threads
        try:
            while running:
                piece = results.get()
                if piece is _FINISHED:
                    running -= 1
                elif not cancelled.is_set():
                    yield piece
        finally:
            cancelled.set()
            while running:
                running -= results.get() is _FINISHED
    for finished in lanes:
        finished.result()


class Shared(Generic[T]):
    """An iterator from which several threads take turns."""

    def __init__(self, source: Iterable[T], cancelled: threading.Event) -> None:
        self._source = iter(source)
        self._cancelled = cancelled
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[T]:
        return self

    def __next__(self) -> T:
        with self._lock:
            if self._cancelled.is_set():
                raise StopIteration
            return next(self._source)


class Backlog:
    """Tasks that several threads work through. A thread with none left asks the others to split theirs."""

    def __init__(self, work: Work, tasks: Sequence[Any], run: Run, cancelled: threading.Event) -> None:
        self._work, self._run, self._cancelled = work, run, cancelled
        self._waiting = deque(tasks)
        self._changed = threading.Condition()
        self._known, self._done, self._idle = len(tasks), 0, 0

    def lane(self) -> Iterator[Any]:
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
                self._changed.wait_for(lambda: self._waiting or self._done == self._known)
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
            if self._run.progress:
                self._run.progress(self._done, self._known)

    def _should_split(self) -> bool:
        return self._idle > len(self._waiting)

    def _must_stop(self) -> bool:
        if (enclosing := _ENCLOSING.get()) not in (None, self._cancelled) and enclosing and enclosing.is_set():
            raise CancelledError
        return self._cancelled.is_set() or self._run.out_of_time()
