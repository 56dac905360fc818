"""The engine for a cluster. It uses DataFrames and Arrow functions alone, so Spark Connect works too."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from basketry.core.engines.local.engine import on_driver
from basketry.core.engines.spark.chunks import SparkChunks
from basketry.core.engines.spark.cluster import Cluster
from basketry.core.engines.spark.ordered import Ordered
from basketry.core.engines.spark.rounds import run_in_rounds
from basketry.core.engines.spark.stage import Stage, scatter, spread, union
from basketry.core.engines.spark.versions import from_arrow, is_connect, spark_schema
from basketry.core.model.engine import Chunks, Engine, Work
from basketry.core.model.run import Run

T = TypeVar("T")

_TASK_MEMORY = 1 << 30
_EASILY_GATHERED = 1 << 28
"""So much passes through a driver with the default heap, and is mined sooner shared than shuffled."""


class SparkEngine(Engine):
    name = "spark"

    def __init__(self, session: SparkSession, memory: int | None = None) -> None:
        self.session = session
        self.commits_at_once = 1 if is_connect(session) else 4  # Under Connect, threads share one job description.
        self.memory = self.memory_limit = memory or _TASK_MEMORY
        self.shared_memory = max(self.memory // 8, min(self.memory // 4, _EASILY_GATHERED))
        self.cluster = Cluster(session)
        self.workers = self.cluster.workers

    def expect(self, nbytes: int) -> None:
        self.cluster.expect(nbytes)
        self.workers = self.cluster.workers

    def spread(self, chunks: Sequence[T]) -> Chunks[T]:
        nbytes = sum(getattr(chunk, "nbytes", 0) for chunk in chunks)
        return SparkChunks(scatter(self.cluster, chunks, self.cluster.workers_for(nbytes)))

    def stream(self, source: Callable[[], Iterable[T]], in_order: bool) -> Chunks[T]:
        return on_driver(source)

    def rows_of(self, frame: DataFrame) -> Chunks[pa.RecordBatch]:
        return SparkChunks(Stage(self.cluster, frame, iter))

    def run(self, work: Work, tasks: Sequence[Any], run: Run) -> Chunks[Any]:
        return SparkChunks(run_in_rounds(self.cluster, work, tasks, run))

    def concat(self, sources: Sequence[Callable[[], Chunks[T]]]) -> Chunks[T]:
        return SparkChunks(union([self._stage(source()).keep(needed=False) for source in sources]))

    def search(self, work: Work, tasks: Sequence[Any], run: Run) -> Chunks[Any]:
        return Ordered.search(self.cluster, work, tasks, run) if run.in_order else self.run(work, tasks, run)

    def in_turn(self, sources: Sequence[Callable[[], Chunks[T]]], run: Run) -> Chunks[T]:
        return Ordered.in_turn(sources, run) if run.in_order else self.concat(sources)

    def limited(self, batches: Chunks[T], run: Run) -> Chunks[T]:
        if not isinstance(batches, Ordered):
            return super().limited(batches, run)
        parts = [own if isinstance(own, Stage) else spread(self.cluster, own).keep() for own in batches.limited(run)]
        return SparkChunks(union(parts)) if parts else self.of([])

    def _stage(self, chunks: Chunks[T]) -> Stage:
        return chunks.stage if isinstance(chunks, SparkChunks) else scatter(self.cluster, list(chunks), self.workers)

    def frame(self, batches: Chunks[pa.RecordBatch], schema: pa.Schema) -> DataFrame:
        """The batches as a DataFrame. Those on the driver keep their order."""
        if not isinstance(batches, SparkChunks):
            held = list(filter(len, batches))  # PySpark fails on a list column that has no chunk at all.
            table = pa.Table.from_batches(held, schema) if held else schema.empty_table()
            return from_arrow(self.session, table).coalesce(1)
        return batches.stage.rows(spark_schema(schema))
