"""Unit propagation over binary clauses, watched clauses and weighted sums.

Here variable v is the literal 2v, and its negative 2v + 1.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import kernel, step, u
from basketry.core.native.pointers import Record
from basketry.solvers.sat.formula import Formula, clause_count, join

TRUE, FALSE = 1, -1
NONE = -1

_NEXT, _RESUME, _END, _FIRST = 0, 2, 3, 4
"""A clause in the arena: the next watch after each of its two, where its last search stopped, its end, its literals."""


class Progress(Record):
    top: int  # The literals on the trail.
    head: int  # Those of them that have been propagated.
    dirty: int  # The sums that wait to be looked at.
    work: int


class Use(Record):
    owner: int  # The sum.
    weight: int


_USE = Use.dtype


class Sums(NamedTuple):
    """Sum `s` has the terms from `starts[s]`, heaviest first. `uses` lists each literal's terms, each as a `Use`."""

    starts: np.ndarray
    literals: np.ndarray
    weights: np.ndarray
    use_starts: np.ndarray
    uses: np.ndarray
    slacks: np.ndarray
    """The bound, less the weights of the true literals that have been propagated."""
    dirty: np.ndarray
    waiting: np.ndarray


class State(NamedTuple):
    """Between conflicts, a clause's first two literals are its watches, and one is false only if the other is true."""

    values: np.ndarray
    trail: np.ndarray
    progress: np.ndarray
    implied_starts: np.ndarray
    implied: np.ndarray
    watches: np.ndarray
    """For each literal, the first of a linked list."""
    arena: np.ndarray
    sums: Sums


def load(formula: Formula, assumed: tuple[int, ...]) -> State | None:
    """The formula with its unit clauses on the trail, or None if they clash."""
    clauses = join([formula.clauses, *(np.array([literal, 0]) for literal in assumed)])
    size = 2 * formula.variables + 2
    state = State(
        np.zeros(size, np.int8),
        np.empty(formula.variables + 1, np.int32),
        np.zeros(1, Progress.dtype),
        *_implications(formula.pairs, size),
        np.full(size, NONE, np.int32),
        np.empty(len(clauses) + _FIRST * (clause_count(clauses) + 1), np.int32),
        _sums(formula, size),
    )
    state.progress["dirty"] = len(formula.sums)
    return state if _watch(state, clauses) else None


def _sums(formula: Formula, size: int) -> Sums:
    lengths = [len(bounded.literals) for bounded in formula.sums]
    owners = np.repeat(np.arange(len(lengths)), lengths)
    weights = np.concatenate([bounded.weights for bounded in formula.sums])
    order = np.lexsort((-weights, owners))
    literals, weights = join(bounded.literals for bounded in formula.sums)[order], weights[order]
    literals = 2 * np.abs(literals) + (literals < 0)
    slacks = np.array([bounded.bound for bounded in formula.sums], np.int64)
    waiting = np.arange(len(lengths) + 1, dtype=np.int32)
    uses = _uses(literals, owners, weights, size)
    return Sums(np.cumsum([0, *lengths]), literals, weights, *uses, slacks, np.ones(len(lengths), np.bool_), waiting)


@step
def _watch_on(clause: int, side: int) -> int:
    """A watch on the first or the second literal of the clause at a place in the arena."""
    return 2 * clause + side


@step
def _watched(watch: int) -> tuple[int, int]:
    return watch >> 1, watch & 1


@step
def _inner(literal: int) -> int:
    return 2 * abs(literal) + (literal < 0)


@step
def _to_cursors(starts: np.ndarray) -> None:
    """Turn counts at `k + 2` into cursors at `k + 1`, which filling the lists turns into starts at `k`."""
    for k in range(1, len(starts)):
        starts[k] += starts[k - 1]


