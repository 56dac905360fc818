"""Each basket, as each of its items needs it.

Only an item's frequent partners are left in: no other can be in a frequent set with it, or close one. Baskets with the
same later items are in the same itemsets, so they become one row, as in LCM's database reduction. That row keeps the
earlier items that they all hold, which tell whether an itemset is closed. Soon there are none, and a basket's earlier
items need not even be read.
"""

from collections.abc import Iterator
from functools import cache, partial, reduce
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from basketry.core.mining.pair_matrix.kernel import Holders, last_item
from basketry.core.mining.prefixes import Layout, Piece
from basketry.core.model.rows import Rows, offsets_of, rechunk, writable
from basketry.core.native.jit import bare, mix, step, u

_MOST_ROWS = 1 << 16
_ITEMS_PER_ROW = 8
_KEPT = 1
"""The low bit of an item's mark. The others are its share of a row's hash."""


class _Source(NamedTuple):
    items: np.ndarray
    """The baskets end to end, each after a -1. They are read backwards."""
    longest: int
    holders: Holders
    partners: Rows
    counts_earlier: bool


class _Buffer(NamedTuple):
    """Row `k` is `items[starts[k]:ends[k]]`, its tag and then falling ranks. It is merged by those before `keys[k]`."""

    items: np.ndarray
    starts: np.ndarray
    keys: np.ndarray
    ends: np.ndarray
    weights: np.ndarray
    table: np.ndarray
    """Rows by their hash, plus one. Those of an earlier unit count as gaps."""
    marks: np.ndarray


def projected(counts_earlier: bool, nbytes: int, layout: Layout, chunks: Iterator[Rows]) -> Iterator[tuple[int, Rows]]:
    """Each bucket's rows, in chunks. A row ends in a tag: the number of ranks, plus its unit.

    With `counts_earlier`, only rows that are equal in their earlier items too become one.
    """
    for rows in rechunk(chunks, nbytes):
        yield from _projected(rows, layout, counts_earlier)


def _projected(rows: Rows, layout: Layout, counts_earlier: bool) -> Iterator[tuple[int, Rows]]:
    partners, longest = layout.partners, int(rows.lengths().max(initial=0))
    height = min(_MOST_ROWS, 1 << (len(rows.items) + rows.size).bit_length())
    items, table = np.empty(_ITEMS_PER_ROW * height + longest, np.int32), np.empty(2 * height, np.int32)
    starts, keys, ends = np.empty((3, height), np.int32)
    out = _Buffer(items, starts, keys, ends, np.empty(height, np.int64), table, np.zeros(partners.size, np.uint32))
    holders = cache(partial(rows.transpose, partners.size))
    yield from ((piece.key, Rows.concat([])) for piece in layout.pieces if piece.family.counts is not None)
    needy = (piece for piece in layout.pieces if piece.family.counts is None)
    for stem, pieces in groupby(needy, lambda piece: piece.family.stem):
        own = _holding(stem, rows.take(holders().row(stem[0])), partners) if stem else rows
        own = Rows(own.offsets + np.arange(own.size + 1), np.insert(own.items, own.offsets[:-1], -1), own.weights)
        source = _Source(own.items, longest, Holders.of(own, range(partners.size)), partners, counts_earlier)
        for piece in pieces:
            yield from ((piece.key, chunk) for chunk in _chunks(source, piece, out))


def _holding(stem: tuple[int, ...], rows: Rows, partners: Rows) -> Rows:
    """The rows that hold a stem, with only the other items that are partners of all of it."""
    places = np.full(partners.size, -1, np.int32)
    shared = reduce(np.intersect1d, map(partners.row, stem))
    places[shared] = shared
    places[list(stem)] = -1
    if len(stem) > 1:
        rows = rows.take(np.flatnonzero(rows.sums(np.isin(np.arange(partners.size), stem)) == len(stem)))
    return rows.recode(places, 1)


def _chunks(source: _Source, piece: Piece, out: _Buffer) -> Iterator[Rows]:
    units, unit, done = writable(piece.family.items, np.int64), 0, 0
    while unit < len(units):
        out.table[:] = 0
        unit, done, size = _project(source, units, len(out.marks) + piece.first, unit, done, out)
        chunk = Rows.sized(out.ends[:size] - out.starts[:size], out.weights[:size].copy())
        _reverse(out, chunk)
        yield chunk


