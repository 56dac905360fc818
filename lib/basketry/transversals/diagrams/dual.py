"""All minimal transversals as one decision diagram, by the method of Toda's HTC-BDD.

1. The edges become a ZDD. Write a node as (v, E0, E1): the edges without v, and those with v, less v.
2. The sets that hit every edge become a BDD. Without v they hit E0 and E1; with v they need only hit E0.
3. The minimal ones become a ZDD. With v they are those that are minimal given v, but not minimal without it.

Equal subproblems are one node, so each is solved once, however many partial answers lead to it.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, step, u
from basketry.transversals.diagrams.table import NO, NODE_BYTES, UNKNOWN, YES, Table, apply, make, must_pause

_FIRST_PAUSE, _PAUSE = 1 << 12, 1 << 18
_MOST_NODES = 1 << 30
_STEPS_PER_NODE = 8
"""More steps than this show that the memo is too small, and it grows with the table."""
_TELLING_SIZE = 1 << 17
"""From this many nodes on, a table's growth tells whether it will fit."""


class GivenUp(Exception):
    """A diagram would take too much memory or time."""


class Diagram(NamedTuple):
    nodes: np.ndarray
    root: int

    @property
    def levels(self) -> int:
        return int(self.nodes[YES]["level"])

    def reachable(self) -> np.ndarray:
        """The numbers of its inner nodes, children first."""
        reached = np.zeros(len(self.nodes), bool)
        _mark_reachable(self.nodes, self.root, reached)
        return np.flatnonzero(reached[YES + 1 :]) + (YES + 1)


Building = Generator[int, None, Diagram]
"""At each pause it yields the steps since the last: the nodes added for edges, and later the calls of `apply`."""


def of_edges(edges: Rows, order: np.ndarray, memory: int) -> Building:
    """Step 1, with the vertex `order[k]` at level `k`."""
    if (memory := memory - 3 * edges.nbytes) < 0:  # Sorting takes that much.
        raise GivenUp
    edges = (edges if np.all(np.diff(order) > 0) else edges.recode(np.argsort(order))).sorted()
    siblings = np.full(len(order) + 1, NO, np.int32)
    nodes = yield from _filled(partial(_add_edges, edges, siblings), edges.size, len(order), memory)
    return Diagram(nodes, int(siblings[0]))


def hitting_sets(edges: Diagram, memory: int) -> Building:
    """Step 2. Every set hits no edges at all, and none hits the empty edge."""
    return _converted(edges, (YES, NO), memory, minimal=False)


def minimal_sets(hitting: Diagram, memory: int) -> Building:
    """Step 3."""
    return _converted(hitting, (NO, YES), memory, minimal=True)


def _converted(source: Diagram, ends: tuple[int, int], memory: int, *, minimal: bool) -> Building:
    inputs, images = source.reachable(), np.empty(len(source.nodes), np.int32)
    images[NO], images[YES] = ends
    memory -= source.nodes.nbytes + inputs.nbytes + images.nbytes
    convert = partial(_convert, source.nodes, inputs, images, minimal)
    nodes = yield from _filled(convert, len(inputs), source.levels, memory)
    return Diagram(nodes, int(images[source.root]))


def _filled(add: Callable[[Table], None], inputs: int, levels: int, memory: int) -> Generator[int, None, np.ndarray]:
    """The nodes of a new table, to which a kernel has added so many inputs."""
    table, pause, steps, done_before = Table.empty(levels), _FIRST_PAUSE, 0, 0
    progress, most = table.progress, min(2 * memory // (3 * NODE_BYTES), _MOST_NODES)  # A table and its half.
    while progress.done < inputs:
        size = len(table.nodes)
        if table.is_full or steps > _STEPS_PER_NODE * size:
            expected = size + size // 2 * (inputs - progress.done) // max(progress.done - done_before, 1)
            if 2 * size > most or (size >= _TELLING_SIZE and expected > 2 * most):
                raise GivenUp
            table, done_before = table.doubled(), progress.done
        progress.steps = pause
        add(table)
        taken = int(pause - progress.steps)
        if progress.done < inputs:
            yield taken
        steps, pause = steps + taken, min(pause + taken // 4, _PAUSE)
    return table.nodes[: progress.used].copy()


@bare
def _add_edges(edges: Rows, siblings: np.ndarray, table: Table) -> None:
    """Go through sorted edges from the last. `siblings[k]` holds the ends of those that share this one's first `k`."""
    progress = table.progress
    while progress.done < len(edges.weights) and not must_pause(table):
        edge = len(edges.weights) - 1 - progress.done
        start, length = edges.offsets[edge], edges.offsets[edge + 1] - edges.offsets[edge]
        shared, node, used = _shared_with_previous(edges, edge), YES, progress.used
        siblings[length] = NO  # Edges that go on from here hold this one, and change no answer.
        for k in range(length - 1, shared - 1, -1):
            node, siblings[u(k)] = make(table, edges.items[u(start + k)], siblings[u(k)], node, True), NO
        siblings[shared] = node
        progress.done += 1
        progress.steps -= progress.used - used


@step
def _shared_with_previous(edges: Rows, edge: int) -> int:
    """The length of the prefix that an edge shares with the one before it."""
    previous, start, shared = edges.offsets[max(edge - 1, 0)], edges.offsets[edge], 0
    while previous + shared < start and edges.items[u(previous + shared)] == edges.items[u(start + shared)]:
        shared += 1
    return shared


@bare
def _convert(source: np.ndarray, inputs: np.ndarray, images: np.ndarray, minimal: bool, table: Table) -> None:
    progress = table.progress
    while progress.done < len(inputs) and not must_pause(table):
        node = source[u(inputs[progress.done])]
        low, high = images[u(node.low)], images[u(node.high)]
        combined = apply(table, high, low, minimal)
        if combined == UNKNOWN:
            return
        without, with_it = (low, combined) if minimal else (combined, low)
        images[u(inputs[progress.done])] = make(table, node.level, without, with_it, minimal)
        progress.done += 1
        progress.steps -= 1


@bare
def _mark_reachable(nodes: np.ndarray, root: int, reached: np.ndarray) -> None:
    reached[root] = True
    for number in range(root, YES, -1):
        if reached[number]:
            reached[u(nodes[number].low)] = reached[u(nodes[number].high)] = True
