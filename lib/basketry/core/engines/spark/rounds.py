"""A list of tasks against shared arrays. Those that prove long split, and what they give away is the next round."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from basketry.core.engines.spark.cluster import Cluster
from basketry.core.engines.spark.packing import RESULT, SPLIT, STOPPED
from basketry.core.engines.spark.stage import Stage, spread, union
from basketry.core.model.engine import Split, Work
from basketry.core.model.run import Run

_PAUSES_BEFORE_SPLIT = 64
_TASKS_PER_SPLIT = 8


def run_in_rounds(cluster: Cluster, work: Work, tasks: Sequence[Any], run: Run) -> Stage:
    rounds: list[Stage] = []
    done, partitions = 0, cluster.tasks
    while not rounds or (tasks and not run.out_of_time()):
        patience = _PAUSES_BEFORE_SPLIT << min(len(rounds), 4)
        done += len(tasks)
        results, splits = spread(cluster, tasks, partitions).then(partial(_do_tasks, work, patience, run)).settle(run)
        tasks = [task for given in splits for task in given]
        partitions = max(cluster.tasks, _TASKS_PER_SPLIT * len(splits))  # Work that proves long is spread wider.
        rounds.append(results)
        if run.progress:
            run.progress(done, done + len(tasks))
    return union(rounds)


def _do_tasks(work: Work, patience: int, run: Run, tasks: Iterator[Any]) -> Iterator[tuple[int, Any]]:
    """A task splits after a number of pauses, not of seconds, so that Spark's retry of it splits the same way."""
    for task in tasks:
        if run.out_of_time():
            break
        pauses = 0
        given: list[Any] = []
        for event in work(task, lambda: pauses >= patience):  # noqa: B023
            pauses += 1  # noqa: SIM113
            if isinstance(event, Split):
                given += event.tasks
            elif event is not None:
                yield RESULT, event
            if run.out_of_time():
                break
        if given:
            yield SPLIT, [given]
    if run.stopped_by:
        yield STOPPED, run.stopped_by
