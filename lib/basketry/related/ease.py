"""Companions by EASE (Steck, "Embarrassingly Shallow Autoencoders for Sparse Data"), with no dense inverse.

With P the inverse of the Gram matrix plus a ridge, item i gives item j the weight -P[i, j] / P[j, j]. Row i of P
follows from the regression of i on the other items: with its coefficients x and the variance v[i] that it leaves,
P[i, i] = 1 / v[i] and P[i, j] = -x[j] / v[i]. So the weight is x[j] v[j] / v[i]. Each item is regressed on its
neighbours alone. Where every item neighbours every other, that is EASE exactly.

The ridge is a penalty plus a share of the item's own count. The penalty is tuned on baskets that are held out.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from basketry.core.mining.recount import judged_in_lake
from basketry.core.model.balance import cut
from basketry.core.model.engine import in_order
from basketry.core.model.lake import MAX_TOTAL, Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, u
from basketry.related.gram import NEIGHBOURS_OF_COMMON, UNIT, Graph, graph_of
from basketry.related.heaps import Heaps, offer
from basketry.related.hiding import Marks, Quiz
from basketry.related.holdout import HoldOut
from basketry.related.regression import Neighbours, regress
from basketry.related.table import Table

PENALTIES = (2.5, 10.0, 40.0, 160.0)
_RIDGE_SHARE = 0.2
_DECIMALS = 1e6
_LEAST_HELD_OUT = 100
_TURNS, _TUNED_K = 8, 10
_TASK_COST = 1e8


def weights(lake: Lake, k: int, penalty: float | None, run: Run) -> Table:
    """The companions, with counts of 0. Without a penalty, it takes the best of `PENALTIES`."""
    penalty = run.details["penalty"] = penalty or _tuned(lake, run)
    (table,) = _tables(lake, graph_of(lake, run), [penalty], k, run)
    return table


def ease(lake: Lake, k: int, min_count: int, penalty: float | None, run: Run) -> Table:
    table = weights(lake, k if min_count == 1 else NEIGHBOURS_OF_COMMON, penalty, run)
    if run.stopped_by:
        return Table.empty()
    table = table._replace(counts=_counts(lake, table))
    table = table.take(np.flatnonzero(table.counts >= min_count))
    return table.take(np.flatnonzero(table.ranks() <= k))


def _tuned(lake: Lake, run: Run) -> float:
    """The penalty whose model, made without the held-out baskets, ranks their hidden items highest."""
    held, width = HoldOut.of(lake, run.seed), len(lake.items)
    if held.baskets.size < _LEAST_HELD_OUT:
        return PENALTIES[0]
    marks = []
    for table in _tables(lake, graph_of(lake, run, held.shares), PENALTIES, _TUNED_K, run):
        matcher, own = table.companions(width).matcher(_TUNED_K), Marks.none(_TUNED_K, width)
        for turn in range(_TURNS):
            quiz = Quiz.of(held.baskets, held.lots, turn)
            own = own.after(quiz, matcher.batches(quiz.carts))
        marks.append(own)
    best = int(np.argmax([own.reciprocal_rank for own in marks]))
    run.details.update(held_out=held.baskets.size, validation_hit_rate=round(marks[best].hit_rate, 4))
    return PENALTIES[best]


def _tables(lake: Lake, graph: Graph, penalties: Sequence[float], k: int, run: Run) -> Iterator[Table]:
    """For each penalty, every item's `k` highest weights above 0. The counts are left at 0."""
    codes, gram, neighbours = graph
    ridges = UNIT * np.array(penalties, np.float64)[:, None] + _RIDGE_SHARE * gram.diagonal
    sizes = np.diff(neighbours.offsets)
    costs = len(penalties) * sizes.astype(np.float64) ** 3 / 6 + 500 * sizes
    tasks = cut(costs, min(4 * lake.engine.workers, int(costs.sum() / _TASK_COST) + 1))
    coefficients, variances = np.zeros((len(penalties), sizes.sum()), np.float32), np.ones(ridges.shape)
    work = partial(regress, gram, neighbours, ridges)
    for fit in lake.engine.run(work, tasks, run) if len(tasks) > 1 else in_order(work, tasks, run):
        start = neighbours.offsets[fit.first]
        coefficients[:, start : start + fit.coefficients.shape[1]] = fit.coefficients
        variances[:, fit.first : fit.first + fit.variances.shape[1]] = fit.variances
    for trial in range(len(penalties)):
        heaps = Heaps.of(np.minimum(sizes, min(k, NEIGHBOURS_OF_COMMON)))
        _offer_weights(neighbours, coefficients[trial], variances[trial], codes, heaps)
        yield Table.of(heaps.ranked(), codes)


@bare
def _offer_weights(
    neighbours: Neighbours, coefficients: np.ndarray, variances: np.ndarray, codes: np.ndarray, heaps: Heaps
) -> None:
    """Weights are rounded, so that those of items that always go together are equal, and the labels decide."""
    for item in range(len(codes)):
        for at in range(neighbours.offsets[item], neighbours.offsets[item + 1]):
            other = u(neighbours.items[u(at)])
            weight = np.rint(coefficients[u(at)] * variances[other] / variances[item] * _DECIMALS) / _DECIMALS
            if weight > 0 and weight >= heaps.bars[item]:
                offer(heaps, item, weight, codes[other], 0)


def _counts(lake: Lake, table: Table) -> np.ndarray:
    """The baskets that hold both items of each row."""
    size = len(table.items)
    if not size:
        return table.counts
    pairs = np.column_stack([table.items, table.related]).ravel()
    sets = lake.engine.of([Rows.of(2 * np.arange(size + 1), pairs, np.full(size, MAX_TOTAL))])
    (counts,) = judged_in_lake(lambda recount, rows: recount(rows), sets, lake, np.arange(len(lake.items)))
    return counts
