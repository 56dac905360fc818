"""One covering problem, and what is known so far of its cheapest sets."""

from __future__ import annotations

import heapq
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from basketry.core.model.rows import Rows, offsets_of
from basketry.transversals.hypergraph import NO_ITEMS, Hypergraph

NO_LIMIT = 2**62
"""More than any set costs."""

widened = cast(Callable[[Any], int], np.int64)
"""A kernel is compiled once for each type of its arguments, so every vertex is passed in 64 bits."""


class Cover(NamedTuple):
    """An answer misses edges of at most `slack` in weight, can spare no vertex, and has at most `room` of them."""

    edges: Rows
    stars: Rows
    """The edges of each vertex."""
    prices: np.ndarray
    slack: int
    required: np.ndarray
    room: int

    @staticmethod
    def of(graph: Hypergraph, prices: np.ndarray, slack: int = 0) -> Cover:
        room = graph.width if graph.room is None else graph.room
        return Cover(graph.edges, graph.edges.transpose(graph.width), prices, slack, graph.required, room)

    @property
    def width(self) -> int:
        return len(self.prices)

    @property
    def entries(self) -> int:
        return len(self.edges.items)

    @property
    def evenly_priced(self) -> bool:
        """Whether a set's cost tells its size."""
        return bool(self.prices.min() == self.prices.max() > 0)

    @property
    def crowded(self) -> bool:
        """Whether the room is a bound of its own, beside that on cost."""
        return self.room < self.width and not self.evenly_priced

    def marks(self, vertices: np.ndarray) -> np.ndarray:
        marked = np.zeros(self.width, bool)
        marked[vertices] = True
        return marked

    def within(self, allowed: np.ndarray) -> Cover:
        """The same problem over the vertices that the booleans allow. They keep their numbers."""
        if allowed.all():
            return self
        edges = self.edges.recode(np.where(allowed, np.arange(self.width), -1))
        return self._replace(edges=edges, stars=edges.transpose(self.width))


class Ranked(NamedTuple):
    """Answers, cheapest first. Any other answer costs at least `floor`, or as much as the last of these."""

    sets: Rows
    costs: np.ndarray
    floor: int = 0

    @staticmethod
    def best(sets: Rows, prices: np.ndarray, wanted: int, floor: int = 0) -> Ranked:
        costs = sets.sums(prices)
        order = np.argsort(costs, kind="stable")[:wanted]
        return Ranked(sets.take(order), costs[order], floor)

    def settles(self, wanted: int) -> bool:
        """Whether these are proved to be the `wanted` cheapest, or all that there are."""
        return self.floor >= (self.costs[-1] if self.sets.size == wanted else NO_LIMIT)


class Pool:
    """The `wanted` cheapest answers met so far, and a `floor` under the others. Every method of search shares it."""

    def __init__(self, cover: Cover, wanted: int, known: Ranked) -> None:
        self.wanted, self.floor, self._prices = wanted, known.floor, cover.prices
        self._ceiling = min(cover.room * int(cover.prices.max()) + 1, NO_LIMIT)
        self._dearest_first: list[tuple[int, bytes]] = []
        self._held: set[bytes] = set()
        self._fresh: list[np.ndarray] = []
        for row in range(known.sets.size):
            self.add(known.sets.row(row))
        self._fresh, self._told = [], self.floor

    @property
    def full(self) -> bool:
        return len(self._held) == self.wanted

    @property
    def limit(self) -> int:
        """Only an answer that costs less is of use."""
        return -self._dearest_first[0][0] if self.full else self._ceiling

    @property
    def proven(self) -> bool:
        return self.floor >= self.limit

    def sets(self) -> list[np.ndarray]:
        """Cheapest first."""
        return [np.frombuffer(key, np.int32) for _, key in sorted(self._dearest_first, reverse=True)]

    def add(self, vertices: np.ndarray) -> bool:
        """Whether the answer is new, and cheap enough to keep."""
        vertices = np.sort(vertices).astype(np.int32)
        key, cost = vertices.tobytes(), int(self._prices[vertices].sum())
        if cost >= self.limit or key in self._held:
            return False
        if self.full:
            self._held.remove(heapq.heappop(self._dearest_first)[1])
        heapq.heappush(self._dearest_first, (-cost, key))
        self._held.add(key)
        self._fresh.append(vertices)
        return True

    def raise_floor(self, bound: int = NO_LIMIT) -> None:
        """Every missing answer that is below the limit costs at least this. By default there is none."""
        self.floor = max(self.floor, NO_LIMIT if bound >= self.limit and not self.full else min(bound, self.limit))

    def news(self) -> tuple[Rows, int] | None:
        """The answers added since the last call and the floor, if either has changed."""
        if not self._fresh and self._told == self.floor:
            return None
        fresh, self._fresh, self._told = self._fresh, [], self.floor
        return rows_of([vertices for vertices in fresh if vertices.tobytes() in self._held]), self.floor


def rows_of(sets: list[np.ndarray]) -> Rows:
    return Rows.of(offsets_of(np.array([len(s) for s in sets], np.int64)), np.concatenate([NO_ITEMS, *sets]))
