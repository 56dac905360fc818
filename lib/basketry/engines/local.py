"""The engine for one process: threads run the kernels, DuckDB scans tables and deltalake writes them."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from basketry.engines.base import Engine, Parts, Plan, Work, nested
from basketry.engines.store import Budget, Store
from basketry.engines.threads import Backlog, Lane, Shared, merge
from basketry.run import Run

if TYPE_CHECKING:
    import pyarrow as pa

    from basketry.data.delta import Commit
    from basketry.data.scan import Scan

T = TypeVar("T")
U = TypeVar("U")


class LocalParts(Parts[T]):
    """Pieces whose partitions are threads. `start` opens the source afresh, and returns what each thread runs."""

    def __init__(self, engine: LocalEngine, threads: int, start: Callable[[], Lane[T]]) -> None:
        self._engine, self._threads, self._start = engine, threads, start
        self.on_driver = threads == 1

    def map(self, function: Callable[[Iterator[T]], Iterable[U]]) -> Parts[U]:
        def start() -> Lane[U]:
            lane = self._start()
            return lambda: function(iter(lane()))

        return LocalParts(self._engine, self._threads, start)

    def explore(self: LocalParts[tuple[int, U]], plan: Callable[[int, Iterator[U]], Plan], run: Run) -> Parts[Any]:
        store = Store(self._engine.budget)
        groups: dict[int, list[Callable[[], U]]] = defaultdict(list)
        for key, loader in self.each(lambda pair: (pair[0], store.add(pair[1]))):
            groups[key].append(loader)
        work = nested(lambda key: plan(key, (load() for load in groups[key])))
        return self._engine.search(work, sorted(map(int, groups)), run)

    def divert(self, kind: type[U], note: Callable[[U], None], *, lazily: bool) -> Parts[Any]:
        if not lazily:
            return super().divert(kind, note, lazily=False)
        lock = threading.Lock()

        def others(pieces: Iterator[T]) -> Iterator[T]:
            for piece in pieces:
                if isinstance(piece, kind):
                    with lock:
                        note(piece)
                else:
                    yield piece

        return self.map(others)

    def keep(self) -> Parts[T]:
        loaders = self.each(Store(self._engine.budget).add).collect()
        return self._engine.deal(lambda: loaders, min(self._threads, len(loaders))).each(lambda load: load())

    def __iter__(self) -> Iterator[T]:
        return merge(self._start(), self._threads)


class LocalEngine(Engine):
    """Of its memory, a quarter holds kept pieces, a quarter shared arrays, and the rest is the tasks' own."""

    name = "local"

    def __init__(self, threads: int | None = None, memory: int | None = None) -> None:
        total = memory or _available_memory() // 2
        self.workers = threads or _available_cores()
        self.memory = total // 2 // self.workers
        self.shared_memory = total // 4
        self.budget = Budget(total // 4)

    def deal(self, source: Callable[[], Iterable[T]], threads: int) -> Parts[T]:
        """The pieces of one iterator, dealt to threads as they come free."""

        def start() -> Lane[T]:
            shared = Shared(source())
            return lambda: shared

        return LocalParts(self, max(1, threads), start)

    def stream(self, source: Callable[[], Iterable[T]], in_order: bool) -> Parts[T]:
        return self.deal(source, 1 if in_order else self.workers)

    def spread(self, pieces: Sequence[T]) -> Parts[T]:
        return self.deal(lambda: pieces, min(self.workers, len(pieces)))

    def run(self, work: Work, tasks: Sequence[Any], run: Run) -> Parts[Any]:
        return LocalParts(self, self.workers, lambda: Backlog(work, tasks, run).lane)

    def concat(self, sources: Sequence[Callable[[], Parts[T]]]) -> Parts[T]:
        return self.deal(lambda: (piece for source in sources for piece in source()), threads=1)

    def columns(self, scan: Scan) -> pa.Schema:
        from basketry.engines import local_tables

        return local_tables.columns(scan)

    def scan(self, scan: Scan) -> Parts[pa.RecordBatch]:
        from basketry.engines import local_tables

        return self.deal(lambda: local_tables.batches(scan, self), self.workers)

    def count_rows(self, scan: Scan) -> int:
        from basketry.engines import local_tables

        return local_tables.count_rows(scan)

    def write_delta(self, batches: Parts[pa.RecordBatch], commit: Commit) -> None:
        from basketry.engines import local_tables

        local_tables.write_delta(batches, commit)


def on_driver(source: Callable[[], Iterable[T]]) -> Parts[T]:
    """Pieces that this process computes in order, in the thread that asks for them."""
    return LocalEngine(threads=1).deal(source, threads=1)


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _available_memory() -> int:
    """The machine's memory, or the container's limit if that is less."""
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    container = Path("/sys/fs/cgroup/memory.max")
    limit = container.read_text().strip() if container.exists() else ""
    return min(physical, int(limit)) if limit.isdigit() else physical
