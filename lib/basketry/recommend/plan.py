"""The `recommend` question.

The baskets are dealt into buckets, and the shuffle brings a copy of the rules to each. A table of `related` travels as
rules of one item on each side.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.balance import cut
from basketry.core.model.dictionary import Dictionary, positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.engine import Chunks, Plan
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.recommend.models import Kind, OfRules
from basketry.recommend.options import Recommend
from basketry.related.matching import Suggestions
from basketry.rules.best import best_rows
from basketry.rules.plan import checked, mine

_PICK = (pa.field("rank", pa.int32()), schemas.item("item"), pa.field("score", pa.float64()))
_BUCKET_ROWS = 2_000


class _Baskets(NamedTuple):
    rows: Rows
    keys: pa.RecordBatch | None


@dataclass(frozen=True)
class _Job:
    schema: pa.Schema
    kind: Kind
    k: int
    width: int


def answer(options: Recommend, lake: Lake, run: Run) -> Answer:
    kind, rules, items = _rules(options, lake)
    basket = list(lake.keys) if lake.keys else [schemas.items("basket")]
    schema = pa.schema([*basket, *_PICK, *kind.reason])
    for name in (field.name for field in basket if field.name.lower() in schema.names[len(basket) :]):
        raise InputError(f"--basket {name}: the result has a column of that name, so rename it in the input")
    job = _Job(schema, kind, options.k, len(items))
    order = (*((field.name, "ascending") for field in basket), ("rank", "ascending"))

    def rows() -> Chunks[pa.RecordBatch]:
        if run.limit is None:
            return _join(job, lake, items, rules(run), run)
        with run.unlimited() as whole:
            return lake.engine.of(best_rows(_join(job, lake, items, rules(whole), whole), order, run.limit + 1))

    return Answer(schema, rows, order=order, items=None if options.rules is None else items)


def _rules(options: Recommend, lake: Lake) -> tuple[Kind, Callable[[Run], Chunks[Any]], Dictionary]:
    """The kind of the rules, what gives them in its columns, and the items that their codes stand for."""
    if options.rules is None:
        asked, kind = checked(options, lake), OfRules(options.measure)
        return kind, lambda run: mine(options, asked, lake, run).each(lambda b: b.select(kind.schema.names)), lake.items
    from basketry.recommend.companions import read_either

    found, (stored, items) = read_either(options.rules, options.rules_where, options.measure, lake)
    return found, lambda _run: stored, items


def _join(job: _Job, lake: Lake, items: Dictionary, rules: Chunks[pa.RecordBatch], run: Run) -> Chunks[pa.RecordBatch]:
    engine, rows = lake.engine, lake.tally["rows"]
    needed = 4 * (4 * lake.tally["entries"] + 64 * rows) // engine.memory
    buckets = 1 + min(max(engine.workers - 1, needed), rows // _BUCKET_ROWS)
    copies: Chunks[Any] = rules.map(lambda batches: ((key, batch) for batch in batches for key in range(buckets)))
    dealt: Chunks[Any] = lake.chunks.map(partial(_deal, items, buckets))
    return engine.concat([lambda: copies, lambda: dealt]).explore(partial(_plan, job), buckets, run, even=True)


def _deal(items: Dictionary, buckets: int, chunks: Iterator[Encoded]) -> Iterator[tuple[int, _Baskets]]:
    for chunk in chunks:
        rows = chunk.rows.recode(positions(chunk.items.labels, items.labels))
        first = crc32(rows.offsets.data)  # Chunks start at different buckets, and at the same ones if Spark retries.
        for key, share in enumerate(cut(np.ones(rows.size), min(buckets, rows.size // _BUCKET_ROWS + 1)), first):
            keys = None if chunk.keys is None else chunk.keys.take(schemas.array(np.arange(share.start, share.stop)))
            yield key % buckets, _Baskets(rows.slice(share.start, share.stop), keys)


def _plan(job: _Job, _key: int, chunks: Iterator[Any]) -> Plan:
    received = list(chunks)
    batches = [chunk for chunk in received if not isinstance(chunk, _Baskets)]
    if not batches:
        return lambda _task, _should_split: iter(()), []
    rules, model = job.kind.model(pa.concat_batches(batches), job.width)

    def work(baskets: _Baskets, _should_split: Callable[[], bool]) -> Iterator[pa.RecordBatch | None]:
        for found in model.matcher(job.k).batches(baskets.rows):
            yield _rows(job, rules, baskets, found) if len(found.ranks) else None

    return work, [chunk for chunk in received if isinstance(chunk, _Baskets)]


def _rows(job: _Job, rules: pa.RecordBatch, baskets: _Baskets, found: Suggestions) -> pa.RecordBatch:
    reasons = rules.take(schemas.array(found.reasons))
    if baskets.keys is None:
        own = baskets.rows.take(found.carts)
        named = [schemas.lists(own.offsets, own.items)]
    else:
        named = baskets.keys.take(schemas.array(found.carts)).columns
    return schemas.batch(job.schema, *named, found.ranks, found.items, *job.kind.explain(reasons, found.scores))
