"""A hypergraph as the search reads it, and the memory that a search of it takes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.model.engine import Engine
from basketry.core.native.bits import ALL, pack, words_for
from basketry.transversals.bitsets import Bitsets, by_column, by_row
from basketry.transversals.hypergraph import NO_ITEMS, Hypergraph
from basketry.transversals.state import UNBOUNDED

_LEAST_POOL = 1 << 22


class Node(NamedTuple):
    """A subtree: the vertices chosen, the candidates as a bitset, and if given, the only branches to take."""

    chosen: np.ndarray
    candidates: np.ndarray
    branches: np.ndarray = NO_ITEMS


class Tree(NamedTuple):
    """What all searches of one hypergraph share. It must have an edge, and no empty one."""

    rows: Bitsets
    columns: Bitsets
    """The edges at each vertex, and last of all every edge."""
    costs: np.ndarray
    budget: int
    room: int
    root: Node
    entries: int
    pool: int = UNBOUNDED
    """The most words for the narrow search. A node that might need more stays in the wide search, which is slower."""

    @staticmethod
    def of(graph: Hypergraph) -> Tree:
        columns, span = by_column(graph.edges, graph.width), words_for(graph.edges.size)
        columns = Bitsets(
            np.append(columns.offsets, columns.offsets[-1] + span),
            np.concatenate([columns.places, np.arange(span, dtype=np.int32)]),
            np.concatenate([columns.words, np.full(span, ALL)]),
        )
        free = np.ones(graph.width, bool)
        free[graph.required] = False
        room, root = UNBOUNDED if graph.room is None else graph.room, Node(graph.required, pack(free))
        return Tree(
            by_row(graph.edges), columns, np.ones(graph.width, np.int64), room, room, root, len(graph.edges.items)
        )

    @property
    def width(self) -> int:
        return len(self.costs)

    @property
    def edges(self) -> int:
        return len(self.rows.offsets) - 1

    @property
    def height(self) -> int:
        """No path is this long: each chosen vertex needs an edge of its own."""
        return max(min(self.width, self.edges), len(self.root.chosen)) + 2

    @property
    def longest_trail(self) -> int:
        """A vertex's bit changes once and an edge's three times, and a word of a column makes two entries at most."""
        return min(3 * self.edges, 2 * len(self.columns.words)) + self.width + 1

    @property
    def most_branches(self) -> int:
        """Each depth lists the candidates of another edge."""
        return min(self.entries, self.height * self.width) + 2 * self.width

    def within(self, engine: Engine, *, in_order: bool = False) -> Tree:
        """The same, for searches that each keep to a task's memory. It is refused if they cannot.

        The pool shapes the order of the answers, so where that shows it does not depend on the engine.
        """
        pool = 4 * self.edges
        needed = 8 * pool + 12 * self.longest_trail + 4 * (self.most_branches + self.edges) + 128 * self.height
        Room.of_task(engine).require(needed, f"the search of {self.edges:,} baskets", "read fewer baskets")
        return self._replace(pool=max(pool + (0 if in_order else (engine.memory - needed) // 8), _LEAST_POOL))
