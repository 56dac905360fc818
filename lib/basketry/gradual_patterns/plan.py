"""`gradual`: from a table to a result."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.engines import open_engine
from basketry.core.io.locations import Listing, list_input
from basketry.core.io.lookup import read_whole
from basketry.core.io.options import Reading
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.decoder import Decoder
from basketry.core.model.engine import Engine, Split, Work
from basketry.core.model.options import Setup, check_names
from basketry.core.model.rows import offsets_of
from basketry.core.model.run import Run
from basketry.core.model.spelling import public
from basketry.gradual_patterns import search
from basketry.gradual_patterns.options import Gradual, Table
from basketry.gradual_patterns.search import Pattern, Request, Task
from basketry.gradual_patterns.table import ranked
from basketry.result import Result

SCHEMA = pa.schema([schemas.items("up"), schemas.items("down"), schemas.SIZE, schemas.COUNT, schemas.SUPPORT])

_EVENTS_PER_BATCH = 512


@dataclass
class _Input:
    """A result's `Origin`."""

    engine: Engine
    listing: Listing | None


@public
def gradual(table: Any, **options: Any) -> Result:
    """Find the numeric columns that rise and fall together, in a file or an Arrow, pandas, Polars or Spark table.

    The keywords are the options of `basketry gradual`.
    """
    check_names(options, Gradual, Table, Setup)
    question = Gradual.among(options)
    result = ask(table, question, Reading.among(options), Setup.among(options), question.start())
    return result.keep() if question.timeout else result


def ask(table: Any, question: Gradual, reading: Reading, setup: Setup, run: Run) -> Result:
    listing = list_input(os.fspath(table), reading.format) if isinstance(table, str | os.PathLike) else None
    names, ranks, skipped = ranked(read_whole(table, reading), question.columns)
    rows, engine = ranks.shape[1], open_engine(setup, table)
    request = Request(ranks, question.threshold(rows), min(question.max_size or len(names), len(names)))
    run.details |= {"rows": rows, "columns": len(names), "min_count": request.min_count}
    run.details |= {"not_numeric": skipped} if skipped else {}
    firsts = range(0, 2 * (len(names) - question.min_size + 1), 2) if request.min_count <= rows else ()
    tasks = [Task((first,), tuple(range(first + 2, len(ranks)))) for first in firsts]
    patterns: Work = partial(search.patterns, request)
    if question.solver == "cdcl" and tasks:
        from basketry.gradual_patterns import encoding

        encoding.check_size(request)
        patterns = partial(encoding.patterns, request)
    work = partial(_work, patterns, question.min_size, rows)
    answer = Answer(SCHEMA, lambda: engine.search(work, tasks, run), order=(("count", "descending"),))
    return Result(question, answer, run, Decoder(SCHEMA, pa.array(names)), _Input(engine, listing))


def _work(patterns: Work, min_size: int, total: int, task: Task, should_split: Callable[[], bool]) -> Iterator[Any]:
    """Patterns go out in batches, since a batch costs far more than a pattern. Between them it only pauses."""
    events = patterns(task, should_split)
    held: list[tuple[Pattern, int]] = []
    for number, event in enumerate(events, 1):
        if isinstance(event, tuple) and len(event[0]) >= min_size:
            held.append(event)
        if held and not number % _EVENTS_PER_BATCH:
            yield _batch(held, total)
            held = []
        yield event if isinstance(event, Split) else None
    if held:
        yield _batch(held, total)


def _batch(found: list[tuple[Pattern, int]], total: int) -> pa.RecordBatch:
    patterns, counts = zip(*found, strict=True)
    items, sizes = np.fromiter(chain.from_iterable(patterns), np.int32), np.array(list(map(len, patterns)))
    offsets, downs = offsets_of(sizes), offsets_of(items & 1)
    up = schemas.lists(offsets - downs[offsets], items[items & 1 == 0] // 2)
    down = schemas.lists(downs[offsets], items[items & 1 == 1] // 2)
    return schemas.batch(SCHEMA, up, down, sizes, np.array(counts), np.array(counts) / total)
