"""Companions by EASE (Steck, "Embarrassingly Shallow Autoencoders for Sparse Data"), with no dense inverse.

With P the inverse of the Gram matrix plus a ridge, item i gives item j the weight -P[i, j] / P[j, j]. That is i's
coefficient in the regression of j on the other items. P is symmetric, so it is also j's coefficient in the regression
of i, times v[j] / v[i], where v is the variance that a regression leaves. Here each item is regressed on its neighbours
alone, and the weight is the mean of the two estimates. Where every item neighbours every other, that is EASE exactly.

An item's ridge is a penalty plus the square root of its count, which is the size of that count's noise. The penalty is
tuned on baskets that are held out.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, step, u
from basketry.related.gram import UNIT, Graph, graph_of
from basketry.related.heaps import Heaps, offer
from basketry.related.hiding import Marks, Quiz
from basketry.related.holdout import HoldOut
from basketry.related.regression import Neighbours, regress
from basketry.related.shared import shared_baskets
from basketry.related.table import Table
from basketry.related.tasks import done

PENALTIES = (0.5, 3.0, 15.0, 75.0)
_DECIMALS = 1e6
_LEAST_HELD_OUT = 100
_TURNS, _TUNED_K = 8, 10
_TASK_COST = 1e8


class _Links(NamedTuple):
    neighbours: Neighbours
    mentions: Rows
    """For each item, the places in `neighbours.items` that name it."""
    owners: np.ndarray
    """Whose neighbour each place is."""


def weights(lake: Lake, k: int, penalty: float | None, run: Run) -> Table:
    """The companions, with counts of 0. Without a penalty, it takes the best of `PENALTIES`."""
    penalty = run.details["penalty"] = penalty or _tuned(lake, run)
    (table,) = _tables(lake, graph_of(lake, run), [penalty], k, run)
    return table


def ease(lake: Lake, k: int, min_count: int, penalty: float | None, run: Run) -> Table:
    table = weights(lake, k if min_count == 1 else len(lake.items), penalty, run)
    if run.stopped_by:
        return Table.empty()
    table = table._replace(counts=shared_baskets(lake, table.companions(len(lake.items))))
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
    ridges = UNIT * (np.array(penalties, np.float64)[:, None] + np.sqrt(gram.diagonal / UNIT))
    sizes = np.diff(neighbours.offsets)
    costs = (len(penalties) * sizes.astype(np.float64) ** 3 / 6 + 500 * sizes) / _TASK_COST
    coefficients, variances = np.zeros((len(penalties), sizes.sum()), np.float32), np.ones(ridges.shape)
    for fit in done(lake.engine, partial(regress, gram, neighbours, ridges), costs, run):
        start = neighbours.offsets[fit.first]
        coefficients[:, start : start + fit.coefficients.shape[1]] = fit.coefficients
        variances[:, fit.first : fit.first + fit.variances.shape[1]] = fit.variances
    owners = np.repeat(np.arange(len(codes), dtype=np.int32), sizes)
    links = _Links(neighbours, Rows.grouping(neighbours.items, len(codes)), owners)
    for trial in range(len(penalties)):
        heaps = Heaps.of(np.minimum(sizes + links.mentions.lengths(), k))
        _offer_weights(links, coefficients[trial], variances[trial], codes, np.zeros(len(codes)), heaps)
        yield Table.of(heaps.ranked(), codes)


@bare
def _offer_weights(
    links: _Links, coefficients: np.ndarray, variances: np.ndarray, codes: np.ndarray, sums: np.ndarray, heaps: Heaps
) -> None:
    for item in range(len(codes)):
        own = range(links.neighbours.offsets[item], links.neighbours.offsets[item + 1])
        mentions = links.mentions.items[links.mentions.offsets[item] : links.mentions.offsets[item + 1]]
        for at in own:
            other = u(links.neighbours.items[u(at)])
            sums[other] = coefficients[u(at)] * variances[other] / variances[item]
        for at in mentions:
            other = u(links.owners[u(at)])
            _offer_mean(heaps, item, sums[other] + coefficients[u(at)], codes[other])
            sums[other] = 0
        for at in own:
            other = u(links.neighbours.items[u(at)])
            _offer_mean(heaps, item, sums[other], codes[other])
            sums[other] = 0


@step
def _offer_mean(heaps: Heaps, item: int, total: float, partner: int) -> None:
    """Weights are rounded, so that those of items that always go together are equal, and the labels decide."""
    weight = np.rint(total / 2 * _DECIMALS) / _DECIMALS
    if weight > 0 and weight >= heaps.bars[item]:
        offer(heaps, item, weight, partner, 0)
