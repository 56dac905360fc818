"""`--by`: one question, asked of each group's baskets apart.

Small groups are shuffled in buckets, and a worker answers each with an engine of one thread. A group too large for
that has the whole engine to itself.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.answer import Answer
from basketry.data.blocks import Block
from basketry.data.dictionary import Dictionary, positions
from basketry.data.lake import Lake
from basketry.data.rows import Rows
from basketry.data.schemas import array, numbers
from basketry.data.values import codes_of
from basketry.engines.balance import cut
from basketry.engines.base import Engine, Parts, Plan
from basketry.engines.local import LocalEngine
from basketry.errors import BasketryError, InputError
from basketry.options import Question
from basketry.run import Run, Status

_STATUSES: tuple[Status, ...] = ("complete", "sampled", "heuristic")


@dataclass(frozen=True)
class _Outcome:
    """How one group's run ended. It travels to the driver among the rows."""

    status: Status
    stopped_by: str | None
    sums: dict[str, int]


@dataclass(frozen=True)
class _Job:
    """What a worker needs to answer a group. A group's number is its place in `values`."""

    question: Question
    template: Lake
    """The lake without its baskets."""
    values: pa.Array
    schema: pa.Schema
    run: Run
    counting: bool = False

    def answer(self, group: int, engine: Engine, blocks: Parts[Block]) -> Parts[Any]:
        """The group's rows, or their number, and then its outcome."""
        run = self.run if self.question.driver_only else Run(self.run.seed, self.run.limit, self.run.deadline)
        column, value = self.schema.names[0], self.values[group].as_py()

        def outcome() -> _Outcome:
            sums = {key: run.details[key] for key in self.question.summed if key in run.details}
            return _Outcome(run.status, run.stopped_by, sums)

        try:
            answer = self.question.answer(replace(self.template, within=(column, value)).part(engine, blocks), run)
            if self.counting:
                return engine.of([answer.count_rows(), outcome()])
            rows = answer.rows().each(partial(_with_group, self.schema, self.values.slice(group, 1)))
        except BasketryError as error:
            raise type(error)(f"{column} {value!r}: {error}") from error
        concat = self.template.engine.concat if rows.on_driver else engine.concat
        return concat([lambda: rows, lambda: engine.of([outcome()])])


def answer_by_group(question: Question, lake: Lake, run: Run) -> Answer:
    assert lake.group is not None
    alone = LocalEngine(threads=1, memory=lake.engine.memory)
    template = replace(lake, engine=alone, blocks=alone.of([]), group=None, within=(lake.group.name, None), common={})
    shape = question.answer(template.part(alone, template.blocks), Run(run.seed))
    if lake.group.name.lower() in shape.schema.names:
        raise InputError(f"--by {lake.group.name}: the result has a column of that name, so rename it in the input")
    values, sizes = _census(lake, lake.group.type)
    run.details["groups"] = len(sizes)
    run.serial = question.driver_only
    job = _Job(question, template, values, shape.schema.insert(0, lake.group), run)
    count = (lambda: sum(_results(replace(job, counting=True), lake, sizes).collect())) if shape.count else None
    order = ((lake.group.name, "ascending"), *shape.order)
    return Answer(job.schema, partial(_results, job, lake, sizes), count, order, shape.items)


def _census(lake: Lake, kind: pa.DataType) -> tuple[pa.Array, np.ndarray]:
    """The groups in order, with null last, and the bytes of each."""
    pieces = lake.blocks.each(_sizes).collect()
    groups = Dictionary.merge(
        [Dictionary(pa.nulls(0, kind), np.empty(0, np.int64)), *(sizes for sizes, _ in pieces)]
    ).sorted()
    if unnamed := sum(size for _, size in pieces):
        return pa.concat_arrays([groups.labels, pa.nulls(1, kind)]), np.append(groups.counts, unnamed)
    return groups.labels, groups.counts


def _sizes(block: Block) -> tuple[Dictionary, int]:
    codes, values = codes_of(block.groups)
    sizes = np.bincount(codes + 1, 4 * block.rows.lengths() + 16, len(values) + 1).astype(np.int64)
    return Dictionary(values, sizes[1:]), int(sizes[0])


def _results(job: _Job, lake: Lake, sizes: np.ndarray) -> Parts[Any]:
    engine, run = lake.engine, job.run
    large = sizes > engine.memory // 8

    def answer_large(group: int) -> Parts[Any]:
        return job.answer(group, engine, lake.blocks.each(partial(_only, job.values, group)))

    small = np.where(large, 0, sizes)
    buckets = cut(small, max(4 * engine.workers, 8 * int(small.sum()) // engine.memory))
    pieces = lake.blocks.map(partial(_scatter, lake.items.labels, job.values, buckets, large))
    if run.in_order:
        events = pieces.explore(partial(_plan, job, buckets, large, answer_large), run)
    else:
        answer_small = partial(pieces.explore, partial(_plan, job, buckets, large, None), run)
        events = engine.concat([answer_small, *(partial(answer_large, int(g)) for g in np.flatnonzero(large))])
    return events.divert(_Outcome, partial(_note, run, Counter()), lazily=run.in_order)


def _numbers(values: pa.Array, block: Block) -> np.ndarray:
    """The number of each basket's group."""
    codes, own = codes_of(block.groups)
    return np.append(positions(own, values), len(values) - 1)[codes]


def _only(values: pa.Array, group: int, block: Block) -> Block:
    return block.take(np.flatnonzero(_numbers(values, block) == group)).recounted()


def _scatter(
    labels: pa.Array, values: pa.Array, buckets: list[range], large: np.ndarray, blocks: Iterator[Block]
) -> Iterator[tuple[int, Block]]:
    """Each bucket's baskets, in the lake's item codes and with group numbers."""
    unused = Dictionary(pa.nulls(0, labels.type), np.empty(0, np.int64))
    for block in blocks:
        groups = _numbers(values, block)
        rows = block.rows._replace(items=positions(block.items.labels, labels)[block.rows.items])
        coded = Block(rows, unused, array(groups), block.keys, block.probabilities)
        members = Rows.grouping(groups, len(values))
        for key, bucket in enumerate(buckets):
            own = members.items[members.offsets[bucket.start] : members.offsets[bucket.stop]]
            if len(own):
                yield key, coded.take(own[~large[groups[own]]])


def _plan(
    job: _Job,
    buckets: list[range],
    large: np.ndarray,
    answer_large: Callable[[int], Parts[Any]] | None,
    key: int,
    pieces: Iterator[Block],
) -> Plan:
    bucket, alone = Block.concat(list(pieces)), job.template.engine
    members = Rows.grouping(numbers(bucket.groups), len(large))

    def work(group: int, _split: Callable[[], bool]) -> Iterator[Any]:
        if not large[group]:
            block = bucket.take(members.row(group)).relabelled(job.template.items.labels)
            yield from job.answer(group, alone, alone.of([block]))
        elif answer_large:
            yield from answer_large(group)

    return work, buckets[key]


def _with_group(schema: pa.Schema, value: pa.Array, batch: pa.RecordBatch) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(
        [value.take(array(np.zeros(len(batch), np.int32))), *batch.columns], schema=schema
    )


def _note(run: Run, sums: Counter[str], outcome: _Outcome) -> None:
    """The whole result is as good as its weakest group."""
    run.status = max(run.status, outcome.status, key=_STATUSES.index)
    run.stopped_by = run.stopped_by or outcome.stopped_by
    sums.update(outcome.sums)
    run.details.update(sums)
