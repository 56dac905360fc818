"""The `rules` question.

The itemset miner supplies the sets that rules are cut from, and the counts of their subsets. The sets are dealt into
buckets, and a shuffle brings a copy of the subsets to each. Neither they nor the rules pass through the driver.
"""

from collections.abc import Iterator
from functools import partial
from zlib import crc32

import numpy as np
import pyarrow as pa

from basketry.core.mining.listing import FEW_ROWS, held_back
from basketry.core.mining.memory import Room
from basketry.core.model.answer import Answer
from basketry.core.model.balance import cut
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets.direct import Asked
from basketry.rules.best import best_rows
from basketry.rules.bucket import Planner
from basketry.rules.consequents import predictable
from basketry.rules.cutter import TASK_COST, Cutter, Job, costs_of
from basketry.rules.fisher import MAX_TOTAL
from basketry.rules.itemsets import Census, Collector, Sets
from basketry.rules.measures import measured, ranking, schema_of
from basketry.rules.options import Mining, Rules
from basketry.rules.strata import Strata

_MARGIN = 1.5
_COPY_COST = 1 / 16
"""Of bringing one subset to a bucket, as a share of a rule's."""


def answer(options: Rules, lake: Lake, run: Run) -> Answer:
    order = ranking("log10_p_value" if options.measure == "p_value" else options.measure)
    asked = checked(options, lake)

    def rows() -> Chunks[pa.RecordBatch]:
        if options.top is None:
            return mine(options, asked, lake, run, guarded=run.limit is None)
        with run.unlimited() as whole:
            rules = mine(options, asked, lake, whole, guarded=False)
            return lake.engine.of(best_rows(rules, order, options.top, Room.of(lake.engine)))

    return Answer(schema_of(options.least_improvement is not None), rows, order=order)


def checked(options: Mining, lake: Lake) -> Asked:
    """The question behind the rules. It refuses unknown items, and those that are named for two roles."""
    named = {role: lake.items.codes(getattr(options, role), f"--{role}") for role in ("antecedent", "consequent")}
    named["exclude"] = lake.items.codes(options.exclude, "--exclude")
    roles: dict[int, str] = {}
    for role, codes in named.items():
        for code in codes.tolist():
            if roles.setdefault(code, role) != role:
                raise InputError(f"the item {lake.items.label(code)!r} is given for both --{roles[code]} and --{role}")
    predictable(options, lake)
    return Asked(options.itemsets(), lake)


def mine(options: Mining, asked: Asked, lake: Lake, run: Run, guarded: bool = True) -> Chunks[pa.RecordBatch]:
    """The rules, with their measures. If `guarded`, too many of them are refused before any is listed."""
    run.details["min_count"] = min_count = options.threshold(lake.total)
    engine, whole, cutter = lake.engine, options.itemsets(), Cutter.of(options, lake, predictable(options, lake))
    collector = Collector(asked, min_count, options.max_rows, lake, run)
    parts, saturates = ([collector.allowed()], False) if cutter.from_all else collector.saturated()
    census = Census.of(_joined(engine, parts), cutter.width)
    if not census.lengths or run.stopped_by:
        return engine.of([])
    indexed_from = None
    if cutter.from_all and not (whole.require or whole.constraint):
        singles = Rows.of(np.arange(len(census.items) + 1), census.items, lake.items.counts[census.items])
        subsets, indexed_from = engine.of([Sets("subsets", singles)]), 2
    elif cutter.from_all:
        subsets, indexed_from = collector.subsets(census, "all"), max(census.lengths)
    else:
        subsets = collector.subsets(census, "generators")
    if run.stopped_by:
        return engine.of([])
    strata = None
    if options.test == "stratified" and options.shows("p_value") and lake.total <= MAX_TOTAL:
        strata = Strata.counted(lake, census.items, lake.items.codes(options.exclude, "--exclude"))
    at_most = sum(number * (3 if cutter.shortened_to else 2) ** min(k, 62) for k, number in census.lengths.items())
    doubtful = guarded and run.deadline is None and at_most > options.max_rows
    check = partial(_check, options.max_rows) if doubtful else None
    rooms, buckets = (Room.of(engine), Room.of_task(engine)), _buckets(census, engine, run)
    planner = Planner(cutter, saturates, indexed_from, run.in_order, engine.workers // engine.processes, *rooms, check)
    dealt = _joined(engine, [*parts, subsets]).map(partial(_deal, buckets, saturates or cutter.from_all))
    found = dealt.explore(planner.plan, buckets, run, even=True)
    if doubtful:
        found = held_back(found, lambda rules: rules.size, options.max_rows, _refusal(options.max_rows))
    return found.each(partial(measured, lake.total, strata))


def _joined(engine: Engine, parts: list[Chunks[Sets]]) -> Chunks[Sets]:
    return parts[0] if len(parts) == 1 else engine.concat([partial(parts.__getitem__, k) for k in range(len(parts))])


def _buckets(census: Census, engine: Engine, run: Run) -> int:
    """One for each process, if its rules are worth a copy of the subsets, which are about as many as the sets."""
    lengths, numbers = np.array(list(census.lengths.items())).T
    worthwhile = int(costs_of(lengths) @ numbers // (TASK_COST + _COPY_COST * numbers.sum())) + 1
    return 1 if run.in_order else min(engine.processes, worthwhile)


def _deal(buckets: int, copied: bool, chunks: Iterator[Sets]) -> Iterator[tuple[int, Sets]]:
    """A bucket's sets are runs of those that were found together, since they share most of their subsets."""
    for role, rows in chunks:
        if role != "own" or copied:
            yield from ((key, Sets("allowed" if role == "own" else role, rows)) for key in range(buckets))
        if role == "own" and buckets == 1:
            yield 0, Sets(role, rows)
        elif role == "own":
            for key, span in enumerate(cut(costs_of(rows.lengths()), buckets), crc32(rows.items.data)):
                yield key % buckets, Sets(role, rows.slice(span.start, span.stop))


def _check(max_rows: int, job: Job) -> None:
    if job.seems_over(_MARGIN * max_rows + FEW_ROWS):
        raise _refusal(max_rows)


def _refusal(max_rows: int) -> InputError:
    return InputError(
        f"this would list more than {max_rows:,} rules: raise a threshold, give --max-size or --max-consequent, "
        "or allow them with --max-rows"
    )
