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
from basketry.core.native.pointers import Record
from basketry.solvers.sat.formula import Formula
from basketry.solvers.sat.models import Models
from basketry.solvers.sat.propagation import TRUE, State, assign, load, propagate, undo

BRANCHINGS = "jw", "vsids", "random"
_JW, _VSIDS, _RANDOM = range(3)
_DECAY = 0.95
_WORK_PER_PAUSE = 10_000_000
_BUFFER = 1 << 15


class _Counters(Record):
    depth: int
    draws: int  # Of random numbers, from the seed on.
    found: int
    bump: float  # What a conflict adds to a score, under VSIDS.


class _Decisions(NamedTuple):
    """Decision `d` is the literal `trail[marks[d]]`, and is open while its negative has not been tried."""

    marks: np.ndarray
    open: np.ndarray
    scores: np.ndarray
    """For each shown variable, from 1."""
    counters: np.ndarray


def models(
    formula: Formula, branching: str, seed: int, assumed: tuple[int, ...], should_split: Callable[[], bool]
) -> Iterator[Models | Split | None]:
    """The models that make the assumed literals true. A Split holds the assumptions of a branch that is left out."""
    state = load(formula, assumed)
    if state is None:
        return
    shown = formula.shown
    counters = np.array([(0, seed, 0, 1)], _Counters.dtype)
    decisions = _Decisions(
        np.empty(shown, np.int64), np.empty(shown, np.bool_), _jeroslow_wang(formula, state), counters
    )
    out = Models(np.zeros(_BUFFER + 1, np.int64), np.empty(4 * _BUFFER + shown, np.int32), np.empty(_BUFFER, np.int64))
    more = True
    while more:
        more = _advance(state, decisions, BRANCHINGS.index(branching), out)
        depth, _, size, _ = counters.item()
        found = out.offsets[: size + 1], out.chosen[: out.offsets[size]], out.slacks[:size]
        yield Models(*(column.copy() for column in found)) if size else None
        if more and should_split() and decisions.open[:depth].any():
            yield Split([(*assumed, *_give_away(state, decisions))])


def _jeroslow_wang(formula: Formula, state: State) -> np.ndarray:
    """A clause of n literals adds 2^-n to each of its variables."""
    ends = np.flatnonzero(formula.clauses == 0)
    lengths = np.diff(ends, prepend=-1)
    shares = np.bincount(np.abs(formula.clauses), np.repeat(2 * 0.5**lengths, lengths), formula.shown + 1)
    return shares[: formula.shown + 1] + np.diff(state.implied_starts[: 2 * formula.shown + 3 : 2]) / 4


def _give_away(state: State, decisions: _Decisions) -> list[int]:
    """Close the earliest open decision, and return the path to its other branch."""
    level = int(decisions.open.argmax())
    decisions.open[level] = False
    *path, last = (
        -(each >> 1) if each & 1 else each >> 1 for each in state.trail[decisions.marks[: level + 1]].tolist()
    )
    return [*path, -last]


@bare
def _advance(state: State, decisions: _Decisions, branching: int, out: Models) -> bool:
    """Go on until it is time to pause. False means that the search is over."""
    decisions.counters[0].found = state.progress[0].work = 0
    while state.progress[0].work < _WORK_PER_PAUSE and _has_room(decisions, out):
        if propagate(state):
            if _decide(state, decisions, _pick(state, decisions, branching)):
                continue
            _record(state, decisions, out)
        elif branching == _VSIDS:
            _bump(state, decisions)
        if not _flip(state, decisions):
            return False
    return True


@step
def _has_room(decisions: _Decisions, out: Models) -> bool:
    found = decisions.counters[0].found
    return bool(found < _BUFFER and out.offsets[found] < 4 * _BUFFER)


@step
def _pick(state: State, decisions: _Decisions, branching: int) -> int:
    """The free shown variable with the best score, or 0 if there is none."""
    best, best_score = 0, -1.0
    decisions.counters[0].draws += 1
    draw = mix(np.uint64(decisions.counters[0].draws))
    for variable in range(1, len(decisions.scores)):
        if not state.values[u(2 * variable)]:
            score = float(mix(draw + u(variable)) >> u(11)) if branching == _RANDOM else decisions.scores[u(variable)]
            if score > best_score:
                best, best_score = variable, score
    state.progress[0].work += len(decisions.scores)
    return best


@step
def _decide(state: State, decisions: _Decisions, variable: int) -> bool:
    if not variable:
        return False
    depth = decisions.counters[0].depth
    decisions.marks[depth], decisions.open[depth], decisions.counters[0].depth = state.progress[0].top, True, depth + 1
    return assign(state, 2 * variable)


@step
def _bump(state: State, decisions: _Decisions) -> None:
    """With no clause learnt, a conflict is blamed on the shown variables set since the last decision."""
    scores, counters = decisions.scores, decisions.counters[0]
    depth = counters.depth
    for k in range(decisions.marks[depth - 1] if depth else 0, state.progress[0].top):
        variable = state.trail[u(k)] >> 1
        if variable < len(scores):
            scores[u(variable)] += counters.bump
    counters.bump /= _DECAY
    if counters.bump > 1e100:
        counters.bump *= 1e-100
        for variable in range(len(scores)):
            scores[variable] *= 1e-100


@step
def _record(state: State, decisions: _Decisions, out: Models) -> None:
    found = decisions.counters[0].found
    end = out.offsets[found]
    for k in range(len(decisions.marks)):
        out.chosen[u(end)] = k
        end += state.values[u(2 * k + 2)] == TRUE
    out.offsets[found + 1], out.slacks[found] = end, state.sums.slacks[0]
    decisions.counters[0].found += 1


@step
def _flip(state: State, decisions: _Decisions) -> bool:
    level = decisions.counters[0].depth - 1
    while level >= 0 and not decisions.open[level]:
        level -= 1
    if level < 0:
        return False
    decision = state.trail[decisions.marks[level]]
    undo(state, decisions.marks[level])
    decisions.open[level], decisions.counters[0].depth = False, level + 1
    return assign(state, decision ^ 1)
