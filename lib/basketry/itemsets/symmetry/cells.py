"""Cheap ways to tell items apart, and to find the plainest symmetries, before a graph is built."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from basketry.core.model.engine import Chunks
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.native.jit import bare, mix, step, u
from basketry.itemsets.twins import numbered

_ROUNDS = 4


def shared(colours: np.ndarray) -> np.ndarray:
    return np.bincount(colours)[colours] > 1


def refined(chunks: Chunks[Rows], colours: np.ndarray, late: Callable[[], bool]) -> np.ndarray:
    """Split the colours by a hash of the colours in each item's baskets. No symmetry maps an item to another colour."""
    for _ in range(_ROUNDS):
        alike = shared(colours)
        if not alike.any() or late():
            break
        sums = sum(chunks.map(partial(_neighbours, colours, alike)).collect(), np.zeros(len(colours), np.uint64))
        shades = np.zeros(len(colours), np.int64)
        shades[alike] = numbered(sums[alike])
        colours, before = numbered(colours, shades), colours
        if colours.max() == before.max():
            break
    return colours


def interchangeable(rows: Rows, colours: np.ndarray) -> np.ndarray:
    """For each item, the first of its colour that it can be swapped with. The rows must be distinct.

    Two such items either share a basket, or have the very same neighbours: the other items of their baskets.
    """
    width = len(colours)
    ended = Rows.of(offsets_of(rows.lengths() + 1), np.insert(rows.items, rows.offsets[1:], width), rows.weights)
    ended = ended.sorted()  # With an end mark, rows that hold an item stay in order when it is taken out.
    neighbours = numbered(colours, next(_neighbours(np.arange(width), shared(colours), iter([rows]))))
    firsts, tried = np.where(shared(colours), -1, np.arange(width)), np.full(width + 1, -1)
    alike = Rows.grouping(neighbours, width)
    _match(ended, ended.transpose(width + 1), np.append(colours, -1), neighbours, alike, tried, firsts)
    return firsts


def _neighbours(colours: np.ndarray, wanted: np.ndarray, chunks: Iterator[Rows]) -> Iterator[np.ndarray]:
    """A hash for each wanted item, and 0 for the others."""
    sums = np.zeros(len(colours), np.uint64)
    for rows in chunks:
        _hash_neighbours(rows, colours, wanted, sums)
    yield sums


@bare
def _hash_neighbours(rows: Rows, colours: np.ndarray, wanted: np.ndarray, sums: np.ndarray) -> None:
    """The hash is linear in the weights, so it is the same however the baskets are divided or merged."""
    for r in range(len(rows.weights)):
        items, whole = rows.items[rows.offsets[r] : rows.offsets[r + 1]], u(1)
        matters = False
        for item in items:
            matters |= wanted[u(item)]
        if not matters:
            continue
        for item in items:
            whole += mix(u(colours[u(item)] + 1))
        for item in items:
            if wanted[u(item)]:
                sums[u(item)] += u(rows.weights[r]) * mix(whole - mix(u(colours[u(item)] + 1)))


@bare
def _match(
    rows: Rows,
    occurrences: Rows,
    colours: np.ndarray,
    neighbours: np.ndarray,
    alike: Rows,
    tried: np.ndarray,
    firsts: np.ndarray,
) -> None:
    for a in range(len(firsts)):
        if firsts[a] >= 0:
            continue
        firsts[a] = a
        for at in range(occurrences.offsets[a] - 1, occurrences.offsets[a + 1]):
            source, row = (
                (alike, neighbours[a]) if at < occurrences.offsets[a] else (rows, np.int64(occurrences.items[at]))
            )
            for b in source.items[source.offsets[row] : source.offsets[row + 1]]:
                if colours[u(b)] == colours[a] and firsts[u(b)] < 0 and tried[u(b)] != a:
                    tried[u(b)] = a
                    firsts[u(b)] = a if _can_swap(rows, occurrences, a, b) else -1


@step
def _can_swap(rows: Rows, occurrences: Rows, a: int, b: int) -> bool:
    """Whether the baskets with just `a`, in order, are those with just `b`."""
    i, j = occurrences.offsets[a], occurrences.offsets[b]
    while True:
        while i < occurrences.offsets[a + 1] and _holds(rows, occurrences.items[i], b):
            i += 1
        while j < occurrences.offsets[b + 1] and _holds(rows, occurrences.items[j], a):
            j += 1
        if i == occurrences.offsets[a + 1] or j == occurrences.offsets[b + 1]:
            return i == occurrences.offsets[a + 1] and j == occurrences.offsets[b + 1]
        if not _equal_but_for(rows, occurrences.items[i], a, occurrences.items[j], b):
            return False
        i, j = i + 1, j + 1


@step
def _holds(rows: Rows, row: int, item: int) -> bool:
    at = rows.offsets[row]
    while rows.items[u(at)] < item:
        at += 1
    return rows.items[u(at)] == item


@step
def _equal_but_for(rows: Rows, one: int, a: int, other: int, b: int) -> bool:
    p, q, length = rows.offsets[one], rows.offsets[other], rows.offsets[one + 1] - rows.offsets[one]
    if rows.weights[one] != rows.weights[other] or rows.offsets[other + 1] - q != length:
        return False
    for _ in range(length - 1):
        p, q = p + (rows.items[u(p)] == a), q + (rows.items[u(q)] == b)
        if rows.items[u(p)] != rows.items[u(q)]:
            return False
        p, q = p + 1, q + 1
    return True
