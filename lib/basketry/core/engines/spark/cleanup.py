"""Calls to the JVM from finalisers. The collector may run those in the middle of another call, on its connection."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

_WAITING = SimpleQueue[Callable[[], Any]]()
later = _WAITING.put
"""Have another thread make a call, whose failure does not matter."""


def _work() -> None:
    while True:
        with suppress(Exception):  # The session may have been stopped.
            _WAITING.get()()


threading.Thread(target=_work, name="basketry cleanup", daemon=True).start()
