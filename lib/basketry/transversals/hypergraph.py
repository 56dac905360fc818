"""A hypergraph in memory, and the simplifications that keep its minimal transversals."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, u
from basketry.transversals.supersets import minimal_rows

NO_ITEMS = np.empty(0, np.int32)


class Hypergraph(NamedTuple):
    """An answer is the `forced` codes and a minimal transversal of `edges`. Vertex `v` stands for `codes[v]`.

    Any numbering is right, but the searches are fastest with the commonest vertices first.
    """

    edges: Rows
    codes: np.ndarray
    forced: np.ndarray = NO_ITEMS
    required: np.ndarray = NO_ITEMS
    """Vertices that every answer must hold."""
    room: int | None = None
    """The most vertices that an answer may hold."""

    @property
    def width(self) -> int:
        return len(self.codes)

    @property
    def impossible(self) -> bool:
        return self.edges.size > 0 and self.width == 0

    def constrained(self, required: np.ndarray, max_size: int | None) -> Hypergraph:
        """The same, for answers that hold the `required` codes and at most `max_size` in all."""
        wanted = np.setdiff1d(required, self.forced) if len(required) else required
        vertices = np.flatnonzero(np.isin(self.codes, wanted)).astype(np.int32)
        room = None if max_size is None else max_size - len(self.forced)
        if len(vertices) < len(wanted) or (room is not None and room < len(vertices)):
            return unhittable()
        binding = room is not None and room < min(self.width, self.edges.size)
        return self._replace(required=vertices, room=room if binding else None)

    def coded(self, sets: Rows) -> Rows:
        """Sets of vertices, in any order, as sorted rows of codes with the forced ones added."""
        if not len(self.forced):
            return sets.recode(self.codes)
        forced = np.tile(np.arange(len(self.forced), dtype=np.int32) + self.width, sets.size)
        common = Rows.of(np.arange(sets.size + 1) * len(self.forced), forced)
        return side_by_side([sets, common]).recode(np.concatenate([self.codes, self.forced]))


def unhittable() -> Hypergraph:
    """One empty edge, and so no answer."""
    return Hypergraph(empty_sets(1), NO_ITEMS)


def empty_sets(count: int) -> Rows:
    return Rows.of(np.zeros(count + 1, np.int64), NO_ITEMS)


def side_by_side(tables: list[Rows]) -> Rows:
    """Row `r` of the result is row `r` of every table, end to end."""
    size = tables[0].size
    joined = Rows.concat(tables).take(np.arange(size * len(tables)).reshape(len(tables), size).T.ravel())
    return Rows.of(joined.offsets[:: len(tables)], joined.items)


def in_chunks(rows: Rows, size: int) -> Iterator[Rows]:
    """So many rows at a time, or one if `size` is 0."""
    size = max(size, 1)
    return (rows.slice(start, min(start + size, rows.size)) for start in range(0, rows.size, size))


def forced_by(rows: Rows, width: int) -> np.ndarray:
    """Whether each item is alone in a row, and so in every transversal."""
    forced = np.zeros(width, bool)
    forced[rows.items[rows.offsets[:-1][rows.lengths() == 1]]] = True
    return forced


def unhit(chosen: np.ndarray, rows: Rows) -> Rows:
    """The rows with no item that the booleans choose."""
    if not chosen.any():
        return rows
    missed = np.ones(rows.size, bool)
    _mark_hit(rows, chosen, missed)
    return rows.take(np.flatnonzero(missed))


def simplified(rows: Rows, codes: np.ndarray, run: Run, *, canonical: bool) -> Hypergraph:
    """Take out the forced items, equal rows and supersets. Item `k` of a row is `codes[k]`.

    A canonical result is simple, and the same for any order of the rows. Otherwise a costly hunt for supersets is
    cut short, since the search is right without it.
    """
    if not rows.lengths().all():
        return unhittable()
    forced = forced_by(rows, len(codes))
    edges = minimal_rows(unhit(forced, rows), len(codes), run, thorough=canonical)
    edges = edges.sorted() if canonical else edges
    used = edges.item_counts(len(codes), weighted=False) > 0
    items = edges.items if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[edges.items]
    return Hypergraph(Rows.of(edges.offsets, items), codes[used], np.sort(codes[forced]))


@bare
def _mark_hit(rows: Rows, chosen: np.ndarray, missed: np.ndarray) -> None:
    for r in range(len(missed)):
        for p in range(rows.offsets[r], rows.offsets[r + 1]):
            if chosen[u(rows.items[u(p)])]:
                missed[r] = False
                break
