"""The `rules` question.

The itemset miner supplies the sets that rules are cut from, and the counts of their subsets. Those are shared with
every task, and the rules, of which there are many more, stay in the workers.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.mining.listing import FEW_ROWS, held_back
from basketry.core.mining.memory import Room
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.balance import cut
from basketry.core.model.engine import Chunks, never
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.options import Share
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.model.thresholds import least_ratio
from basketry.itemsets.direct import Asked
from basketry.rules.best import best_rows
from basketry.rules.implied import Marks, unimplied
from basketry.rules.index import Index
from basketry.rules.itemsets import Collector
from basketry.rules.kernel import GROWING, OTHER, Found, Problem, rules_of
from basketry.rules.measures import SCHEMA, measured, ranking, with_lift
from basketry.rules.options import Mining, Rules
from basketry.rules.shorter import shortened

_TASK_COST = 200_000
_SAMPLED_SETS = 200
_MARGIN = 1.5


class _Job(NamedTuple):
    problem: Problem
    refine: Callable[[Found], Iterator[Found]] | None
    """Makes the wanted rules of the problem's own."""
    total: int
    min_lift: Share | None

    def work(self, task: range, _should_split: Callable[[], bool]) -> Iterator[Found | None]:
        for found in rules_of(self.problem, task):
            for rules in self.refine(found) if self.refine and len(found.both) else [found]:
                kept = with_lift(self.total, self.min_lift, rules)
                yield kept if len(kept.both) else None


def answer(options: Rules, lake: Lake, run: Run) -> Answer:
    order, asked = ranking(options.measure), checked(options, lake)

    def rows() -> Chunks[pa.RecordBatch]:
        if options.top is None:
            return mine(options, asked, lake, run, guarded=run.limit is None)
        with run.unlimited() as whole:
            rules = mine(options, asked, lake, whole, guarded=False)
            return lake.engine.of(best_rows(rules, order, options.top, Room.of(lake.engine)))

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
    job = _job(options, Collector(asked, min_count, lake, run), lake, run)
    if job is None:
        return lake.engine.of([])
    lengths = np.minimum(job.problem.sets.lengths(), 62)
    costs = np.exp2(lengths)
    tasks = cut(np.minimum(costs, 4096), min(8 * lake.engine.workers, int(costs.sum() // _TASK_COST) + 1))
    at_most = (3.0**lengths if job.refine and not job.problem.grows_consequent else costs).sum()
    if guarded and run.deadline is None and at_most > options.max_rows:
        refusal = InputError(
            f"this would list more than {options.max_rows:,} rules: raise a threshold, give --max-size or "
            "--max-consequent, or allow them with --max-rows"
        )
        if _seems_over(job, _MARGIN * options.max_rows + FEW_ROWS):
            raise refusal
        found = held_back(
            lake.engine.search(job.work, tasks, run), lambda rules: len(rules.both), options.max_rows, refusal
        )
    else:
        found = lake.engine.search(job.work, tasks, run)
    return found.each(partial(measured, lake.total))


def _job(options: Mining, collector: Collector, lake: Lake, run: Run) -> _Job | None:
    """None if there are no itemsets, or no time was left to find them all."""
    whole, most_right = options.itemsets(), options.max_consequent
    if most_right and whole.max_size and most_right >= whole.max_size - 1:
        most_right = None
    # With a limit on the whole as well as on the consequent, any allowed set may have a rule that no other implies.
    from_all = options.all_rules or bool(most_right and (whole.max_size or whole.constraint))
    sets = collector.allowed() if from_all else collector.saturated()
    if not sets.size or run.stopped_by:
        return None
    if from_all and not (whole.require or whole.constraint):
        items = np.flatnonzero(lake.items.counts)
        subsets = Rows.concat([Rows.of(np.arange(len(items) + 1), items, lake.items.counts[items]), sets])
    elif from_all:
        longest = sets.take(np.flatnonzero(sets.lengths() == sets.lengths().max()))
        subsets = Rows.concat([collector.subsets(sets, "all"), longest])
    else:
        subsets = collector.subsets(sets, "generators")
    if run.stopped_by:
        return None
    if run.limit is not None:
        sets = sets.sorted()
        sets = sets.take(np.argsort(-sets.weights, kind="stable"))
    problem, refine = _problem(options, lake, sets, subsets, from_all), None
    if from_all and not options.all_rules:
        refine = partial(unimplied, problem, Marks.of(problem.subsets, sets))
    elif most_right and not from_all:
        refine = partial(shortened, problem, most_right)
    return _Job(problem, refine, lake.total, options.min_lift)


def _problem(options: Mining, lake: Lake, sets: Rows, subsets: Rows, grows_consequent: bool) -> Problem:
    left = lake.items.codes(options.antecedent, "--antecedent"), options.max_antecedent
    right = lake.items.codes(options.consequent, "--consequent"), options.max_consequent if grows_consequent else None
    (growing, most_growing), (other, most_other) = (right, left) if grows_consequent else (left, right)
    sides = np.zeros(len(lake.items), np.int8)
    sides[growing], sides[other] = GROWING, OTHER
    ceilings = _ceilings(sets.weights, options.min_confidence or 0.0, lake.total)
    limits = most_growing or len(sides), most_other or len(sides)
    return Problem(sets, ceilings, Index.of(subsets, len(sides)), sides, len(growing) > 0, grows_consequent, *limits)


def _ceilings(counts: np.ndarray, min_confidence: Share, total: int) -> np.ndarray:
    """For each count, the highest count of an antecedent that leaves the rule its confidence."""
    if not min_confidence:
        return np.full(len(counts), total)
    above, below = least_ratio(min_confidence).as_integer_ratio()
    distinct = schemas.array(counts).dictionary_encode()
    ceilings = [min(count * below // above, total) for count in distinct.dictionary.to_pylist()]
    return np.array(ceilings, np.int64)[schemas.numbers(distinct.indices)]


def _seems_over(job: _Job, most: float) -> bool:
    """Estimate the rules from evenly spaced sets of each size. It stops counting once they are too many."""
    problem, number = job.problem, 0.0
    lengths = problem.sets.lengths()
    for length in np.flatnonzero(np.bincount(lengths))[::-1]:
        alike = np.flatnonzero(lengths == length)
        alike, stride = alike[np.argsort(problem.sets.weights[alike], kind="stable")], len(alike) // _SAMPLED_SETS + 1
        picked = alike[stride // 2 :: stride]
        sample = problem._replace(sets=problem.sets.take(picked), ceilings=problem.ceilings[picked])
        for found in filter(None, job._replace(problem=sample).work(range(len(picked)), never)):
            number += len(found.both) * len(alike) / len(picked)
            if number > most:
                return True
    return False
