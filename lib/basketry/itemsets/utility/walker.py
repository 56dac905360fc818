"""One task's walk: the arrays that the kernel works in, and what it has found."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.mining.request import Request
from basketry.core.model.rows import Rows, row_sums, writable
from basketry.core.model.valued import Valued
from basketry.core.native.vectors import VECTOR_WORDS
from basketry.itemsets.utility.kernel import tree
from basketry.itemsets.utility.kernel.state import (
    TABLED,
    Columns,
    Demands,
    Draft,
    Frame,
    Needs,
    Scratch,
    State,
    Table,
    Visit,
    Workspace,
)
from basketry.itemsets.utility.kernel.tables import bound_columns

_OUT_ROWS, _OUT_ITEMS = 1 << 16, 1 << 19
_FIRST_LENGTH = 1 << 10


class Priced(NamedTuple):
    """Sets of codes, weighted by their counts, and the value of each."""

    sets: Rows
    values: np.ndarray

    @staticmethod
    def concat(chunks: Sequence[Priced]) -> Priced:
        values = np.concatenate([np.empty(0, np.int64), *(chunk.values for chunk in chunks)])
        return Priced(Rows.concat([chunk.sets for chunk in chunks]), values)

    @property
    def nbytes(self) -> int:
        return self.sets.nbytes + self.values.nbytes

    def take(self, indices: np.ndarray) -> Priced:
        return Priced(self.sets.take(indices), self.values[indices])


class Branch(NamedTuple):
    """Some children of a node: places in `columns`, or with no stem the prefixes themselves."""

    children: range
    floor: int
    counting: bool
    in_order: bool
    stem: tuple[int, ...] = ()
    columns: tuple[int, ...] = ()
    """The ranks of the node's witnesses, and then of its candidates."""


def table_of(baskets: Valued, ranks: np.ndarray, bases: np.ndarray | None = None, holders: Rows | None = None) -> Table:
    """Column `k` of the baskets is the rank `ranks[k]`."""
    holders, bounds = holders or baskets.rows.transpose(len(ranks)), np.zeros(len(ranks), np.int64)
    bases = np.zeros(baskets.rows.size, np.int64) if bases is None else bases
    table = _typed(Table(baskets.rows, baskets.values, bases, holders.offsets, holders.items, ranks, bounds))
    bound_columns(table)
    return table


def _typed(table: Table) -> Table:
    kinds = np.int64, np.int64, np.int64, np.int32, np.int32, np.int64
    return Table(Rows.of(*table.rows), *map(writable, table[1:], kinds))


def _below(root: Table, branch: Branch) -> Table:
    """The table of a node, made afresh."""
    in_stem, places = np.zeros(len(root.ranks), np.bool_), np.full(len(root.ranks), -1, np.int32)
    in_stem[list(branch.stem)], places[list(branch.columns)] = True, np.arange(len(branch.columns))
    prefix = branch.stem[0]
    baskets = Valued(root.rows, root.values).take(root.holders[root.starts[prefix] : root.starts[prefix + 1]])
    baskets = baskets.take(np.flatnonzero(baskets.rows.sums(in_stem) == len(branch.stem)))
    bases = row_sums(baskets.rows.offsets, baskets.values * in_stem[baskets.rows.items])
    return table_of(baskets.recode(places, 0), np.array(branch.columns), bases)


