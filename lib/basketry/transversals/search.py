"""A search that Python can pause, read and split."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.engine import Split, never
from basketry.core.model.rows import Rows
from basketry.core.native.bits import ALL, members, pack, words_for
from basketry.core.native.vectors import VECTOR_WORDS
from basketry.transversals import cover, wide
from basketry.transversals.bitsets import Bitsets, by_column, by_row
from basketry.transversals.hypergraph import NO_ITEMS, Hypergraph
from basketry.transversals.narrow import Narrow
from basketry.transversals.state import (
    BUDGET,
    COIN,
    COLLECTS,
    DEPTH,
    LEAST_COST,
    LEVEL,
    RECORDS,
    ROOM,
    TRAIL,
    UNBOUNDED,
    WIDTH,
    WORK,
    Leaves,
    Walk,
)

PAUSE = 60_000_000
"""The work between pauses. A unit is one edge passing through the narrow search, about a third of a nanosecond."""
_FIRST_PAUSE = PAUSE // 16
_BUFFER = 1 << 18
_PIECES_PER_LEVEL = 16
_ENOUGH_PIECES = 16


class Node(NamedTuple):
    """A subtree: the vertices chosen, the candidates as a bitset, and if given, the only branches to take."""

    chosen: np.ndarray
    candidates: np.ndarray
    branches: np.ndarray = NO_ITEMS


class Tree(NamedTuple):
    """What all searches of one hypergraph share. It must have an edge, and no empty one."""

    rows: Bitsets
    columns: Bitsets
    costs: np.ndarray
    budget: int
    room: int
    root: Node
    entries: int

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
    def height(self) -> int:
        """No path is this long: each chosen vertex needs an edge of its own."""
        return max(min(len(self.costs), len(self.rows.offsets) - 1), len(self.root.chosen)) + 2


class Found(NamedTuple):
    """Answers in bulk: row `r` of `stems` with any one vertex from row `r` of `tips`. Each stands for `weights[r]`."""

    stems: Rows
    tips: Rows
    weights: np.ndarray


class Mmcs:
    def __init__(self, tree: Tree, node: Node | None = None, *, collects: bool = False) -> None:
        node = node or tree.root
        self.walk, self._leaves = _walk(tree, node), _leaves(tree, _BUFFER if collects else 0)
        self._wide, self._narrow = _wide(tree, node), _narrow(tree)
        self.walk.registers[COLLECTS] = _BUFFER if collects else 0
        self._given = len(node.chosen)
        self.done, self.work = False, 0

    def thin(self, width: int, floors: np.ndarray, seed: int) -> Mmcs:
        """Visit about `width` nodes at each depth, at random, if `floors` are the sizes of the levels over that."""
        self.walk.registers[WIDTH], self.walk.registers[COIN] = width, seed
        self.walk.floor[:] = floors
        return self

    def spend_at_most(self, budget: int) -> None:
        self.walk.registers[BUDGET] = budget

    def advance(self, work: int = PAUSE) -> None:
        registers = self.walk.registers
        registers[WORK], registers[RECORDS] = work, 0
        self.done = wide.search(self._wide, self._narrow, self.walk, self._leaves, self._given)
        self.work, self._given = self.work + work - int(registers[WORK]), -1

    def pauses(self, should_split: Callable[[], bool] = never, work: float = math.inf) -> Iterator[Split | None]:
        """Mmcs to the end, or for so much work. Yields None after each advance, and subtrees that it gives away."""
        enough = _ENOUGH_PIECES
        while not self.done and self.work < work:
            self.advance(min(_FIRST_PAUSE + self.work, PAUSE))
            yield None
            if not self.done and should_split() and (nodes := self.give_away(enough)):
                yield Split(nodes)
                enough *= 2  # If a worker is idle again, those were too few.

    def found(self) -> Found:
        """The answers of the last advance, valid until the next."""
        leaves, count = self._leaves, self.walk.registers[RECORDS]
        stems = Rows.of(leaves.stem_offsets[: count + 1], leaves.stems[: leaves.stem_offsets[count]])
        tips = Rows(leaves.tip_offsets[: count + 1], leaves.tips[: leaves.tip_offsets[count]], stems.weights)
        return Found(stems, tips, leaves.weights[:count])

    def give_away(self, enough: int) -> list[Node]:
        """Take the untried branches nearest the root out of this search."""
        nodes: list[Node] = []
        for depth, candidates, branches in self._untried():
            for chunk in np.array_split(branches, min(len(branches), _PIECES_PER_LEVEL)):
                nodes.append(Node(self.walk.path[:depth].copy(), pack(candidates), chunk))
                candidates[chunk] = False
            if len(nodes) >= enough:
                break
        return nodes

    def _untried(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Each depth's candidates, as booleans, and the branches that it has yet to try. Those yielded are dropped."""
        state, below, registers = self._wide, self._narrow, self.walk.registers
        depths, bits, at = int(registers[DEPTH]) + 1, state.bits.copy(), registers[TRAIL]
        for depth in np.flatnonzero(state.next[:depths] < state.ends[1 : depths + 1]):
            mark = state.marks[depth]  # A flip undoes itself, so the same call goes back along the trail or forward.
            cover.rewind(bits, state.trail_places, state.trail_words, max(at, mark), min(at, mark))
            at = mark
            branches = state.branches[state.next[depth] : state.ends[depth + 1]].copy()
            state.next[depth] = state.ends[depth + 1]
            yield int(depth), self._flags(members(bits[: state.unhit])), branches
        for level in np.flatnonzero(below.branches[: registers[LEVEL] + 1]):
            candidates, branches = (
                below.vertices[members(a[level : level + 1])] for a in (below.candidates, below.branches)
            )
            below.branches[level] = 0
            yield below.depths[level], self._flags(candidates), branches

    def _flags(self, vertices: np.ndarray) -> np.ndarray:
        flags = np.zeros(len(self.walk.costs), bool)
        flags[vertices] = True
        return flags


