"""A search that Python can pause, read and split."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

import numpy as np

from basketry.core.model.engine import Split, never
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.native.bits import members, pack, words_for
from basketry.transversals import cover, wide
from basketry.transversals.narrow import Narrow, pool_words
from basketry.transversals.state import (
    Leaves,
    Status,
    Walk,
)
from basketry.transversals.tree import Node, Tree

PAUSE = 60_000_000
"""The work between pauses. A unit is one edge passing through the narrow search, about a third of a nanosecond."""
_FIRST_PAUSE = PAUSE // 16
LONGEST_WALK = 200 * PAUSE
_BUFFER = 1 << 18
_TASKS_PER_LEVEL = 16
_ENOUGH_TASKS = 16


class Found(NamedTuple):
    """Answers in bulk: row `r` of `stems` with any one vertex from row `r` of `tips`. Each stands for `weights[r]`."""

    stems: Rows
    tips: Rows
    weights: np.ndarray


class Mmcs:
    """The search of one subtree. Unless it `collects` the answers, it only counts them, in `walk.found`."""

    def __init__(self, tree: Tree, node: Node | None = None, *, collects: bool = False) -> None:
        node, buffer = node or tree.root, _BUFFER if collects else 0
        self.walk, self._leaves = _walk(tree, node, buffer), _leaves(tree, buffer)
        self._wide, self._survey, self._narrow = _wide(tree, node), _survey(tree.width), _narrow(tree)
        self._now, self._given = cast(np.void, self.walk.now), len(node.chosen)
        self.done, self.work = False, 0

    def thin(self, width: int, floors: np.ndarray, seed: int) -> Mmcs:
        """Visit about `width` nodes at each depth, at random, if `floors` are the sizes of the levels over that."""
        self._now["width"], self._now["draws"] = width, seed
        self.walk.floor[:] = floors
        return self

    def spend_at_most(self, budget: int) -> None:
        self._now["budget"] = budget

    def advance(self, work: int = PAUSE) -> None:
        now = self._now
        now["work"], now["last_work"], now["records"] = work, now["last_work"] - now["work"] + work, 0
        self.done = wide.search(self._wide, self._survey, self._narrow, self.walk, self._leaves, self._given)
        self.work, self._given = self.work + work - int(now["work"]), -1

    def pauses(self, should_split: Callable[[], bool] = never, work: float = math.inf) -> Iterator[Split | None]:
        """Search to the end, or for so much work. Yields None after each advance, and subtrees that it gives away."""
        enough = _ENOUGH_TASKS
        while not self.done and self.work < work:
            self.advance(min(_FIRST_PAUSE + self.work, PAUSE))
            yield None
            if not self.done and should_split() and (nodes := self.give_away(enough)):
                yield Split(nodes)
                enough *= 2  # If a worker is idle again, those were too few.

    def found(self) -> Found:
        """The answers of the last advance, valid until the next."""
        leaves, count = self._leaves, self._now["records"]
        stems = Rows.of(leaves.stem_offsets[: count + 1], leaves.stems[: leaves.stem_offsets[count]])
        tips = Rows(leaves.tip_offsets[: count + 1], leaves.tips[: leaves.tip_offsets[count]], stems.weights)
        return Found(stems, tips, leaves.weights[:count])

    def give_away(self, enough: int) -> list[Node]:
        """Take the untried branches nearest the root out of this search."""
        nodes: list[Node] = []
        for depth, candidates, branches in self._untried():
            for chunk in np.array_split(branches, min(len(branches), _TASKS_PER_LEVEL)):
                nodes.append(Node(self.walk.path[:depth].copy(), pack(candidates), chunk))
                candidates[chunk] = False
            if len(nodes) >= enough:
                break
        return nodes

    def _untried(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Each depth's candidates, as booleans, and the branches that it has yet to try. Those yielded are dropped."""
        state, below, now = self._wide, self._narrow, self._now
        depths, bits, at = int(now["depth"]) + 1, state.bits.copy(), now["trail"]
        for depth in np.flatnonzero(state.next[:depths] < state.ends[1 : depths + 1]):
            mark = state.marks[depth]  # A flip undoes itself, so the same call goes back along the trail or forward.
            cover.rewind(bits, state.trail_places, state.trail_words, max(at, mark), min(at, mark))
            at = mark
            branches = state.branches[state.next[depth] : state.ends[depth + 1]].copy()
            state.next[depth] = state.ends[depth + 1]
            yield int(depth), self._flags(members(bits[: state.unhit])), branches
        for level in np.flatnonzero(below.branches[: now["level"] + 1]):
            candidates, branches = (
                below.vertices[members(a[level : level + 1])] for a in (below.candidates, below.branches)
            )
            below.branches[level] = 0
            yield below.depths[level], self._flags(candidates), branches

    def _flags(self, vertices: np.ndarray) -> np.ndarray:
        flags = np.zeros(len(self.walk.costs), bool)
        flags[vertices] = True
        return flags


