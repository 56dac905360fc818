"""`--by`: one question, asked of each group's baskets apart.

Small groups are shuffled in buckets, and a worker answers each with an engine of one thread. A group too large for
that has the whole engine to itself.
"""

from __future__ import annotations

import json
from bisect import insort
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, starmap
from typing import Any

import numpy as np
import pyarrow as pa

from basketry import questions
from basketry.core.engines.local.engine import LocalEngine
from basketry.core.model import grouping
from basketry.core.model.answer import Answer
from basketry.core.model.balance import cut
from basketry.core.model.dictionary import Dictionary, positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.engine import Chunks, Engine, Plan
from basketry.core.model.errors import BasketryError, InputError
from basketry.core.model.lake import Lake
from basketry.core.model.options import Question
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run, Status
from basketry.core.model.schemas import array, numbers
from basketry.core.model.thresholds import Threshold

_STATUSES: tuple[Status, ...] = ("complete", "sampled", "heuristic")
_LOW_THRESHOLD = 3
"""A share that comes to fewer baskets than this lets in whatever met by chance."""
_MOST_NAMED, _MOST_APART = 40, 100


@dataclass(frozen=True)
class _Outcome:
    """How one group's run ended. It travels to the driver among the rows."""

    status: Status
    stopped_by: str | None
    sums: dict[str, int]
    group: int
    baskets: int
    apart: dict[str, Any]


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

    def answer(self, group: int, engine: Engine, chunks: Chunks[Encoded]) -> Chunks[Any]:
        """The group's rows, or their number, and then its outcome."""
        run = self.run if self.question.driver_only else Run(self.run.seed, self.run.limit, self.run.deadline)
        cells = grouping.columns_of(self.values.slice(group, 1))
        within = {name: column[0].as_py() for name, column in zip(self.schema.names, cells, strict=False)}
        lake = replace(self.template, within=within).part(engine, chunks)

        def outcome() -> _Outcome:
            sums = {key: run.details[key] for key in self.question.summed if key in run.details}
            apart = {key: run.details[key] for key in self.question.apart if key in run.details}
            return _Outcome(run.status, run.stopped_by, sums, group, lake.total, apart)

        try:
            answer = questions.answer(self.question, lake, run)
            if self.counting:
                return engine.of([answer.count_rows(), outcome()])
            rows = answer.rows().each(partial(_with_group, self.schema, cells))
        except BasketryError as error:
            named = ", ".join(f"{column} {value!r}" for column, value in within.items())
            raise type(error)(f"{named}: {error}") from error
        joining = self.template.engine if rows.on_driver else engine
        return joining.in_turn([lambda: rows, lambda: engine.of([outcome()])], run)


def answer_by_group(question: Question, lake: Lake, run: Run) -> Answer:
    assert lake.group is not None
    alone = LocalEngine(threads=1, memory=lake.engine.memory, within=lake.engine)
    names = [field.name for field in lake.group_fields]
    common: dict[str, Any] = {}
    template = replace(lake, engine=alone, chunks=alone.of([]), group=None, within=dict.fromkeys(names), common=common)
    shape = questions.answer(question, template.part(alone, template.chunks), Run(run.seed))
    for name in (name for name in names if name.lower() in shape.schema.names):
        raise InputError(f"--by {name}: the result has a column of that name, so rename it in the input")
    values, sizes = _census(lake, lake.group.type)
    run.details["groups"] = common["groups"] = len(sizes)
    run.serial = question.driver_only
    job = _Job(question, template, values, pa.schema([*lake.group_fields, *shape.schema]), run)
    count = (lambda: sum(_results(replace(job, counting=True), lake, sizes).collect())) if shape.count else None
    order = (*((name, "ascending") for name in names), *shape.order)
    return Answer(job.schema, partial(_results, job, lake, sizes), count, order, shape.items)


def _census(lake: Lake, kind: pa.DataType) -> tuple[pa.Array, np.ndarray]:
    """The groups in order, with null last, and the bytes of each."""
    chunks = lake.chunks.each(_sizes).collect()
    codes, values = grouping.numbered(pa.concat_arrays([pa.nulls(0, kind), *(own for own, _ in chunks)]))
    sizes = np.bincount(codes, np.concatenate([np.empty(0), *(own for _, own in chunks)])).astype(np.int64)
    order = grouping.order_of(values)
    return values.take(array(order)), sizes[order]


def _sizes(chunk: Encoded) -> tuple[pa.Array, np.ndarray]:
    codes, values = grouping.numbered(chunk.groups)
    return values, np.bincount(codes, (4 if chunk.values is None else 12) * chunk.rows.lengths() + 16)


