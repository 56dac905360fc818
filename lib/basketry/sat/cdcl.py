"""Model enumeration by python-sat: solve, block the model, and solve again.

Left alone, the solver branches on baskets and gets lost in counting them. So it works under assumptions about the
shown variables, a cube, and a cube that takes more than a few conflicts is divided.
"""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
from pysat.solvers import Minicard

from basketry.data.rows import offsets_of
from basketry.sat.adders import as_clauses
from basketry.sat.formula import AtMost, Formula, Variables, as_lists
from basketry.sat.models import Models

_PAIRS_PER_PAUSE = 100_000
_CLAUSES_PER_PAUSE = 2_000
_CONFLICTS_PER_PAUSE = 2_000
_NATIVE_WEIGHT = 64
"""MiniCard counts literals, so a weight repeats one. Sums whose mean weight is above this become adders."""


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
    for bounded in formula.sums:
        if native := _repeated(bounded):
            solver.add_atmost(*native)
        else:
            solver.append_formula(as_lists(as_clauses(bounded, variables)))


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