def forecast(tree: Tree, width: int, measure: Callable[[Walk], float], low: float, high: float, run: Run) -> Mmcs:
    """A thinned walk, cut short once an estimate passes `high`, or looks like staying under `low`."""
    search, reached = Mmcs(tree).thin(width, np.zeros(tree.height), width << 40), math.inf
    for _ in search.pauses(work=LONGEST_WALK):
        # Once a walk of a huge tree has reached an answer, its sums soar. A long thin tree need not be walked out.
        reached = min(reached, search.work) if search.walk.found.any() else reached
        patience = 2 * PAUSE + (8 if search.walk.floor.any() else 1) * reached
        estimate = measure(search.walk)
        if estimate > high or (search.work > patience and estimate < low) or run.out_of_time():
            break
    return search


def _walk(tree: Tree, node: Node, buffer: int) -> Walk:
    now, path = np.zeros(1, Status.dtype)[0], np.zeros(tree.height, np.int32)
    now["depth"], now["level"], now["buffer"] = len(node.chosen), -1, buffer
    now["budget"], now["least_cost"], now["room"] = tree.budget, tree.costs.min(), tree.room
    path[: len(node.chosen)] = node.chosen
    spent, found, kept = np.zeros((3, tree.height), np.int64)
    floor, nodes, answers, work = np.zeros((4, tree.height))
    return Walk(now, tree.costs, path, spent, found, np.ones(tree.height), floor, kept, nodes, answers, work)


def _leaves(tree: Tree, size: int) -> Leaves:
    """Room for `size` items, and for the records that may come before the search can pause."""
    spare = 66 * (tree.height + 64) + tree.width
    # Apart, each array is too small for huge pages, whose clearing would take longer than most searches.
    stem_offsets, tip_offsets = np.empty(size + 68, np.int64), np.empty(size + 68, np.int64)
    stem_offsets[0] = tip_offsets[0] = 0
    stems, tips = np.empty(size + spare, np.int32), np.empty(size + spare, np.int32)
    return Leaves(stem_offsets, stems, tip_offsets, tips, np.empty(size + 68))


def _wide(tree: Tree, node: Node) -> cover.Wide:
    unhit, span = pack(np.ones(tree.edges, bool)), words_for(tree.width)
    marks, settled, nexts, ends, changed = np.zeros((5, tree.height + 1), np.int64)
    branches = np.empty(tree.most_branches, np.int32)
    branches[: len(node.branches)], ends[len(node.chosen) + 1] = node.branches, len(node.branches)
    return cover.Wide(
        rows=tree.rows,
        columns=tree.columns,
        bits=np.concatenate([node.candidates, unhit, np.zeros_like(unhit)]),
        unhit=span,
        private=span + len(unhit),
        owner=np.empty(tree.edges, np.int32),
        trail_places=np.empty(tree.longest_trail, np.int32),
        trail_words=np.empty(tree.longest_trail, np.uint64),
        marks=marks,
        settled=settled,
        watched=np.ones(tree.height, bool),
        branches=branches,
        next=nexts,
        ends=ends,
        changed=changed,
        flagged=np.zeros(tree.height, bool),
        common_places=np.empty(span + 1, np.int64),
        common_words=np.empty(span + 1, np.uint64),
    )


def _survey(width: int) -> wide.Survey:
    slots, paid = np.empty((2, width), np.int64)
    reach, places = np.zeros(words_for(width), np.uint64), np.empty(words_for(width) + 1, np.int64)
    return wide.Survey(reach, places, slots, paid, np.empty(width, np.int32))


def _narrow(tree: Tree) -> Narrow:
    pool = np.empty(min(pool_words(tree.edges, 64, tree.height), tree.pool), np.uint64)
    ends, unhit_ends, depths = np.zeros((3, 68), np.int64)
    candidates, branches = np.zeros((2, 67), np.uint64)
    return Narrow(pool, ends, unhit_ends, depths, candidates, branches, np.zeros(64, np.int32), np.empty(64, np.int64))
