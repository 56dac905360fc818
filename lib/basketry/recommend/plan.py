"""The `recommend` question.

The baskets are dealt into buckets, and the shuffle brings a copy of the rules to each.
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
from basketry.core.model.ordering import Order
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.recommend.kernel import Picks, picks_for
from basketry.recommend.options import Recommend
from basketry.recommend.trie import RuleTrie
from basketry.rules import measures
from basketry.rules.best import best_rows
from basketry.rules.plan import checked, mine

_RULE = ("antecedent", "consequent", "count", "support", "confidence", "lift")
_PICK = (pa.field("rank", pa.int32()), schemas.item("item"), pa.field("score", pa.float64()))
_BUCKET_ROWS = 2_000


class _Baskets(NamedTuple):
    rows: Rows
    keys: pa.RecordBatch | None


@dataclass(frozen=True)
class _Job:
    schema: pa.Schema
    order: Order
    """Of the rules. Its first key is the score."""
    k: int
    width: int


def answer(options: Recommend, lake: Lake, run: Run) -> Answer:
    names = list(dict.fromkeys([*_RULE, options.measure]))
    basket = list(lake.keys) if lake.keys else [schemas.items("basket")]
    schema = pa.schema([*basket, *_PICK, *map(measures.SCHEMA.field, _RULE)])
    for name in (field.name for field in basket if field.name.lower() in schema.names[len(basket) :]):
        raise InputError(f"--basket {name}: the result has a column of that name, so rename it in the input")
    rules, items = _rules(options, lake, pa.schema(map(measures.SCHEMA.field, names)))
    job = _Job(schema, measures.ranking(options.measure), options.k, len(items))
    order = (*((field.name, "ascending") for field in basket), ("rank", "ascending"))

    def rows() -> Chunks[pa.RecordBatch]:
        if run.limit is None:
            return _join(job, lake, items, rules(run), run)
        with run.unlimited() as whole:
            return lake.engine.of(best_rows(_join(job, lake, items, rules(whole), whole), order, run.limit + 1))

    return Answer(schema, rows, order=order, items=None if options.rules is None else items)


def _rules(options: Recommend, lake: Lake, schema: pa.Schema) -> tuple[Callable[[Run], Chunks[Any]], Dictionary]:
    """What gives the rules, in the columns of `schema`, and the items that their codes stand for."""
    if options.rules is None:
        asked = checked(options, lake)
        return lambda run: mine(options, asked, lake, run).each(lambda batch: batch.select(schema.names)), lake.items
    from basketry.recommend.stored import read_rules

    stored, items = read_rules(options.rules, options.rules_where, schema, options.measure, lake)
    return lambda _run: stored, items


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
    rules = pa.concat_batches(batches)
    trie = RuleTrie.of(rules, job.order, job.width)

    def work(baskets: _Baskets, _should_split: Callable[[], bool]) -> Iterator[pa.RecordBatch | None]:
        for picks in picks_for(trie, baskets.rows, job.k):
            yield _rows(job, rules, trie, baskets, picks) if len(picks.ranks) else None

    return work, [chunk for chunk in received if isinstance(chunk, _Baskets)]


def _rows(job: _Job, rules: pa.RecordBatch, trie: RuleTrie, baskets: _Baskets, picks: Picks) -> pa.RecordBatch:
    reasons = rules.take(schemas.array(trie.rules[picks.offers]))
    if baskets.keys is None:
        own = baskets.rows.take(picks.baskets)
        named = [schemas.lists(own.offsets, own.items)]
    else:
        named = baskets.keys.take(schemas.array(picks.baskets)).columns
    score = reasons[job.order[0][0]].cast(pa.float64(), safe=False)
    return schemas.batch(
        job.schema, *named, picks.ranks, trie.offered[picks.offers], score, *reasons.select(_RULE).columns
    )
