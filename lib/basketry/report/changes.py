"""What differs from the previous run: the products' shares, and the rows of a section."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from basketry.pipeline.census import Group
from basketry.report.catalogue import Catalogue
from basketry.report.digest import Digest, Row, digest, look_up
from basketry.report.kinds import by
from basketry.report.products import Products
from basketry.report.selection import KEY
from basketry.report.subject import Section
from basketry.rules.fisher import log_p_values

WATCHED = 500
"""How many of the commonest rows of each run are looked for in the other."""

_FALSE_ALARMS = 0.05
_NORMAL = NormalDist()
_LEAST_KEPT = 1e-6
"""So that a move which chance explains still has its direction."""


@dataclass(frozen=True)
class Moves:
    """The products whose share of the baskets differs, surest first."""

    products: np.ndarray
    rose: np.ndarray
    clear: np.ndarray
    """Whether two independent runs would hardly differ so much by chance, for any of the products."""


@dataclass(frozen=True)
class Turnover:
    """A section's rows in two runs. In each pair the earlier comes first, and one of them may be missing."""

    before: Digest
    now: Digest
    pairs: list[tuple[Row | None, Row | None]]

    @property
    def comparable(self) -> bool:
        """Whether a row that one table lacks has failed the same test as the other's passed."""
        one, other = self.before.section, self.now.section
        return one.settings == other.settings and not (one.record.stopped_by or other.record.stopped_by)


def surprise(before: np.ndarray, then: int, now: np.ndarray, baskets: int) -> np.ndarray:
    """By how many standard errors each count's share has risen, but no more than Fisher's exact test bears out."""
    pooled = (before + now) / (then + baskets)
    spread = np.sqrt(pooled * (1 - pooled) * (1 / then + 1 / baskets))
    scores = np.nan_to_num((now / baskets - before / then) / np.where(spread > 0, spread, np.inf))
    moved = np.flatnonzero(scores)
    rose, sizes = scores[moved] > 0, np.abs(scores[moved])
    higher, among = np.where(rose, now[moved], before[moved]), np.where(rose, baskets, then)
    margins = higher, (before + now)[moved], among, np.full(len(moved), then + baskets)
    chances = np.exp(log_p_values(*(own.astype(np.int64) for own in margins))).clip(max=0.5)
    exact = np.array([-_NORMAL.inv_cdf(chance) if chance > 0 else np.inf for chance in chances.tolist()])
    scores[moved] = np.copysign(exact.clip(sizes * _LEAST_KEPT, sizes), scores[moved])
    return np.asarray(scores)


def moves(before: Products, now: Products) -> Moves:
    scores = np.zeros(len(now.counts))
    if before.baskets and now.baskets:
        scores = surprise(before.counts, before.baskets, now.counts, now.baskets)
    products = np.argsort(-np.abs(scores), kind="stable")[: np.count_nonzero(scores)]
    bar = -_NORMAL.inv_cdf(_FALSE_ALARMS / 2 / max(len(products), 1))
    return Moves(products, scores[products] > 0, np.abs(scores[products]) > bar)


def turnover(
    earlier: Section, digests: Mapping[Group, Digest], catalogue: Catalogue, learn: bool
) -> dict[Group, Turnover]:
    """The earlier table is read for its commonest rows, and each table again for the other's, unless it is small."""
    kind, order = next(iter(digests.values())).kind, by("count")
    figures = tuple(name for name in kind.figures if name in earlier.columns())
    befores = digest(
        earlier, kind._replace(figures=figures, order=order, parts=(), more=()), [*digests], catalogue, learn
    )
    watched = {
        group: np.array([row[KEY] for own in (now, befores[group]) for row in own.first(WATCHED, order)], np.uint64)
        for group, now in digests.items()
    }
    old, new = (look_up({side[group]: watched[group] for group in side}, catalogue) for side in (befores, digests))
    return {
        group: Turnover(
            befores[group],
            now,
            [(old[befores[group]].get(key), new[now].get(key)) for key in dict.fromkeys(watched[group].tolist())],
        )
        for group, now in digests.items()
    }
