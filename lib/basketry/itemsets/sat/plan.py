"""Itemsets by SAT: a formula for each prefix, built and solved where its task runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from basketry.core.mining.request import Found, Request
from basketry.core.mining.shards import Shard, explore
from basketry.core.model.engine import Chunks, Plan, Split, nested
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets.sat.encoding import encode, unsharded_size
from basketry.itemsets.sat.projection import Projection, Projector
from basketry.solvers.sat.formula import Formula
from basketry.solvers.sat.models import Models

if TYPE_CHECKING:
    from basketry.itemsets.options import Itemsets

_TASKS_PER_WORKER = 8
_FORMULAS_PER_KEY = 64
_CHUNK_BYTES = 1 << 18


class Task(NamedTuple):
    """The models of some prefixes' formulas that make the `assumed` literals true."""

    prefixes: range
    assumed: tuple[int, ...] = ()


Use = Callable[[Projection, Formula, Task, Callable[[], bool]], Iterable[Any]]
"""What a task yields for each of its formulas."""


class _Built(NamedTuple):
    """How many formulas were built, and their clauses. It travels to the driver among the rows."""

    shards: int
    clauses: int


def mine(options: Itemsets, request: Request, lake: Lake, codes: np.ndarray, run: Run) -> Chunks[Found | int]:
    def over_formulas(use: Use, run: Run) -> Chunks[Any]:
        miner = partial(_miner, request, lake.engine.memory, use)
        return explore(lake, codes, request.min_count, miner, run, None if options.dimacs else request)

    def note(built: _Built) -> None:
        run.details.update({key: run.details[key] + number for key, number in built._asdict().items()})

    branching = None if options.solver == "cdcl" else options.branching or "jw"
    solve = partial(_solve, request, branching, run.seed)
    if options.dimacs and "shards" not in run.details:
        from basketry.itemsets.sat.export import plain, vacant, write_shards

        folder = vacant(options.dimacs)
        with run.unlimited() as whole:  # Every formula is written, though a limit may leave some unsolved.
            formulas = over_formulas(_by_prefix, whole).keep()
        write_shards(folder, formulas.each(lambda keyed: plain(*keyed[1])), lake.items, codes)
        width = len(codes)
        keys = max(min(_TASKS_PER_WORKER * lake.engine.workers, width), width // _FORMULAS_PER_KEY)
        keyed = formulas.each(lambda own: (own[0] * keys // width, own))
        found = keyed.explore(partial(_stored, solve), keys, run)
    else:
        found = over_formulas(solve, run)
    run.details |= {"shards": 0, "clauses": 0, "unsharded_clauses": unsharded_size(lake, request)}
    return (found if run.in_order else found.map(_joined)).divert(_Built, note)


def _miner(request: Request, memory: int, use: Use, shard: Shard) -> Plan:
    request = request.below(shard.stem)
    prefixes = request.prefixes(shard.prefixes)
    stride = max(1, len(prefixes) // (_TASKS_PER_WORKER * shard.workers))
    tasks = [Task(prefixes[start : start + stride]) for start in range(0, len(prefixes), stride)]
    use = partial(_after_stem, shard.stem, use) if shard.stem else use
    return partial(_work, shard.rows, shard.rows.transpose(shard.width), request, memory, use), tasks


def _after_stem(stem: tuple[int, ...], use: Use, *arguments: Any) -> Iterator[Any]:
    return (event.after(stem) if isinstance(event, Found) else event for event in use(*arguments))


def _work(
    rows: Rows, occurrences: Rows, request: Request, memory: int, use: Use, task: Task, should_split: Callable[[], bool]
) -> Iterator[Any]:
    projector, left = Projector(rows, occurrences, request, memory), task.prefixes
    while left:
        if len(left) > 1 and should_split():
            yield Split([Task(left[len(left) // 2 :])])
            left = left[: len(left) // 2]
        if shard := projector.project(left[0]):
            yield from use(shard, encode(shard, request), task._replace(prefixes=left[:1]), should_split)
        left = left[1:]
        yield None


def _by_prefix(shard: Projection, formula: Formula, *_: Any) -> list[tuple[int, tuple[Projection, Formula]]]:
    """A formula to be stored, without the table that it was built from."""
    return [(int(shard.own[0]), (shard._replace(held=shard.held[:0]), formula))]


def _stored(
    solve: Callable[..., Iterator[Any]], _key: int, formulas: Iterator[tuple[int, tuple[Projection, Formula]]]
) -> Plan:
    def plan(own: tuple[int, tuple[Projection, Formula]]) -> Plan:
        return partial(solve, *own[1]), [Task(range(own[0], own[0] + 1))]

    return nested(plan), sorted(formulas, key=itemgetter(0))


def _solve(
    request: Request,
    branching: str | None,
    seed: int,
    shard: Projection,
    formula: Formula,
    task: Task,
    should_split: Callable[[], bool],
) -> Iterator[Found | int | _Built | Split | None]:
    if not task.assumed:
        yield _Built(1, formula.size)
    events: Iterator[Models | Split | None]
    if branching is None:
        from basketry.solvers.sat import cdcl

        events = cdcl.models(formula)
    else:
        from basketry.solvers.sat import dpll

        events = dpll.models(formula, branching, seed, task.assumed, should_split)
    for event in events:
        if not isinstance(event, Models):
            yield event and Split([task._replace(assumed=path) for path in event.tasks])
        elif request.count_only:
            yield len(event.slacks)
        else:
            yield Found(event.offsets, shard.own[event.chosen], event.slacks + request.min_count)


def _joined(events: Iterator[Any]) -> Iterator[Found | int | _Built]:
    """Most formulas have few models, and every chunk costs something further on. The first rows go at once."""
    shards = clauses = count = room = 0
    held: list[Rows] = []
    for event in events:
        if isinstance(event, _Built):
            shards, clauses = shards + event.shards, clauses + event.clauses
        elif isinstance(event, int):
            count += event
        else:
            held.append(Rows(*event))
            if (room := room - held[-1].nbytes) < 0:
                yield Found(*Rows.concat(held))
                held, room = [], _CHUNK_BYTES
    if held or count:
        yield count or Found(*Rows.concat(held))
    yield _Built(shards, clauses)
