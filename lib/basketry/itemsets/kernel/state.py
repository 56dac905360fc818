"""The records that a walk keeps, and how it stores answers. Fields called addresses point into the walker's arrays."""

from typing import Any

import numpy as np

from basketry.core.native.jit import step
from basketry.core.native.vectors import int32s, int64s

CLOSED, MAXIMAL, ALL, GENERATORS = range(4)
LISTS, COLUMNS, MASKS = range(3)
SPARE_IN_A_WORD = 32

Walk = Any
Node = Any


def _record(*fields: str) -> np.dtype:
    return np.dtype([(field, np.int64) for field in fields], align=True)


WALK = _record(
    "kind",
    "min_count",
    "floor",  # No set below this count is wanted. Unlike min_count it may rise, since it does not shape the tree.
    "min_size",
    "max_size",
    "counting",
    "filtered",  # Whether there are constraints.
    "in_order",  # Whether the order of the answers must not depend on the forms of the nodes.
    "coarseness",  # Low bits of a count that the order of the candidates ignores.
    "witnessed_from",  # The first item on the path whose removal the baskets at hand can judge.
    "depth",
    "work",  # About in nanoseconds.
    "counted",
    "emitted",
    # Addresses of the output, which has the shape of `Found`.
    "out_offsets",
    "out_items",
    "out_counts",
    # Addresses, by place on the path.
    "chosen",  # int32 ranks
    "trail",  # The column of each item that was branched on.
    "groups",  # int32: how many twins each branch stood for.
    "required",  # Address of a byte for each rank.
    # Addresses of scratch arrays, a little longer than there are ranks. Those marked are zero between visits.
    "tally",  # zero
    "slots",  # zero
    "weights",  # By entry of the parent: its count in the child.
    "places",  # The parent's later entries that are frequent in the child.
    "keys",
    "sorted",
    "buckets",
    "words",
    "cells",  # Address of the scratch memory of `masks` and `table`.
)

NODE = _record(
    "form",
    "support",
    "size",  # The itemset is `chosen[:size]`.
    "spare",  # Further items that all its baskets hold, when those are only being counted.
    "grouped",  # Whether twin candidates are next to each other.
    "has_twins",  # Whether a branch on the path stood for several.
    "missing",  # Required items that it lacks.
    # Entries are the items that are frequent with the itemset. Those from `first` to `live` may not be added, but
    # bear on what is closed or maximal. Those from `live` to `end` are the candidates, rarest first. The child that
    # adds one of them may not add an earlier one.
    "first",
    "live",
    "end",
    "names",  # Address of the entries' ranks.
    "counts",
    "handles",  # Address of what the form knows each entry by: its number, its column's address, or its bit.
    # The children still to visit are `range(next, stop, step)`.
    "next",
    "stop",
    "step",
    "tail",  # The candidates from here on are frequent all together.
    # Its baskets.
    "height",
    "volume",  # Their items in all, or a bound on that.
    "offsets",
    "items",
    "weights",
    "starts",
    "holders",
    "words",
    "cover",
    "planes",
    "plane_count",
    "common",  # The bits that all its masks have.
    # The block of memory that belongs to this depth.
    "block",
    "used",
    "limit",
)


@step
def reserve(node: Node, words: int) -> int:
    """The address of room for so many int64, on a cache line. It is unusable while the node is `cramped`."""
    address = node.used
    node.used = address + 8 * ((words + 7) & -8)
    return address


@step
def cramped(node: Node) -> bool:
    return node.used > node.limit


@step
def fill(words: Any, size: int, value: int) -> None:
    for k in range(size):
        words[k] = value


@step
def _emit(walk: Walk, items: Any, size: int, count: int) -> None:
    offsets, row = int64s(walk.out_offsets), walk.emitted
    out = int32s(walk.out_items + 4 * offsets[row])
    for k in range(size):
        out[k] = items[k]
    offsets[row + 1] = offsets[row] + size
    int64s(walk.out_counts)[row] = count
    walk.emitted = row + 1


@step
def report(walk: Walk, node: Node, size: int, count: int) -> None:
    """List the itemset `chosen[:size]`, or count those that it makes with the node's spare items.

    A number that may not fit in a word goes out as a row, of the path's twin groups and the spare items.
    """
    if walk.kind == ALL and walk.counting and (node.has_twins or node.spare > SPARE_IN_A_WORD):
        _emit(walk, int32s(walk.groups), size, node.spare)
    elif walk.counting:
        walk.counted += _subsets(node.spare, walk.min_size - size, walk.max_size - size)
    elif size >= walk.min_size:
        _emit(walk, int32s(walk.chosen), size, count)


def subsets(items: int, fewest: int, most: int) -> int:
    """How many subsets have a size within the bounds. With no upper bound, it counts those that are too small."""
    unbounded, count, ways = most >= items, 0, 1
    for size in range(min(fewest - 1, items) + 1 if unbounded else most + 1):
        count += ways * (unbounded or size >= fewest)
        ways = ways * (items - size) // (size + 1)
    return (1 << items) - count if unbounded else count


_subsets = step(subsets)
