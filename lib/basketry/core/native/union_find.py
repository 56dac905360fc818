"""Connected components, by union-find with path halving."""

import numpy as np

from basketry.core.native.jit import bare, step, u


def components(offsets: np.ndarray, vertices: np.ndarray, width: int, adjacency: bool = False) -> np.ndarray:
    """For each of `width` vertices, the least vertex of its component.

    Row `r` joins `vertices[offsets[r]:offsets[r + 1]]` to each other and, in an `adjacency` list, to the vertex `r`.
    """
    parents = np.arange(width)
    _join(offsets, vertices, adjacency, parents)
    return parents


@bare
def _join(offsets: np.ndarray, vertices: np.ndarray, adjacency: bool, parents: np.ndarray) -> None:
    apart = len(parents)
    for row in range(len(offsets) - 1):
        if apart == 1:
            break
        if offsets[row] < offsets[row + 1]:
            root = find(parents, row if adjacency else vertices[offsets[row]])
            for at in range(offsets[row], offsets[row + 1]):
                other = find(parents, vertices[u(at)])
                apart -= other != root
                parents[u(max(root, other))] = min(root, other)
                root = min(root, other)
    for vertex in range(len(parents)):  # A parent is never above its child, so it has been settled already.
        parents[vertex] = parents[parents[vertex]]


@step
def find(parents: np.ndarray, vertex: int) -> int:
    """The root of a vertex's tree."""
    at = np.int64(vertex)
    while parents[u(at)] != at:
        parents[u(at)] = parents[u(parents[u(at)])]
        at = parents[u(at)]
    return int(at)
