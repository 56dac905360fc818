"""A lower bound on the cost of hitting some edges, by Lagrangian relaxation.

Give each edge any multiplier from 0 up. A vertex's *reduced cost* is its price less the multipliers of its edges. No
answer costs less than the sum of the multipliers and of the negative reduced costs, less what its slack can save: the
slack times the highest multiplier for a unit of weight. The multipliers climb towards the linear program's bound by
Barahona and Anbil's volume algorithm, which steps from the best point along an average of the subgradients.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import bare, step, u
from basketry.transversals.cheapest.cover import Cover

EDGES, VERTICES, TURN, FAILURES = range(4)
"""The places in `Relaxation.counts`."""
BOUND, STRIDE, SLACK = range(3)
"""The places in `Relaxation.levels`."""
_ROUNDING = 1e-11
"""This share of the multipliers' sum is taken off the bound, which is far more than floats can be off by."""


class Pace(NamedTuple):
    """How the multipliers climb."""

    turns: int
    stride: float
    """The first step, as a share of that which would reach the goal if the bound were linear."""
    failures: int
    """After so many steps without a better bound, the stride shrinks."""
    recency: float
    """The least share of the newest subgradient in the average."""


class Relaxation(NamedTuple):
    """The open part of a problem, numbered afresh: vertex `k` is in the edges `stars[offsets[k]:offsets[k + 1]]`."""

    counts: np.ndarray
    levels: np.ndarray
    offsets: np.ndarray
    stars: np.ndarray
    prices: np.ndarray
    reduced: np.ndarray
    """The reduced costs that go with the bound."""
    trial_reduced: np.ndarray
    usage: np.ndarray
    """How often each vertex has lately had a negative reduced cost: nearly its value in the linear program."""
    weights: np.ndarray
    multipliers: np.ndarray
    trial: np.ndarray
    subgradient: np.ndarray
    direction: np.ndarray

    @staticmethod
    def sized_for(cover: Cover) -> "Relaxation":
        offsets, stars = np.zeros(cover.width + 1, np.int64), np.empty(cover.entries + 1, np.int32)
        by_vertex, by_edge = np.zeros((4, cover.width)), np.zeros((5, cover.edges.size))
        return Relaxation(np.zeros(FAILURES + 1, np.int64), np.zeros(SLACK + 1), offsets, stars, *by_vertex, *by_edge)


def first_multipliers(cover: Cover) -> np.ndarray:
    """Each edge's lowest price for a hit, capped where the dearest edges would rather be missed."""
    edges, rates = cover.edges, cover.prices / np.maximum(cover.stars.lengths(), 1)
    multipliers = np.minimum.reduceat(np.append(rates[edges.items], np.inf), edges.offsets[:-1])
    multipliers[edges.lengths() == 0] = 0
    if cover.slack:
        order = np.argsort(-multipliers / edges.weights)
        last = order[min(int(np.searchsorted(np.cumsum(edges.weights[order]), cover.slack)), edges.size - 1)]
        multipliers = np.minimum(multipliers, edges.weights * (multipliers[last] / edges.weights[last]))
    return multipliers


@bare
def climb(lp: Relaxation, goal: float, pace: Pace) -> None:
    """Take one step towards a bound above the goal. Turn 0 weighs the multipliers as they are."""
    counts, levels, edges = lp.counts, lp.levels, lp.counts[EDGES]
    first = counts[TURN] == 0
    levels[STRIDE] = pace.stride if first else levels[STRIDE]
    _step(lp, 0.0 if first else _step_length(lp, goal))
    share = max(pace.recency, 1 / (counts[TURN] + 1))
    bound, agreement = _weigh(lp, share), 0.0
    for e in range(edges):
        agreement += lp.subgradient[e] * lp.direction[e]
        lp.direction[e] += share * (lp.subgradient[e] - lp.direction[e])
    counts[TURN] += 1
    counts[FAILURES] += 1
    if first or bound > levels[BOUND]:
        levels[BOUND], counts[FAILURES] = bound, 0
        levels[STRIDE] = min(levels[STRIDE] * (1.1 if agreement > 0 else 1.0), 2.0)
        for e in range(edges):
            lp.multipliers[e] = lp.trial[e]
        for k in range(counts[VERTICES]):
            lp.reduced[k] = lp.trial_reduced[k]
    elif counts[FAILURES] >= pace.failures:
        levels[STRIDE], counts[FAILURES] = levels[STRIDE] * 0.7, 0


@step
def _step_length(lp: Relaxation, goal: float) -> float:
    """Polyak's rule, over the edges whose multipliers are free to move."""
    bound, norm, cap = lp.levels[BOUND], 1e-3, _top_rate(lp, lp.multipliers) * 0.999 if lp.levels[SLACK] else np.inf
    for e in range(lp.counts[EDGES]):
        slope = lp.direction[e]
        moves = lp.multipliers[e] < cap * lp.weights[e] if slope > 0 else lp.multipliers[e] > 0
        norm += slope * slope if moves else 0.0
    target = min(goal * 1.005 + 1, bound + 0.2 * abs(bound) + lp.prices[0] + 1)
    return lp.levels[STRIDE] * (target - bound) / norm


@step
def _step(lp: Relaxation, length: float) -> None:
    """With slack, the step is a proximal one: it cuts `length * slack` off the top of the trial multipliers."""
    edges, trial, weights = lp.counts[EDGES], lp.trial, lp.weights
    for e in range(edges):
        trial[e] = max(lp.multipliers[e] + length * lp.direction[e], 0.0)
    if lp.levels[SLACK] and length:
        cap, before = 0.0, -1.0
        while cap > before * 1.0001:
            mass, squares = -length * lp.levels[SLACK], 1e-30
            for e in range(edges):
                weight = weights[e] if trial[e] > cap * weights[e] else 0.0
                mass += weight * trial[e]
                squares += weight * weight
            cap, before = max(mass / squares, cap), cap
        for e in range(edges):
            trial[e] = min(trial[e], cap * weights[e])


@step
def _weigh(lp: Relaxation, share: float) -> float:
    """The bound of the trial multipliers. It sets their reduced costs and subgradient too."""
    total = 0.0
    for e in range(lp.counts[EDGES]):
        total += lp.trial[e]
        lp.subgradient[e] = 1.0
    bound = total * (1 - _ROUNDING) - (lp.levels[SLACK] * _top_rate(lp, lp.trial) if lp.levels[SLACK] else 0.0)
    for k in range(lp.counts[VERTICES]):
        reduced = lp.prices[k]
        for p in range(lp.offsets[k], lp.offsets[k + 1]):
            reduced -= lp.trial[u(lp.stars[u(p)])]
        lp.trial_reduced[k] = reduced
        lp.usage[k] += share * ((reduced < 0) - lp.usage[k])
        if reduced < 0:
            bound += reduced
            for p in range(lp.offsets[k], lp.offsets[k + 1]):
                lp.subgradient[u(lp.stars[u(p)])] -= 1.0
    return bound


@step
def _top_rate(lp: Relaxation, multipliers: np.ndarray) -> float:
    top = 0.0
    for e in range(lp.counts[EDGES]):
        if multipliers[e] > top * lp.weights[e]:
            top = multipliers[e] / lp.weights[e]
    return top
