"""How functions and their arrays reach the executors.

A plan holds only what is small. Each large array travels by itself, once however many jobs use it: as a broadcast, or
under Connect, whose messages have a limit, as a file of the session.
"""

from __future__ import annotations

import gc
import mmap
import pickle
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar, Protocol
from weakref import WeakKeyDictionary, WeakValueDictionary

from pyspark import cloudpickle
from pyspark.sql import SparkSession

from basketry.core.engines.spark.errors import translated
from basketry.core.engines.spark.packing import Batches
from basketry.core.engines.spark.versions import is_connect

_BROADCAST_FROM = 1 << 20
_FILE_FROM = 1 << 17
"""Lower, since a request holds the plans of all the stages that it builds on."""

_LOCK = threading.Lock()
_BROADCASTS: WeakKeyDictionary[SparkSession, WeakValueDictionary[str, Parcel]] = WeakKeyDictionary()
_FILES: WeakKeyDictionary[SparkSession, set[str]] = WeakKeyDictionary()


class Parcel(Protocol):
    """Bytes from the driver, which a task fetches when it asks for them."""

    @property
    def value(self) -> Any: ...


@dataclass(frozen=True)
class _Inline:
    value: bytes


@dataclass(frozen=True)
class _File:
    name: str

    @property
    def value(self) -> mmap.mmap:
        """Mapped, so the tasks of one machine share it, and writable, or numba would compile its kernels anew."""
        from pyspark import SparkFiles

        with Path(SparkFiles.get(self.name)).open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


@dataclass(frozen=True)
class Shipped:
    """A function for `mapInArrow`. Its broadcasts are used again for as long as it lives."""

    code: Parcel
    arrays: list[Parcel]
    _modules: ClassVar[int] = 0

    def __call__(self, batches: Batches) -> Iterator[Any]:
        if Shipped._modules < len(sys.modules):
            # A worker collects garbage after each task, and going through numba and pandas outlasts most tasks.
            gc.freeze()
            Shipped._modules = len(sys.modules)
        yield from pickle.loads(self.code.value, buffers=[array.value for array in self.arrays])(batches)


def ship(session: SparkSession, function: Callable[[Batches], Iterable[Any]]) -> Shipped:
    arrays: list[Parcel] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if not (small := _is_small(session, buffer.raw())):
            arrays.append(parcel(session, buffer.raw()))
        return small

    return Shipped(parcel(session, memoryview(cloudpickle.dumps(function, 5, stays_inside))), arrays)


def parcel(session: SparkSession, data: memoryview) -> Parcel:
    if _is_small(session, data):
        return _Inline(bytes(data))
    name = f"basketry-{sha256(data).hexdigest()}"
    with _LOCK, translated():
        return _upload(session, name, data) if is_connect(session) else _broadcast(session, name, data)


def _is_small(session: SparkSession, data: memoryview) -> bool:
    return data.nbytes < (_FILE_FROM if is_connect(session) else _BROADCAST_FROM)


def _broadcast(session: SparkSession, name: str, data: memoryview) -> Parcel:
    sent, name = _BROADCASTS.setdefault(session, WeakValueDictionary()), f"{name}-{data.readonly}"
    found = sent[name] = sent.get(name) or session.sparkContext.broadcast(pickle.PickleBuffer(data))
    return found


def _upload(session: SparkSession, name: str, data: memoryview) -> Parcel:
    sent = _FILES.setdefault(session, set())
    if name not in sent:
        with tempfile.TemporaryDirectory(prefix="basketry-") as folder:
            path = Path(folder, name)
            path.write_bytes(data)
            session.addArtifacts(str(path), file=True)
        sent.add(name)
    return _File(name)
