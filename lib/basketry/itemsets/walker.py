"""One thread's walk through the search tree of a shard."""

import operator
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.request import Found, Request
from basketry.core.mining.shards import Shard
from basketry.core.model.rows import Rows
from basketry.core.native.pointers import pointer_to
from basketry.core.native.vectors import VECTOR_WORDS
from basketry.itemsets.kernel import columns, masks, state, table, tree

_KINDS = {"closed": state.CLOSED, "maximal": state.MAXIMAL, "all": state.ALL, "generators": state.GENERATORS}
_FIRST_BLOCKS, _FIRST_BLOCK_WORDS = 24, 1032
_CELLS = 1 << table.MOST_ITEMS
_BY_RANK = (
    *("chosen", "trail", "groups", "counts", "bitsets", "later", "keys", "tally", "slots", "touched"),
    *("sizes", "cursors", "sources", "unproved", "moved", "sorted"),
)
"""Scratch arrays that are a little longer than there are ranks."""
_FIXED = {
    "cells": 2 * _CELLS + VECTOR_WORDS,
    "latest": 1 << masks.HASH_BITS - 1,
    "buckets": 256,
    "owners": 256,
    "transposed": 16,
    "bit_counts": 64,
    "table_ranks": 16,
}
"""Those of a fixed number of words."""
_subsets = lru_cache(maxsize=4096)(state.subsets)


class Branch(NamedTuple):
    """Some children of the node that is reached by taking the child at each place of the path in turn."""

    path: tuple[int, ...]
    children: range

    @property
    def prefixes(self) -> range:
        return range(self.path[0], self.path[0] + 1) if self.path else self.children


class Root(NamedTuple):
    """A shard as every walker of it needs it."""

    rows: Rows
    counts: np.ndarray
    weighted: bool
    longest: int
    whole: bool
    dense: bool
    stem: tuple[int, ...]

    @property
    def proves_generators(self) -> bool:
        """If not, the generators that are found may have the same count without their prefix."""
        return self.whole and self.dense

    @staticmethod
    def of(shard: Shard) -> "Root":
        rows = shard.rows
        digits, longest = int(rows.weights.max(initial=1)).bit_length(), int(rows.lengths().max(initial=0))
        dense = columns.suits(rows.size, shard.width, len(rows.items), digits)
        counts = rows.item_counts(shard.width) if shard.counts is None else shard.counts
        return Root(rows, counts, digits > 1, longest, shard.whole, dense, shard.stem)


