"""Decision diagrams: a table of shared nodes, and the two operations on them that dualization needs.

A node tests the vertex at its `level`, and leads to `low` without it and to `high` with it. A path that ends in `YES`
is a set of the family. A vertex that a path skips may be in or out in a binary diagram (Bryant's BDD), and is out in a
zero-suppressed one (Minato's ZDD). A node's children always have lower numbers than it has.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import bare, mix, step, u

NO, YES = 0, 1
UNKNOWN = -1

_NODE = np.dtype([(name, np.int32) for name in ("level", "low", "high")], align=True)
_MEMO = np.dtype([(name, np.int32) for name in ("f", "g", "result")], align=True)
_CALL = np.dtype([(name, np.int32) for name in ("f", "g", "low")], align=True)
_PROGRESS = np.dtype([(name, np.int64) for name in ("used", "depth", "done", "steps")], align=True)

NODE_BYTES = _NODE.itemsize + 2 * 4 + _MEMO.itemsize // 2


class Table(NamedTuple):
    nodes: np.ndarray
    slots: np.ndarray
    """The numbers of the nodes, by their hashes. A free slot holds `NO`."""
    memo: np.ndarray
    """Results of `apply`, by the hashes of its operands. A new one replaces an old one."""
    calls: np.ndarray
    """The stack of `apply`, with each call's `low` result once that is known."""
    progress: np.record
    """The number of nodes `used`, of open calls (`depth`), of inputs `done`, and of `steps` left before a pause."""

    @staticmethod
    def empty(levels: int) -> Table:
        progress = np.zeros(1, _PROGRESS).view(np.recarray)[0]
        progress.used = 2
        ends = np.array([(levels, NO, NO), (levels, YES, YES)], _NODE)
        return _holding(ends, 1 << max(12, (4 * levels).bit_length()), np.empty(levels + 1, _CALL), progress)

    @property
    def is_full(self) -> bool:
        return self.progress.used + len(self.calls) >= len(self.nodes)

    def doubled(self) -> Table:
        table = _holding(self.nodes[: self.progress.used], 2 * len(self.nodes), self.calls, self.progress)
        _rehash(table)
        return table


def _holding(first: np.ndarray, capacity: int, calls: np.ndarray, progress: np.record) -> Table:
    nodes = np.empty(capacity, _NODE)
    nodes[: len(first)] = first
    return Table(nodes, np.zeros(2 * capacity, np.int32), np.zeros(capacity // 2, _MEMO), calls, progress)


@step
def must_pause(table: Table) -> bool:
    """A table keeps room for a node on every level, so a kernel need only ask before it descends."""
    return table.progress.steps < 0 or table.progress.used + len(table.calls) >= len(table.nodes)


@step
def _hash(a: int, b: int, size: int) -> int:
    return np.int64(mix(np.uint64(a) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(b))) & (size - 1)  # type: ignore[return-value]


@step
def _slot(table: Table, level: int, low: int, high: int) -> int:
    """Where a node's number is, or belongs."""
    slot = _hash(low + (level << 32), high, len(table.slots))
    while table.slots[u(slot)] != NO:
        node = table.nodes[u(table.slots[u(slot)])]
        if node.low == low and node.high == high and node.level == level:
            break
        slot = (slot + 1) & (len(table.slots) - 1)
    return slot


@bare
def _rehash(table: Table) -> None:
    for number in range(YES + 1, table.progress.used):
        node = table.nodes[number]
        table.slots[_slot(table, node.level, node.low, node.high)] = number


@step
def make(table: Table, level: int, low: int, high: int, zero_suppressed: bool) -> int:
    """The one node with these children, or `low` if a diagram of this kind skips the level."""
    if high == (NO if zero_suppressed else low):
        return low
    slot = _slot(table, level, low, high)
    if table.slots[u(slot)] == NO:
        node = table.nodes[u(table.progress.used)]
        node.level, node.low, node.high = level, low, high
        table.slots[u(slot)] = table.progress.used
        table.progress.used += 1
    return table.slots[u(slot)]


@step
def apply(table: Table, f: int, g: int, zero_suppressed: bool) -> int:
    """The sets of `f` that are not in `g` if the diagrams are zero-suppressed, and else those that are in both.

    Returns `UNKNOWN` at a pause. The same call then goes on from there.
    """
    calls, depth = table.calls, table.progress.depth
    if depth:
        f, g = calls[u(depth)].f, calls[u(depth)].g
    while True:
        result = _known(table, f, g, zero_suppressed)
        if result == UNKNOWN:
            call = calls[u(depth)]
            call.f, call.g, call.low = f, g, UNKNOWN
            if must_pause(table):
                table.progress.depth = depth
                return UNKNOWN
            table.progress.steps -= 1
            depth += 1
        else:
            while depth and calls[u(depth - 1)].low != UNKNOWN:
                depth -= 1
                result = _finish(table, calls[u(depth)], result, zero_suppressed)
            if depth == 0:
                table.progress.depth = 0
                return result
            call = calls[u(depth - 1)]
            call.low = result
        level, high = _top_level(table, call.f, call.g), result != UNKNOWN
        f, g = _child(table, call.f, level, high, zero_suppressed), _child(table, call.g, level, high, zero_suppressed)


@step
def _known(table: Table, f: int, g: int, zero_suppressed: bool) -> int:
    """A result that takes no recursion, or `UNKNOWN`."""
    if zero_suppressed:
        if f == g or min(f, g) == NO:
            return NO if f == g else f
    elif f == g or min(f, g) <= YES:
        return NO if min(f, g) == NO else max(f, g)
    memo = table.memo[u(_hash(f, g, len(table.memo)))]
    return memo.result if memo.f == f and memo.g == g else UNKNOWN


@step
def _finish(table: Table, call: np.record, high: int, zero_suppressed: bool) -> int:
    result = make(table, _top_level(table, call.f, call.g), call.low, high, zero_suppressed)
    memo = table.memo[u(_hash(call.f, call.g, len(table.memo)))]
    memo.f, memo.g, memo.result = call.f, call.g, result
    return result


@step
def _top_level(table: Table, f: int, g: int) -> int:
    return min(table.nodes[u(f)].level, table.nodes[u(g)].level)


@step
def _child(table: Table, number: int, level: int, high: bool, zero_suppressed: bool) -> int:
    node = table.nodes[u(number)]
    if node.level == level:
        return node.high if high else node.low
    return NO if high and zero_suppressed else number
