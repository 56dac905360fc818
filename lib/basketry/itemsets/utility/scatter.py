"""Each basket, with its values, as each of its items needs it.

As for counts, only a prefix's partners are left in, and baskets with the same later items become one row. That row has
the sums of their values, and the earlier items that they all hold, which tell whether a set is closed.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.mining.prefixes import Layout
from basketry.core.mining.request import Request
from basketry.core.model.dictionary import or_missing
from basketry.core.model.rows import Rows, offsets_of, rechunk, sort_key
from basketry.core.model.valued import Valued
from basketry.core.native.jit import bare, u
from basketry.itemsets.utility.kernel.state import Table
from basketry.itemsets.utility.walker import table_of


class Projected(NamedTuple):
    """Baskets in two parts. The later part begins with the one prefix that the row is for."""

    earlier: Rows
    later: Valued

    @staticmethod
    def concat(chunks: list[Projected]) -> Projected:
        return Projected(Rows.concat([own.earlier for own in chunks]), Valued.concat([own.later for own in chunks]))

    @property
    def nbytes(self) -> int:
        return self.earlier.nbytes + self.later.nbytes

    def merged(self) -> Projected:
        rows = self.later.rows
        kinds = or_missing(sort_key(rows.offsets, rows.items).dictionary_encode().indices)
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(kinds), prepend=-1))
        earlier, later = self.earlier.take(firsts), rows.take(firsts)._replace(weights=np.zeros(len(firsts), np.int64))
        sums, shared = Valued(later, np.zeros(len(later.items), np.int64)), np.ones(len(earlier.items), np.bool_)
        _add_rows(self, kinds, Projected(earlier, sums), shared)
        return Projected(Rows.of(offsets_of(shared)[earlier.offsets], earlier.items[shared]), sums)

    def table(self, width: int) -> Table:
        """Its column for a prefix lists only the rows that are for that prefix."""
        earlier, later = self.earlier, self.later.rows
        rows = Rows.sized(earlier.lengths() + later.lengths(), later.weights)
        is_later = np.ones(len(rows.items), np.bool_)
        is_later[np.arange(len(earlier.items)) + np.repeat(later.offsets[:-1], earlier.lengths())] = False
        values = np.zeros(len(rows.items), np.int64)
        rows.items[is_later], rows.items[~is_later], values[is_later] = later.items, earlier.items, self.later.values
        holders = Rows.grouping(later.items[later.offsets[:-1]], width)
        return table_of(Valued(rows, values), np.arange(width), holders=holders)


def projected(
    request: Request, nbytes: int, layout: Layout, chunks: Iterator[Valued]
) -> Iterator[tuple[int, Projected]]:
    """Each bucket's rows, in chunks."""
    partners, closed, marks = layout.partners, request.kind == "closed", np.zeros(layout.partners.size, np.bool_)
    for baskets in _rechunked(chunks, nbytes):
        holders, lengths = baskets.rows.transpose(partners.size), baskets.rows.lengths()
        for key, bucket in enumerate(filter(None, map(request.prefixes, layout.buckets))):
            own = holders.items[holders.offsets[bucket.start] : holders.offsets[bucket.stop]]
            if not len(own):
                continue
            most, weights = int(lengths[own].sum()) + 1, baskets.rows.weights[own]
            earlier = Rows(np.zeros(len(own) + 1, np.int64), np.empty(most, np.int32), weights)
            later = Rows(np.zeros(len(own) + 1, np.int64), np.empty(most, np.int32), weights)
            out = Projected(earlier, Valued(later, np.empty(most, np.int64)))
            _project(baskets, holders, partners, bucket.start, bucket.stop, closed, marks, out)
            yield key, out._replace(later=out.later._replace(rows=later.slice(0, later.size))).merged()


def _rechunked(chunks: Iterator[Valued], nbytes: int) -> Iterator[Valued]:
    values: list[np.ndarray] = []

    def rows() -> Iterator[Rows]:
        for chunk in chunks:
            values.append(chunk.values)
            yield chunk.rows

    for joined in rechunk(rows(), nbytes // 2):
        baskets = Valued(joined, np.concatenate(values))
        values.clear()
        yield baskets


@bare
def _project(
    baskets: Valued,
    holders: Rows,
    partners: Rows,
    start: int,
    stop: int,
    closed: bool,
    marks: np.ndarray,
    out: Projected,
) -> None:
    rows, earlier, later, size, before, after = baskets.rows, out.earlier, out.later.rows, 0, 0, 0
    for prefix in range(start, stop):
        for other in partners.items[partners.offsets[prefix] : partners.offsets[prefix + 1]]:
            marks[u(other)] = closed or other >= prefix
        for row in holders.items[holders.offsets[prefix] : holders.offsets[prefix + 1]]:
            first = rows.offsets[u(row)]
            while rows.items[u(first)] < prefix:
                earlier.items[u(before)] = rows.items[u(first)]
                before, first = before + marks[u(rows.items[u(first)])], first + 1
            for at in range(first, rows.offsets[u(row + 1)]):
                later.items[u(after)], out.later.values[u(after)] = rows.items[u(at)], baskets.values[u(at)]
                after += marks[u(rows.items[u(at)])]
            size += 1
            earlier.offsets[u(size)], later.offsets[u(size)] = before, after
        for other in partners.items[partners.offsets[prefix] : partners.offsets[prefix + 1]]:
            marks[u(other)] = False


@bare
def _add_rows(baskets: Projected, kinds: np.ndarray, merged: Projected, shared: np.ndarray) -> None:
    """Add each basket to its kind's row, and unflag the earlier items of that which it lacks."""
    later, earlier = baskets.later.rows, baskets.earlier
    for row in range(len(kinds)):
        kind, start = kinds[row], later.offsets[row]
        merged.later.rows.weights[u(kind)] += later.weights[row]
        for k in range(later.offsets[row + 1] - start):
            merged.later.values[u(merged.later.rows.offsets[u(kind)] + k)] += baskets.later.values[u(start + k)]
        at, stop = earlier.offsets[row], earlier.offsets[row + 1]
        for own in range(merged.earlier.offsets[u(kind)], merged.earlier.offsets[u(kind + 1)]):
            while at < stop and earlier.items[u(at)] < merged.earlier.items[u(own)]:
                at += 1
            shared[u(own)] &= at < stop and earlier.items[u(at)] == merged.earlier.items[u(own)]