def _results(job: _Job, lake: Lake, sizes: np.ndarray) -> Chunks[Any]:
    engine, run = lake.engine, job.run
    large = sizes > engine.memory // 8

    def answer_large(group: int) -> Chunks[Any]:
        return job.answer(group, engine, lake.chunks.each(partial(_only, job.values, group)))

    def answer_small(groups: range) -> Chunks[Any]:
        small = np.where(large, 0, sizes)[groups.start : groups.stop]
        spans = cut(small, max(4 * engine.workers, 8 * int(small.sum()) // engine.memory))
        buckets = [groups[span.start : span.stop] for span in spans]
        chunks = lake.chunks.map(partial(_scatter, lake.items.labels, job.values, buckets, large))
        return chunks.explore(partial(_plan, job, large), len(buckets), run)

    summary, alone = _Summary(job), np.flatnonzero(large).tolist()
    if run.in_order:
        spans = starmap(range, pairwise(sorted({0, len(sizes), *alone, *(group + 1 for group in alone)})))
        sources = [partial(answer_large, own[0]) if large[own[0]] else partial(answer_small, own) for own in spans]
        return engine.in_turn(sources, run).divert(_Outcome, summary.add)
    events = engine.concat([partial(answer_small, range(len(sizes))), *(partial(answer_large, g) for g in alone)])
    outcomes, rows = events.set_aside(_Outcome)  # Any group may be refused, and then no row must have gone out.
    for outcome in outcomes:
        summary.add(outcome)
    return rows


def _only(values: pa.Array, group: int, chunk: Encoded) -> Encoded:
    return chunk.take(np.flatnonzero(grouping.places(chunk.groups, values) == group)).recounted()


def _scatter(
    labels: pa.Array, values: pa.Array, buckets: list[range], large: np.ndarray, chunks: Iterator[Encoded]
) -> Iterator[tuple[int, Encoded]]:
    """Each bucket's baskets, in the lake's item codes and with group numbers."""
    unused = Dictionary(pa.nulls(0, labels.type), np.empty(0, np.int64))
    for chunk in chunks:
        groups = grouping.places(chunk.groups, values)
        rows = chunk.rows._replace(items=positions(chunk.items.labels, labels)[chunk.rows.items])
        coded = Encoded(
            rows, unused, array(groups), chunk.keys, chunk.probabilities, values=chunk.values, scale=chunk.scale
        )
        members = Rows.grouping(groups, len(values))
        for key, bucket in enumerate(buckets):
            own = members.items[members.offsets[bucket.start] : members.offsets[bucket.stop]]
            if len(own := own[~large[groups[own]]]):
                yield key, coded.take(own)


def _plan(job: _Job, large: np.ndarray, _key: int, chunks: Iterator[Encoded]) -> Plan:
    bucket, alone = Encoded.concat(list(chunks)), job.template.engine
    members = Rows.grouping(numbers(bucket.groups), len(large))

    def work(group: int, _split: Callable[[], bool]) -> Iterator[Any]:
        chunk = bucket.take(members.row(group)).relabelled(job.template.items.labels)
        yield from job.answer(group, alone, alone.of([chunk]))

    return work, np.flatnonzero(members.lengths()).tolist()


def _with_group(schema: pa.Schema, cells: list[pa.Array], batch: pa.RecordBatch) -> pa.RecordBatch:
    first = array(np.zeros(len(batch), np.int32))
    return pa.RecordBatch.from_arrays([*(cell.take(first) for cell in cells), *batch.columns], schema=schema)


class _Summary:
    """Gathers the groups' outcomes in the run. The whole result is as good as its weakest group."""

    def __init__(self, job: _Job) -> None:
        self._job, self._sums = job, Counter[str]()
        self._named: list[tuple[int, dict[str, Any]]] = []
        self._apart: list[tuple[int, int, dict[str, Any]]] = []

    def add(self, outcome: _Outcome) -> None:
        run, question = self._job.run, self._job.question
        run.status = max(run.status, outcome.status, key=_STATUSES.index)
        run.stopped_by = run.stopped_by or outcome.stopped_by
        self._sums.update(outcome.sums)
        if isinstance(question, Threshold) and question.min_support:
            self._note_threshold(outcome, question.threshold(outcome.baskets))
        if outcome.apart:
            self._keep_apart(outcome)
        run.details.update(self._sums)
        if self._named:
            run.details["low_thresholds"] = [entry for _, entry in self._named]

    def _keep_apart(self, outcome: _Outcome) -> None:
        (group,) = grouping.as_texts(self._job.values.slice(outcome.group, 1))
        status = "stopped" if outcome.stopped_by else outcome.status
        entry = {"group": list(group), "baskets": outcome.baskets, "status": status} | outcome.apart
        insort(self._apart, (-outcome.baskets, outcome.group, entry))
        del self._apart[_MOST_APART:]
        self._job.run.details["by_group"] = [entry for *_, entry in self._apart]

    def _note_threshold(self, outcome: _Outcome, min_count: int) -> None:
        if min_count >= _LOW_THRESHOLD:
            return
        self._sums["low_threshold_groups"] += 1
        value = json.loads(json.dumps(self._job.values[outcome.group].as_py(), default=str))
        insort(self._named, (outcome.group, {"group": value, "baskets": outcome.baskets, "min_count": min_count}))
        del self._named[_MOST_NAMED:]
