"""Dividing the prefixes whose baskets are too many for one task.

Such a prefix becomes the stem of a unit for each item that may follow it, and so on for a pair that is still too large.
One pass over the lake for each length of stem measures the units in doubt, and counts every item in their baskets.
Those counts also judge the stem as an itemset, so its own baskets are never brought together.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.mining.prefixes import Family, Layout
from basketry.core.mining.request import Request
from basketry.core.model.engine import Chunks
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run

_MOST_STEMS = 4096
"""Dense baskets have exponentially many large units. Those past this number are left whole."""


class Splitter(NamedTuple):
    request: Request
    partners: Rows
    counts: np.ndarray
    """Of each rank."""
    sizes: np.ndarray
    """About how many bytes each whole prefix takes."""
    bounds: np.ndarray
    """A cautious guess of the same, by which a unit is in doubt."""
    most: int
    """The bytes that a unit may take."""
    project: Callable[[Layout, Iterator[Rows]], Iterable[tuple[int, Rows]]]

    def families(self, chunks: Chunks[Rows], run: Run) -> list[Family]:
        """Units that between them own every answer, once."""
        settled, doubtful = self._family((), np.arange(len(self.counts)), self.counts)
        found, level, stems = [settled], [doubtful], 0
        while level := [family for family in level if len(family.items)]:
            stems += sum(len(family.items) for family in level)
            if stems > _MOST_STEMS:
                return found + level
            measures, below = iter(self._measured(level, chunks, run)), []
            if run.stopped_by:
                return []
            for family in level:
                sizes, counts = zip(*(next(measures) for _ in family.items), strict=True)
                large = np.array(sizes) > self.most
                found.append(family._replace(sizes=np.array(sizes, np.float64)).take(~large))
                for place in np.flatnonzero(large):
                    *small, doubtful = self._divided(family.stem, int(family.items[place]), counts[place])
                    found += small
                    below.append(doubtful)
            level = below
        return found

    def _family(self, stem: tuple[int, ...], items: np.ndarray, counts: np.ndarray) -> tuple[Family, Family]:
        """The units below a stem that are small enough, and those that may not be."""
        wanted = self.request.may_follow(stem, items)
        items, shares = items[wanted], counts[wanted] / self.counts[items[wanted]]
        family, doubtful = Family(stem, items, shares * self.sizes[items]), shares * self.bounds[items] > self.most
        return family.take(~doubtful), family.take(doubtful)

    def _divided(self, stem: tuple[int, ...], item: int, counts: np.ndarray) -> list[Family]:
        """A unit's parts, from the counts of its item's partners in its baskets. The last are in doubt."""
        kind, ranks = self.request.kind, self.partners.row(item)
        count = counts[ranks == item]
        frequent = (counts >= self.request.min_count) & (ranks != item)
        perfect = frequent & (counts == count)
        follows = frequent & (ranks > item)
        if kind in ("closed", "maximal"):  # No such set passes over an item that all its baskets hold.
            follows &= ranks <= ranks[perfect].min(initial=len(self.counts))
        elif kind == "generators":
            follows &= ~perfect
        stands = not {"closed": perfect, "maximal": frequent}.get(kind, perfect[:0]).any()
        alone = [Family(stem, np.array([item]), np.zeros(1), count)] if stands else []
        return [*alone, *self._family((*stem, item), ranks[follows], counts[follows])]

    def _measured(self, families: list[Family], chunks: Chunks[Rows], run: Run) -> list[tuple[int, np.ndarray]]:
        """For each unit its bytes, and the counts of its item's partners in its baskets."""
        items = np.concatenate([family.items for family in families])
        layout = Layout.of(self.partners, families, [range(unit, unit + 1) for unit in range(len(items))])
        starts = offsets_of(self.partners.lengths()[items] + 1)
        tallies = chunks.map(partial(_tally, self.project, layout, items, starts, run))
        (total,) = tallies.group(lambda _key, own: [sum(own)], 1).collect()
        if total[-1]:
            run.stop("timeout")
        return [(int(own[0]), own[1:]) for own in np.split(total[:-1], starts[1:-1])]


def _tally(
    project: Callable[[Layout, Iterator[Rows]], Iterable[tuple[int, Rows]]],
    layout: Layout,
    items: np.ndarray,
    starts: np.ndarray,
    run: Run,
    chunks: Iterator[Rows],
) -> Iterator[tuple[int, np.ndarray]]:
    """The units' measures end to end, and last whether time ran out."""
    tally, tags = np.zeros(starts[-1] + 1, np.int64), layout.partners.size + len(items)
    for unit, rows in project(layout, chunks):
        if run.out_of_time():
            tally[-1] = 1
            break
        tally[starts[unit]] += rows.nbytes
        tally[starts[unit] + 1 : starts[unit + 1]] += rows.item_counts(tags)[layout.partners.row(items[unit])]
    yield 0, tally
