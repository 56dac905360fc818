"""The `top` question."""

from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.ratios import ratio
from basketry.core.model.run import Run
from basketry.itemsets.direct import Asked
from basketry.itemsets.options import Itemsets
from basketry.top.occurrences import conditional, count_of
from basketry.top.options import Top
from basketry.top.ranking import Sets
from basketry.top.search import Goal, best_sets

SCHEMA = pa.schema([schemas.items(), schemas.SIZE, schemas.COUNT, schemas.SUPPORT, pa.field("proven", pa.bool_())])


def answer(options: Top, lake: Lake, run: Run) -> Answer:
    if lake.pairs_only and (options.size != 2 or options.require or options.constraint or options.samples):
        from basketry.top.stored import answer_from_counts

        return answer_from_counts(options, lake, run, SCHEMA)
    goal = _goal(options, lake, run)

    @cache  # A sampler's calls may cost money, however often the rows are asked for.
    def rows() -> pa.RecordBatch:
        with run.unlimited() as whole:
            sets = _find(options, lake, goal, whole)
        if options.no_proof:
            run.status = "heuristic"
        return _measured(sets, lake.total, proven=not options.no_proof and not whole.stopped_by)

    return Answer(SCHEMA, lambda: lake.engine.of([rows()]), order=(("count", "descending"),))


def _measured(sets: Sets, total: int, proven: bool) -> pa.RecordBatch:
    count, size = sets.items.shape
    items = schemas.lists(np.arange(count + 1) * size, sets.items.ravel())
    sizes, marks = np.full(count, size), np.full(count, proven)
    return schemas.batch(SCHEMA, items, sizes, sets.counts, ratio([sets.counts], [max(total, 1)]), marks)


def _goal(options: Top, lake: Lake, run: Run) -> Goal:
    if (named := len(np.unique(lake.items.codes(options.require, "--require")))) > options.size:
        raise InputError(f"--require names {named} items, more than --size {options.size}")
    conditions = {name: getattr(options, name) for name in ("require", "exclude", "constraint", "attributes")}
    request, codes = Asked(Itemsets(kind="all", min_size=options.size, max_size=options.size, **conditions), lake).at(1)
    constraints, required = _over_codes(request.constraints, codes, len(lake.items)), list(request.required)
    others = np.delete(codes, required)
    k = options.k if run.limit is None else min(options.k, run.limit + 1)
    return Goal(options.size, k, others[~constraints.banned[others]], np.sort(codes[required]), constraints)


def _over_codes(ranked: Constraints | None, codes: np.ndarray, width: int) -> Constraints:
    spread = Constraints.none(width)
    if ranked is None:
        return spread
    spread.profiles[codes], spread.banned[codes] = ranked.profiles, ranked.banned
    return ranked._replace(profiles=spread.profiles, banned=spread.banned, required=codes[ranked.required])


def _find(options: Top, lake: Lake, goal: Goal, run: Run) -> Sets:
    if goal.free < 0:
        return Sets.none(goal.size)
    if len(goal.fixed):
        lake = conditional(lake, goal.fixed)
        if not goal.free:
            goal = replace(goal, allowed=goal.fixed[:1], fixed=goal.fixed[1:])
        present = lake.items.frequent()  # The rarest among these baskets come first.
        goal = replace(goal, allowed=present[np.isin(present, goal.allowed)])
    if not options.samples:
        return best_sets(lake, goal, Sets.none(goal.size), run)
    proposed, met = _propose(options, lake, goal, run)
    known = proposed.head(int(proposed.counts.any()))
    if options.constraint:  # The loop knows nothing of them.
        known = best_sets(lake, goal.within(known.items.ravel()), Sets.none(goal.size), run)
    if not options.no_proof:
        best = best_sets(lake, goal, known, run)
        beaten = best.counts.max(initial=0) > known.counts.max(initial=0)
        run.details["beaten"] = run.details.get("beaten", False) or bool(beaten)
        return best
    if run.details["capped"]:
        run.stop("max-submissions")
    if goal.k == 1 or run.stopped_by:
        return proposed
    around = best_sets(lake, goal.within(met), known, run)
    return around if len(around.counts) else proposed


def _propose(options: Top, lake: Lake, goal: Goal, run: Run) -> tuple[Sets, np.ndarray]:
    """The loop's candidate, if any, with its count in the data, and the items of the cliques that it met."""
    from basketry.top.proposal import propose

    found = propose(lake, goal.allowed, goal.free, options, run)
    if found is None:
        return Sets.none(goal.size), goal.allowed[:0]
    items, count = np.union1d(found.items, goal.fixed).astype(np.int32), count_of(lake, found.items)
    facts = {"items": [str(lake.items.label(code)) for code in items.tolist()], "weakest_pair": found.weakest_pair}
    run.details.setdefault("candidates", []).append(facts | {"count": count})
    return Sets(items[None], np.array([count])), found.met
