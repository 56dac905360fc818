"""Itemsets by SAT: a formula for each prefix, built and solved where its task runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from basketry.data.lake import Lake
from basketry.data.rows import Rows, slabs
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
_PIECE_BYTES = 1 << 18


class Task(NamedTuple):
    """The models of some prefixes' formulas that make the `assumed` literals true."""

    prefixes: range
    assumed: tuple[int, ...] = ()


Use = Callable[[Projection, Formula, Task, Callable[[], bool]], Iterable[Any]]
"""What a task yields for each of its formulas."""


def mine(options: Itemsets, request: Request, lake: Lake, codes: np.ndarray, run: Run) -> Parts[Found | int]:
    if request.kind not in ("closed", "maximal", "all"):
        raise InputError(f"the SAT encoding is for closed, maximal and all itemsets, not {request.kind}")
    if request.constraints is not None and not len(request.constraints.bounds):
        request = replace(request, constraints=None)

    def over_formulas(use: Use, run: Run) -> Parts[Any]:
        return explore(lake, codes, request.min_count, partial(_miner, request, lake.engine.memory, use), run)

    if "clauses" not in run.details and (options.dimacs or not (run.in_order or run.deadline)):
        # Rows need not pass through the driver, so the sizes cannot travel with them.
        whole = replace(run, limit=None)
        if options.dimacs:
            from basketry.sat.export import plain, vacant, write_shards

            folder = vacant(options.dimacs)
            shards = over_formulas(lambda shard, formula, *_: [plain(shard, formula)], whole)
            sizes = write_shards(folder, shards, lake.items, codes)
        else:
            pieces = over_formulas(lambda _shard, formula, *_: [formula.size], whole).map(lambda part: [list(part)])
            sizes = list(chain.from_iterable(pieces))
        if whole.stopped_by:
            run.stop(whole.stopped_by)
        run.details |= {"shards": len(sizes), "clauses": sum(sizes), "unsharded_clauses": unsharded_size(lake, request)}
    branching = None if options.solver == "cdcl" else options.branching or "jw"
    found = over_formulas(partial(_solve, request, branching, run.seed), run)
    return found if run.in_order else found.map(_joined)


def _miner(request: Request, memory: int, use: Use, shard: Shard) -> Plan:
    prefixes = shard.prefixes
    if request.required:
        prefixes = range(prefixes.start, min(prefixes.stop, min(request.required) + 1))
    stride = max(1, len(prefixes) // (_TASKS_PER_WORKER * shard.workers))
    tasks = [Task(prefixes[start : start + stride]) for start in range(0, len(prefixes), stride)]
    return partial(_work, shard.rows, shard.rows.transpose(shard.width), request, memory, use), tasks


def _work(
    rows: Rows, holders: Rows, request: Request, memory: int, use: Use, task: Task, should_split: Callable[[], bool]
) -> Iterator[Any]:
    projector, left = Projector(rows, holders, request, memory), task.prefixes
    while left:
        if len(left) > 1 and should_split():
            yield Split([Task(left[len(left) // 2 :])])
            left = left[: len(left) // 2]
        if shard := projector.project(left[0]):
            yield from use(shard, encode(shard, request), task._replace(prefixes=left[:1]), should_split)
        left = left[1:]
        yield None


def _solve(
    request: Request,
    branching: str | None,
    seed: int,
    shard: Projection,
    formula: Formula,
    task: Task,
    should_split: Callable[[], bool],
) -> Iterator[Found | int | Split | None]:
    events: Iterator[Models | Split | None]
    if branching is None:
        from basketry.sat import cdcl

        events = cdcl.models(formula)
    else:
        from basketry.sat import dpll

        events = dpll.models(formula, branching, seed, task.assumed, should_split)
    for event in events:
        if not isinstance(event, Models):
            yield event and Split([task._replace(assumed=path) for path in event.tasks])
        elif request.count_only:
            yield len(event.slacks)
        else:
            yield Found(event.offsets, shard.own[event.chosen], event.slacks + request.min_count)


def _joined(pieces: Iterator[Any]) -> Iterator[Found | int]:
    """Most formulas have few models, and every piece costs something further on."""
    first = next(pieces, None)
    if isinstance(first, int):
        yield first + sum(pieces)
    elif first is not None:
        yield first
        yield from (Found(*slab) for slab in slabs((Rows(*piece) for piece in pieces), _PIECE_BYTES))
