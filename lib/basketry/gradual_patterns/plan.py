"""`gradual`: from a table to its patterns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.decoder import Decoder
from basketry.core.model.engine import Engine, Split, Work
from basketry.core.model.rows import offsets_of
from basketry.core.model.run import Run
from basketry.gradual_patterns import search
from basketry.gradual_patterns.options import Gradual
from basketry.gradual_patterns.search import Pattern, Request, Task
from basketry.gradual_patterns.table import ranked

SCHEMA = pa.schema([schemas.items("up"), schemas.items("down"), schemas.SIZE, schemas.COUNT, schemas.SUPPORT])

_EVENTS_PER_BATCH = 512


def answer(question: Gradual, table: pa.Table, engine: Engine, run: Run) -> tuple[Answer, Decoder]:
    """The patterns, and what turns their numbers into the columns' names."""
    names, ranks, skipped = ranked(table, question.columns)
    rows = ranks.shape[1]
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
    planned = Answer(SCHEMA, lambda: engine.search(work, tasks, run), order=(("count", "descending"),))
    return planned, Decoder(SCHEMA, pa.array(names))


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
