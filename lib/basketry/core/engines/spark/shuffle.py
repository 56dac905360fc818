"""The shuffled run: chunks are brought together by key, and each key's work is done where they arrive."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from basketry.core.engines.local.engine import on_driver
from basketry.core.engines.spark.packing import RESULT, STOPPED
from basketry.core.engines.spark.stage import Stage
from basketry.core.model.engine import Chunks, Plan, in_order
from basketry.core.model.run import Run


def explore(pairs: Stage, plan: Callable[[int, Iterator[Any]], Plan], run: Run) -> Stage | Chunks[Any]:
    """The results: on the executors, or as chunks that the driver computes."""
    if run.in_order:
        return on_driver(lambda: _explore(plan, run, pairs.in_key_order()))
    groups = pairs.by_key(pairs.cluster.tasks)
    if run.deadline is None:
        return groups.then(partial(_explore, plan, run))
    return groups.then(partial(_explore_in_time, plan, run)).settle(run)[0]


def _explore(plan: Callable[[int, Iterator[Any]], Plan], run: Run, pairs: Iterator[tuple[int, Any]]) -> Iterator[Any]:
    for key, group in groupby(pairs, itemgetter(0)):
        if run.out_of_time():
            return
        yield from in_order(*plan(key, map(itemgetter(1), group)), run)


def _explore_in_time(plan: Any, run: Run, pairs: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    yield from ((RESULT, result) for result in _explore(plan, run, pairs))
    if run.out_of_time():
        yield STOPPED, run.stopped_by
