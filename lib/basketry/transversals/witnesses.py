"""The proof that a set is a minimal transversal: no edge is missed, and each item has an edge that it alone hits."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.model.dictionary import positions
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of, sort_key
from basketry.core.native.bits import NONE, words_for
from basketry.core.native.jit import bare, lowest_bit, u
from basketry.transversals.bitsets import Bitsets, by_column
from basketry.transversals.hypergraph import Hypergraph, in_chunks

_CHUNK_WORK = 1 << 24
_CHUNK_WITNESSED = 1 << 18
"""The most items in the baskets of one chunk's witnesses. As text they take many times their size."""


class Checker(NamedTuple):
    """The baskets that hold no other, in item codes. What hits or needs these hits or needs all baskets."""

    baskets: Rows
    columns: Bitsets

    @staticmethod
    def of(graph: Hypergraph, width: int) -> Checker:
        alone = Rows.of(np.arange(len(graph.forced) + 1), graph.forced)
        baskets = Rows.concat([alone, graph.edges.recode(graph.codes)]).sorted()
        return Checker(baskets, by_column(baskets, width))

    def check(self, sets: Rows) -> tuple[np.ndarray, np.ndarray]:
        """For each set the first basket that it misses, and for each item the first that it alone hits, or -1."""
        missed, private = np.full(sets.size, -1), np.full(len(sets.items), -1)
        spare = np.zeros((2, words_for(self.baskets.size)), np.uint64)
        _check(self.columns, self.baskets.size, sets, missed, private, spare)
        return missed, private

    def chunks(self, sets: Rows) -> Iterator[Rows]:
        """The sets, a few at a time, so that neither the work on them nor their baskets grow large."""
        longest = int(self.baskets.lengths().max(initial=0))
        items = min(_CHUNK_WORK // (words_for(self.baskets.size) + 1), _CHUNK_WITNESSED // (longest + 1))
        return in_chunks(sets, items // (int(sets.lengths().max(initial=0)) + 1))

    def witnesses(self, sets: Rows) -> pa.Array:
        """A column with a basket for each item of each set. It is empty for an item that hits none alone."""
        private = self.check(sets)[1]
        baskets = self.baskets.take(private[private >= 0])
        offsets = baskets.offsets[offsets_of(private >= 0)]
        return schemas.lists(sets.offsets, schemas.lists(offsets, baskets.items))

    def with_excluded(self, lake: Lake, excluded: np.ndarray) -> Checker:
        """The same, with each basket as the lake has it: the first in order that equals it but for these items."""
        if not len(excluded) or not self.baskets.size:
            return self
        codes = np.arange(len(lake.items), dtype=np.int32)
        first = partial(_first_matches, self.baskets, np.where(np.isin(codes, excluded), -1, codes))
        return self._replace(baskets=first(Rows.concat(lake.rows(codes).each(first).collect())))


def _first_matches(edges: Rows, kept: np.ndarray, rows: Rows) -> Rows:
    """For each edge in turn, the first of the rows that has just its `kept` items, if there is one."""

    def edge_of(rows: Rows) -> np.ndarray:
        stripped = rows.recode(kept)
        return positions(sort_key(stripped.offsets, stripped.items), sort_key(edges.offsets, edges.items))

    matches = rows.take(np.flatnonzero(edge_of(rows) >= 0)).sorted()
    return matches.take(np.unique(edge_of(matches), return_index=True)[1])


@bare
def _check(
    columns: Bitsets, edges: int, sets: Rows, missed: np.ndarray, private: np.ndarray, spare: np.ndarray
) -> None:
    hit, twice = spare[0], spare[1]
    for s in range(len(missed)):
        for p in range(sets.offsets[s], sets.offsets[s + 1]):
            for q in range(columns.offsets[sets.items[p]], columns.offsets[sets.items[p] + 1]):
                place = u(columns.places[u(q)])
                twice[place] |= hit[place] & columns.words[u(q)]
                hit[place] |= columns.words[u(q)]
        for p in range(sets.offsets[s], sets.offsets[s + 1]):
            for q in range(columns.offsets[sets.items[p]], columns.offsets[sets.items[p] + 1]):
                alone = columns.words[q] & ~twice[columns.places[q]]
                if alone:
                    private[p] = 64 * columns.places[q] + lowest_bit(alone)
                    break
        for k in range(len(hit) - 1, -1, -1):
            if ~hit[k] != NONE and 64 * k + lowest_bit(~hit[k]) < edges:
                missed[s] = 64 * k + lowest_bit(~hit[k])
            hit[k] = twice[k] = NONE
