"""Keeping a listing by value to `--max-rows`.

A short listing is found once, and held back until its length is known. A long one is counted first. A task that proves
long estimates its own sets, and refuses at once if those alone are clearly too many.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from basketry.core.mining.listing import FEW_ROWS, held_back
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError
from basketry.itemsets import estimate, walker
from basketry.itemsets.utility.search import Harvest, ValueSearch, take_all
from basketry.itemsets.utility.walker import Branch, Priced, Walker

_HELD_ITEMS = 1 << 25
"""A task that has listed so many items only counts from then on."""
_FIRST_CHECK = 1 << 29
"""The work after which a task first estimates: about a second."""
_FIRST_EFFORT, _MOST_EFFORT = 32, 512
_MARGIN = 3
"""By what factor two estimates in a row must pass the limit. One alone is now and then far too high."""


def guarded(search: ValueSearch, start: Callable[[ValueSearch], Chunks[Any]], max_rows: int) -> Chunks[Priced]:
    kind = search.request.kind
    found = start(replace(search, harvest=partial(_watching, kind, max_rows)))
    held = held_back(found, _size, max_rows, _too_long(kind, max_rows, "more than"))
    counted = held.map(lambda own: [any(isinstance(chunk, int) for chunk in own)])
    return start(search) if any(counted.collect()) else held


def _size(chunk: Priced | int) -> int:
    return chunk if isinstance(chunk, int) else chunk.sets.size


def _too_long(kind: str, max_rows: int, more: str) -> InputError:
    return InputError(
        f"this would list {more} the limit of {max_rows:,} itemsets: raise --min-value, or give --min-count, --max-size"
        f"{', --kind closed' * (kind == 'all')}, --top K --measure value or --limit; a larger --max-rows allows it"
    )


def _watching(kind: str, max_rows: int) -> Harvest:
    listed, check_at, effort = 0, _FIRST_CHECK, _FIRST_EFFORT

    def harvest(own: Walker, codes: np.ndarray) -> Any:
        nonlocal listed, check_at, effort
        found = take_all(own, codes)
        listed += len(found.sets.items) if isinstance(found, Priced) else 0
        if listed > _HELD_ITEMS:
            own.count_only()
        if own.work >= check_at:
            if all(_Sampler(own).estimate(times * effort) > _MARGIN * max_rows + FEW_ROWS for times in (1, 4)):
                raise _too_long(kind, max_rows, "what is estimated at far more than")
            check_at, effort = 4 * check_at, min(4 * effort, _MOST_EFFORT)
        return found

    return harvest


class _Sampler:
    """Counts parts of what a walker has left, for `estimate`, which knows a node by its items alone."""

    def __init__(self, own: Walker) -> None:
        self._walker = own
        self._nodes: dict[tuple[int, ...], Branch] = {}

    def estimate(self, effort: int) -> int:
        return estimate.in_rounds(self, [(branch, 1.0) for branch in self.pending()], effort).number

    def start(self, branch: walker.Branch) -> None:
        self._walker = self._walker.on(self._nodes[branch.path]._replace(children=branch.children, counting=True))

    def advance(self, budget: int) -> int:
        return self._walker.advance(budget)

    def take_count(self) -> int:
        return self._walker.take_count()

    def pending(self) -> list[walker.Branch]:
        left = self._walker.pending()
        self._nodes.update((branch.stem, branch) for branch in left)
        return [walker.Branch(branch.stem, branch.children) for branch in left]
