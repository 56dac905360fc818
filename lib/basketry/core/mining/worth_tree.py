"""Sets with one prefix as a walk through a tree, so that what they have in common is added up once.

A search lists neighbouring sets together, so no sorting is needed to find the tree. An item goes on the path before
those that the following sets drop sooner.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import step, u


class Tree(NamedTuple):
    """How to walk one prefix's sets. Its `k`th keeps `kept[k]` steps of the path, and adds `steps` up to `ends[k]`."""

    kept: np.ndarray
    ends: np.ndarray
    steps: np.ndarray  # Columns.
    columns: np.ndarray  # For each rank its column, or 0 if no set holds it.
    ranks: np.ndarray  # For each column.
    until: np.ndarray  # For each entry of the sets, the last of the consecutive sets that hold its item.
    runs: np.ndarray  # For each rank, the first and the last of such a run of sets.
    path: np.ndarray  # Entries of the sets.
    depths: np.ndarray  # For each rank its place on the path, or -1.

    @staticmethod
    def sized(width: int, sets: int, steps: int, longest: int) -> Tree:
        kept, ends, columns, ranks, path = (np.zeros(n + 1, np.int32) for n in (sets, sets, width, width, longest))
        added, until = np.empty((2, steps), np.int32)
        runs, depths = np.full((width, 2), -1, np.int32), np.full(width, -1, np.int32)
        return Tree(kept, ends, added, columns, ranks, until, runs, path, depths)


@step
def find_runs(sets: Rows, own: np.ndarray, first: int, tree: Tree) -> None:
    """The sets are numbered from `first`, so that the runs of earlier prefixes do not join theirs."""
    for k in range(len(own) - 1, -1, -1):
        for entry in range(sets.offsets[u(own[k])], sets.offsets[u(own[k] + 1)]):
            rank = u(sets.items[u(entry)])
            last = tree.runs[rank, 1] if tree.runs[rank, 0] == first + k + 1 else first + k
            tree.runs[rank, 0], tree.runs[rank, 1], tree.until[u(entry)] = first + k, last, last


@step
def find_steps(sets: Rows, own: np.ndarray, first: int, prefix: int, tree: Tree) -> int:
    """Returns the number of columns."""
    path, depth, steps, columns = tree.path, 0, 0, 1
    for k in range(len(own) + 1):
        kept = 0
        while kept < depth and tree.until[u(path[u(kept)])] >= first + k:
            kept += 1
        for dropped in range(kept, depth):
            tree.depths[u(sets.items[u(path[u(dropped)])])] = -1
        if k == len(own):
            break
        depth = kept
        for entry in range(sets.offsets[u(own[k])], sets.offsets[u(own[k] + 1)]):
            if tree.depths[u(sets.items[u(entry)])] < 0 and sets.items[u(entry)] != prefix:
                place = depth
                while place > kept and _goes_before(sets, tree, entry, path[u(place - 1)]):
                    path[u(place)] = path[u(place - 1)]
                    place -= 1
                path[u(place)] = entry
                depth += 1
        for place in range(kept, depth):
            rank = sets.items[u(path[u(place)])]
            if not tree.columns[u(rank)]:
                tree.columns[u(rank)], tree.ranks[u(columns)] = columns, rank
                columns += 1
            tree.depths[u(rank)], tree.steps[u(steps)] = place, tree.columns[u(rank)]
            steps += 1
        tree.kept[k], tree.ends[k] = kept, steps
    return columns


@step
def _goes_before(sets: Rows, tree: Tree, entry: int, other: int) -> bool:
    longer = tree.until[u(entry)] - tree.until[u(other)]
    return longer > 0 or (longer == 0 and sets.items[u(entry)] < sets.items[u(other)])
