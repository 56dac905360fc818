"""Companions by a measure of each pair alone: cosine, confidence or lift.

Each partition of the pair matrix keeps every item's best, and only those come to the driver.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from basketry.core.mining.pair_matrix.counting import pair_counts
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.model.lake import Lake
from basketry.core.model.ratios import ratio
from basketry.core.model.run import Run
from basketry.related.heaps import Heaps
from basketry.related.strength import Strength
from basketry.related.table import Table, require_room


def similar(lake: Lake, measures: Sequence[str], k: int, min_count: int, run: Run) -> list[Table]:
    """A table for each measure, from one count of the pairs."""
    codes = lake.items.frequent(min_count)
    if len(codes) < 2:
        return [Table.empty() for _ in measures]
    counts, places = lake.items.counts[codes].astype(np.float64), np.zeros(len(lake.items), np.int32)
    places[codes] = np.arange(len(codes))
    capacities = np.full(len(codes), min(k, len(codes) - 1))
    require_room(lake.engine, int(capacities.sum()) * len(measures))
    strengths = [
        Strength(measure == "cosine", np.ones(len(codes)) if measure == "confidence" else counts, codes)
        for measure in measures
    ]
    heaps = [Heaps.of(capacities) for _ in measures]
    for which, cells in pair_counts(lake, codes, min_count, run).map(partial(_best, strengths, capacities)):
        strengths[which].offer(heaps[which], cells._replace(b=places[cells.b]))
    return [_scored(Table.of(own.ranked(), codes), measure, lake) for own, measure in zip(heaps, measures, strict=True)]


def _best(strengths: list[Strength], capacities: np.ndarray, chunks: Iterable[Matrix]) -> Iterator[tuple[int, Matrix]]:
    """For each measure, cells of an item's place and a partner's code."""
    heaps: list[Heaps] = []
    for cells in chunks:
        heaps = heaps or [Heaps.of(capacities) for _ in strengths]
        for strength, own in zip(strengths, heaps, strict=True):
            strength.offer_both_ways(own, cells)
    for which, own in enumerate(heaps):
        best = own.ranked()
        yield which, Matrix(best.owners(), best.partners, best.notes)


def _scored(table: Table, measure: str, lake: Lake) -> Table:
    own, other = lake.items.counts[table.items], lake.items.counts[table.related]
    if measure == "cosine":
        scores = np.sqrt(ratio([table.counts, table.counts], [own, other]))
    elif measure == "lift":
        scores = ratio([table.counts, lake.total], [own, other])
    else:
        scores = ratio([table.counts], [own])
    return table._replace(scores=scores)
