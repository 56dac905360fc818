"""Hypergraphs for the tests."""

import random
from itertools import combinations

import numpy as np

from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.transversals.hypergraph import simplified
from tests.oracles.transversals import by_berge, by_trying_all, constrained

PAPER = [[1, 3, 4], [1, 3, 5], [1, 2]]


def sets_of(result):
    """A result's sets, which must be sorted, distinct and of their stated size."""
    rows = result.to_arrow().to_pylist()
    assert all(row["items"] == sorted(set(row["items"])) and row["size"] == len(row["items"]) for row in rows)
    found = {frozenset(row["items"]) for row in rows}
    assert len(found) == len(rows)
    return found


def rows_of(edges):
    return Rows.of(
        offsets_of(np.array([len(edge) for edge in edges], int)), np.array([v for e in edges for v in sorted(e)])
    )


def graph_of(edges, require=(), exclude=(), max_size=None):
    """A hypergraph whose codes are the edges' own numbers."""
    codes = np.arange(max(map(max, edges)) + 1, dtype=np.int32)
    graph = simplified(rows_of([set(edge).difference(exclude) for edge in edges]), codes, Run(), canonical=True)
    return graph.constrained(np.array(require, np.int32), max_size)


def small(rng):
    """Up to ten vertices, often with forced ones, twins, supersets and several components."""
    vertices = rng.sample(range(50), rng.randint(3, 9))
    cut = rng.choice([0, len(vertices) // 2])
    sides = [side for side in (vertices[:cut], vertices[cut:]) for _ in range(rng.randint(2, 6)) if side]
    edges = [rng.sample(side, min(len(side), rng.choice([1, *[2, 3, 3, 4] * 4]))) for side in sides]
    return [[*edge, 99] if vertices[0] in edge else edge for edge in edges]


def wide(rng):
    """More than 64 vertices and few answers: dense edges, or nested neighbourhoods with long answers."""
    width = rng.randint(66, 150)
    if rng.random() < 0.5:
        common = [rng.sample(range(width), rng.randint(1, 40)) for _ in range(3)]
        missing = (rng.sample(rng.choice(common), 1) + rng.sample(range(width), 12) for _ in range(rng.randint(4, 9)))
        return [sorted(set(range(width)).difference(gap)) for gap in missing]
    edges = [[i, j] for j in range(1, 70) if rng.random() < 0.07 or j == 69 for i in range(j)]
    return edges + [rng.sample(range(width), rng.randint(2, 4)) for _ in range(4)]


def problem(seed):
    """Edges, constraints, and the answers under them. Every fourth is wide, and half are unconstrained."""
    rng = random.Random(seed)
    edges = wide(rng) if seed % 4 == 3 else small(rng)
    answers = by_berge(edges) if seed % 4 == 3 else by_trying_all(edges)
    example, vertices = sorted(rng.choice(sorted(map(sorted, answers)))), sorted(set().union(*edges))
    options = {
        "require": rng.sample(example if rng.random() < 0.8 else vertices, min(len(example), rng.randint(1, 2))),
        "exclude": rng.sample(vertices, rng.randint(1, 2)),
        "max_size": len(example) + rng.randint(-1, 1),
    }
    chance = rng.choice([0, 0.6])
    options = {name: value for name, value in options.items() if rng.random() < chance}
    return edges, options, constrained(answers, **options)


def pairs(count):
    return [[2 * i, 2 * i + 1] for i in range(count)]


def path(vertices):
    return [[i, i + 1] for i in range(vertices - 1)]


def path_answers(vertices):
    """A path's minimal vertex covers follow the Padovan recurrence."""
    counts = [1, 1, 2]
    while len(counts) <= vertices:
        counts.append(counts[-2] + counts[-3])
    return counts[vertices]


def grid(rows, columns):
    cells = np.arange(rows * columns).reshape(rows, columns)
    return [[int(a), int(b)] for side in (cells, cells.T) for a, b in zip(side[:-1].flat, side[1:].flat, strict=True)]


def random_tree(rng, vertices):
    """Each edge is a parent and its child, and comes after the parent's own edge."""
    labels = rng.sample(range(vertices), vertices)
    return [[labels[rng.randrange(max(child - 30, 0), child)], labels[child]] for child in range(1, vertices)]


def tree_answers(edges):
    """For each subtree: the ways with its root left out, with it in, and with it in and all its children too."""
    ways = {vertex: (1, 1, 1) for edge in edges for vertex in edge}
    for parent, child in reversed(edges):
        (out, taken, idle), (child_out, child_taken, child_idle) = ways[parent], ways[child]
        needed = child_taken - child_idle
        ways[parent] = out * child_taken, taken * (child_out + needed), idle * needed
    out, taken, idle = ways[edges[0][0]]
    return out + taken - idle


def subsets(vertices, size):
    """Every `size` of the vertices. The answers are every `vertices - size + 1` of them."""
    return list(map(list, combinations(range(vertices), size)))


def random_edges(seed, vertices, edges, size):
    rng = random.Random(seed)
    return [rng.sample(range(vertices), size) for _ in range(edges)]
