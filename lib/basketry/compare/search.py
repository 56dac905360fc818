"""The sets to test: every item, every pair with enough baskets to be significant, and the commonest larger sets.

Larger sets are sought among all the items, and then further down among those of the pairs that changed most.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from basketry.compare.evidence import Changes, Evidence
from basketry.compare.paired import Paired, apart
from basketry.core.mining.pair_matrix.counting import pair_counts
from basketry.core.mining.pair_matrix.kernel import Matrix
from basketry.core.mining.request import Request
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets.best import commonest
from basketry.itemsets.direct import Asked
from basketry.itemsets.options import Itemsets
from basketry.rules.index import Index

COMMONEST_SETS = 50_000
SEARCHED_WHOLE = 10_000_000
"""In entries. In more, a change in a larger set all but surely shows in its pairs, which are far quicker to count."""
_CHANGED_PAIRS = 200


def changes(paired: Paired, evidence: Evidence, longest: int, most: int, run: Run) -> list[Changes]:
    """The `most` surest of each size, from each search. A set may be in two of them."""
    codes = paired.lake.items.frequent()
    found = [_surest(most, [evidence.changes(codes[:, None], evidence.items[:, codes])])]
    if longest < 2 or not (least := evidence.least_count(2)):
        return found
    pairs, bar = _pairs(paired, evidence, least, most, run)
    found.append(pairs)
    if longest < 3 or run.stopped_by or not (least := evidence.least_count(3)):
        return found
    lowest = least * paired.unit
    if paired.lake.tally["entries"] <= SEARCHED_WHOLE:
        sets, reached = _frequent(paired, max(lowest, bar), longest, None, run)
        run.details["larger_sets_from_count"] = -(-reached // paired.unit)
        found += _tested_sets(paired, evidence, sets, most)
        if reached == lowest:
            return found
    codes, partners = np.unique(pairs.sets[:_CHANGED_PAIRS], return_counts=True)
    if not run.stopped_by and (partners > 1).sum() > 2:
        found += _tested_sets(paired, evidence, _frequent(paired, lowest, longest, codes[partners > 1], run)[0], most)
    return found


def _pairs(paired: Paired, evidence: Evidence, least: int, most: int, run: Run) -> tuple[Changes, int]:
    """Those that changed, and a count that `COMMONEST_SETS` pairs reach, or else 0."""
    lake, unit = paired
    codes, lineage = lake.items.frequent(least * unit), lake.lineage

    def tested(chunks: Iterable[Matrix]) -> Iterator[tuple[Changes, np.ndarray]]:
        held, counts = list[Changes](), np.empty(0, np.int64)
        for cells in chain([Matrix.empty()], chunks):
            if lineage is not None:
                cells = cells.take(~lineage.related(codes[cells.a], codes[cells.b]))
            a, b = codes[cells.a], codes[cells.b]
            own = evidence.changes(np.stack([np.minimum(a, b), np.maximum(a, b)], axis=1), apart(cells.counts, unit))
            held, counts = [_surest(most, [*held, own])], _highest([counts, cells.counts])
        yield held[0], counts

    parts = [*tested([]), *pair_counts(lake, codes, least * unit, run).map(tested)]
    counts = _highest([own for _, own in parts])
    return _surest(most, [own for own, _ in parts]), int(counts.min()) if len(counts) == COMMONEST_SETS else 0


def _highest(chunks: list[np.ndarray]) -> np.ndarray:
    counts = np.concatenate(chunks)
    return np.partition(counts, -COMMONEST_SETS)[-COMMONEST_SETS:] if len(counts) > COMMONEST_SETS else counts


def _frequent(paired: Paired, lowest: int, longest: int, among: np.ndarray | None, run: Run) -> tuple[Rows, int]:
    """The commonest sets, each with all its subsets of two or more, and the count from which they are complete."""
    lake = paired.lake
    asked = Asked(Itemsets(min_count=1, kind="all", min_size=2, max_size=longest), lake)
    others = None if among is None else np.delete(np.arange(len(lake.items)), among)

    def ask(threshold: int) -> tuple[Request, np.ndarray]:
        return asked.at(threshold, without=others)

    sets = commonest(COMMONEST_SETS, lowest, ask, lake, run, start=lowest)
    if run.stopped_by:
        return Rows.concat([]), paired.lake.total + 1
    if sets.size == COMMONEST_SETS:
        lowest = int(sets.weights.min()) + 1
    return sets.take(np.flatnonzero(sets.weights >= lowest)), lowest


def _tested_sets(paired: Paired, evidence: Evidence, sets: Rows, most: int) -> Iterator[Changes]:
    keys, lengths = Index.of(sets, len(paired.lake.items)).keys, sets.lengths()
    hashes = sets.sums(keys)
    order = np.argsort(hashes)

    def count(subsets: np.ndarray) -> np.ndarray:
        places = order[np.searchsorted(hashes, keys[subsets].sum(axis=1), sorter=order)]
        return apart(sets.weights[places], paired.unit)

    for size in range(3, lengths.max(initial=0) + 1):
        own = sets.take(np.flatnonzero(lengths == size))
        yield _surest(most, [evidence.changes(own.items.reshape(-1, size), apart(own.weights, paired.unit), count)])


def _surest(most: int, chunks: list[Changes]) -> Changes:
    sets, counts, *others = zip(*chunks, strict=True)
    found = Changes(np.concatenate(sets), np.concatenate(counts, axis=1), *map(np.concatenate, others))
    return found.where(np.lexsort([*found.sets.T[::-1], found.log_change])[:most])
