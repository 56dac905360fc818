"""The vertices near a root, for the moves that change many at once. They never depend on the chain's state."""

import heapq
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows, offsets_of
from basketry.core.native.jit import kernel
from basketry.transversals.sampling.dice import roll
from basketry.transversals.sampling.hits import members

_DECAY = 0.7
_OPEN, _TAKEN, _PASSED = range(3)


class Blocks(NamedTuple):
    nodes: Rows
    """A row for each block. A node is a vertex, or the number of vertices plus an edge."""
    parents: Rows
    """For each node, the place in its row of the node from which it was reached."""

    @staticmethod
    def around(roots: np.ndarray, edges: Rows, stars: Rows, size: int, dice: np.ndarray, *, trees: bool) -> "Blocks":
        """Up to `size` vertices for each root. Trees list all their vertices' edges, and other blocks none."""
        marks, ties = np.zeros(stars.size + edges.size, np.uint8), np.zeros(stars.size)
        nodes, parents = np.empty((2, len(marks)), np.int32)
        grown = [np.empty((2, 0), np.int32)]
        for root in roots.tolist():
            count = _grow(edges, stars, root, size, trees, dice, marks, ties, nodes, parents)
            block = np.stack([nodes[:count], parents[:count]])
            grown.append(block if trees else block[:, block[0] < stars.size])
        offsets = offsets_of(np.array([block.shape[1] for block in grown[1:]], np.int64))
        return Blocks(*(Rows.of(offsets, items) for items in np.concatenate(grown, axis=1)))


@kernel
def _grow(
    edges: Rows,
    stars: Rows,
    root: int,
    size: int,
    tree: bool,
    dice: np.ndarray,
    marks: np.ndarray,
    ties: np.ndarray,
    nodes: np.ndarray,
    parents: np.ndarray,
) -> int:
    """Take vertices by how strongly they are tied to the root, with some noise. Returns the number of nodes.

    A tie is weak through a long edge. A vertex in many edges is put off too, unless its edge is a pair: it seldom
    takes over from another, and it would close many cycles.
    """
    width, count, queue, seen = len(stars.weights), 0, [(-1.0, root, 0)], [root]
    while queue and size:
        tie, vertex, parent = heapq.heappop(queue)
        if marks[vertex] != _OPEN:
            continue
        seen.append(vertex)
        links = 0
        for edge in members(stars, vertex):
            links += marks[width + edge] == _TAKEN
        marks[vertex] = _PASSED if tree and links > 1 else _TAKEN
        if marks[vertex] == _PASSED:
            continue
        place, nodes[count], parents[count] = count, vertex, parent
        count, size = count + 1, size - 1
        for edge in members(stars, vertex):
            if marks[width + edge] == _TAKEN:
                continue
            marks[width + edge], nodes[count], parents[count] = _TAKEN, width + edge, place
            others = members(edges, edge)
            for other in others:
                if marks[other] == _OPEN:
                    rivals = 1 if len(others) == 2 else (len(others) - 1) * len(members(stars, other))
                    own = -tie * _DECAY * (30 + roll(dice, 100)) / 100 / rivals
                    if own > ties[other]:
                        ties[other] = own
                        heapq.heappush(queue, (-own, np.int64(other), count))  # type: ignore[misc]
            count += 1
    for node in nodes[:count]:
        marks[node] = _OPEN
    for vertex in seen + [waiting for _, waiting, _ in queue]:
        marks[vertex], ties[vertex] = _OPEN, 0
    return count