class Walker:
    def __init__(self, root: Table, branch: Branch, request: Request, demands: Demands, room: Room) -> None:
        self._root, self._branch, self._request, self._demands, self._room = root, branch, request, demands, room
        self.work = 0
        self._table = _below(_typed(root), branch) if branch.stem else _typed(root)
        self._space = _workspace(self._table, branch, len(root.ranks))
        self._state = self._space.state[0]
        for name in ("min_count", "min_size", "max_size"):
            self._state[name] = getattr(request, name)
        self._state["closed"], self._state["required"] = request.kind == "closed", len(request.required)
        self._state["counting"], self._state["floor"] = branch.counting, branch.floor
        self._state["step"], self._state["in_order"] = np.sign(branch.children.step), branch.in_order
        items = np.empty(_OUT_ITEMS + len(self._space.chosen), np.int32)
        self._out = Priced(Rows(np.zeros(_OUT_ROWS + 1, np.int64), items, _longs(_OUT_ROWS)), _longs(_OUT_ROWS))

    def on(self, branch: Branch) -> Walker:
        """Another walker of the same search."""
        return Walker(self._root, branch, self._request, self._demands, self._room)

    @property
    def counting(self) -> bool:
        return bool(self._state["counting"])

    @property
    def floor(self) -> int:
        return int(self._state["floor"])

    def count_only(self) -> None:
        """From now on. What was listed must have been taken."""
        self._state["counting"] = True

    def raise_floor(self, floor: int) -> None:
        self._state["floor"] = max(floor, self.floor)

    def advance(self, budget: int) -> int:
        while True:
            outcome = tree.advance(self._table, self._demands, self._space, *self._out, budget)
            budget, self.work = budget - int(self._state["work"]), self.work + int(self._state["work"])
            if outcome != tree.CRAMPED:
                return outcome
            self._enlarge()
            budget = max(budget, 0)

    def take_sets(self, codes: np.ndarray) -> Priced:
        found, self._state["found"] = int(self._state["found"]), 0
        return Priced(self._out.sets.slice(0, found).recode(codes), self._out.values[:found].copy())

    def take_count(self) -> int:
        found, size, fewest, most = (int(self._state[name]) for name in ("found", "uncounted", "fewest", "most"))
        self._state["found"] = self._state["uncounted"] = 0
        if fewest <= 1 and most >= size:
            return found + (1 << size) - 1
        return found + sum(math.comb(size, taken) for taken in range(fewest, min(most, size) + 1))

    def pending(self) -> list[Branch]:
        """The children not yet visited, from the top down."""
        return [self._left(depth) for depth in range(self._state["depth"] + 1) if self._children(depth)]

    def give_away(self) -> Branch | None:
        """The children not yet visited of the highest node that has any, unless that is all the work there is."""
        for depth in range(self._state["depth"] + 1):
            if given := self._children(depth)[int(depth == self._state["depth"]) :]:
                self._space.frames["stop"][depth] = given.start
                return self._left(depth)._replace(children=given)
        return None

    def _children(self, depth: int) -> range:
        """Those still to visit, from the first whose bound reaches the floor."""
        frame, table = self._space.frames[depth], self._space.path if depth else self._table
        left = range(frame["next"], frame["stop"], frame["step"])
        hopeful = table.bounds[frame["first"] + np.arange(left.start, left.stop, left.step)] >= self.floor
        return left[int(hopeful.argmax()) :] if hopeful.any() else left[:0]

    def _left(self, depth: int) -> Branch:
        left = self._branch._replace(children=self._children(depth), floor=self.floor, counting=self.counting)
        if not depth:
            return left
        space, frame = self._space, self._space.frames[depth]
        stem, columns = space.chosen[: frame["size"]], space.path.ranks[frame["first"] : frame["last"]]
        return left._replace(stem=tuple(stem.tolist()), columns=tuple(columns.tolist()))

    def _enlarge(self) -> None:
        space, needs = self._space, self._space.needs[0]
        lengths = len(space.scratch.items), len(space.path.bases), len(space.path.values), len(space.path.ranks)
        wanted = [held if need <= held else need + need // 2 for held, need in zip(lengths, needs.item(), strict=True)]
        scratch = space.scratch if wanted[0] == lengths[0] else _scratch(wanted[0])
        path = _path(*wanted[1:])
        arrays = [*path.rows, *path[1:]]
        size = sum(array.nbytes for array in (*arrays, *scratch, space.drafts)) * 2 // 3
        self._room.require(size, "the search through the baskets of one item", "raise the threshold")
        for new, old in zip(arrays, [*space.path.rows, *space.path[1:]], strict=True):
            new[: len(old)] = old
        self._space = space._replace(path=path, scratch=scratch)


def _ints(length: int) -> np.ndarray:
    return np.zeros(length, np.int32)


def _longs(length: int) -> np.ndarray:
    return np.zeros(length, np.int64)


def _scratch(length: int) -> Scratch:
    return Scratch(_ints(length), _longs(length), _ints(length), _longs(length))


def _path(rows: int, entries: int, columns: int) -> Table:
    own = Rows(_longs(rows + 1), _ints(entries), _longs(rows))
    return Table(
        own, _longs(entries), _longs(rows), _longs(columns + 1), _ints(entries), _ints(columns), _longs(columns)
    )


def _workspace(table: Table, branch: Branch, ranks: int) -> Workspace:
    width, children = len(table.ranks) + 1, branch.children
    tallest = int(np.diff(table.starts)[children.start :: children.step][: len(children)].max()) + 1
    frames, chosen = np.zeros(width, Frame.dtype), _ints(ranks + 1)
    chosen[: len(branch.stem)] = branch.stem
    frames[0] = len(branch.stem), 0, 0, 0, children.start, children.stop, children.step
    columns = Columns(np.zeros(width, np.uint8), *map(_longs, [width] * 3), *map(_ints, [width] * 5))
    return Workspace(
        np.zeros(1, State.dtype),
        np.zeros(1, Needs.dtype),
        np.zeros(1, Visit.dtype),
        frames,
        _path(_FIRST_LENGTH, 16 * _FIRST_LENGTH, _FIRST_LENGTH),
        chosen,
        columns,
        np.empty(tallest, Draft.dtype),
        _scratch(16 * _FIRST_LENGTH),
        slots=_ints(4 * tallest),
        cells=_longs(VECTOR_WORDS << TABLED),
    )
