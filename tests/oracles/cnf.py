"""Formulas of several families as lists of clauses, DIMACS text, and models by PySAT."""

import random
from itertools import combinations, product

from pysat.solvers import Minisat22


def dimacs(clauses, variables=None):
    variables = variables or max((abs(literal) for clause in clauses for literal in clause), default=0)
    return f"p cnf {variables} {len(clauses)}\n" + "".join(
        " ".join(map(str, [*clause, 0])) + "\n" for clause in clauses
    )


def models(clauses, shown):
    """Each model's values of the variables 1 to `shown`."""
    found = set()
    with Minisat22(bootstrap_with=[[shown, -shown]]) as solver:
        solver.append_formula(clauses)
        while solver.solve():
            model = solver.get_model()[:shown]
            found.add(tuple(model))
            solver.add_clause([-literal for literal in model])
    return found


def random_formula(count, variables, length, seed=0):
    rng = random.Random(seed)
    return [[rng.choice((v, -v)) for v in rng.sample(range(1, variables + 1), length)] for _ in range(count)]


def pigeons(holes):
    places = [range(holes * pigeon + 1, holes * (pigeon + 1) + 1) for pigeon in range(holes + 1)]
    return [*map(list, places), *([-a, -b] for hole in zip(*places, strict=True) for a, b in combinations(hole, 2))]


def parities(count, length, seed=0):
    """Each constraint spelt out in full."""
    odd = [signs for signs in product((1, -1), repeat=length) if signs.count(-1) % 2]
    sums = random_formula(count, 2 * count + length, length, seed)
    return [[sign * literal for sign, literal in zip(signs, each, strict=True)] for each in sums for signs in odd]


def unsharded(baskets):
    """The cover and closedness clauses of the talk's one formula."""
    items = sorted(set().union(*baskets))
    outside = [[p for p, item in enumerate(items, 1) if item not in basket] for basket in map(set, baskets)]
    clauses, closed = [], [[p] for p in range(1, len(items) + 1)]
    for q, lacking in enumerate(outside, len(items) + 1):
        clauses += [[q, *lacking], *([-q, -p] for p in lacking)]
        for p in lacking:
            closed[p - 1].append(q)
    return clauses + closed
