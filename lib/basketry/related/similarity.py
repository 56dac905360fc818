"""Companions by a measure of each pair alone: cosine, confidence or lift."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from basketry.core.mining.pair_matrix.counting import pair_counts
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.model.lake import Lake
from basketry.core.model.ratios import ratio
from basketry.core.model.run import Run
from basketry.related.direct import Baskets, strongest
from basketry.related.heaps import Heaps, Ranked
from basketry.related.strength import Strength
from basketry.related.table import Table, require_room
from basketry.related.tasks import done

_TASK_COST = 3e6


def similar(lake: Lake, measure: str, k: int, min_count: int, run: Run) -> Table:
    """It is empty if the time runs out."""
    codes = lake.items.frequent(min_count)
    if len(codes) < 2:
        return Table.empty()
    k, counts = min(k, len(codes) - 1), lake.items.counts[codes].astype(np.float64)
    require_room(lake.engine, k * len(codes))
    strength = Strength(measure == "cosine", np.ones(len(codes)) if measure == "confidence" else counts, codes)
    best = (_of_baskets if lake.fits(codes) else _of_matrix)(lake, strength, k, min_count, run)
    return Table.empty() if run.stopped_by else _scored(Table.of(Ranked.concat(best), codes), measure, lake)


def _of_baskets(lake: Lake, strength: Strength, k: int, min_count: int, run: Run) -> list[Ranked]:
    baskets = Baskets.of(lake.shared(strength.codes, min_length=2), len(strength.codes))
    bands = done(lake.engine, partial(strongest, baskets, strength, k, min_count), baskets.costs() / _TASK_COST, run)
    return [best for _, best in sorted(bands, key=lambda band: band[0])]


def _of_matrix(lake: Lake, strength: Strength, k: int, min_count: int, run: Run) -> list[Ranked]:
    """Each partition of the pair matrix keeps every item's best, and only those come to the driver."""
    places, heaps = np.zeros(len(lake.items), np.int32), Heaps.of(np.full(len(strength.codes), k))
    places[strength.codes] = np.arange(len(strength.codes))
    for best in pair_counts(lake, strength.codes, min_count, run).map(partial(_best, strength, k)):
        strength.offer(heaps, Matrix(best.owners(), places[best.partners], best.notes))
    return [heaps.ranked()]


def _best(strength: Strength, k: int, chunks: Iterable[Matrix]) -> Iterator[Ranked]:
    heaps = Heaps.of(np.full(len(strength.codes), k))
    for cells in chunks:
        strength.offer_both_ways(heaps, cells)
    yield heaps.ranked()


def _scored(table: Table, measure: str, lake: Lake) -> Table:
    own, other = lake.items.counts[table.items], lake.items.counts[table.related]
    if measure == "cosine":
        scores = np.sqrt(ratio([table.counts, table.counts], [own, other]))
    elif measure == "lift":
        scores = ratio([table.counts, lake.total], [own, other])
    else:
        scores = ratio([table.counts], [own])
    return table._replace(scores=scores)
