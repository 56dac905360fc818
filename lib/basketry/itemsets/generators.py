"""The last test of a generator. The search proves every other item necessary from the prefix's own baskets."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from basketry.core.mining.recount import Index, Recount, judged_in_lake, without_prefixes
from basketry.core.mining.request import Found, Request
from basketry.core.model.engine import Chunks
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.itemsets.walker import Root, Walker


def proving(root: Root, request: Request) -> Callable[[], Callable[[Walker], Iterator[Any]]]:
    """How each task empties its walker, when it has all the baskets."""
    index = Index.of(root.rows, len(root.counts))

    def harvest(walker: Walker) -> Iterator[Any]:
        yield from index.judged(partial(_proved, request), Rows(*walker.take_rows()))
        yield None

    return lambda: harvest


def proved_in_lake(candidates: Chunks[Found], request: Request, lake: Lake, codes: np.ndarray) -> Chunks[Any]:
    return judged_in_lake(partial(_proved, request), candidates, lake, codes)


def _proved(request: Request, recount: Recount, sets: Rows) -> Found | int | None:
    """The sets that some basket holds but for their prefix."""
    kept = np.flatnonzero((recount(without_prefixes(sets, sets.weights + 1)) > sets.weights) | (sets.lengths() == 1))
    if not len(kept):
        return None
    return len(kept) if request.count_only else Found(*sets.take(kept))
