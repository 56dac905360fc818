"""Bitsets that store only their non-zero words: as small as a list when sparse, 64 times faster when dense."""

from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows, offsets_of
from basketry.core.native.bits import NONE, bit, words_for
from basketry.core.native.jit import bare, step, u


class Bitsets(NamedTuple):
    """Set `s` has the word `words[p]` at `places[p]`, for `p` in `range(offsets[s], offsets[s + 1])`, ascending."""

    offsets: np.ndarray  # int64
    places: np.ndarray  # int32
    words: np.ndarray  # uint64


def by_row(rows: Rows) -> Bitsets:
    """The items of each row."""
    most = min(len(rows.items), rows.size * words_for(int(rows.items.max(initial=0)) + 1))
    sets = Bitsets(np.zeros(rows.size + 1, np.int64), np.empty(most, np.int32), np.empty(most, np.uint64))
    _fill_rows(rows, sets)
    return Bitsets(sets.offsets, sets.places[: sets.offsets[-1]], sets.words[: sets.offsets[-1]])


def by_column(rows: Rows, width: int) -> Bitsets:
    """The rows that hold each item below `width`."""
    lengths, pending, touched = np.zeros(width, np.int64), np.zeros(width, np.uint64), np.empty(width + 1, np.int32)
    _fill_columns(rows, lengths, np.empty(0, np.int32), np.empty(0, np.uint64), pending, touched)
    offsets = offsets_of(lengths)
    sets = Bitsets(offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.uint64))
    _fill_columns(rows, offsets[:-1].copy(), sets.places, sets.words, pending, touched)
    return sets


@step
def seek(sets: Bitsets, which: int, place: int) -> int:
    """Where a set's words at or after `place` begin."""
    low, high = sets.offsets[u(which)], sets.offsets[u(which + 1)]
    if low + place < high and sets.places[u(low + place)] == place:
        return low + place
    while low < high:
        middle = (low + high) >> 1
        if sets.places[u(middle)] < place:
            low = middle + 1
        else:
            high = middle
    return low


@step
def word_at(sets: Bitsets, which: int, place: int) -> np.uint64:
    p = seek(sets, which, place)
    return sets.words[u(p)] if p < sets.offsets[u(which + 1)] and sets.places[u(p)] == place else NONE


@bare
def _fill_rows(rows: Rows, sets: Bitsets) -> None:
    at = 0
    for r in range(len(rows.weights)):
        p, stop = rows.offsets[r], rows.offsets[r + 1]
        while p < stop:
            place, word = rows.items[u(p)] >> 6, NONE
            while p < stop and rows.items[u(p)] >> 6 == place:
                word |= bit(rows.items[u(p)])
                p += 1
            sets.places[u(at)], sets.words[u(at)] = place, word
            at += 1
        sets.offsets[r + 1] = at


@bare
def _fill_columns(
    rows: Rows, cursors: np.ndarray, places: np.ndarray, words: np.ndarray, pending: np.ndarray, touched: np.ndarray
) -> None:
    """Advance each column's cursor past its words, 64 rows at a time, and write them if there is room."""
    size = len(rows.weights)
    for first in range(0, size, 64):
        count = 0
        for r in range(first, min(first + 64, size)):
            for p in range(rows.offsets[r], rows.offsets[r + 1]):
                item = rows.items[u(p)]
                word = pending[u(item)]
                touched[u(count)] = item
                count += word == NONE
                pending[u(item)] = word | bit(r)
        for k in range(count):
            item = u(touched[k])
            if len(words):
                places[cursors[item]], words[cursors[item]] = first >> 6, pending[item]
            cursors[item] += 1
            pending[item] = NONE
