"""Model enumeration by plain DPLL: decide, propagate, and after a model or a conflict flip the last open decision.

No two branches share a model, so it needs no blocking clauses. Nor does it learn or restart. It decides
only shown variables, so propagation must settle the others.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.engine import Split
from basketry.core.native.jit import bare, mix, step, u
from basketry.solvers.sat.formula import Formula
from basketry.solvers.sat.models import Models
from basketry.solvers.sat.propagation import TOP, TRUE, WORK, State, assign, load, propagate, undo

BRANCHINGS = "jw", "vsids", "random"
_JW, _VSIDS, _RANDOM = range(3)
_DECAY = 0.95
_WORK_PER_PAUSE = 10_000_000
_BUFFER = 1 << 15
_DEPTH, _DRAWS, _FOUND = range(3)


class _Search(NamedTuple):
    """Decision `d` is the literal `trail[marks[d]]`, and is open while its negative has not been tried."""

    marks: np.ndarray
    open: np.ndarray
    scores: np.ndarray
    """For each shown variable, from 1. Place 0 holds what a conflict adds under VSIDS."""
    counters: np.ndarray


def models(
    formula: Formula, branching: str, seed: int, assumed: tuple[int, ...], should_split: Callable[[], bool]
) -> Iterator[Models | Split | None]:
    """The models that make the assumed literals true. A Split holds the assumptions of a branch that is left out."""
    state = load(formula, assumed)
    if state is None:
        return
    shown = formula.shown
    counters = np.array([0, seed, 0], np.int64)
    search = _Search(np.empty(shown, np.int64), np.empty(shown, np.bool_), _jeroslow_wang(formula, state), counters)
    out = Models(np.zeros(_BUFFER + 1, np.int64), np.empty(4 * _BUFFER + shown, np.int32), np.empty(_BUFFER, np.int64))
    more = True
    while more:
        more = _search(state, search, BRANCHINGS.index(branching), out)
        size = counters[_FOUND]
        found = out.offsets[: size + 1], out.chosen[: out.offsets[size]], out.slacks[:size]
        yield Models(*(column.copy() for column in found)) if size else None
        if more and should_split() and search.open[: counters[_DEPTH]].any():
            yield Split([(*assumed, *_give_away(state, search))])


def _jeroslow_wang(formula: Formula, state: State) -> np.ndarray:
    """A clause of n literals adds 2^-n to each of its variables."""
    ends = np.flatnonzero(formula.clauses == 0)
    lengths = np.diff(ends, prepend=-1)
    shares = np.bincount(np.abs(formula.clauses), np.repeat(2 * 0.5**lengths, lengths), formula.shown + 1)
    scores = shares[: formula.shown + 1] + np.diff(state.implied_starts[: 2 * formula.shown + 3 : 2]) / 4
    scores[0] = 1
    return scores


def _give_away(state: State, search: _Search) -> list[int]:
    """Close the earliest open decision, and return the path to its other branch."""
    level = int(search.open.argmax())
    search.open[level] = False
    *path, last = (-(each >> 1) if each & 1 else each >> 1 for each in state.trail[search.marks[: level + 1]].tolist())
    return [*path, -last]


@bare
def _search(state: State, search: _Search, branching: int, out: Models) -> bool:
    """Go on until it is time to pause. False means that the search is over."""
    counters = search.counters
    counters[_FOUND] = state.counters[WORK] = 0
    while state.counters[WORK] < _WORK_PER_PAUSE and _has_room(search, out):
        if propagate(state):
            if _decide(state, search, _pick(state, search, branching)):
                continue
            _record(state, search, out)
        elif branching == _VSIDS:
            _bump(state, search)
        if not _flip(state, search):
            return False
    return True


@step
def _has_room(search: _Search, out: Models) -> bool:
    found = search.counters[_FOUND]
    return bool(found < _BUFFER and out.offsets[found] < 4 * _BUFFER)


@step
def _pick(state: State, search: _Search, branching: int) -> int:
    """The free shown variable with the best score, or 0 if there is none."""
    best, best_score = 0, -1.0
    search.counters[_DRAWS] += 1
    draw = mix(np.uint64(search.counters[_DRAWS]))
    for variable in range(1, len(search.scores)):
        if not state.values[u(2 * variable)]:
            score = float(mix(draw + u(variable)) >> u(11)) if branching == _RANDOM else search.scores[u(variable)]
            if score > best_score:
                best, best_score = variable, score
    state.counters[WORK] += len(search.scores)
    return best


@step
def _decide(state: State, search: _Search, variable: int) -> bool:
    if not variable:
        return False
    depth = search.counters[_DEPTH]
    search.marks[depth], search.open[depth], search.counters[_DEPTH] = state.counters[TOP], True, depth + 1
    return assign(state, 2 * variable)


@step
def _bump(state: State, search: _Search) -> None:
    """With no clause learnt, a conflict is blamed on the shown variables set since the last decision."""
    scores, depth = search.scores, search.counters[_DEPTH]
    for k in range(search.marks[depth - 1] if depth else 0, state.counters[TOP]):
        variable = state.trail[u(k)] >> 1
        if variable < len(scores):
            scores[u(variable)] += scores[0]
    scores[0] /= _DECAY
    if scores[0] > 1e100:
        for variable in range(len(scores)):
            scores[variable] *= 1e-100


@step
def _record(state: State, search: _Search, out: Models) -> None:
    found = search.counters[_FOUND]
    end = out.offsets[found]
    for k in range(len(search.marks)):
        out.chosen[u(end)] = k
        end += state.values[u(2 * k + 2)] == TRUE
    out.offsets[found + 1], out.slacks[found] = end, state.sums.slacks[0]
    search.counters[_FOUND] += 1


@step
def _flip(state: State, search: _Search) -> bool:
    level = search.counters[_DEPTH] - 1
    while level >= 0 and not search.open[level]:
        level -= 1
    if level < 0:
        return False
    decision = state.trail[search.marks[level]]
    undo(state, search.marks[level])
    search.open[level], search.counters[_DEPTH] = False, level + 1
    return assign(state, decision ^ 1)
