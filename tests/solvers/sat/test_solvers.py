"""The solvers and the adders on random formulas, not only on those that the encoding makes."""

import random
from itertools import product

import numpy as np
import pytest

from basketry.core.model.engine import Split
from basketry.solvers.sat import cdcl, dpll
from basketry.solvers.sat.adders import as_clauses
from basketry.solvers.sat.formula import NO_CLAUSES, Formula, Variables, as_lists, at_most, join
from tests.oracles.cnf import models, random_formula

SIZE = 8


def problem(seed):
    rng = random.Random(seed)
    pairs = random_formula(rng.randint(0, 4), SIZE, 2, seed)
    clauses = [clause for n in (1, 2, 3, 6) for clause in random_formula(rng.randint(0, n), SIZE, n, seed + n)]
    scale = rng.choice([1, 1, 1000, 2**50])
    sums = [([rng.randint(-3, 5) * scale + rng.randint(0, 1) for _ in range(SIZE)], rng.randint(-2, 12) * scale)]
    sums.append(([rng.randint(-2, 2) for _ in range(SIZE)], rng.randint(-1, 4)))
    expected = {
        model
        for model in product(*((v, -v) for v in range(1, SIZE + 1)))
        if all(set(clause) & set(model) for clause in pairs + clauses)
        and all(sum(c for c, literal in zip(row, model, strict=True) if literal > 0) <= bound for row, bound in sums)
    }
    variables = np.arange(1, SIZE + 1, dtype=np.int32)
    bounded = [at_most(variables, np.array(row), bound) for row, bound in sums]
    stream = join(np.array([*clause, 0]) for clause in clauses)
    return Formula(SIZE, SIZE, np.array(pairs, np.int32).reshape(-1, 2), stream, NO_CLAUSES, bounded), expected


def listed(events):
    return [
        tuple(v if v - 1 in chosen else -v for v in range(1, SIZE + 1))
        for event in events
        if event
        for chosen in np.split(event.chosen, event.offsets[1:-1])
    ]


@pytest.mark.parametrize("branching", dpll.BRANCHINGS)
def test_dpll(branching):
    for seed in range(150):
        formula, expected = problem(seed)
        assert sorted(listed(dpll.models(formula, branching, seed, (), lambda: False))) == sorted(expected), seed


@pytest.mark.parametrize("conflicts", [1, 1000])
def test_cdcl(conflicts):
    for seed in range(100):
        formula, expected = problem(seed)
        assert sorted(listed(cdcl.models(formula, conflicts))) == sorted(expected), seed


def test_adders():
    for seed in range(60):
        (formula, expected), variables = problem(seed), Variables(SIZE)
        clauses = join([formula.clauses, *(as_clauses(bounded, variables) for bounded in formula.sums)])
        assert models([*formula.pairs.tolist(), *as_lists(clauses)], SIZE) == expected, seed


def test_branches_that_are_given_away_are_solved_once():
    variables = np.arange(1, 21, dtype=np.int32)
    half = at_most(variables, np.ones(20, np.int64), 9)
    formula = Formula(20, 20, np.empty((0, 2), np.int32), NO_CLAUSES, NO_CLAUSES, [half])
    waiting, splits, masks = [()], 0, []
    while waiting:
        for event in dpll.models(formula, "random", 1, waiting.pop(), lambda: True):
            if isinstance(event, Split):
                waiting, splits = waiting + list(event.tasks), splits + 1
            elif event:
                masks.append(np.diff(np.append(0, np.cumsum(1 << event.chosen.astype(np.int64)))[event.offsets]))
    assert splits > 3
    assert np.array_equal(np.sort(np.concatenate(masks)), np.flatnonzero(np.bitwise_count(np.arange(1 << 20)) <= 9))
