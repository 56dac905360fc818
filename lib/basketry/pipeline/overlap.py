"""Calls side by side, for an engine on which much of a commit is waiting."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import TypeVar

from basketry.core.model.activity import TEAM, Team

T = TypeVar("T")

_CANCEL_TRIES = 50


def overlapped(calls: Sequence[Callable[[], T]], width: int) -> Iterator[T]:
    """Their results, in order. After a failure no call starts, and those under way end first: a rerun keeps their work.

    An interrupt cancels their jobs instead. The threads are daemons, so that it need not wait for a search of theirs.
    """
    if min(width, len(calls)) <= 1:
        yield from (call() for call in calls)
        return
    team, failed, waiting = Team(), Event(), SimpleQueue[tuple[Callable[[], T], Future[T]]]()
    futures = [Future[T]() for _ in calls]
    for entry in zip(calls, futures, strict=True):
        waiting.put(entry)

    def work() -> None:
        TEAM.set(team)
        while not failed.is_set():
            try:
                call, future = waiting.get_nowait()
            except Empty:
                return
            try:
                future.set_result(call())
            except BaseException as error:
                failed.set()
                future.set_exception(error)

    threads = [Thread(target=copy_context().run, args=(work,), daemon=True) for _ in calls[:width]]
    try:
        for thread in threads:
            thread.start()
        try:
            yield from (future.result() for future in futures)
        except Exception:
            for thread in threads:
                thread.join()
            raise
    finally:
        failed.set()
        for _ in range(_CANCEL_TRIES):  # A job that was just being submitted escapes the first try.
            if not team.cancel():
                break
            time.sleep(0.1)
