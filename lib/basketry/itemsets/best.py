"""The K commonest closed sets, with no threshold to guess.

The threshold starts high and is lowered until K sets reach it. Within a round, a task that has K sets of its own
looks no lower than the worst of them, so a threshold that turns out far too low costs little.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.mining.request import Found, Request
from basketry.core.mining.shards import explore
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets.levels import searched
from basketry.itemsets.ranking import best_first
from basketry.itemsets.search import Harvest, PrefixSearch
from basketry.itemsets.walker import Walker


def commonest(
    most: int, lowest: int, ask: Callable[[int], tuple[Request, np.ndarray]], lake: Lake, run: Run, start: int = 0
) -> Rows:
    """Sets of codes, best first and ties by their items. `ask(threshold)` gives a request and its ranks' codes.

    `start` is the first threshold, if the caller knows a good one.
    """
    best, counts = Rows.concat([]), np.sort(lake.items.counts)[::-1]
    threshold = start or max(lowest, *counts[most - 1 : most].tolist(), *(counts[:1] // 16).tolist())
    room = Room.of(lake.engine)
    while True:
        request, codes = ask(threshold)
        request, coded = searched(request, codes, lake.lineage)
        search = PrefixSearch(request, harvest=partial(_contenders, most, coded))
        found = Rows.concat([])
        with run.unlimited() as whole:
            for chunk in explore(lake, codes, threshold, search.plan, whole, request, counts_earlier=False):
                found = _among_best(most, found, chunk)
                room.require_best(most, found.size, found.nbytes, "--top")
        found = found.take(best_first(most, found, found.weights))
        best = found if found.size >= best.size else best  # A round that was cut short may have fewer.
        if best.size == most or threshold == lowest or run.stopped_by:
            return best
        threshold = max(threshold // (2 if 8 * best.size > most else 4), lowest)


def _contenders(most: int, coded: Callable[[Found], Rows]) -> Harvest:
    counts = np.empty(0, np.int64)

    def harvest(walker: Walker) -> Iterator[Rows | None]:
        nonlocal counts
        sets = _among_best(most, coded(walker.take_rows()))
        counts = np.sort(np.concatenate([counts, sets.weights]))[-most:]
        if len(counts) == most:
            walker.raise_floor(int(counts[0]))
        yield sets if sets.size else None

    return harvest


def _among_best(most: int, *chunks: Rows) -> Rows:
    """The best sets, with at most as many others. Sorting them each time would cost more than the search."""
    sets = Rows.concat(chunks)
    return sets if sets.size <= 2 * most else sets.take(best_first(most, sets, sets.weights))
