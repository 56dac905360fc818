"""Itemsets by SAT: a formula for each prefix, built and solved where its task runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from basketry.data.lake import Lake
from basketry.data.rows import Rows
from basketry.engines.base import Parts, Plan, Split
from basketry.errors import InputError
from basketry.itemsets.request import Found, Request
from basketry.itemsets.shards import Shard, explore
from basketry.run import Run
from basketry.sat.encoding import encode, unsharded_size
from basketry.sat.formula import Formula
from basketry.sat.models import Models
from basketry.sat.projection import Projection, Projector

if TYPE_CHECKING:
    from basketry.itemsets.options import Itemsets

_TASKS_PER_WORKER = 8


class Task(NamedTuple):
    """The models of some prefixes' formulas that make the `assumed` literals true."""

    prefixes: range
    assumed: tuple[int, ...] = ()


Formulas = Iterator[tuple[Projection, Formula] | Split | None]
Use = Callable[[Formulas, Task, Callable[[], bool]], Iterator[Any]]
"""What a task does with its formulas. It passes the other events on."""


def mine(options: Itemsets, request: Request, lake: Lake, codes: np.ndarray, run: Run) -> Parts[Found | int]:
    if request.kind not in ("closed", "maximal", "all"):
        raise InputError(f"the SAT encoding is for closed, maximal and all itemsets, not {request.kind}")
    if request.constraints is not None and not len(request.constraints.bounds):
        request = replace(request, constraints=None)

    def over_formulas(use: Use, run: Run) -> Parts[Any]:
        return explore(lake, codes, request.min_count, partial(_miner, request, lake.engine.memory, use), run)

    if "clauses" not in run.details and (options.dimacs or not (run.limit or run.deadline)):
        # Rows need not pass through the driver, so the sizes cannot travel with them.
        whole = replace(run, limit=None)
        if options.dimacs:
            from basketry.sat.export import export

            sizes = export(options.dimacs, lake.items, codes, lambda use: over_formulas(use, whole))
        else:
            sizes = [size for piece in over_formulas(_measure, whole) for size in piece]
        if whole.stopped_by:
            run.stop(whole.stopped_by)
        run.details |= {"shards": len(sizes), "clauses": sum(sizes), "unsharded_clauses": unsharded_size(lake, request)}
    branching = None if options.solver == "cdcl" else options.branching or "jw"
    return over_formulas(partial(_solve, request, branching, run.seed), run)


def _miner(request: Request, memory: int, use: Use, shard: Shard) -> Plan:
    prefixes = shard.prefixes
    if required := [*request.required, *(request.constraints.required if request.constraints else ())]:
        prefixes = range(prefixes.start, min(prefixes.stop, min(required) + 1))
    stride = max(1, len(prefixes) // (_TASKS_PER_WORKER * shard.workers))
    tasks = [Task(prefixes[start : start + stride]) for start in range(0, len(prefixes), stride)]
    return partial(_work, shard.rows, shard.rows.transpose(shard.width), request, memory, use), tasks


def _work(
    rows: Rows, holders: Rows, request: Request, memory: int, use: Use, task: Task, should_split: Callable[[], bool]
) -> Iterator[Any]:
    def formulas() -> Formulas:
        projector, left = Projector(rows, holders, request, memory), task.prefixes
        while left:
            if len(left) > 1 and should_split():
                yield Split([Task(left[len(left) // 2 :])])
                left = left[: len(left) // 2]
            shard, left = projector.project(left[0]), left[1:]
            yield (shard, encode(shard, request)) if shard else None

    return use(formulas(), task, should_split)


def _measure(formulas: Formulas, _task: Task, _should_split: Callable[[], bool]) -> Iterator[Any]:
    sizes = []
    for event in formulas:
        if isinstance(event, tuple):
            sizes.append(event[1].size)
        yield None if isinstance(event, tuple) else event
    yield sizes


def _solve(
    request: Request, branching: str | None, seed: int, formulas: Formulas, task: Task, should_split: Callable[[], bool]
) -> Iterator[Any]:
    for event in formulas:
        if not isinstance(event, tuple):
            yield event
            continue
        shard, formula = event
        for step in _models(formula, branching, seed, task.assumed, should_split):
            if isinstance(step, Models):
                found = Found(step.offsets, shard.own[step.chosen], step.slacks + request.min_count)
                yield len(found.counts) if request.count_only else found
            else:
                yield step and Split([Task(range(shard.own[0], shard.own[0] + 1), path) for path in step.tasks])


def _models(
    formula: Formula, branching: str | None, seed: int, assumed: tuple[int, ...], should_split: Callable[[], bool]
) -> Iterator[Models | Split | None]:
    if branching is None:
        from basketry.sat import cdcl

        return cdcl.models(formula)
    from basketry.sat import dpll

    return dpll.models(formula, branching, seed, assumed, should_split)
