"""The `rules` question.

The itemset miner supplies the sets that rules are cut from, and the counts of their subsets. Those are shared with
every task, and the rules, of which there are many more, stay in the workers.
"""

from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.mining.request import Request
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.balance import cut
from basketry.core.model.engine import Chunks, never
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.options import MAX_ROWS, Share
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.model.thresholds import least_ratio
from basketry.itemsets import estimate, search
from basketry.itemsets.direct import Asked
from basketry.rules.best import best_rows
from basketry.rules.index import Index
from basketry.rules.kernel import GROWING, OTHER, Problem, rules_of
from basketry.rules.measures import SCHEMA, measured, ranking
from basketry.rules.options import Mining, Rules

_LEAST_ROOM = 1 << 28
_ESTIMATED_FROM = 1 << 25
_TASK_COST = 200_000
_SAMPLED_SETS = 200


def answer(options: Rules, lake: Lake, run: Run) -> Answer:
    order, asked = ranking(options.measure), checked(options, lake)

    def rows() -> Chunks[pa.RecordBatch]:
        if options.top is None:
            return mine(options, asked, lake, run, guarded=run.limit is None)
        with run.unlimited() as whole:
            return lake.engine.of(best_rows(mine(options, asked, lake, whole, guarded=False), order, options.top))

    return Answer(SCHEMA, rows, order=order)


def checked(options: Mining, lake: Lake) -> Asked:
    """The question behind the rules. It refuses unknown items, and those that are named for two roles."""
    named = {role: lake.items.codes(getattr(options, role), f"--{role}") for role in ("antecedent", "consequent")}
    named["exclude"] = lake.items.codes(options.exclude, "--exclude")
    roles: dict[int, str] = {}
    for role, codes in named.items():
        for code in codes.tolist():
            if roles.setdefault(code, role) != role:
                raise InputError(f"the item {lake.items.label(code)!r} is given for both --{roles[code]} and --{role}")
    return Asked(options.itemsets(), lake)


def mine(options: Mining, asked: Asked, lake: Lake, run: Run, guarded: bool = True) -> Chunks[pa.RecordBatch]:
    """The rules, with their measures. If `guarded`, too many of them are refused before any is listed."""
    run.details["min_count"] = min_count = options.threshold(lake.total)
    sets = _collect(*asked.at(min_count), options, lake, run)
    if not sets.size or run.stopped_by:
        return lake.engine.of([])
    subsets = _subsets(options, sets, lake, run)
    if run.stopped_by:
        return lake.engine.of([])
    if run.limit is not None:
        sets = sets.sorted()
        sets = sets.take(np.argsort(-sets.weights, kind="stable"))
    problem, costs = _problem(options, lake, sets, subsets), np.exp2(np.minimum(sets.lengths(), 62))
    if guarded and run.deadline is None and costs.sum() > options.max_rows:
        _refuse_if_too_many(problem, options.max_rows)
    tasks = cut(np.minimum(costs, 4096), min(8 * lake.engine.workers, int(costs.sum() // _TASK_COST) + 1))
    found = lake.engine.search(partial(rules_of, problem), tasks, run)
    return found.each(partial(measured, lake.total, options.min_lift))


def _collect(request: Request, codes: np.ndarray, options: Mining, lake: Lake, run: Run) -> Rows:
    """Itemsets as codes, weighted by their counts. Only a listing that proves long is worth an estimate."""
    room, size, chunks = max(lake.engine.shared_memory, _LEAST_ROOM), 0, []
    with run.unlimited() as whole:
        for chunk in search.mine(request, lake, codes, whole).each(partial(search.coded, codes)):
            chunks.append(chunk)
            size += chunk.nbytes
            if size - chunk.nbytes < _ESTIMATED_FROM <= size and run.deadline is None:
                estimate.refuse_if_long(request, lake, codes, max(options.max_rows, MAX_ROWS))
            if size > room:
                raise InputError(
                    f"the itemsets behind these rules take more than {room >> 20:,} MB: "
                    "raise the threshold or --memory, or give --max-size"
                )
    return Rows.concat(chunks)


def _subsets(options: Mining, sets: Rows, lake: Lake, run: Run) -> Rows:
    """Itemsets among which is each side of any rule, or for non-redundant rules each generator within a side."""
    present = sets.item_counts(len(lake.items), weighted=False) > 0
    if options.all_rules and not (options.antecedent or options.consequent or options.constraint):
        items = np.flatnonzero(present)
        return Rows.concat([Rows.of(np.arange(len(items) + 1), items, lake.items.counts[items]), sets])
    min_count, max_size = int(sets.weights.min()), int(sets.lengths().max()) - 1
    request = Request("all" if options.all_rules else "generators", min_count, 1, max_size)
    return _collect(request, lake.items.frequent(min_count, np.flatnonzero(~present)), options, lake, run)


def _problem(options: Mining, lake: Lake, sets: Rows, subsets: Rows) -> Problem:
    left = lake.items.codes(options.antecedent, "--antecedent"), options.max_antecedent
    right = lake.items.codes(options.consequent, "--consequent"), options.max_consequent
    (growing, most_growing), (other, most_other) = (right, left) if options.all_rules else (left, right)
    sides = np.zeros(len(lake.items), np.int8)
    sides[growing], sides[other] = GROWING, OTHER
    ceilings = _ceilings(sets.weights, options.min_confidence or 0.0, lake.total)
    limits = most_growing or len(sides), most_other or len(sides)
    return Problem(sets, ceilings, Index.of(subsets, len(sides)), sides, options.all_rules, *limits)


def _ceilings(counts: np.ndarray, min_confidence: Share, total: int) -> np.ndarray:
    """For each count, the highest count of an antecedent that leaves the rule its confidence."""
    if not min_confidence:
        return np.full(len(counts), total)
    above, below = least_ratio(min_confidence).as_integer_ratio()
    distinct = schemas.array(counts).dictionary_encode()
    ceilings = [min(count * below // above, total) for count in distinct.dictionary.to_pylist()]
    return np.array(ceilings, np.int64)[schemas.numbers(distinct.indices)]


def _refuse_if_too_many(problem: Problem, most: int) -> None:
    """Estimate the rules from evenly spaced sets of each size. It stops counting once they are too many."""
    sets, number = problem.sets, 0.0
    lengths = sets.lengths()
    for length in np.unique(lengths)[::-1]:
        alike = np.flatnonzero(lengths == length)
        alike = alike[np.argsort(sets.weights[alike], kind="stable")]
        picked = alike[:: len(alike) // _SAMPLED_SETS + 1]
        sample = problem._replace(sets=sets.take(picked), ceilings=problem.ceilings[picked])
        for found in filter(None, rules_of(sample, range(len(picked)), never)):
            number += len(found.both) * len(alike) / len(picked)
            if number > most:
                raise InputError(
                    f"an estimated {most:,} rules or more would be listed: raise a threshold, give --max-size or "
                    "--max-consequent, or allow them with --max-rows"
                )