def _walk(tree: Tree, node: Node) -> Walk:
    registers, path = np.zeros(COIN + 1, np.int64), np.zeros(tree.height, np.int32)
    registers[DEPTH], registers[LEVEL] = len(node.chosen), -1
    registers[BUDGET], registers[LEAST_COST], registers[ROOM] = tree.budget, tree.costs.min(), tree.room
    path[: len(node.chosen)] = node.chosen
    spent, found, kept = np.zeros((3, tree.height), np.int64)
    floor, nodes, answers = np.zeros((3, tree.height))
    return Walk(registers, tree.costs, path, spent, found, np.ones(tree.height), floor, kept, nodes, answers)


def _leaves(tree: Tree, size: int) -> Leaves:
    """Room for `size` items, and for the records that may come before the search can pause."""
    spare = 66 * (tree.height + 64) + len(tree.costs)
    offsets, items = np.empty((2, size + 68), np.int64), np.empty((2, size + spare), np.int32)
    offsets[:, 0] = 0
    return Leaves(offsets[0], items[0], offsets[1], items[1], np.empty(size + 68))


def _wide(tree: Tree, node: Node) -> cover.Wide:
    edges, width = len(tree.rows.offsets) - 1, len(tree.costs)
    unhit, span = pack(np.ones(edges, bool)), words_for(width)
    trail = 3 * edges + width + 1  # An entry changes a bit: an edge's three times at most, a vertex's once.
    marks, settled, nexts, ends, changed = np.zeros((5, tree.height + 1), np.int64)
    branches = np.empty(tree.entries + 2 * width, np.int32)
    branches[: len(node.branches)], ends[len(node.chosen) + 1] = node.branches, len(node.branches)
    return cover.Wide(
        rows=tree.rows,
        columns=tree.columns,
        bits=np.concatenate([node.candidates, unhit, np.zeros_like(unhit)]),
        unhit=span,
        private=span + len(unhit),
        owner=np.empty(edges, np.int32),
        trail_places=np.empty(trail, np.int32),
        trail_words=np.empty(trail, np.uint64),
        marks=marks,
        settled=settled,
        watched=np.ones(tree.height, bool),
        branches=branches,
        next=nexts,
        ends=ends,
        changed=changed,
        flagged=np.zeros(tree.height, bool),
        places=np.empty(span + 1, np.int64),
        words=np.empty(span + 1, np.uint64),
        reach=np.zeros(span, np.uint64),
        slots=np.empty(width, np.int64),
    )


def _narrow(tree: Tree) -> Narrow:
    """The pool has room for every level to keep every edge. Levels shrink fast, so little of it is ever touched."""
    levels = min(tree.height, 66)
    pool = np.empty(levels * (len(tree.rows.offsets) + tree.height) + 2 * VECTOR_WORDS, np.uint64)
    ends, unhit_ends, depths = np.zeros((3, levels + 2), np.int64)
    candidates, branches = np.zeros((2, levels + 1), np.uint64)
    return Narrow(pool, ends, unhit_ends, depths, candidates, branches, np.zeros(64, np.int32), np.empty(64, np.int64))
