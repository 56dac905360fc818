"""The engine for one process: threads run the kernels, which release the GIL."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from basketry.core.engines.local.resources import available_cores, available_memory
from basketry.core.engines.local.store import Budget, Store
from basketry.core.engines.local.threads import Backlog, Producer, Shared, merge
from basketry.core.model.engine import Chunks, Engine, Plan, Work, nested
from basketry.core.model.run import Run

T = TypeVar("T")
U = TypeVar("U")

_THREAD_BYTES = 1 << 21


class LocalChunks(Chunks[T]):
    """Chunks whose partitions are threads. `start` opens the source afresh, and returns what each thread runs."""

    def __init__(self, engine: LocalEngine, threads: int, start: Callable[[], Producer[T]]) -> None:
        self._engine, self._threads, self._start = engine, threads, start
        self.on_driver = threads == 1

    def map(self, function: Callable[[Iterator[T]], Iterable[U]]) -> Chunks[U]:
        def start() -> Producer[U]:
            producer = self._start()
            return lambda: function(iter(producer()))

        return LocalChunks(self._engine, self._threads, start)

    def explore(
        self: LocalChunks[tuple[int, U]],
        plan: Callable[[int, Iterator[U]], Plan],
        keys: int,
        run: Run,
        even: bool = False,
    ) -> Chunks[Any]:
        store = Store(self._engine.budget)
        groups: dict[int, list[Callable[[], U]]] = defaultdict(list)
        for key, loader in self.each(lambda pair: (pair[0], store.add(pair[1]))):
            groups[key].append(loader)
        work = nested(lambda key: plan(key, (load() for load in groups[key])))
        return self._engine.search(work, sorted(map(int, groups)), run)

    def divert(self, kind: type[U], note: Callable[[U], None]) -> Chunks[Any]:
        lock = threading.Lock()

        def others(chunks: Iterator[T]) -> Iterator[T]:
            for chunk in chunks:
                if isinstance(chunk, kind):
                    with lock:
                        note(chunk)
                else:
                    yield chunk

        return self.map(others)

    def set_aside(self, kind: type[U], again: Callable[[], Chunks[Any]] | None = None) -> tuple[list[U], Chunks[Any]]:
        chosen: list[U] = []
        return chosen, self.divert(kind, chosen.append).keep()

    def keep(self) -> Chunks[T]:
        return self._loaded(self.each(Store(self._engine.budget).add).collect(), self._threads)

    def keep_for_copying(self) -> Chunks[T]:
        store = Store(self._engine.budget)
        kept = self.each(lambda chunk: (store.add(chunk), getattr(chunk, "nbytes", _THREAD_BYTES))).collect()
        threads = min(self._threads, sum(size for _, size in kept) // _THREAD_BYTES)
        return self._loaded([loader for loader, _ in kept], threads)

    def _loaded(self, loaders: list[Callable[[], T]], threads: int) -> Chunks[T]:
        return self._engine.deal(lambda: loaders, min(threads, len(loaders))).each(lambda load: load())

    def __iter__(self) -> Iterator[T]:
        return merge(self._start(), self._threads)


class LocalEngine(Engine):
    """Of its memory, a quarter holds kept chunks, a quarter shared arrays, and the rest is the tasks' own."""

    name = "local"
    streams = True

    def __init__(self, threads: int | None = None, memory: int | None = None, within: Engine | None = None) -> None:
        """An engine that runs as one task of another is `within` it."""
        total = memory or available_memory() // 2
        self.memory_limit = within.memory_limit if within else total
        self.workers = threads or available_cores()
        self.memory = total // 2 // self.workers
        self.shared_memory = total // 4
        self.budget = Budget(total // 4)

    @property
    def processes(self) -> int:
        return 1

    def deal(self, source: Callable[[], Iterable[T]], threads: int) -> Chunks[T]:
        """The chunks of one iterator, dealt to threads as they come free."""

        def start() -> Producer[T]:
            shared = Shared(source())
            return lambda: shared

        return LocalChunks(self, max(1, threads), start)

    def stream(self, source: Callable[[], Iterable[T]], in_order: bool) -> Chunks[T]:
        return self.deal(source, 1 if in_order else self.workers)

    def spread(self, chunks: Sequence[T]) -> Chunks[T]:
        return self.deal(lambda: chunks, min(self.workers, len(chunks)))

    def run(self, work: Work, tasks: Sequence[Any], run: Run) -> Chunks[Any]:
        return LocalChunks(self, self.workers, lambda: Backlog(work, tasks, run).producer)

    def concat(self, sources: Sequence[Callable[[], Chunks[T]]]) -> Chunks[T]:
        return self.deal(lambda: (chunk for source in sources for chunk in source()), threads=1)


def on_driver(source: Callable[[], Iterable[T]]) -> Chunks[T]:
    """Chunks that this process computes in order, in the thread that asks for them."""
    return LocalEngine(threads=1).deal(source, threads=1)
