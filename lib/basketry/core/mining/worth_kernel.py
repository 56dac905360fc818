"""The values of many sets in some baskets.

A set belongs to its rarest item, its prefix. The baskets of each prefix are laid out once, a block at a time, as a
bitset and a column of values for each item that its sets hold. The sets are then walked as a tree: each basket keeps
the sum of the items on the path, so a set costs one addition for each basket that holds it, however long it is.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.mining.worth_tree import Tree, find_runs, find_steps
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.valued import Valued
from basketry.core.native.jit import bare, lowest_bit, popcount, prefetch, step, u
from basketry.core.native.vectors import VECTOR_WORDS, choose, counting_from, equal, load, splat, store
from basketry.core.native.vectors import total as total_of

_CELLS = 1 << 19
_BLOCK_WORDS = 16
_PADDING = 8
"""Keeps the columns from falling on the same lines of the cache."""
_AHEAD = 8
_DENSE = 20
"""A word with more baskets than this is added whole."""


class Index(NamedTuple):
    """Baskets over ranks, rarest first, and where they hold each rank."""

    baskets: Valued
    starts: np.ndarray  # Of each rank's holders.
    holders: np.ndarray  # int32 pairs: the rank's entry in a row, and the end of that row.

    @staticmethod
    def of(width: int, baskets: Valued) -> Index:
        starts = offsets_of(baskets.rows.item_counts(width, weighted=False))
        holders = np.empty((starts[-1], 2), np.int32)
        _list_holders(baskets.rows, starts[:-1].copy(), holders)
        return Index(baskets, starts, holders)

    def values(self, sets: Rows) -> np.ndarray:
        """Of sets of ranks. Their items may come in any order."""
        width, lengths = len(self.starts) - 1, sets.lengths()
        prefixes = np.full(sets.size, width, np.int32)
        _find_prefixes(sets, prefixes)
        longest, values = int(lengths.max(initial=0)), np.zeros(sets.size, np.int64)
        steps = len(sets.items) * (longest > 2)
        tree, block = Tree.sized(width, sets.size, steps, longest), _Block.sized(min(width, steps), longest)
        _sum(self, sets, Rows.grouping(prefixes, width + 1), tree, block, np.empty(width, np.int64), values)
        return values


class _Block(NamedTuple):
    """Some baskets of one prefix. A cell means something only where its basket's bit is set."""

    cells: np.ndarray  # Each column's values, and after those the sums at each depth of the path.
    bits: np.ndarray  # For each column, the baskets that hold its item.
    words: np.ndarray  # For each depth, the words of its bitset that are not zero,
    places: np.ndarray  # where they stand,
    filled: np.ndarray  # and how many they are.
    totals: np.ndarray

    @staticmethod
    def sized(columns: int, longest: int) -> _Block:
        cells = max(_CELLS, (columns + longest + 1) * (64 + _PADDING)) * (longest > 2)
        words, places = np.empty((longest, _BLOCK_WORDS), np.uint64), np.empty((longest, _BLOCK_WORDS), np.int64)
        filled, totals = np.empty((2, longest), np.int64)
        return _Block(np.empty(cells, np.int64), np.empty(cells // 64, np.uint64), words, places, filled, totals)


@bare
def _list_holders(rows: Rows, cursor: np.ndarray, holders: np.ndarray) -> None:
    for r in range(len(rows.weights)):
        for entry in range(rows.offsets[r], rows.offsets[r + 1]):
            rank = u(rows.items[u(entry)])
            holders[u(cursor[rank]), 0], holders[u(cursor[rank]), 1] = entry, rows.offsets[r + 1]
            cursor[rank] += 1


@bare
def _find_prefixes(sets: Rows, prefixes: np.ndarray) -> None:
    for k in range(len(prefixes)):
        for entry in range(sets.offsets[k], sets.offsets[k + 1]):
            prefixes[k] = min(prefixes[k], sets.items[u(entry)])


@bare
def _sum(
    index: Index, sets: Rows, families: Rows, tree: Tree, block: _Block, with_prefix: np.ndarray, values: np.ndarray
) -> None:
    for prefix in range(len(with_prefix)):
        own = families.items[families.offsets[prefix] : families.offsets[prefix + 1]]
        holders = index.holders[index.starts[prefix] : index.starts[prefix + 1]]
        if not len(own) or not len(holders):
            continue
        longest = 0
        for k in own:
            longest = max(longest, sets.offsets[u(k + 1)] - sets.offsets[u(k)])
        if longest <= 2:
            _sum_pairs(index.baskets, holders, prefix, sets, own, with_prefix, values)
            continue
        find_runs(sets, own, families.offsets[prefix], tree)
        columns = find_steps(sets, own, families.offsets[prefix], prefix, tree)
        words = (len(block.cells) // (columns + longest) - _PADDING) // 64
        words = min(words, _BLOCK_WORDS, (len(holders) + 63) // 64)
        for start in range(0, len(holders), 64 * words):
            _lay_out(index.baskets, holders[start : start + 64 * words], tree, columns, words, block)
            _walk(own, tree, columns, words, block, values)
        for column in range(1, columns):
            tree.columns[tree.ranks[column]] = 0


@step
def _sum_pairs(
    baskets: Valued, holders: np.ndarray, prefix: int, sets: Rows, own: np.ndarray, sums: np.ndarray, values: np.ndarray
) -> None:
    """Only the sums that are asked for begin at zero."""
    for k in own:
        sums[u(_partner(sets, k))] = 0
    alone = 0
    for place in range(len(holders)):
        entry = _fetched(baskets, holders, place)
        value = baskets.values[u(entry)]
        alone += value
        for later in range(entry + 1, holders[place, 1]):
            sums[u(baskets.rows.items[u(later)])] += value + baskets.values[u(later)]
    sums[prefix] = alone
    for k in own:
        values[u(k)] = sums[u(_partner(sets, k))]


@step
def _fetched(baskets: Valued, holders: np.ndarray, place: int) -> int:
    """A holder's entry. That of a later one is sent for."""
    later = holders[u(min(place + _AHEAD, len(holders) - 1)), 0]
    prefetch(baskets.rows.items, later)
    prefetch(baskets.values, later)
    prefetch(baskets.values, later + 8)
    return holders[u(place), 0]


@step
def _partner(sets: Rows, k: int) -> int:
    return max(sets.items[u(sets.offsets[u(k)])], sets.items[u(sets.offsets[u(k + 1)] - 1)])


@step
def _lay_out(baskets: Valued, holders: np.ndarray, tree: Tree, columns: int, words: int, block: _Block) -> None:
    """Column 0 takes the items that no set holds."""
    stride, total = 64 * words + _PADDING, 0
    for at in range(columns * words):
        block.bits[at] = 0
    for place in range(len(holders)):
        entry, bit = _fetched(baskets, holders, place), u(1) << u(place & 63)
        for later in range(entry + 1, holders[place, 1]):
            column = tree.columns[u(baskets.rows.items[u(later)])]
            block.cells[u(column * stride + place)] = baskets.values[u(later)]
            block.bits[u(column * words + (place >> 6))] |= bit
        block.cells[u(columns * stride + place)] = baskets.values[u(entry)]
        total += baskets.values[u(entry)]
    block.totals[0], block.filled[0] = total, (len(holders) + 63) // 64
    for at in range(block.filled[0]):
        block.words[0, at], block.places[0, at] = ~u(0) >> u(max(64 * (at + 1) - len(holders), 0)), at


@step
def _walk(own: np.ndarray, tree: Tree, columns: int, words: int, block: _Block, values: np.ndarray) -> None:
    stride, done = 64 * words + _PADDING, 0
    for k in range(len(own)):
        depth = int(np.int64(tree.kept[k]))
        for column in tree.steps[done : tree.ends[k]]:
            _narrow(block, depth, column * words)
            _add(block, depth + 1, (columns + depth) * stride, column * stride, stride)
            depth += 1
        done = tree.ends[k]
        values[u(own[k])] += block.totals[u(depth)]


@step
def _narrow(block: _Block, depth: int, bits: int) -> None:
    filled, above, below = 0, u(depth), u(depth + 1)
    for k in range(block.filled[above]):
        place = block.places[above, u(k)]
        word = block.words[above, u(k)] & block.bits[u(bits + place)]
        block.words[below, u(filled)], block.places[below, u(filled)] = word, place
        filled += word != 0
    block.filled[below] = filled


@step
def _add(block: _Block, depth: int, sums: int, column: int, stride: int) -> None:
    """The sums at this depth are those above it, which begin at `sums`, and a column."""
    cells, total = block.cells, 0
    for k in range(block.filled[u(depth)]):
        word, first = block.words[u(depth), u(k)], 64 * block.places[u(depth), u(k)]
        if popcount(word) > _DENSE:
            total += _add_whole(cells, sums + first, column + first, sums + stride + first, word)
            continue
        while word:
            at = first + lowest_bit(word)
            value = cells[u(sums + at)] + cells[u(column + at)]
            cells[u(sums + stride + at)] = value
            total += value
            word &= word - u(1)
    block.totals[u(depth)] = total


@step
def _add_whole(cells: np.ndarray, sums: int, column: int, out: int, word: int) -> int:
    chosen, bits, zero = splat(0), splat(1) << counting_from(0), splat(0)
    for at in range(0, 64, VECTOR_WORDS):
        added = store(cells, out + at, load(cells, sums + at) + load(cells, column + at))
        chosen += choose(equal(splat(word >> u(at)) & bits, zero), zero, added)
    return total_of(chosen)
