"""What a thread is working on, so that an engine can name its jobs, and cancel those of several threads at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Team:
    """Threads whose work is given up together."""

    def __init__(self) -> None:
        self._cancelled = False
        self._running: set[Callable[[], None]] = set()

    @contextmanager
    def job(self, cancel: Callable[[], None]) -> Iterator[None]:
        self._running.add(cancel)
        try:
            if self._cancelled:
                raise KeyboardInterrupt
            yield
        finally:
            self._running.discard(cancel)

    def cancel(self) -> bool:
        """Cancel the jobs that are running, and let no other start. Returns whether there were any."""
        self._cancelled = True
        running = self._running.copy()
        for cancel in running:
            cancel()
        return bool(running)


SECTION: ContextVar[str] = ContextVar("section", default="input")
"""The pipeline's section or the question on which this thread last began to work."""
TEAM: ContextVar[Team | None] = ContextVar("team", default=None)