@kernel
def _implications(pairs: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    starts, implied = np.zeros(size + 2, np.int64), np.empty(2 * len(pairs), np.int32)
    for k in range(len(pairs)):
        for side in range(2):
            starts[u(_inner(-pairs[k, side]) + 2)] += 1
    _to_cursors(starts)
    for k in range(len(pairs)):
        for side in range(2):
            cursor = u(_inner(-pairs[k, side]) + 1)
            implied[u(starts[cursor])] = _inner(pairs[k, 1 - side])
            starts[cursor] += 1
    return starts, implied


@kernel
def _uses(literals: np.ndarray, owners: np.ndarray, weights: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    starts, uses = np.zeros(size + 2, np.int64), np.empty(len(literals), _USE)
    for literal in literals:
        starts[literal + 2] += 1
    _to_cursors(starts)
    for k in range(len(literals)):
        at = starts[literals[k] + 1]
        uses[at].owner, uses[at].weight = owners[k], weights[k]
        starts[literals[k] + 1] += 1
    return starts, uses


@kernel
def _watch(state: State, clauses: np.ndarray) -> bool:
    arena, clause, end = state.arena, 0, _FIRST
    for literal in clauses:
        if literal:
            arena[u(end)] = _inner(literal)
            end += 1
            continue
        first = clause + _FIRST
        if end - first > 1:
            arena[clause + _RESUME], arena[clause + _END] = first + 2, end
            for side in range(2):
                arena[clause + _NEXT + side] = state.watches[arena[first + side]]
                state.watches[arena[first + side]] = _watch_on(clause, side)
            clause = end
        elif end == first or not assign(state, arena[first]):
            return False
        end = clause + _FIRST
    return True


@step
def assign(state: State, literal: int) -> bool:
    """Make a literal true, unless it is false. Whether it was true already is too hard to predict for a branch."""
    value = state.values[u(literal)]
    if value == FALSE:
        return False
    state.trail[u(state.progress[0].top)] = literal
    state.progress[0].top += 1 - value
    state.values[u(literal)], state.values[u(literal ^ 1)] = TRUE, FALSE
    return True


@step
def propagate(state: State) -> bool:
    """Draw every consequence of the trail. False means a conflict."""
    progress, sums = state.progress[0], state.sums
    while True:
        while progress.head < progress.top:
            literal = state.trail[u(progress.head)]
            progress.head += 1
            if not (_spend(state, literal) and _imply(state, literal) and _visit(state, literal ^ 1)):
                return False
        if not progress.dirty:
            return True
        progress.dirty -= 1
        which = sums.waiting[u(progress.dirty)]
        sums.dirty[u(which)] = False
        if not _forbid(state, which):
            return False


@step
def undo(state: State, top: int) -> None:
    """Cut the trail back to a point where propagation was complete."""
    progress, sums = state.progress[0], state.sums
    for k in range(top, progress.head):
        literal = state.trail[u(k)]
        for use in range(sums.use_starts[u(literal)], sums.use_starts[u(literal + 1)]):
            sums.slacks[u(sums.uses[u(use)].owner)] += sums.uses[u(use)].weight
    for k in range(top, progress.top):
        literal = state.trail[u(k)]
        state.values[u(literal)] = state.values[u(literal ^ 1)] = 0
    for k in range(progress.dirty):
        sums.dirty[u(sums.waiting[u(k)])] = False
    progress.work += progress.top - top
    progress.top = progress.head = top
    progress.dirty = 0


@step
def _spend(state: State, literal: int) -> bool:
    sums, within = state.sums, True
    first, last = sums.use_starts[u(literal)], sums.use_starts[u(literal + 1)]
    for use in range(first, last):
        which = u(sums.uses[u(use)].owner)
        sums.slacks[which] -= sums.uses[u(use)].weight
        within &= sums.slacks[which] >= 0
        if not sums.dirty[which]:
            sums.dirty[which] = True
            sums.waiting[u(state.progress[0].dirty)] = which
            state.progress[0].dirty += 1
    state.progress[0].work += last - first
    return within


@step
def _forbid(state: State, which: int) -> bool:
    """Make false the free literals that weigh more than the sum has left."""
    sums = state.sums
    slack, term = sums.slacks[u(which)], sums.starts[u(which)]
    while term < sums.starts[u(which + 1)] and sums.weights[u(term)] > slack:
        if not state.values[u(sums.literals[u(term)])]:
            assign(state, sums.literals[u(term)] ^ 1)
        term += 1
    return bool(slack >= 0)


@step
def _imply(state: State, literal: int) -> bool:
    first, last = state.implied_starts[u(literal)], state.implied_starts[u(literal + 1)]
    values, top, k = state.values, state.progress[0].top, first
    while k < last and values[u(state.implied[u(k)])] != FALSE:
        implied = state.trail[u(top)] = state.implied[u(k)]
        top += 1 - values[u(implied)]
        values[u(implied)], values[u(implied ^ 1)] = TRUE, FALSE
        k += 1
    state.progress[0].top = top
    state.progress[0].work += k - first
    return bool(k == last)


@step
def _visit(state: State, false: int) -> bool:
    """Move the watches off a literal that has become false. A clause with nowhere to go needs its other watch."""
    arena, previous, watch = state.arena, NONE, state.watches[u(false)]
    while watch != NONE:
        clause, side = _watched(watch)
        link, other = clause + _NEXT + side, arena[u(clause + _FIRST + 1 - side)]
        following = arena[u(link)]
        place = NONE if state.values[u(other)] == TRUE else _replacement(state, clause)
        if place == NONE:
            if not assign(state, other):
                return False
            previous = link
        else:
            literal = arena[u(place)]
            arena[u(clause + _FIRST + side)], arena[u(place)] = literal, false
            arena[u(link)], state.watches[u(literal)] = state.watches[u(literal)], watch
            if previous == NONE:
                state.watches[u(false)] = following
            else:
                arena[u(previous)] = following
        watch = following
    return True


@step
def _replacement(state: State, clause: int) -> int:
    """Where an unwatched literal is not false. Going round from the last find keeps long clauses cheap."""
    arena = state.arena
    resume, end = arena[u(clause + _RESUME)], arena[u(clause + _END)]
    for first, last in ((resume, end), (np.int32(clause + _FIRST + 2), resume)):
        for place in range(first, last):
            if state.values[u(arena[u(place)])] != FALSE:
                arena[u(clause + _RESUME)] = place
                return place
    return NONE
