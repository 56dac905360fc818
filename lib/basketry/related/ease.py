"""The default model of `related`, tuned on baskets that are held out."""

from typing import NamedTuple

import numpy as np

from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.related.gram import graph_of
from basketry.related.hiding import Marks, Quiz
from basketry.related.holdout import HoldOut
from basketry.related.shared import shared_baskets
from basketry.related.table import Table
from basketry.related.weights import Weights, fitted

PENALTIES = (0.5, 3.0, 15.0, 75.0)
BLENDS = (0.0, 0.1, 0.2, 0.4)
_LEAST_HELD_OUT = 100
_UNTUNED_PENALTY = 15.0
"""Baskets that are too few to tune on are easily learnt by heart."""
_TURNS, _TUNED_K = 8, 10


class Settings(NamedTuple):
    """None is for what is to be tuned."""

    penalty: float | None = None
    blend: float | None = None


def ease(lake: Lake, k: int, min_count: int, settings: Settings, run: Run) -> Table:
    table = trained(lake, k if min_count == 1 else len(lake.items), settings, run)
    if run.stopped_by:
        return Table.empty()
    table = table._replace(counts=shared_baskets(lake, table.companions(len(lake.items))))
    table = table.take(np.flatnonzero(table.counts >= min_count))
    return table.take(np.flatnonzero(table.ranks() <= k))


def trained(lake: Lake, k: int, settings: Settings, run: Run) -> Table:
    """The companions, with counts of 0."""
    penalties = PENALTIES if settings.penalty is None else (settings.penalty,)
    blends = BLENDS if settings.blend is None else (settings.blend,)
    penalty, blend = _tuned(lake, penalties, blends, run)
    run.details.update(penalty=penalty, blend=blend)
    (weights,) = fitted(lake.engine, graph_of(lake, run), [penalty], run)
    return weights.table(k, blend)


def _tuned(lake: Lake, penalties: tuple[float, ...], blends: tuple[float, ...], run: Run) -> tuple[float, float]:
    """First the best penalty and then the best blend, for a model that is made without the held-out baskets."""
    held = HoldOut.of(lake, run.seed) if len(penalties) * len(blends) > 1 else None
    if held is None or held.baskets.size < _LEAST_HELD_OUT:
        return _UNTUNED_PENALTY if len(penalties) > 1 else penalties[0], blends[0]
    quizzes, width = [Quiz.of(held.baskets, held.lots, turn) for turn in range(_TURNS)], len(lake.items)

    def tried(weights: Weights, blend: float) -> Marks:
        matcher, marks = weights.table(_TUNED_K, blend).companions(width).matcher(_TUNED_K), Marks.none(_TUNED_K, width)
        for quiz in quizzes:
            marks = marks.after(quiz, () if run.out_of_time() else matcher.batches(quiz.carts))
        return marks

    fits = fitted(lake.engine, graph_of(lake, run, held.shares), penalties, run)
    by_penalty = [tried(weights, blends[0]) for weights in fits]
    first = _best(by_penalty)
    by_blend = [by_penalty[first], *(tried(fits[first], blend) for blend in blends[1:])]
    second = _best(by_blend)
    run.details.update(held_out=held.baskets.size, validation_hit_rate=round(by_blend[second].hit_rate, 4))
    return penalties[first], blends[second]


def _best(trials: list[Marks]) -> int:
    """The reciprocal rank adds what the hit rate cannot see, as in a catalogue of ten items."""
    return int(np.argmax([marks.hit_rate + marks.reciprocal_rank for marks in trials]))
