"""Chunks on Spark."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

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
        steps = (*self.stage.steps, *_name_of(function))
        return SparkChunks(replace(self.stage.then(function), steps=steps))

    def each(self, function: Callable[[T], U]) -> Chunks[U]:
        return self.map(partial(map, function))

    def explore(
        self: SparkChunks[tuple[int, U]], plan: shuffle.Planner, keys: int, run: Run, even: bool = False
    ) -> Chunks[Any]:
        if run.in_order:
            return Ordered.by_key(self.stage, plan, keys, run)
        return SparkChunks(shuffle.explore(self.stage, plan, keys, run, even))

    def set_aside(self, kind: type[U], again: Callable[[], Chunks[Any]] | None = None) -> tuple[list[U], Chunks[Any]]:
        chosen, others = self.stage.set_aside(
            kind, (lambda: cast("SparkChunks[Any]", again()).stage) if again else None
        )
        return chosen, SparkChunks(others)

    def keep(self) -> Chunks[T]:
        return SparkChunks(self.stage.keep())

    def collect(self) -> list[T]:
        return self.stage.collect()

    def __iter__(self) -> Iterator[T]:
        return iter(self.stage)


def _name_of(function: Any) -> list[str]:
    """In words, if it has one."""
    while isinstance(function, partial):
        function = function.args[0] if function.func is map else function.func
    name = getattr(function, "__name__", "")
    return [name.strip("_").replace("_", " ")] if name.isidentifier() else []
