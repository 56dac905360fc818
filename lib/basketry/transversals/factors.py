"""Independent parts of a hypergraph. An answer is one answer of each component, with any vertex of each twin class."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.model.schemas import numbers
from basketry.core.native.union_find import components
from basketry.transversals.bitsets import by_column
from basketry.transversals.hypergraph import Hypergraph


class Factor(NamedTuple):
    """Components of one shape. A vertex of `graph` stands for `twins[v]` vertices that lie in the same edges."""

    graph: Hypergraph
    twins: np.ndarray
    copies: np.ndarray
    """For each component, its vertices in the whole hypergraph, twins side by side."""

    @property
    def has_twins(self) -> bool:
        return self.copies.shape[1] > self.graph.width


def factors_of(graph: Hypergraph, *, twins: bool = True, split: bool = True) -> list[Factor]:
    """Factor a hypergraph with no empty edge. Without `twins` only components are split, and none is merged.

    Each factor keeps the room that is left if every other component takes one vertex.
    """
    if graph.width == 0:
        return []
    leader = _leading_twins(graph) if twins else np.arange(graph.width)
    component = (
        components(graph.edges.offsets, graph.edges.items, graph.width) if split else np.zeros(graph.width, np.int64)
    )
    vertices = np.lexsort((leader, component))
    classes = vertices[leader[vertices] == vertices]
    sizes, number = np.bincount(leader)[classes], np.full(graph.width, -1, np.int32)
    number[classes] = np.arange(len(classes))
    edges = graph.edges if np.array_equal(number, np.arange(graph.width)) else graph.edges.recode(number)
    homes = component[classes][edges.items[edges.offsets[:-1]]]
    edges = edges.take(np.argsort(homes, kind="stable")) if component.any() else edges
    required = np.zeros(len(classes), bool)
    required[number[graph.required]] = True
    starts = np.unique(component)
    bounds = (
        np.searchsorted(own, [*starts, graph.width]).tolist()
        for own in (np.sort(homes), component[classes], component[vertices])
    )
    room = None if graph.room is None else graph.room - len(starts) + 1
    shapes: dict[object, tuple[Hypergraph, np.ndarray, list[np.ndarray]]] = {}
    for own_edges, (first, last), (begin, end) in zip(*map(pairwise, bounds), strict=True):
        own = edges.slice(*own_edges)
        own = own._replace(items=own.items - np.int32(first)) if first else own
        parts = own.offsets, own.items, sizes[first:last], required[first:last]
        key = tuple(part.tobytes() for part in parts) if twins and len(starts) > 1 else first
        if key not in shapes:
            held = np.flatnonzero(required[first:last]).astype(np.int32)
            shape = Hypergraph(own, graph.codes[classes[first:last]], required=held, room=room)
            shapes[key] = shape, sizes[first:last], []
        shapes[key][2].append(vertices[begin:end])
    return [Factor(shape, counts, np.array(copies)) for shape, counts, copies in shapes.values()]


def _leading_twins(graph: Hypergraph) -> np.ndarray:
    """For each vertex, the first that lies in the same edges. A required vertex has no twin."""
    columns = by_column(graph.edges, graph.width)
    cells = np.column_stack([columns.places.astype(np.uint64), columns.words])
    buffers = [None, pa.py_buffer(columns.offsets * 16), pa.py_buffer(cells)]
    kinds = numbers(pa.Array.from_buffers(pa.large_binary(), graph.width, buffers).dictionary_encode().indices).copy()
    kinds[graph.required] = -1 - graph.required
    _, firsts, which = np.unique(kinds, return_index=True, return_inverse=True)
    return firsts[which]