@bare
def _project(source: _Source, units: np.ndarray, tag: int, unit: int, done: int, out: _Buffer) -> tuple[int, int, int]:
    """Write the rows of units, after the first `done` holders of the first. Returns where to go on, and how many."""
    holders, size, start = source.holders, 0, 0
    while unit < len(units):
        item, first = units[unit], size
        pivot = 0 if source.counts_earlier else item
        at, last = holders.offsets[item] + done, holders.offsets[item + 1]
        slots = 2
        while slots < min(4 * (last - at), len(out.table)):
            slots *= 2
        _mark(source.partners, item, out.marks, 1)
        while at < last and size < len(out.weights) and start + source.longest + 2 <= len(out.items):
            out.items[u(start)] = tag + unit
            p, end, code = _copy(source.items, last_item(source.items, holders, at), pivot, out, start + 1)
            k = _row_of(out, start, end, code, first, size, slots)
            if k == size:
                out.starts[u(k)], out.keys[u(k)], out.weights[u(k)] = start, end, 0
                out.ends[u(k)] = start = _copy(source.items, p, 0, out, end)[1]
                size += 1
            else:
                _intersect(out, k, source.items, p)
            out.weights[u(k)] += holders.weights[u(at)] if len(holders.weights) else 1
            at += 1
        _mark(source.partners, item, out.marks, 0)
        if at < last:
            return unit, at - holders.offsets[item], size
        unit, done = unit + 1, 0
    return unit, 0, size


@step
def _mark(partners: Rows, item: int, marks: np.ndarray, on: int) -> None:
    for p in range(partners.offsets[item], partners.offsets[item + 1]):
        other = partners.items[u(p)]
        marks[u(other)] = on * (4 * np.int64(mix(np.uint64(other)) >> np.uint64(34)) + _KEPT)


@step
def _copy(items: np.ndarray, p: int, lowest: int, out: _Buffer, end: int) -> tuple[int, int, int]:
    """Append the marked items from `p` back to the rank `lowest`. Returns both places, and their hash."""
    code = 0
    while items[u(p)] >= lowest:
        mark: Any = np.int64(out.marks[u(items[u(p)])])
        out.items[u(end)] = items[u(p)]
        p, end, code = p - 1, end + (mark & _KEPT), code + mark
    return p, end, code >> 8


@step
def _row_of(out: _Buffer, start: int, end: int, code: int, first: int, size: int, slots: int) -> int:
    """The row from `first` on whose key is `items[start:end]`, or else `size`, which is entered for it."""
    slot = code & (slots - 1)
    while out.table[u(slot)] > first:
        k = np.int64(out.table[u(slot)] - 1)
        if out.keys[u(k)] - out.starts[u(k)] == end - start:
            p, shift = start, out.starts[u(k)] - start
            while p < end and out.items[u(p)] == out.items[u(p + shift)]:
                p += 1
            if p == end:
                return int(k)
        slot = (slot + 1) & (slots - 1)
    out.table[u(slot)] = size + 1
    return size


@step
def _intersect(out: _Buffer, k: int, items: np.ndarray, p: int) -> None:
    """Take from a row the items after its key that a basket lacks, from `p` back."""
    end = np.int64(out.keys[u(k)])
    for q in range(end, out.ends[u(k)]):
        while items[u(p)] > out.items[u(q)]:
            p -= 1
        out.items[u(end)] = out.items[u(q)]
        end += items[u(p)] == out.items[u(q)]
    out.ends[u(k)] = end


@bare
def _reverse(out: _Buffer, chunk: Rows) -> None:
    for k in range(len(chunk.weights)):
        p, q = chunk.offsets[k], np.int64(out.ends[k]) - 1
        while q >= out.starts[k]:
            chunk.items[u(p)] = out.items[u(q)]
            p, q = p + 1, q - 1


def by_unit(chunks: list[Rows], first_tag: int, count: int) -> tuple[Rows, np.ndarray]:
    """The rows in order of their tags, without those, and where each unit's begin."""
    sizes = np.zeros((2, count), np.int64)
    for chunk in chunks:
        _measure(chunk, first_tag, sizes)
    starts, entries = offsets_of(sizes[0]), offsets_of(sizes[1])
    out = Rows(np.zeros(starts[-1] + 1, np.int64), np.empty(entries[-1], np.int32), np.empty(starts[-1], np.int64))
    next_row = starts.copy()
    while chunks:
        _place(chunks.pop(), first_tag, next_row, entries, out)
    return out, starts


@bare
def _measure(rows: Rows, first_tag: int, sizes: np.ndarray) -> None:
    for r in range(len(rows.weights)):
        unit = rows.items[u(rows.offsets[r + 1] - 1)] - first_tag
        sizes[0, unit] += 1
        sizes[1, unit] += rows.offsets[r + 1] - rows.offsets[r] - 1


@bare
def _place(rows: Rows, first_tag: int, next_row: np.ndarray, next_entry: np.ndarray, out: Rows) -> None:
    for r in range(len(rows.weights)):
        start, last = rows.offsets[r], rows.offsets[r + 1] - 1
        unit = u(rows.items[u(last)] - first_tag)
        row, at = next_row[unit], next_entry[unit]
        for k in range(last - start):
            out.items[u(at + k)] = rows.items[u(start + k)]
        next_row[unit], next_entry[unit] = row + 1, at + last - start
        out.offsets[u(row + 1)], out.weights[u(row)] = at + last - start, rows.weights[r]
