"""Closed and maximal sets across several levels of a hierarchy.

A set and the same with its items' ancestors are in the same baskets. So the closed and maximal sets of baskets that
hold every ancestor are found as usual, and each is shown by its lowest items. No item can be added to such a set, or be
put in place of one of its ancestors, at the same count or, if it is maximal, at a frequent one.

A generator or a minimal rare set never holds an item with its ancestor, since it would keep its count without that.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from basketry.core.mining.request import Found, Request
from basketry.core.model.lineage import Lineage
from basketry.core.model.rows import Rows
from basketry.itemsets.search import coded


def searched(request: Request, codes: np.ndarray, lineage: Lineage | None) -> tuple[Request, Callable[[Found], Rows]]:
    """What to search for in order to answer a request, and what makes the answers, as codes, of the sets found."""
    if lineage is None or request.kind not in ("closed", "maximal"):
        return request, partial(coded, codes)
    ranks = np.zeros(len(lineage.parents), np.int32)
    ranks[codes] = np.arange(len(codes))
    wider = replace(request, max_size=min(request.max_size * lineage.depth, len(codes)), constraints=None)
    return wider, partial(_lowest, request, codes, ranks, lineage)


def _lowest(request: Request, codes: np.ndarray, ranks: np.ndarray, lineage: Lineage, found: Found) -> Rows:
    sets = lineage.without_ancestors(coded(codes, found))
    wanted = request.admits(sets._replace(items=ranks[sets.items]))
    return sets if wanted.all() else sets.take(np.flatnonzero(wanted))
