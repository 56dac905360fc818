"""The `evaluate` question. Each model is made from the earlier baskets alone, and scored where the later ones lie."""

import math
from collections.abc import Iterator
from functools import cache, partial, reduce
from itertools import takewhile
from typing import get_args

import numpy as np
import pyarrow as pa

from basketry.core.io.split_source import period
from basketry.core.mining.memory import Room
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.ordering import best_first
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.evaluate.options import Evaluate, Method
from basketry.itemsets import direct
from basketry.recommend.models import Advisor, OfRules, best_sellers
from basketry.related.ease import Settings, trained
from basketry.related.hiding import Lots, Marks, Quiz
from basketry.related.similarity import similar
from basketry.related.table import Table
from basketry.rules.options import Mining
from basketry.rules.plan import checked, mine

SCHEMA = pa.schema(
    [
        ("method", pa.string()),
        ("baskets", pa.int64()),
        *((name, pa.float64()) for name in ("hit_rate", "mrr", "coverage")),
        ("hits", pa.int64()),
        ("error", pa.float64()),
    ]
)
_ORDER = (("hit_rate", "descending"), ("mrr", "descending"), ("method", "ascending"))
_RULE_BYTES = 300
_MOST_SETS = 300_000


def answer(options: Evaluate, lake: Lake, run: Run) -> Answer:
    def rows() -> list[pa.RecordBatch]:
        with run.unlimited() as whole:
            found = list(_scores(options, lake, whole))
        return [best_first(pa.concat_batches(found), _ORDER)] if found else []

    once = cache(rows)
    return Answer(SCHEMA, lambda: lake.engine.of(once()), order=_ORDER)


def _scores(options: Evaluate, lake: Lake, run: Run) -> Iterator[pa.RecordBatch]:
    """A row for each method that is done before the time is up."""
    training, test = period(lake, later=False), period(lake, later=True)
    width, lots = len(lake.items), Lots.of(test.items, run.seed)
    baskets = test.rows(np.arange(width), min_length=2).keep()
    tested = sum(baskets.each(lambda rows: int(rows.weights.sum())).collect())
    run.details.update(k=options.k, training_baskets=training.total, test_baskets=tested)
    if not tested:
        if lake.within is None:
            raise InputError("no test basket has two items, so none can be hidden: choose another split")
        return
    for method, advisor in _advisors(options, training, run):
        if run.stopped_by:
            return
        none = Marks.none(options.k, width)
        marks = reduce(Marks.plus, baskets.map(partial(_marks, advisor, options.k, lots, none, run)), none)
        if marks.baskets < tested:
            run.stop("timeout")
            return
        yield _row(method, marks, len(training.items.frequent()))


def _advisors(options: Evaluate, training: Lake, run: Run) -> Iterator[tuple[str, Advisor]]:
    """The quickest first."""
    methods, counts = options.method or get_args(Method), training.items.counts
    if "best_sellers" in methods:
        sellers = best_sellers(np.where(counts > 0, counts, -1))
        yield "best_sellers", Advisor(sellers, sellers)
    for measure in (measure for measure in ("cosine", "confidence", "lift") if measure in methods):
        yield measure, _of_companions(similar(training, measure, options.companions, 1, run), counts)
    if "ease" in methods:
        yield "ease", _of_companions(trained(training, options.companions, Settings(), run), counts)
    if "rules" in methods:
        yield "rules", _of_rules(options, training, run)


def _of_companions(table: Table, counts: np.ndarray) -> Advisor:
    """As `Recommender` would load it: the best sellers are those of the items that it names."""
    sales = np.full(len(counts), -1)
    for items in (table.items, table.related):
        sales[items] = counts[items]
    return Advisor(table.companions(len(counts)), best_sellers(sales))


def _of_rules(options: Evaluate, training: Lake, run: Run) -> Advisor:
    mining, kind = _mining(options, training, run), OfRules("confidence")
    mined = mine(mining, checked(mining, training), training, run).each(lambda rules: rules.select(kind.schema.names))
    cure = "raise --min-support or lower --max-size"
    held = Room.of(training.engine).gathered(mined, lambda rules: _RULE_BYTES * len(rules), "the rules", cure)
    run.details["rules"] = sum(map(len, held))
    if not run.details["rules"]:
        return _of_companions(Table.empty(), training.items.counts)
    return Advisor.of(kind, pa.concat_batches(held), len(training.items))


def _mining(options: Evaluate, training: Lake, run: Run) -> Mining:
    """The default threshold rises until the rules are few enough to serve. Two wholesale orders can share millions."""
    mining = options.mining()
    while not options.has_threshold and not run.out_of_time() and _too_many(mining, training, run):
        mining = options.mining(math.ceil(1.5 * mining.threshold(training.total)))
    return mining


def _too_many(mining: Mining, training: Lake, run: Run) -> bool:
    probe = Run(limit=_MOST_SETS, deadline=run.deadline, section=run.section)
    sets = training.engine.limited(direct.answer(mining.itemsets(), training, probe).rows(), probe)
    return sum(sets.each(len).collect()) >= _MOST_SETS


def _marks(advisor: Advisor, k: int, lots: Lots, marks: Marks, run: Run, chunks: Iterator[Rows]) -> Iterator[Marks]:
    for baskets in takewhile(lambda _: not run.out_of_time(), chunks):
        quiz = Quiz.of(baskets, lots)
        marks = marks.after(quiz, advisor.batches(quiz.carts, k))
    yield marks


def _row(method: str, marks: Marks, items: int) -> pa.RecordBatch:
    rate, coverage = marks.hit_rate, np.count_nonzero(marks.suggested) / max(items, 1)
    error = math.sqrt(rate * (1 - rate) / marks.baskets)
    figures = (marks.baskets, rate, marks.reciprocal_rank, coverage, marks.hits.sum(), error)
    return schemas.batch(SCHEMA, schemas.texts([method]), *(np.array([figure]) for figure in figures))
