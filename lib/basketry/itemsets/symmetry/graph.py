"""The automorphisms of a coloured graph, one connected part at a time.

BLISS would search the whole graph once for each pair of like parts that it exchanges. Here like parts are found by
their canonical forms, and a part whose vertices all differ in colour needs no search at all.
"""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from basketry.core.model.errors import InputError
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.native.union_find import components
from basketry.itemsets.twins import numbered

MAX_DIGITS = 4_000


class Kind(NamedTuple):
    """Connected parts that can be exchanged in any way."""

    parts: np.ndarray
    """A row of vertices for each part. Those in one column correspond."""
    generators: list[np.ndarray]
    """Of one part's own automorphisms: where each takes each column."""
    order: int
    """The number of automorphisms of all these parts together."""


class _Graph(NamedTuple):
    """Row `v` of `links` lists neighbours of the vertex `v`. Each edge is listed at one of its ends."""

    links: Rows
    colours: np.ndarray

    def reordered(self, vertices: np.ndarray) -> _Graph:
        return _Graph(self.links.take(vertices).recode(np.argsort(vertices)), self.colours[vertices])

    def part(self, start: int, stop: int) -> _Graph:
        links = self.links.slice(start, stop)
        return _Graph(links._replace(items=links.items - np.int32(start)), self.colours[start:stop])

    def form(self) -> tuple[bytes, ...]:
        return self.colours.tobytes(), self.links.offsets.tobytes(), self.links.items.tobytes()

    def is_discrete(self) -> bool:
        return len(set(self.colours.tolist())) == len(self.colours)

    def as_igraph(self) -> Any:
        from igraph import Graph

        owners = np.repeat(np.arange(self.links.size), self.links.lengths())
        return Graph(self.links.size, zip(owners.tolist(), self.links.items.tolist(), strict=True))


def kinds_of(links: Rows, colours: np.ndarray) -> list[Kind]:
    """The parts that some automorphism moves. An edge is listed at its end of the higher colour."""
    colours = _spread(links, _spread(links, colours))
    lowest = components(links.offsets, links.items, links.size, adjacency=True)
    vertices = np.lexsort((colours, lowest))
    graph, spans = _Graph(links, colours).reordered(vertices), offsets_of(np.unique(lowest, return_counts=True)[1])
    canonical: dict[tuple[bytes, ...], tuple[np.ndarray, tuple[bytes, ...]]] = {}
    examples, alike = {}, defaultdict(list)
    for start, stop in pairwise(spans.tolist()):
        part = graph.part(start, stop)
        if (spelt := part.form()) not in canonical:
            order = np.arange(stop - start) if len(spans) == 2 or part.is_discrete() else _canonical_order(part)
            part = part.reordered(order)
            canonical[spelt], examples[part.form()] = (order, part.form()), part
        order, form = canonical[spelt]
        alike[form].append(vertices[start + order])
    kinds = (_kind(examples[form], np.array(parts)) for form, parts in alike.items())
    return [kind for kind in kinds if kind.order > 1]


def _spread(links: Rows, colours: np.ndarray) -> np.ndarray:
    """Split the colours by a hash of those of the listed neighbours."""
    tickets = np.random.default_rng(0).integers(1 << 32, size=len(colours))
    return numbered(colours, links.sums(tickets[colours]))


def _canonical_order(part: _Graph) -> np.ndarray:
    """The vertices by colour, in an order that makes isomorphic parts equal."""
    graph = part.as_igraph()
    graph.vs["place"] = range(len(part.colours))
    order = np.array(graph.permute_vertices(graph.canonical_permutation(color=part.colours.tolist())).vs["place"])
    return order[np.argsort(part.colours[order], kind="stable")]


def _kind(example: _Graph, parts: np.ndarray) -> Kind:
    generators, order = ([], 1) if example.is_discrete() else _bliss(example)
    return Kind(parts, list(map(np.array, generators)), order ** len(parts) * math.factorial(len(parts)))


def _bliss(part: _Graph) -> tuple[list[list[int]], int]:
    graph, colours = part.as_igraph(), part.colours.tolist()
    try:
        order = graph.count_automorphisms(color=colours)
    except ValueError:  # igraph hands the number over as text, and Python may refuse to read one so long.
        order = 10**MAX_DIGITS
    if order >= 10**MAX_DIGITS:
        raise InputError(
            f"a part of the input has over 10^{MAX_DIGITS} symmetries besides those of interchangeable items"
        )
    return graph.automorphism_group(color=colours) if order > 1 else [], order