class Walker:
    """Owns the memory that the kernel's records point to. It can take any branch below the given prefixes."""

    def __init__(self, root: Root, request: Request, prefixes: range, in_order: bool = False) -> None:
        self._root, self._request, width = root, request, len(root.counts)
        self._constraints = request.constraints or Constraints.none(width)
        self._walks, self._nodes = np.zeros(1, state.Walk.dtype), np.zeros(root.longest + 2, state.Node.dtype)
        self._walk, self._offered = self._walks[0], np.empty(width, np.int32)
        self.listed = 0
        self.path_bytes: dict[int, int] = {}
        """What the node at each depth takes, past the first few. A path through a long basket has thousands."""
        self._path: tuple[int, ...] = ()
        self._held: dict[object, np.ndarray] = {}
        self._describe_request(in_order)
        self._allocate(prefixes)
        self._open_root()

    def start(self, branch: Branch) -> None:
        """Go to a branch. The tree depends on the shard and the request alone, so any walker finds the same nodes."""
        # The nodes that it shares with the last branch are still in place.
        shared = sum(takewhile(bool, map(operator.eq, self._path, branch.path)))
        self._walk["depth"], self._path = shared, branch.path
        for depth, place in enumerate(branch.path[shared:], shared):
            self._assign(depth, range(place, place + 1))
            self.advance(0)
            self._walk["counted"] = self._walk["emitted"] = 0
        self._assign(len(branch.path), branch.children)

    def advance(self, budget: int) -> int:
        """Walk on for about so many nanoseconds. Returns why it stopped: one of the constants of `tree`."""
        arguments = self._walks, self._nodes, self._constraints, self._offered, budget
        while (outcome := tree.advance(*arguments)) == tree.CRAMPED:
            self._enlarge(int(self._walk["depth"]) + 1)
        return outcome

    @property
    def prefix(self) -> int:
        """The one that it is in, or has just left."""
        return int(self._nodes[0]["next"] - self._nodes[0]["step"])

    def raise_floor(self, count: int) -> None:
        """From here on, leave out the sets with a lower count."""
        self._walk["floor"] = max(count, self._walk["floor"])

    def pending(self) -> list[Branch]:
        """What is left to do at each depth."""
        spans = self._nodes[["next", "stop", "step"]][: self._walk["depth"] + 1].tolist()
        path = tuple(following - step for following, _, step in spans)
        return [Branch(path[:depth], range(*span)) for depth, span in enumerate(spans) if range(*span)]

    def give_away(self) -> Branch | None:
        """Give up the work nearest to the root, which is most of it, unless nothing else would be left."""
        pending = self.pending()
        if not pending:
            return None
        path, children = pending[0]
        given = children[1:] if len(path) == self._walk["depth"] else children
        self._nodes["stop"][len(path)] = min(given.start, given.stop)
        return Branch(path, given) if given else None

    def take_rows(self) -> Found:
        """The sets that were found since the last call."""
        return self._take_output().after(self._root.stem)

    def _take_output(self) -> Found:
        rows, self._walk["emitted"] = int(self._walk["emitted"]), 0
        self.listed += rows
        offsets = self._held["out_offsets"][: rows + 1].copy()
        return Found(offsets, self._held["out_items"][: offsets[-1]].copy(), self._held["out_counts"][:rows].copy())

    def take_count(self) -> int:
        """The number of sets that were counted since the last call."""
        count, self._walk["counted"] = int(self._walk["counted"]), 0
        if not self._walk["emitted"]:
            return count
        offsets, groups, perfect = (column.tolist() for column in self._take_output())
        paths = (tuple(sorted(groups[start:stop])) for start, stop in pairwise(offsets))
        sizes = self._request.min_size, self._request.max_size
        return count + sum(
            times * _sets(*node, *sizes) for node, times in Counter(zip(paths, perfect, strict=True)).items()
        )

    def _describe_request(self, in_order: bool) -> None:
        request, walk = self._request, self._walk
        walk["kind"], walk["counting"], walk["in_order"] = _KINDS[request.kind], request.count_only, in_order
        walk["min_count"] = walk["floor"] = request.min_count
        walk["min_size"], walk["max_size"] = request.min_size, request.max_size
        walk["filtered"] = len(self._constraints.bounds) > 0 or self._constraints.banned.any()
        walk["weighted"], walk["witnessed_from"] = self._root.weighted, not self._root.proves_generators
        walk["coarseness"] = max(0, request.min_count.bit_length() - 16)

    def _allocate(self, prefixes: range) -> None:
        width, longest = len(self._root.counts), self._root.longest
        arrays: dict[str, np.ndarray] = {
            "required": np.zeros(width, np.uint8),
            "wanted": np.zeros(width, np.int64),
            "out_offsets": np.empty(tree.OUT_ROWS + _CELLS + 1, np.int64),
            "out_counts": np.empty(tree.OUT_ROWS + _CELLS, np.int64),
            "out_items": np.empty(tree.OUT_ITEMS + longest + min(longest, tree.LONGEST_FROM_TABLE) * _CELLS, np.int32),
        }
        arrays["required"][list(self._request.required)] = 1
        arrays["wanted"][prefixes.start : prefixes.stop : prefixes.step] = 1
        arrays["out_offsets"][0] = 0
        for name, array in arrays.items():
            self._walk[name] = self._hold(name, array)
        first = self._nodes[:_FIRST_BLOCKS]
        by_rank = self._divide("by rank", [width + 80] * len(_BY_RANK), np.zeros)
        fixed = self._divide("fixed", [*_FIXED.values(), *[_FIRST_BLOCK_WORDS] * len(first)])
        for name, pointer in zip([*_BY_RANK, *_FIXED], by_rank + fixed, strict=False):
            self._walk[name] = pointer
        first["block"], first["limit"] = fixed[len(_FIXED) :], _FIRST_BLOCK_WORDS

    def _open_root(self) -> None:
        rows, counts, node, width = self._root.rows, self._root.counts, self._nodes[0], len(self._root.counts)
        entries = {"ranks": np.arange(width + VECTOR_WORDS), "handles": np.empty(width + VECTOR_WORDS, np.int64)}
        for name, array in (entries | rows._asdict() | {"counts": counts}).items():
            node[name] = self._hold(("root", name), array)
        node["height"], node["volume"], node["end"], node["tail"] = rows.size, len(rows.items), width, width
        node["missing"], node["form"] = len(self._request.required), state.COLUMNS if self._root.dense else state.LISTS
        while not tree.open_root(self._walks, self._nodes):
            self._enlarge(0)

    def _assign(self, depth: int, children: range) -> None:
        node = self._nodes[depth]
        node["next"], node["stop"], node["step"] = children.start, children.stop, children.step

    def _enlarge(self, depth: int) -> None:
        node = self._nodes[depth]
        if depth >= _FIRST_BLOCKS:
            self.path_bytes[depth] = 8 * int(node["used"])
        node["limit"] = words = 2 * int(node["used"])
        (node["block"],) = self._divide(depth, [words])

    def _divide(
        self, name: object, sizes: list[int], allocate: Callable[..., np.ndarray] = np.empty
    ) -> list[tuple[int, ...]]:
        """Pointers to so many words each, in one array that starts on a cache line."""
        start = (self._hold(name, allocate(sum(sizes) + 8, np.int64))[0] + 63) & -64
        return [pointer_to(start + 8 * at, 8 * size) for at, size in zip(accumulate([0, *sizes]), sizes, strict=False)]

    def _hold(self, name: object, array: np.ndarray) -> tuple[int, ...]:
        self._held[name] = array
        return pointer_to(array.ctypes.data, array.nbytes)


def _sets(groups: tuple[int, ...], perfect: int, fewest: int, most: int) -> int:
    """How many sets within the sizes take at least one item of each group, and any of the other perfect items.

    The groups are ascending, and `perfect` includes all but one item of each.
    """
    if not groups or groups[-1] == 1:
        return _subsets(perfect, fewest - len(groups), most - len(groups))
    *others, last = groups
    return _sets(tuple(others), perfect + 1, fewest, most) - _sets(tuple(others), perfect + 1 - last, fewest, most)
