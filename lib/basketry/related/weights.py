"""The weights of EASE (Steck, "Embarrassingly Shallow Autoencoders for Sparse Data"), with no dense inverse.

With P the inverse of the Gram matrix plus a ridge, item i gives item j the weight -P[i, j] / P[j, j]. That is i's
coefficient in the regression of j on the other items. P is symmetric, so it is also j's coefficient in the regression
of i, times v[j] / v[i], where v is the variance that a regression leaves. Here each item is regressed on its neighbours
alone, and the weight is the mean of the estimates that there are. Where every item neighbours every other, that is EASE
exactly.

An item's ridge is a penalty plus the square root of its count, which is the size of that count's noise.

EASE spreads a best seller's popularity thinly over all the items, and a table of few companions loses that. So a share
of each score, the blend, can be the pair's confidence.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.model.engine import Engine
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, step, u
from basketry.related.gram import UNIT, Graph
from basketry.related.heaps import Heaps, offer
from basketry.related.regression import Neighbours, regress
from basketry.related.table import Table
from basketry.related.tasks import done

_DECIMALS = 1e6
_TASK_COST = 1e8


class _Links(NamedTuple):
    """A link is a place in `neighbours.items`."""

    neighbours: Neighbours
    counts: np.ndarray
    owners: np.ndarray
    mentions: Rows
    """For each item, the links that name it."""
    diagonal: np.ndarray
    codes: np.ndarray


class Weights(NamedTuple):
    """The regressions under one penalty."""

    links: _Links
    coefficients: np.ndarray
    variances: np.ndarray

    def table(self, k: int, blend: float) -> Table:
        """Every item's `k` highest scores above 0. The counts are left at 0."""
        links = self.links
        heaps = Heaps.of(np.minimum(np.diff(links.neighbours.offsets) + links.mentions.lengths(), k))
        _offer_scores(self, float(blend), np.full(len(links.codes), -1), heaps)
        return Table.of(heaps.ranked(), links.codes)


def fitted(engine: Engine, graph: Graph, penalties: Sequence[float], run: Run) -> list[Weights]:
    codes, gram, neighbours, counts = graph
    ridges = UNIT * (np.array(penalties, np.float64)[:, None] + np.sqrt(gram.diagonal / UNIT))
    sizes = np.diff(neighbours.offsets)
    costs = (len(penalties) * sizes.astype(np.float64) ** 3 / 6 + 500 * sizes) / _TASK_COST
    coefficients, variances = np.zeros((len(penalties), sizes.sum()), np.float32), np.ones(ridges.shape)
    for fit in done(engine, partial(regress, gram, neighbours, ridges), costs, run):
        start = neighbours.offsets[fit.first]
        coefficients[:, start : start + fit.coefficients.shape[1]] = fit.coefficients
        variances[:, fit.first : fit.first + fit.variances.shape[1]] = fit.variances
    owners = np.repeat(np.arange(len(codes), dtype=np.int32), sizes)
    links = _Links(neighbours, counts, owners, Rows.grouping(neighbours.items, len(codes)), gram.diagonal, codes)
    return [Weights(links, *own) for own in zip(coefficients, variances, strict=True)]


@bare
def _offer_scores(weights: Weights, blend: float, back: np.ndarray, heaps: Heaps) -> None:
    """`back` has, for each item, its link to the item at hand, or -1."""
    links, coefficients, variances = weights
    for item in range(len(links.codes)):
        mentions = links.mentions.items[links.mentions.offsets[item] : links.mentions.offsets[item + 1]]
        for link in mentions:
            back[u(links.owners[u(link)])] = link
        for link in range(links.neighbours.offsets[item], links.neighbours.offsets[item + 1]):
            other = links.neighbours.items[u(link)]
            weight = coefficients[u(link)] * variances[u(other)] / variances[item]
            if back[u(other)] >= 0:
                weight, back[u(other)] = (weight + coefficients[u(back[u(other)])]) / 2, -1
            _offer_score(links, heaps, item, other, weight, link, blend)
        for link in mentions:
            other = links.owners[u(link)]
            if back[u(other)] >= 0:
                back[u(other)] = -1
                _offer_score(links, heaps, item, other, np.float64(coefficients[u(link)]), link, blend)


@step
def _offer_score(links: _Links, heaps: Heaps, item: int, other: int, weight: float, link: int, blend: float) -> None:
    """Scores are rounded, so that those of items that always go together are equal, and the labels decide."""
    score = (1 - blend) * weight + blend * links.counts[u(link)] / links.diagonal[item]
    score = np.rint(score * _DECIMALS) / _DECIMALS
    if score > 0 and score >= heaps.bars[item]:
        offer(heaps, item, score, links.codes[u(other)], 0)
