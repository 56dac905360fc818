"""Cheap ways to tell items apart, and to find the plainest symmetries, before a graph is built."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from basketry.core.model.dictionary import or_missing
from basketry.core.model.engine import Chunks
from basketry.core.model.rows import Rows, offsets_of, sort_key
from basketry.core.native.jit import bare, mix, step, u

_ROUNDS = 4


def numbered(*columns: np.ndarray) -> np.ndarray:
    """For each place, the rank of its values among the distinct ones."""
    ranks = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        values, own = np.unique(column, return_inverse=True)
        ranks = np.unique(ranks * len(values) + own, return_inverse=True)[1]
    return ranks


def row_kinds(rows: Rows) -> np.ndarray:
    """A number for each row, shared by equal rows, in order of first appearance."""
    return or_missing(sort_key(rows.offsets, rows.items).dictionary_encode().indices)


def shared(colours: np.ndarray) -> np.ndarray:
    return np.bincount(colours)[colours] > 1


def refined(chunks: Chunks[Rows], colours: np.ndarray, late: Callable[[], bool]) -> np.ndarray:
    """Split the colours by the colours of each item's company. No symmetry maps an item to another colour."""
    for _ in range(_ROUNDS):
        if not shared(colours).any() or late():
            break
        sums = sum(chunks.map(partial(_company, colours)).collect(), np.zeros(len(colours), np.uint64))
        colours, before = numbered(colours, sums), colours
        if colours.max() == before.max():
            break
    return colours


def interchangeable(rows: Rows, colours: np.ndarray) -> np.ndarray:
    """For each item, the first of its colour that it can be swapped with. The rows must be distinct.

    Two such items either share a basket, or have the very same company.
    """
    width = len(colours)
    ended = Rows.of(offsets_of(rows.lengths() + 1), np.insert(rows.items, rows.offsets[1:], width), rows.weights)
    ended = ended.sorted()  # With an end mark, rows that hold an item stay in order when it is taken out.
    company = numbered(colours, next(_company(np.arange(width), iter([rows]))))
    firsts, tried = np.where(shared(colours), -1, np.arange(width)), np.full(width + 1, -1)
    alike = Rows.grouping(company, width)
    _match(ended, ended.transpose(width + 1), np.append(colours, -1), company, alike, tried, firsts)
    return firsts


def _company(colours: np.ndarray, chunks: Iterator[Rows]) -> Iterator[np.ndarray]:
    sums = np.zeros(len(colours), np.uint64)
    for rows in chunks:
        _hash_company(rows, colours, sums)
    yield sums


@bare
def _hash_company(rows: Rows, colours: np.ndarray, sums: np.ndarray) -> None:
    """The hash is linear in the weights, so it is the same however the baskets are divided or merged."""
    for r in range(len(rows.weights)):
        items, whole = rows.items[rows.offsets[r] : rows.offsets[r + 1]], u(1)
        for item in items:
            whole += mix(u(colours[u(item)] + 1))
        for item in items:
            sums[u(item)] += u(rows.weights[r]) * mix(whole - mix(u(colours[u(item)] + 1)))


@bare
def _match(
    rows: Rows,
    holders: Rows,
    colours: np.ndarray,
    company: np.ndarray,
    alike: Rows,
    tried: np.ndarray,
    firsts: np.ndarray,
) -> None:
    for a in range(len(firsts)):
        if firsts[a] >= 0:
            continue
        firsts[a] = a
        for at in range(holders.offsets[a] - 1, holders.offsets[a + 1]):
            source, row = (alike, company[a]) if at < holders.offsets[a] else (rows, np.int64(holders.items[at]))
            for b in source.items[source.offsets[row] : source.offsets[row + 1]]:
                if colours[u(b)] == colours[a] and firsts[u(b)] < 0 and tried[u(b)] != a:
                    tried[u(b)] = a
                    firsts[u(b)] = a if _can_swap(rows, holders, a, b) else -1


@step
def _can_swap(rows: Rows, holders: Rows, a: int, b: int) -> bool:
    """Whether the baskets with just `a`, in order, are those with just `b`."""
    i, j = holders.offsets[a], holders.offsets[b]
    while True:
        while i < holders.offsets[a + 1] and _holds(rows, holders.items[i], b):
            i += 1
        while j < holders.offsets[b + 1] and _holds(rows, holders.items[j], a):
            j += 1
        if i == holders.offsets[a + 1] or j == holders.offsets[b + 1]:
            return i == holders.offsets[a + 1] and j == holders.offsets[b + 1]
        if not _equal_but_for(rows, holders.items[i], a, holders.items[j], b):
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
