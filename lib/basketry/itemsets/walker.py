"""One thread's walk through the search tree of a shard."""

import operator
from collections import Counter
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.request import Found, Request
from basketry.core.mining.shards import Shard
from basketry.core.model.rows import Rows
from basketry.core.native.vectors import LANES
from basketry.itemsets.kernel import columns, masks, state, table, tree

_KINDS = {"closed": state.CLOSED, "maximal": state.MAXIMAL, "all": state.ALL, "generators": state.GENERATORS}
_FIRST_BLOCKS, _FIRST_BLOCK_WORDS = 24, 1032
_BY_RANK = "tally", "slots", "weights", "places", "keys", "sorted", "words", "chosen", "trail", "groups"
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
        return Root(rows, counts, digits > 1, longest, shard.whole, dense)


class Walker:
    """Owns the memory that the kernel's records point to. It can take any branch below the given prefixes."""

    def __init__(self, root: Root, request: Request, prefixes: range, in_order: bool = False) -> None:
        self._root, self._request, width = root, request, len(root.counts)
        self._constraints = request.constraints or Constraints.none(width)
        self._walks, self._nodes = np.zeros(1, state.WALK), np.zeros(root.longest + 2, state.NODE)
        self._walk, self._ranks = self._walks[0], np.empty(width, np.int32)
        self.listed = 0
        self._path: tuple[int, ...] = ()
        self._held: dict[object, np.ndarray] = {}
        self._describe_request(in_order)
        self._allocate()
        self._open_root(prefixes)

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
        arguments = self._walks, self._nodes, self._constraints, self._ranks, budget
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
        rows, self._walk["emitted"] = int(self._walk["emitted"]), 0
        self.listed += rows
        offsets = self._held["out_offsets"][: rows + 1].copy()
        return Found(offsets, self._held["out_items"][: offsets[-1]].copy(), self._held["out_counts"][:rows].copy())

    def take_count(self) -> int:
        """The number of sets that were counted since the last call."""
        count, self._walk["counted"] = int(self._walk["counted"]), 0
        if not self._walk["emitted"]:
            return count
        offsets, groups, spares = (column.tolist() for column in self.take_rows())
        paths = (tuple(sorted(groups[start:stop])) for start, stop in pairwise(offsets))
        sizes = self._request.min_size, self._request.max_size
        return count + sum(
            times * _sets(*node, *sizes) for node, times in Counter(zip(paths, spares, strict=True)).items()
        )

    def _describe_request(self, in_order: bool) -> None:
        request, walk = self._request, self._walk
        walk["kind"], walk["counting"], walk["in_order"] = _KINDS[request.kind], request.count_only, in_order
        walk["min_count"] = walk["floor"] = request.min_count
        walk["min_size"], walk["max_size"] = request.min_size, request.max_size
        walk["filtered"] = len(self._constraints.bounds) > 0 or self._constraints.banned.any()
        walk["witnessed_from"] = not self._root.proves_generators
        walk["coarseness"] = max(0, request.min_count.bit_length() - 16)

    def _allocate(self) -> None:
        width, longest, cells = len(self._ranks), self._root.longest, 1 << table.MOST_ITEMS
        required = np.zeros(width, np.uint8)
        required[list(self._request.required)] = 1
        arrays: dict[str, Any] = dict(zip(_BY_RANK, np.zeros((len(_BY_RANK), width + 80), np.int64), strict=True)) | {
            "required": required,
            "buckets": np.empty(256, np.int64),
            "out_offsets": np.empty(tree.OUT_ROWS + cells + 1, np.int64),
            "out_counts": np.empty(tree.OUT_ROWS + cells, np.int64),
            "out_items": np.empty(tree.OUT_ITEMS + longest + min(longest, tree.LONGEST_FROM_TABLE) * cells, np.int32),
        }
        arrays["out_offsets"][0] = 0
        for name, array in arrays.items():
            self._walk[name] = self._hold(name, array)
        self._walk["cells"] = self._aligned("cells", max(2 * cells + 8, 1 << masks.HASH_BITS - 1))
        first = self._nodes[:_FIRST_BLOCKS]
        start = self._aligned("blocks", len(first) * _FIRST_BLOCK_WORDS)
        first["block"] = start + 8 * _FIRST_BLOCK_WORDS * np.arange(len(first))
        first["limit"] = first["block"] + 8 * _FIRST_BLOCK_WORDS

    def _open_root(self, prefixes: range) -> None:
        (rows, counts, weighted, *_), node, width = self._root, self._nodes[0], len(self._ranks)
        arrays = {"names": np.arange(width + LANES), "handles": np.empty(width + LANES, np.int64), "counts": counts}
        for name, array in (arrays | {"offsets": rows.offsets, "items": rows.items}).items():
            node[name] = self._hold(("root", name), array)
        node["weights"] = rows.weights.ctypes.data if weighted else 0
        node["height"], node["volume"], node["end"], node["tail"] = rows.size, len(rows.items), width, width
        node["missing"], node["form"] = len(self._request.required), state.COLUMNS if self._root.dense else state.LISTS
        wanted = np.zeros(width, np.int64)
        wanted[prefixes.start : prefixes.stop : prefixes.step] = 1
        while not tree.open_root(self._walks, self._nodes, wanted):
            self._enlarge(0)

    def _assign(self, depth: int, children: range) -> None:
        node = self._nodes[depth]
        node["next"], node["stop"], node["step"] = children.start, children.stop, children.step

    def _enlarge(self, depth: int) -> None:
        node = self._nodes[depth]
        words = int(node["used"] - node["block"]) // 4
        node["block"] = self._aligned(depth, words)
        node["limit"] = node["block"] + 8 * words

    def _aligned(self, name: object, words: int) -> int:
        return (self._hold(name, np.empty(words + 8, np.int64)) + 63) & -64

    def _hold(self, name: object, array: np.ndarray) -> int:
        self._held[name] = array
        return array.ctypes.data


def _sets(groups: tuple[int, ...], spare: int, fewest: int, most: int) -> int:
    """How many sets within the sizes take at least one item of each group, and any of the other spare items.

    The groups are ascending, and `spare` includes all but one item of each.
    """
    if not groups or groups[-1] == 1:
        return _subsets(spare, fewest - len(groups), most - len(groups))
    *others, last = groups
    return _sets(tuple(others), spare + 1, fewest, most) - _sets(tuple(others), spare + 1 - last, fewest, most)
