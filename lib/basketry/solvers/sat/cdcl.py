"""Model enumeration by python-sat: solve, block the model, and solve again.

Left alone, the solver branches on baskets and gets lost in counting them. So it works under assumptions about the
shown variables, a cube, and a cube that takes more than a few conflicts is divided.
"""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
from pysat.solvers import Minicard

from basketry.core.model.rows import offsets_of
from basketry.solvers.sat.adders import as_clauses
from basketry.solvers.sat.formula import AtMost, Formula, Variables, as_lists
from basketry.solvers.sat.models import Models

_PAIRS_PER_PAUSE = 100_000
_CLAUSES_PER_PAUSE = 2_000
_CONFLICTS_PER_PAUSE = 2_000
_NATIVE_WEIGHT = 64
"""Sums whose mean weight is above this become adders."""


def models(formula: Formula, conflicts_per_cube: int = 10) -> Iterator[Models | None]:
    with Minicard() as solver:
        yield from _load(solver, formula)
        answers = _enumerate(solver, formula, conflicts_per_cube)
        while stretch := list(islice(answers, _CONFLICTS_PER_PAUSE // conflicts_per_cube)):
            found = [model for model in stretch if model]
            yield _collect(found, formula) if found else None


def _load(solver: Minicard, formula: Formula) -> Iterator[None]:
    """Give the formula to the solver, with pauses."""
    variables = Variables(formula.variables)
    solver.add_clause([formula.variables, -formula.variables])
    for start in range(0, len(formula.pairs), _PAIRS_PER_PAUSE):
        firsts, seconds = formula.pairs[start : start + _PAIRS_PER_PAUSE].T.tolist()
        solver.append_formula(zip(firsts, seconds, strict=True))
        yield None
    clauses = chain(as_lists(formula.clauses), as_lists(formula.definitions))
    while some := list(islice(clauses, _CLAUSES_PER_PAUSE)):
        solver.append_formula(some)
        yield None
    sums = list(map(_saturated, formula.sums))
    for bounded in sums:
        if not _is_light(bounded):
            solver.append_formula(as_lists(as_clauses(bounded, variables)))
    _add_natively(solver, list(filter(_is_light, sums)), variables)


def _saturated(bounded: AtMost) -> AtMost:
    """A literal whose being false makes the sum safe needs no more weight than that takes."""
    excess = sum(bounded.weights.tolist()) - bounded.bound
    weights = np.minimum(bounded.weights, max(min(excess, 2**62), 0))
    return AtMost(bounded.literals, weights, sum(weights.tolist()) - excess)


def _is_light(bounded: AtMost) -> bool:
    return bounded.bound > 0 and 0 < sum(bounded.weights.tolist()) <= _NATIVE_WEIGHT * len(bounded.weights)


def _add_natively(solver: Minicard, sums: list[AtMost], variables: Variables) -> None:
    """MiniCard only counts, and can loop if a literal is repeated. So a weight is made up of equivalent copies."""
    needed = np.zeros(variables.used + 1, np.int64)
    for bounded in sums:
        np.maximum.at(needed, np.abs(bounded.literals), bounded.weights - 1)
    firsts = variables.used + offsets_of(needed)
    originals = np.repeat(np.arange(len(needed)), needed)
    copies = variables.fresh(len(originals))
    solver.append_formula(np.concatenate([[-originals, copies], [originals, -copies]], axis=1).T.tolist())
    for literals, weights, bound in sums:
        repeated = np.repeat(literals, weights)
        places = np.arange(len(repeated)) - np.repeat(offsets_of(weights)[:-1], weights)
        distinct = np.where(places, np.sign(repeated) * (firsts[np.abs(repeated)] + places), repeated)
        solver.add_atmost(distinct.tolist(), bound)


def _enumerate(solver: Minicard, formula: Formula, conflicts: int) -> Iterator[list[int] | None]:
    """Each model, and None for each call of the solver that found none."""
    stack: list[Iterator[list[int]]] = [iter([[]])]
    while stack:
        cube = next(stack[-1], None)
        if cube is None:
            stack.pop()
            continue
        while (verdict := _solve(solver, cube, conflicts)) or (verdict is None and len(cube) == formula.shown):
            model = solver.get_model()[: formula.variables] if verdict else None
            if model:
                solver.add_clause([-literal for literal in model[: formula.shown]])
            yield model
        if verdict is None:
            stack.append(_parts(cube, formula.shown))
        yield None


def _solve(solver: Minicard, cube: list[int], conflicts: int) -> bool | None:
    solver.conf_budget(conflicts)
    # Expecting an interrupt makes it let other threads run, and leave signals alone.
    verdict: bool | None = solver.solve_limited(cube, expect_interrupt=True)
    return verdict


def _parts(cube: list[int], shown: int) -> Iterator[list[int]]:
    """Divide a cube, which fixes the first variables, by which of the others is the first to be true."""
    for variable in range(len(cube) + 1, shown + 1):
        yield [*cube, variable]
        cube = [*cube, -variable]
    yield cube


def _collect(found: list[list[int]], formula: Formula) -> Models:
    true = np.array(found, np.int32) > 0
    shown, first = true[:, : formula.shown], formula.sums[0]
    spent = (true[:, np.abs(first.literals) - 1] == (first.literals > 0)) @ first.weights
    return Models(offsets_of(shown.sum(axis=1)), np.nonzero(shown)[1].astype(np.int32), first.bound - spent)
