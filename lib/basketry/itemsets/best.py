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


def commonest(most: int, lowest: int, ask: Callable[[int], tuple[Request, np.ndarray]], lake: Lake, run: Run) -> Rows:
    """Sets of codes, best first and ties by their items. `ask(threshold)` gives a request and its ranks' codes."""
    best, counts = Rows.concat([]), np.sort(lake.items.counts)[::-1]
    threshold = max(lowest, *counts[most - 1 : most].tolist(), *(counts[:1] // 16).tolist())
    room = Room.of(lake.engine)
    while True:
        request, codes = ask(threshold)
        request, coded = searched(request, codes, lake.lineage)
        search = PrefixSearch(request, harvest=partial(_contenders, most, coded))
        found = Rows.concat([])
        with run.unlimited() as whole:
            for chunk in explore(lake, codes, threshold, search.plan, whole, request, counts_earlier=False):
                found = _best(most, found, chunk)
                room.require_best(most, found.size, found.nbytes, "--top")
        best = found if found.size >= best.size else best  # A round that was cut short may have fewer.
        if best.size == most or threshold == lowest or run.stopped_by:
            return best
        threshold = max(threshold // (2 if 8 * best.size > most else 4), lowest)


def _contenders(most: int, coded: Callable[[Found], Rows]) -> Harvest:
    counts = np.empty(0, np.int64)

    def harvest(walker: Walker) -> Iterator[Rows | None]:
        nonlocal counts
        sets = _best(most, coded(walker.take_rows()))
        counts = np.sort(np.concatenate([counts, sets.weights]))[-most:]
        if len(counts) == most:
            walker.raise_floor(int(counts[0]))
        yield sets if sets.size else None

    return harvest


def _best(most: int, *chunks: Rows) -> Rows:
    sets = Rows.concat(chunks)
    return sets.take(best_first(most, sets, sets.weights))
