"""The `itemsets` question with one set for each orbit, and the way back to all sets.

The ordinary search does the work. It is given baskets and prefixes that spare it most sets that do not stand for
their orbit, and the rest of those are dropped.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.mining.listing import held_back
from basketry.core.mining.recount import Recount, judged_in_lake
from basketry.core.mining.request import Found, Request, summed
from basketry.core.model.answer import Answer
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets import search
from basketry.itemsets.direct import ORDER, SCHEMA, Asked, measured
from basketry.itemsets.direct import answer as ordinary_answer
from basketry.itemsets.estimate import too_long
from basketry.itemsets.options import Itemsets
from basketry.itemsets.symmetry import runs
from basketry.itemsets.symmetry.group import Group, find_group
from basketry.itemsets.symmetry.orbits import Orbits
from basketry.itemsets.twins import numbered


@dataclass(frozen=True)
class _Led(Request):
    """A request for just the sets that have one of the first ranks."""

    leaders: int = 0

    def prefixes(self, offered: range) -> range:
        return super().prefixes(range(offered.start, min(offered.stop, self.leaders)))


def answer(options: Itemsets, lake: Lake, run: Run) -> Answer:
    run.details["min_count"] = min_count = options.threshold(lake.total)
    request, codes = Asked(options, lake).at(min_count)
    group = _group(options, request, codes, lake, run)
    run.details["symmetries"] = group.order()
    orbits = Orbits.of(group, codes, len(lake.items))
    numbers = orbits.numbers[codes]
    if options.expand is not None:
        sets = partial(_expanded, options.kind, _given(options.expand, orbits, codes, lake), orbits, lake, run)
    elif (orbits.classes[numbers] < orbits.chain.bounds[-1]).any() or orbits.places[numbers].any():
        sets = partial(_standing, request, codes, orbits, lake, run)
    else:
        return ordinary_answer(options, lake, run)
    decode = partial(_measured, orbits.codes, lake.total)

    def count() -> int:
        return summed(sets(None).each(lambda chunk: chunk.size))

    return Answer(SCHEMA, lambda: sets(options.row_bound(run)).each(decode), count, ORDER)


def _measured(codes: np.ndarray, total: int, sets: Rows) -> pa.RecordBatch:
    return measured(total, sets.recode(codes))


def _group(options: Itemsets, request: Request, codes: np.ndarray, lake: Lake, run: Run) -> Group:
    """The symmetries that map answers to answers: they exchange no items that the request tells apart."""
    marks = [np.isin(np.arange(len(codes)), request.required)]
    if request.constraints is not None:
        marks += [request.constraints.profiles, request.constraints.banned]
    colours = np.zeros(len(lake.items), np.int64)
    colours[codes] = numbered(*marks)
    present = np.sort(lake.items.frequent(1, lake.items.codes(options.exclude, "--exclude")))
    return find_group(lake, present, colours[present], run)


def _standing(
    request: Request, codes: np.ndarray, orbits: Orbits, lake: Lake, run: Run, max_rows: int | None
) -> Chunks[Rows]:
    """The answers that stand for their orbits, in item numbers."""
    numbers, lengths = orbits.numbers[codes], np.ones(len(codes), np.int64)
    if request.kind == "rare":
        from basketry.itemsets import rare

        return rare.mine(request, lake, codes, run, max_rows).map(partial(_keep, orbits, numbers, lengths))
    if request.kind != "generators" and orbits.places[numbers].any():
        lake = runs.cut_to_runs(lake, orbits, codes)
    counts, leads = lake.items.counts[codes], orbits.leaders()[numbers]
    ranks = np.lexsort((counts, ~leads))
    ranks = ranks[counts[ranks] >= request.min_count]
    if not np.isin(request.required, ranks).all():
        return lake.engine.of([])
    request, numbers, lengths = _reranked(request, ranks, int(leads[ranks].sum())), numbers[ranks], lengths[ranks]
    if request.kind == "all" and orbits.places[numbers].any():
        lengths = runs.run_lengths(orbits, numbers)
        request = runs.over_runs(request, orbits.classes[numbers], lengths)
    return search.mine(request, lake, codes[ranks], run, max_rows).map(partial(_keep, orbits, numbers, lengths))


def _reranked(request: Request, ranks: np.ndarray, leaders: int) -> Request:
    required = tuple(np.flatnonzero(np.isin(ranks, request.required)).tolist())
    constraints = request.constraints and request.constraints.take(ranks)
    return _Led(**vars(replace(request, required=required, constraints=constraints)), leaders=leaders)


def _keep(orbits: Orbits, numbers: np.ndarray, lengths: np.ndarray, chunks: Iterator[Found]) -> Iterator[Rows]:
    for found in chunks:
        if lengths.max() > 1:
            sets = runs.spelt_out(Rows(*found), numbers, lengths).recode(np.arange(len(orbits.codes)))
        else:
            sets = Rows(*found).recode(numbers)
        if len(kept := np.flatnonzero(orbits.standing(sets))):
            yield sets if len(kept) == sets.size else sets.take(kept)


def _given(source: Any, orbits: Orbits, codes: np.ndarray, lake: Lake) -> Chunks[Rows]:
    """The sets of `--expand`, in item numbers."""
    from basketry.core.io.sets import read_sets

    given = read_sets(source, "--expand")
    own = lake.items.find(given.items.labels)
    foreign = InputError("--expand needs the sets that --break-symmetry lists for the same input and options")
    if not np.isin(own, codes).all():
        raise foreign
    chunks = given.rows(np.arange(len(own))).each(lambda sets: sets.recode(orbits.numbers[own])).keep()
    if not all(orbits.standing(sets).all() for sets in chunks):
        raise foreign
    return chunks


def _expanded(
    kind: str, given: Chunks[Rows], orbits: Orbits, lake: Lake, run: Run, max_rows: int | None
) -> Chunks[Rows]:
    def expand(chunks: Iterator[Rows]) -> Iterator[Rows]:
        for sets in (sets for chunk in chunks for sets in orbits.expand(chunk)):
            if run.out_of_time():
                return
            yield sets

    expanded = judged_in_lake(_counted, given, lake, orbits.codes).map(expand)
    return held_back(expanded, lambda sets: sets.size, max_rows, too_long(kind, max_rows)) if max_rows else expanded


def _counted(recount: Recount, sets: Rows) -> Rows:
    return sets._replace(weights=recount(sets._replace(weights=np.full(sets.size, np.iinfo(np.int64).max))))
