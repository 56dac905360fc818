"""Chunks on Spark."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from basketry.core.engines.spark import shuffle
from basketry.core.engines.spark.ordered import Ordered
from basketry.core.engines.spark.stage import Stage
from basketry.core.model.engine import Chunks
from basketry.core.model.run import Run

T = TypeVar("T")
U = TypeVar("U")


class SparkChunks(Chunks[T]):
    def __init__(self, stage: Stage) -> None:
        self.stage = stage

    def map(self, function: Callable[[Iterator[T]], Iterable[U]]) -> Chunks[U]:
        return SparkChunks(self.stage.then(function))

    def explore(
        self: SparkChunks[tuple[int, U]], plan: shuffle.Planner, keys: int, run: Run, even: bool = False
    ) -> Chunks[Any]:
        if run.in_order:
            return Ordered.by_key(self.stage, plan, keys, run)
        return SparkChunks(shuffle.explore(self.stage, plan, keys, run, even))

    def keep(self) -> Chunks[T]:
        return SparkChunks(self.stage.keep())

    def collect(self) -> list[T]:
        return self.stage.collect()

    def __iter__(self) -> Iterator[T]:
        return iter(self.stage)
