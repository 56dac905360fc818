"""Model enumeration by python-sat: solve, block the model, and solve again."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, repeat

import numpy as np
from pysat.solvers import Minicard

from basketry.data.rows import offsets_of
from basketry.sat.adders import as_clauses
from basketry.sat.formula import AtMost, Formula, Variables, as_lists
from basketry.sat.models import Models

_PAIRS_PER_PAUSE = 100_000
_PROPAGATIONS_PER_PAUSE = 300_000
_MODELS_PER_PAUSE = 200
_NATIVE_WEIGHT = 64
"""MiniCard counts literals, so a weight repeats one. Sums whose mean weight is above this become adders."""


def models(formula: Formula) -> Iterator[Models | None]:
    with Minicard() as solver:
        yield from load(solver, formula)
        found: list[list[int]] = []
        for model in _enumerate(solver, formula):
            if model:
                found.append(model)
            if not model or len(found) == _MODELS_PER_PAUSE:
                yield _collect(found, formula) if found else None
                found = []
        if found:
            yield _collect(found, formula)


def load(solver: Minicard, formula: Formula) -> Iterator[None]:
    """Give the formula to the solver, with pauses."""
    variables = Variables(formula.variables)
    solver.add_clause([formula.variables, -formula.variables])
    for start in range(0, len(formula.pairs), _PAIRS_PER_PAUSE):
        firsts, seconds = formula.pairs[start : start + _PAIRS_PER_PAUSE].T.tolist()
        _add(solver, zip(firsts, seconds, strict=True))
        yield None
    _add(solver, chain(as_lists(formula.clauses), as_lists(formula.definitions)))
    for bounded in formula.sums:
        if native := _repeated(bounded):
            solver.add_atmost(*native)
        else:
            _add(solver, as_lists(as_clauses(bounded, variables)))


def _add(solver: Minicard, clauses: Iterator[object]) -> None:
    deque(map(solver.add_clause, clauses, repeat(True)), maxlen=0)


def _repeated(bounded: AtMost) -> tuple[list[int], int] | None:
    """The sum as a count of literals, if that is small."""
    if bounded.bound <= 0 or not len(bounded.weights):
        return None
    # A literal that alone makes the sum safe by being false needs no more weight than that takes.
    total = sum(bounded.weights.tolist())
    weights = np.minimum(bounded.weights, max(min(total - bounded.bound, 2**62), 0))
    kept = sum(weights.tolist())
    if not 0 < kept <= _NATIVE_WEIGHT * len(weights):
        return None
    return np.repeat(bounded.literals, weights).tolist(), bounded.bound - (total - kept)


def _enumerate(solver: Minicard, formula: Formula) -> Iterator[list[int] | None]:
    """Each model, and None after each stretch of work that found none."""
    while True:
        solver.prop_budget(_PROPAGATIONS_PER_PAUSE)
        verdict = solver.solve_limited(expect_interrupt=True)  # So it lets other threads run, and leaves signals alone.
        if verdict is False:
            return
        model = solver.get_model()[: formula.variables] if verdict else None
        if model:
            solver.add_clause([-literal for literal in model[: formula.shown]])
        yield model


def _collect(found: list[list[int]], formula: Formula) -> Models:
    true = np.array(found, np.int32) > 0
    shown, first = true[:, : formula.shown], formula.sums[0]
    spent = (true[:, np.abs(first.literals) - 1] == (first.literals > 0)) @ first.weights
    return Models(offsets_of(shown.sum(axis=1)), np.nonzero(shown)[1].astype(np.int32), first.bound - spent)
