"""Where the local engine keeps chunks between passes: in memory up to a budget, then in a temporary file."""

import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import IO, Any

import numpy as np


class Budget:
    """Bytes that all of an engine's stores share."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return Budget, (self._free,)

    def take(self, size: int) -> bool:
        with self._lock:
            enough = size <= self._free
            self._free -= size * enough
            return enough

    def give(self, size: int) -> None:
        with self._lock:
            self._free += size


class Store:
    """Holds chunks for as long as their loaders live. The file has no name, so not even a kill leaves it behind."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def add(self, chunk: Any) -> Callable[[], Any]:
        """Store a chunk, and return the function that loads it."""
        size = getattr(chunk, "nbytes", None) or sum(view.nbytes for view in _pickled(chunk))
        if self._budget.take(size):
            loader = partial(lambda held: held, chunk)
            weakref.finalize(loader, self._budget.give, size)
            return loader
        views = _pickled(chunk)
        with self._lock:
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="basketry-")  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            start = self._file.seek(0, os.SEEK_END)
            self._file.writelines(views)
        return partial(self._load, self._file, start, [view.nbytes for view in views])

    def _load(self, file: Any, start: int, sizes: list[int]) -> Any:
        head, *buffers = views = [np.empty(size, np.uint8) for size in sizes]
        with self._lock:
            file.seek(start)
            for view in views:
                file.readinto(view)
        return pickle.loads(head.data, buffers=buffers)


def _pickled(chunk: Any) -> list[memoryview]:
    """A pickle, followed by its arrays' own memory."""
    buffers: list[pickle.PickleBuffer] = []
    head = pickle.dumps(chunk, protocol=5, buffer_callback=buffers.append)
    return [memoryview(head), *(buffer.raw() for buffer in buffers)]
