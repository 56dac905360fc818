"""Baskets as flat integer arrays: the form that every kernel reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.model.schemas import numbers
from basketry.core.native.bits import bit, words_for
from basketry.core.native.jit import bare, kernel, mix, u
from basketry.core.native.sorting import SLACK, sort_into

_TRIAL_ROWS = 30_000


class Rows(NamedTuple):
    """Row `r` is `items[offsets[r]:offsets[r + 1]]`, ascending and distinct, and counts `weights[r]` times."""

    offsets: np.ndarray  # int64, from 0
    items: np.ndarray  # int32
    weights: np.ndarray  # int64, positive

    @staticmethod
    def of(offsets: np.ndarray, items: np.ndarray, weights: np.ndarray | None = None) -> Rows:
        """Rows over arrays of any integer type. Kernels compile once for each type, so they get only these."""
        weights = np.ones(len(offsets) - 1, np.int64) if weights is None else weights
        return Rows(writable(offsets, np.int64), writable(items, np.int32), writable(weights, np.int64))

    @staticmethod
    def sized(lengths: np.ndarray, weights: np.ndarray) -> Rows:
        """Rows whose items are yet to be filled in."""
        offsets = offsets_of(lengths)
        return Rows(offsets, np.empty(offsets[-1], np.int32), weights)

    @staticmethod
    def concat(chunks: Sequence[Rows]) -> Rows:
        if len(chunks) == 1:
            return chunks[0]
        offsets = np.zeros(sum(chunk.size for chunk in chunks) + 1, np.int64)
        at = 0
        for chunk in chunks:
            np.add(chunk.offsets[1:], offsets[at], out=offsets[at + 1 : at + chunk.size + 1])
            at += chunk.size
        items = np.concatenate([np.empty(0, np.int32), *(chunk.items for chunk in chunks)])
        return Rows(offsets, items, np.concatenate([np.empty(0, np.int64), *(chunk.weights for chunk in chunks)]))

    @staticmethod
    def grouping(owners: np.ndarray, count: int) -> Rows:
        """A row for each owner below `count`, listing the places in `owners` that name it."""
        return Rows.of(np.arange(len(owners) + 1), owners).transpose(count)

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.weights)

    @property
    def nbytes(self) -> int:
        return self.offsets.nbytes + self.items.nbytes + self.weights.nbytes

    def __reduce__(self) -> tuple[Any, ...]:
        """Rows are spilled and shipped in the narrowest types that hold them."""
        return _widened, (narrow(self.lengths()), narrow(self.items), narrow(self.weights))

    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def row(self, index: int | np.integer) -> np.ndarray:
        return self.items[self.offsets[index] : self.offsets[index + 1]]

    def slice(self, start: int, stop: int) -> Rows:
        """Consecutive rows, without copying their items."""
        first, last = self.offsets[start], self.offsets[stop]
        return Rows(self.offsets[start : stop + 1] - first, self.items[first:last], self.weights[start:stop])

    def take(self, indices: np.ndarray) -> Rows:
        indices = writable(indices, np.int64)
        taken = Rows.sized(self.offsets[indices + 1] - self.offsets[indices], self.weights[indices])
        _take(self, indices, taken.items)
        return taken

    def item_counts(self, width: int, weighted: bool = True) -> np.ndarray:
        """The count of each item below `width`."""
        counts = np.zeros(width, np.int64)
        _count_items(self if weighted else Rows.of(np.array([0, len(self.items)]), self.items), counts)
        return counts

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum of its items' integer values."""
        return row_sums(self.offsets, values[self.items])

    def with_any(self, marked: np.ndarray) -> Rows:
        """The rows that hold one of the items that the booleans mark."""
        return self.take(np.flatnonzero(self.sums(marked)))

    def bitsets(self, width: int) -> np.ndarray:
        """A bitset for each row, of its items below `width`."""
        table = np.zeros((self.size, words_for(width)), np.uint64)
        _set_bits(self, table)
        return table

    def recode(self, mapping: np.ndarray, min_length: int = 0) -> Rows:
        """Item `i` becomes `mapping[i]`, or goes if that is negative. The input need not be sorted; the output is.

        No two items may get one code. Rows left with fewer than `min_length` items go too.
        """
        items, mapping = np.empty(len(self.items) + SLACK, np.int32), writable(mapping, np.int32)
        out = Rows(np.zeros_like(self.offsets), items, np.empty_like(self.weights))
        spare = np.empty(int(self.lengths().max(initial=0)) + SLACK, np.int32)
        bits = np.zeros((int(mapping.max(initial=0)) >> 6) + 1, np.uint64)
        size = _recode(self, mapping, min_length, out, spare, bits)
        return Rows(out.offsets[: size + 1], out.items[: out.offsets[size]], out.weights[:size])

    def transpose(self, width: int) -> Rows:
        """One row for each item below `width`, listing the rows that hold it."""
        offsets = offsets_of(self.item_counts(width, weighted=False))
        occurrences = np.empty(len(self.items), np.int32)
        _transpose(self, offsets[:-1].copy(), occurrences)
        return Rows.of(offsets, occurrences)

    def merge_equal(self, copy: bool = False) -> Rows:
        """Equal rows become one, with their weights summed, at the place of the first."""
        firsts, weights = _distinct(self)
        return self if len(firsts) == self.size and not copy else self.take(firsts)._replace(weights=weights)

    def merged_if_repetitive(self) -> Rows:
        """`merge_equal`, unless the first rows show that it would not pay."""
        pays = self.size < _TRIAL_ROWS or self.slice(0, _TRIAL_ROWS).merge_equal().size < 0.8 * _TRIAL_ROWS
        return self.merge_equal() if pays else self

    def sorted(self) -> Rows:
        """The rows in lexicographic order: the same however the input was partitioned."""
        import pyarrow.compute as pc

        return self.take(numbers(pc.sort_indices(sort_key(self.offsets, self.items))))


