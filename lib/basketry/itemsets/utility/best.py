"""The K most valuable sets, with no threshold to guess.

The floor starts at the value of the best item, and is lowered until K sets reach it. Within a round, a task that has K
sets of its own looks no lower than the worst of them.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.encoded import Encoded
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.itemsets.ranking import best_first
from basketry.itemsets.utility.search import Harvest, ValueSearch
from basketry.itemsets.utility.shards import explore
from basketry.itemsets.utility.walker import Priced, Walker

_FIRST_FALL, _GENTLEST_FALL = 1.5, 1.15


def most_valuable(
    most: int, lowest: int, max_ties: int, ask: Callable[[int], ValueSearch], lake: Lake, by_value: Lake, run: Run
) -> Priced:
    """Sets of codes, best first and ties by their items. `ask(floor)` gives the search for one round."""
    singles = lake.part(lake.engine, lake.chunks.each(_item_values)).items.counts
    best, room, floor, fall = Priced.concat([]), Room.of(lake.engine), max(int(singles.max(initial=0)), lowest), 0.0
    while True:
        search, found = ask(floor), Priced.concat([])
        search = replace(search, harvest=partial(_contenders, most, max_ties), eager=True, in_order=False)
        with run.unlimited() as whole:
            for chunk in explore(search, lake, by_value, whole):
                found = _best(most, found, chunk)
                room.require_best(most, found.sets.size, found.nbytes, "--top")
        if run.stopped_by and best.sets.size:  # The last round had every set down to its worst.
            return _best(most, best, found.take(np.flatnonzero(found.values < best.values[-1])))
        if found.sets.size == most or floor == lowest or run.stopped_by:
            return found
        fall = _fall(most, best.sets.size, found.sets.size, fall) if fall else _FIRST_FALL
        best, floor = found, max(int(floor / fall), lowest) if floor > fall else lowest


def _fall(most: int, before: int, now: int, last: float) -> float:
    """By what factor to lower the floor: enough if the sets multiply as they did over the last fall.

    They can multiply far faster, and so the fall is at most doubled.
    """
    if now == before:
        return last * min(last, 2)
    falls = np.log(1.5 * most / now) / np.log(now / max(before, 0.5))
    return float(np.clip(last ** min(falls, 2), _GENTLEST_FALL, 2 * last))


def _item_values(chunk: Encoded) -> Encoded:
    assert chunk.values is not None
    sums = np.zeros(len(chunk.items), np.int64)
    np.add.at(sums, chunk.rows.items, chunk.values)
    return replace(chunk, items=Dictionary(chunk.items.labels, sums), values=None)


def _contenders(most: int, max_ties: int) -> Harvest:
    values, ties = np.empty(0, np.int64), 0

    def harvest(walker: Walker, codes: np.ndarray) -> Priced | None:
        nonlocal values, ties
        found = walker.take_sets(codes)
        if not found.sets.size:
            return None
        values = np.sort(np.concatenate([values, found.values]))[-most:]
        if len(values) == most:
            ties = int((found.values == values[0]).sum()) + ties * (values[0] == walker.floor)
            walker.raise_floor(int(values[0]))
            found = found.take(np.flatnonzero(found.values >= values[0]))
        if ties > max_ties:
            raise InputError(
                f"more than {max_ties:,} itemsets have the same value, and --top would have to compare them all: "
                "give --kind closed or --max-size, or leave out the rows of no value; a larger --max-rows allows it"
            )
        return _best(most, found)

    return harvest


def _best(most: int, *chunks: Priced) -> Priced:
    found = Priced.concat(chunks)
    return found.take(best_first(most, found.sets, found.values))
