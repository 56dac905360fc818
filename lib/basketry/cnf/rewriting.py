"""Mining4SAT: replace shared sets of literals by new variables, the greatest saving first.

A set S in k clauses becomes y, with the one clause (not y or S). Binary clauses share no such sets, so they are
grouped: a literal x with the row S stands for the clauses (x or l), for each l in S. There too S becomes y, with the
new row S under (not y). In both cases y can be true exactly when S is, so the old variables keep their models.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.cnf.candidates import RUNGS, closed_sets
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.native.jit import bare, step, u
from basketry.solvers.sat.formula import Variables, each, join

_ROUNDS = 16
_WORTH_A_ROUND = 0.01
_BAR = 0.8
_CHECKS_PER_PAUSE = 2_000_000


class _Sheet(NamedTuple):
    """Row `r` has the literal `heads[r]`, unless that is 0, and `literals[item]` for each of its items."""

    heads: np.ndarray
    rows: Rows
    literals: np.ndarray


class _Edits(NamedTuple):
    """An entry of the rows is `replaced` by the candidate with that number, from 1, or else has 0."""

    replaced: np.ndarray
    savings: np.ndarray
    """What each candidate saved when it was last counted; 0 once it is used."""
    places: np.ndarray


def rewrite(clauses: np.ndarray, variables: Variables) -> np.ndarray:
    """Clauses with fewer literals, and the same models on the old variables."""
    ends = clauses == 0
    owners = np.cumsum(ends, dtype=np.int32)[~ends]
    heads, rows, literals = _shrink(_sheet(np.zeros(ends.sum(), np.int32), owners, clauses[~ends]), False, variables)
    binary = (rows.lengths() == 2) & (heads == 0)
    pairs, others = literals[rows.take(np.flatnonzero(binary)).items], rows.take(np.flatnonzero(~binary))
    marks = np.stack([heads[~binary], np.zeros(others.size, np.int32)], axis=1)
    places, marked = np.stack([others.offsets[:-1], others.offsets[1:]], axis=1), (marks != 0) | [False, True]
    longer = np.insert(literals[others.items], places[marked], marks[marked])
    heads, rows, literals = _shrink(_grouped(pairs), True, variables)
    return join([longer, each(np.repeat(heads, rows.lengths()), literals[rows.items])])


def _sheet(heads: np.ndarray, owners: np.ndarray, literals: np.ndarray) -> _Sheet:
    distinct = np.unique(literals)
    return _Sheet(heads, _rows(len(heads), owners, np.searchsorted(distinct, literals)), distinct)


def _rows(count: int, owners: np.ndarray, items: np.ndarray) -> Rows:
    """Rows from their entries, in any order and with any repeats."""
    keys = owners.astype(np.int64) << 32 | items
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return Rows.of(offsets_of(np.bincount(keys >> 32, minlength=count)), keys & 0xFFFFFFFF)


def _grouped(pairs: np.ndarray) -> _Sheet:
    """Each binary clause goes under its rarer literal, so that a dense block of them falls into like rows."""
    distinct, places, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    first, second = places[0::2], places[1::2]
    swapped = counts[first] > counts[second]
    owners, items = np.where(swapped, second, first), np.where(swapped, first, second)
    return _Sheet(distinct, _rows(len(distinct), owners, items), distinct)


def _shrink(sheet: _Sheet, binary: bool, variables: Variables) -> _Sheet:
    rung = 0
    for _ in range(_ROUNDS):
        before, long = len(sheet.rows.items), np.flatnonzero(sheet.rows.lengths() >= 3 - binary)
        if not len(long):
            break
        sets, rarest, rung = closed_sets(sheet.rows.take(long), rung)
        sheet = _round(sheet, sets, rarest, binary, variables)
        if before - len(sheet.rows.items) > _WORTH_A_ROUND * before:
            rung = max(rung - 1, 0)
        elif RUNGS[rung][1] > 2:  # Rarer sets were passed over.
            rung += 1
        else:
            break
    return sheet


def _round(sheet: _Sheet, sets: Rows, rarest: np.ndarray, binary: bool, variables: Variables) -> _Sheet:
    rows, width = sheet.rows, len(sheet.literals)
    # n items in k rows become k + n entries, and in a clause the head costs a literal too.
    overhead = 1 if binary else 2
    savings = (sets.lengths() - 1) * (sets.weights - 1) - overhead
    edits = _Edits(np.zeros(len(rows.items), np.int32), savings, np.empty(len(rows.items) + width, np.int64))
    holders = rows.transpose(width)
    # Savings only fall as rows are used up, so a set whose last count is under the bar need not be counted again.
    while (best := int(savings.max(initial=0))) > 0:
        bar = max(int(best * _BAR), 1)
        hopeful = np.flatnonzero(savings >= bar)
        order = hopeful[np.argsort(-savings[hopeful], kind="stable")]
        for some in np.array_split(order, holders.lengths()[rarest[order]].sum() // _CHECKS_PER_PAUSE + 1):
            _apply(rows, holders, sets, rarest, some, overhead, bar, edits)
    used = np.flatnonzero(np.bincount(edits.replaced)[1:])
    symbols = np.zeros(sets.size + 1, np.int32)
    symbols[used + 1] = width + np.arange(len(used))
    definitions, fresh = sets.take(used), variables.fresh(len(used))
    lengths = np.concatenate([rows.lengths(), definitions.lengths()])
    items = join([np.where(edits.replaced, symbols[edits.replaced], rows.items), definitions.items])
    rows = _rows(len(lengths), np.repeat(np.arange(len(lengths), dtype=np.int32), lengths), items)
    return _Sheet(join([sheet.heads, -fresh]), rows, join([sheet.literals, fresh]))


@bare
def _apply(
    rows: Rows, holders: Rows, sets: Rows, rarest: np.ndarray, order: np.ndarray, overhead: int, bar: int, edits: _Edits
) -> None:
    """Count each candidate in what is left of the rows, and use it if its saving still reaches the bar."""
    for candidate in order:
        items, count = sets.items[sets.offsets[candidate] : sets.offsets[candidate + 1]], 0
        for h in range(holders.offsets[rarest[candidate]], holders.offsets[rarest[candidate] + 1]):
            count += _locate(rows, holders.items[u(h)], items, edits, count * len(items))
        saving = (len(items) - 1) * (count - 1) - overhead
        edits.savings[candidate] = saving if saving < bar else 0
        for k in range(count * len(items) if saving >= bar else 0):
            edits.replaced[u(edits.places[u(k)])] = candidate + 1


@step
def _locate(rows: Rows, row: int, items: np.ndarray, edits: _Edits, at: int) -> bool:
    """Whether a row still has all the items. Their entries go to `edits.places`, from `at`."""
    low, end = rows.offsets[u(row)], rows.offsets[u(row + 1)]
    for k in range(len(items)):
        if low < end and rows.items[u(low)] < items[k]:
            span = end - low
            while span > 1:
                half = span >> 1
                low += half * (rows.items[u(low + half)] < items[k])
                span -= half
            low += 1
        if low == end or rows.items[u(low)] != items[k] or edits.replaced[u(low)]:
            return False
        edits.places[u(at + k)] = low
        low += 1
    return True