def writable(array: np.ndarray, dtype: type) -> np.ndarray:
    """The array as kernels want it. numba would compile them again for a read-only or strided one."""
    return np.require(array, dtype, ["C", "W", "A"])


def narrow(values: np.ndarray) -> np.ndarray:
    """Integers in the smallest type that holds them, and that adds to a signed one without loss."""
    low, high = values.min(initial=0), values.max(initial=0)
    kinds = (np.uint8, np.uint16, np.int32, np.int64)
    return values.astype(next(kind for kind in kinds if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max))


def _widened(lengths: np.ndarray, items: np.ndarray, weights: np.ndarray) -> Rows:
    return Rows.of(offsets_of(lengths), items, weights)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def row_sums(offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row `r`, the sum of the integers `values[offsets[r]:offsets[r + 1]]`."""
    return np.diff(offsets_of(values)[offsets])


def sort_key(offsets: np.ndarray, items: np.ndarray) -> pa.Array:
    """A byte string for each row that sorts as its items do."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int64) * 4), pa.py_buffer(items.astype(">u4"))]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def rechunk(chunks: Iterable[Rows], nbytes: int) -> Iterator[Rows]:
    """Join consecutive chunks until each is about `nbytes` large."""
    held: list[Rows] = []
    size = 0
    for chunk in chunks:
        held.append(chunk)
        size += chunk.nbytes
        if size >= nbytes:
            joined, held, size = Rows.concat(held), [], 0
            yield joined
    if held:
        joined, held = Rows.concat(held), []
        yield joined


@bare
def _take(rows: Rows, indices: np.ndarray, out: np.ndarray) -> None:
    at = 0
    for r in indices:
        for p in range(rows.offsets[r], rows.offsets[r + 1]):
            out[u(at)] = rows.items[u(p)]
            at += 1


@bare
def _count_items(rows: Rows, counts: np.ndarray) -> None:
    for r in range(len(rows.weights)):
        weight = rows.weights[r]
        for p in range(rows.offsets[r], rows.offsets[r + 1]):
            counts[u(rows.items[u(p)])] += weight


@bare
def _transpose(rows: Rows, cursor: np.ndarray, occurrences: np.ndarray) -> None:
    for r in range(len(rows.weights)):
        for p in range(rows.offsets[r], rows.offsets[r + 1]):
            item = u(rows.items[u(p)])
            occurrences[u(cursor[item])] = r
            cursor[item] += 1


@kernel
def _distinct(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each kind, and the kind's total weight, by open addressing."""
    offsets, items, size = rows.offsets, rows.items, len(rows.weights)
    slots = 2
    while slots < 2 * size:
        slots *= 2
    table = np.zeros(slots, np.int32)
    firsts, weights, hashes = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.uint64)
    kinds = 0
    for r in range(size):
        start, length = offsets[r], offsets[r + 1] - offsets[r]
        code = np.uint64(length)
        for p in range(start, start + length):
            code += mix(np.uint64(items[u(p)]) + np.uint64(0x9E3779B97F4A7C15))
        slot = np.int64(code & np.uint64(slots - 1))
        while table[slot]:
            kind = table[slot] - 1
            other = offsets[firsts[kind]]
            if hashes[kind] == code and offsets[firsts[kind] + 1] - other == length:
                differences = 0
                for k in range(length):
                    differences |= items[u(start + k)] ^ items[u(other + k)]
                if differences == 0:
                    weights[kind] += rows.weights[r]
                    break
            slot = (slot + 1) & (slots - 1)
        else:
            firsts[kinds], weights[kinds], hashes[kinds] = r, rows.weights[r], code
            kinds += 1
            table[slot] = kinds
    return firsts[:kinds], weights[:kinds]


@bare
def _recode(rows: Rows, mapping: np.ndarray, min_length: int, out: Rows, spare: np.ndarray, bits: np.ndarray) -> int:
    size = at = 0
    for r in range(len(rows.weights)):
        length = 0
        for p in range(rows.offsets[r], rows.offsets[r + 1]):
            code = mapping[u(rows.items[u(p)])]
            spare[u(length)] = code
            length += code >= 0
        if length < min_length:
            continue
        sort_into(spare, length, out.items, at, bits)
        at += length
        out.weights[size] = rows.weights[r]
        size += 1
        out.offsets[size] = at
    return size


@bare
def _set_bits(rows: Rows, table: np.ndarray) -> None:
    for r in range(len(table)):
        for p in range(rows.offsets[r], rows.offsets[r + 1]):
            table[r, u(rows.items[u(p)] >> 6)] |= bit(rows.items[u(p)])
