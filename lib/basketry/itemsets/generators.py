"""The last test of a generator. The search proves every other item necessary from the prefix's own baskets."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from basketry.core.mining.recount import Index, Recount, judged_in_lake
from basketry.core.mining.request import Found, Request
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of
from basketry.itemsets.walker import Root, Walker


def proving(root: Root, request: Request) -> Callable[[], Callable[[Walker], Iterator[Any]]]:
    """How each task empties its walker, when it has all the baskets."""
    index = Index.of(root.rows, len(root.counts))

    def harvest(walker: Walker) -> Iterator[Any]:
        yield from index.judged(partial(_proved, request, 1), Rows(*walker.take_rows()))
        yield None

    return lambda: harvest


def proved_in_lake(
    candidates: Chunks[Found], unproved: int, request: Request, lake: Lake, codes: np.ndarray
) -> Chunks[Any]:
    """A candidate begins with its stem, if it has one, and its prefix: at most `unproved` items."""
    return judged_in_lake(partial(_proved, request, unproved), candidates, lake, codes)


def _proved(request: Request, unproved: int, recount: Recount, sets: Rows) -> Found | int | None:
    """The sets that, for each of their first items, some basket holds but for that item."""
    lengths = sets.lengths()
    owners, places = np.nonzero((np.arange(unproved) < lengths[:, None]) & (lengths[:, None] > 1))
    tried = sets.take(owners)
    items = np.delete(tried.items, tried.offsets[:-1] + places)
    needless = recount(Rows.of(offsets_of(tried.lengths() - 1), items, tried.weights + 1)) <= tried.weights
    kept = np.flatnonzero(np.bincount(owners[needless], minlength=sets.size) == 0)
    if not len(kept):
        return None
    return len(kept) if request.count_only else Found(*sets.take(kept))
