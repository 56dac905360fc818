"""Every pair among the products of the commonest pairs, in an order that puts companions side by side."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from basketry.report.catalogue import Catalogue
from basketry.report.digest import Digest, Row, look_up

WIDEST = 24


class HeatMap(NamedTuple):
    products: list[int]
    ranks: dict[int, int]
    """Where each product first stands among the commonest pairs. A narrow page shows only the first few."""
    cells: dict[tuple[int, int], Row]


def heat_maps(digests: Sequence[Digest], catalogue: Catalogue) -> dict[Digest, HeatMap]:
    mapped = {own: _commonest(own) for own in digests if own.total}
    keys = {own: np.add.outer(*[catalogue.hashes[products]] * 2).ravel() for own, products in mapped.items()}
    return {own: _arranged(mapped[own], list(rows.values())) for own, rows in look_up(keys, catalogue).items()}


def _commonest(pairs: Digest) -> list[int]:
    return list(dict.fromkeys(row[side][0] for row in pairs.first(WIDEST**2) for side in "ab"))[:WIDEST]


def _arranged(products: list[int], rows: list[Row]) -> HeatMap:
    ranks = {product: rank for rank, product in enumerate(products)}
    cells = {(row[one][0], row[other][0]): row for row in rows for one, other in ("ab", "ba")}
    likeness = np.zeros((len(products), len(products)))
    for (one, other), row in cells.items():
        likeness[ranks[one], ranks[other]] = math.log(row["lift"])
    return HeatMap([products[place] for place in _clustered(likeness)], ranks, cells)


def _clustered(likeness: np.ndarray) -> list[int]:
    """Join the two groups that are most alike, until one is left."""
    groups = [[k] for k in range(len(likeness))]
    while len(groups) > 1:
        sizes = np.array([len(group) for group in groups])
        members = np.array([np.bincount(group, minlength=len(likeness)) for group in groups]) / sizes[:, None]
        means = members @ likeness @ members.T
        first, second = max(combinations(range(len(groups)), 2), key=means.__getitem__)
        groups[first] += groups.pop(second)
    return groups[0]
