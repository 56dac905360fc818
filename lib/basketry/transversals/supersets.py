"""Dropping the rows that hold another row. Whatever hits the smaller one hits them too.

A row's supersets are the intersection of its items' columns. That is quickest with the commonest items first.
"""

import numpy as np

from basketry.core.model.errors import StoppedError
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.core.native.bits import ALL, NONE, bit, bits_from, members, pack
from basketry.core.native.jit import bare, step, u
from basketry.transversals.bitsets import Bitsets, by_column, seek, word_at

_PAUSE = 10_000_000
_QUICK_WORK = 2_000_000
_SHORT_PER_ITEM = 8
_STRIDE = 64
_WORDS_PER_STEP = 16
"""A table's words go through vector instructions: so many take as long as one word of a sparse column."""


def minimal_rows(rows: Rows, width: int, run: Run, *, thorough: bool = True) -> Rows:
    """One of each row that holds no other."""
    rows = rows.merge_equal()
    lengths = rows.lengths()
    if rows.size == 0 or lengths.min() == lengths.max():
        return rows
    order = np.argsort(lengths, kind="stable")
    ordered, lengths = rows.take(order), lengths[order]
    longer = np.searchsorted(lengths, lengths, side="right")
    kept = _not_supersets(ordered, ordered, longer, width, run, thorough)
    return rows if len(kept) == rows.size else rows.take(np.sort(order[kept]))


def without_supersets(small: Rows, width: int, rows: Rows) -> Rows:
    """The rows that hold no row of `small`."""
    return rows.take(_not_supersets(small, rows, np.zeros(small.size, np.int64), width, Run(), True))


def shortlist(rows: Rows) -> Rows:
    """A few of the shortest distinct rows that end in each item, in order of that item. None may be empty."""
    rows = rows.merge_equal()
    lasts = rows.items[rows.offsets[1:] - 1]
    order = np.lexsort((rows.lengths(), lasts))
    turns = np.arange(rows.size) - np.searchsorted(lasts[order], lasts[order])
    return rows.take(order[turns < _SHORT_PER_ITEM])


def beyond_shortlist(short: Rows, width: int, rows: Rows) -> Rows:
    """The rows that hold no row of a shortlist. It takes linear time, and leaves little of real baskets."""
    starts = np.searchsorted(short.items[short.offsets[1:] - 1], np.arange(width + 1))
    holds = np.zeros(rows.size, bool)
    _mark_holders(short, starts, rows, np.full(width, -1, np.int32), holds)
    return rows.take(np.flatnonzero(~holds))


@bare
def _mark_holders(short: Rows, starts: np.ndarray, rows: Rows, last_seen: np.ndarray, holds: np.ndarray) -> None:
    """The short rows `starts[i]:starts[i + 1]` end in item `i`, so a row has shown all their items by then."""
    for r in range(len(holds)):
        p = rows.offsets[r]
        while p < rows.offsets[r + 1] and not holds[r]:
            item, p = rows.items[u(p)], p + 1
            last_seen[u(item)] = r
            for s in range(starts[u(item)], starts[u(item + 1)]):
                whole = True
                for q in range(short.offsets[u(s)], short.offsets[u(s + 1)]):
                    whole &= last_seen[u(short.items[u(q)])] == r
                holds[r] |= whole


def _not_supersets(small: Rows, rows: Rows, starts: np.ndarray, width: int, run: Run, thorough: bool) -> np.ndarray:
    columns, alive = by_column(rows, width), pack(np.ones(rows.size, bool))
    table, holders = _dense_columns(columns, len(alive)), np.empty(_STRIDE, np.uint64)
    done, left = 0, rows.size
    while done < small.size:
        if done and run.out_of_time():
            raise StoppedError("the time ran out while the baskets were being simplified: raise --timeout")
        done = _strike(small, starts, done, columns, table, alive, holders, _PAUSE if thorough else _QUICK_WORK)
        before, left = left, int(np.bitwise_count(alive).sum())
        if not thorough and left > 0.99 * before:
            break
    return members(alive)


def _dense_columns(columns: Bitsets, span: int) -> np.ndarray:
    """The leading columns that fill at least a quarter of their `span` words, as plain bitsets."""
    lengths = np.diff(columns.offsets)
    count = int(np.append(4 * lengths < span, True).argmax())
    table, end = np.zeros((count, span), np.uint64), columns.offsets[count]
    table[np.repeat(np.arange(count), lengths[:count]), columns.places[:end]] = columns.words[:end]
    return table


@bare
def _strike(
    small: Rows,
    starts: np.ndarray,
    first: int,
    columns: Bitsets,
    table: np.ndarray,
    alive: np.ndarray,
    holders: np.ndarray,
    work: int,
) -> int:
    """Clear in `alive` the rows from `starts[s]` on that hold all of small row `s`. Returns where to go on.

    A positive start says that `small` is those rows themselves, so one that is cleared can be passed over.
    """
    for s in range(first, len(starts)):
        if work < 0:
            return s
        if starts[s] and not alive[s >> 6] & bit(s):
            continue
        items = small.items[small.offsets[s] : small.offsets[s + 1]]
        if items[-1] < len(table):
            work -= _strike_by_strides(items, starts[s], table, alive, holders)
        else:
            work -= _strike_by_words(items, starts[s], columns, alive)
    return len(starts)


@step
def _strike_by_words(items: np.ndarray, start: int, columns: Bitsets, alive: np.ndarray) -> int:
    """Follow the rarest item's words. Returns the work done."""
    rarest, work = items[-1], 0
    for p in range(seek(columns, rarest, start >> 6), columns.offsets[rarest + 1]):
        place, q = columns.places[p], len(items) - 2
        holders = columns.words[p] & alive[place] & (bits_from(start) if place == start >> 6 else ALL)
        while holders != NONE and q >= 0:
            holders &= word_at(columns, items[u(q)], place)
            q -= 1
        alive[place] &= ~holders
        work += len(items) - 1 - q
    return work


@step
def _strike_by_strides(items: np.ndarray, start: int, table: np.ndarray, alive: np.ndarray, holders: np.ndarray) -> int:
    """Intersect a stride of words at a time, until nothing is left of it. Returns the work done."""
    work = 0
    for first in range(start >> 6, len(alive), _STRIDE):
        stride, q, some = alive[first : first + _STRIDE], len(items), ALL
        for w in range(len(stride)):
            holders[w] = stride[w]
        holders[0] &= bits_from(start) if first == start >> 6 else ALL
        while some != NONE and q > 0:
            q, some = q - 1, NONE
            column = table[u(items[u(q)])][first:]
            for w in range(len(stride)):
                holders[w] &= column[w]
                some |= holders[w]
        for w in range(len(stride) if some != NONE else 0):
            stride[w] &= ~holders[w]
        work += (len(items) - q) * (1 + len(stride) // _WORDS_PER_STEP)
    return work
