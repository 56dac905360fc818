"""A 0/1 program of equal costs and no budgets, solved by PySAT's RC2. On short clauses its cores beat linear bounds.

A *clique* is a set of variables of which every two form a clause. All of it but one must be 1.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF
from pysat.solvers import Cadical195

from basketry.solvers.mip.program import Program, Progress, Tell

Clauses = list[list[int]]

_ADAPTED_UP_TO = 5_000
"""RC2's own hunt for cliques takes time quadratic in the variables."""
_FIRST_CONFLICTS = 100_000


def solve(program: Program, tell: Tell) -> None:
    literals, count, cost = program.literals.tolist(), len(program.costs), int(program.costs[0])
    clauses = [literals[start:stop] for start, stop in pairwise(program.offsets.tolist())]
    cliques = list(_cliques(clauses))
    tell(Progress(_paid(cliques) * cost))
    # If the cliques' bound can be met, a plain SAT solver finds how far sooner than one that works under assumptions.
    with Cadical195(bootstrap_with=clauses + _thrift(cliques, count)) as plain:
        plain.conf_budget(_FIRST_CONFLICTS)
        model = plain.get_model() if plain.solve_limited() else None
    large = [clique for clique in cliques if len(clique) > 2]
    formula = WCNF()
    formula.extend(clauses)
    for clause in _thrift(large, count):
        formula.append(clause, weight=1)

    class Telling(RC2):
        def process_core(self) -> None:
            super().process_core()
            tell(Progress((_paid(large) + self.cost) * cost))

    if model is None:
        with Telling(formula, adapt=count <= _ADAPTED_UP_TO, exhaust=True, minz=True) as solver:
            model = solver.compute(expect_interrupt=True)  # Only then does it release the GIL.
    if model is not None:
        tell(Progress(ones=np.array([literal - 1 for literal in model if 0 < literal <= count], np.int64)))
    tell(Progress(optimal=True))


def _paid(cliques: Clauses) -> int:
    return sum(map(len, cliques)) - len(cliques)


def _thrift(cliques: Clauses, count: int) -> Clauses:
    """A solution has as many ones as the cliques need, and one more for each of these clauses that it breaks."""
    alone = sorted(set(range(1, count + 1)).difference(*cliques))
    return [[-variable for variable in clique] for clique in cliques] + [[-variable] for variable in alone]


def _cliques(clauses: Clauses) -> Iterator[list[int]]:
    """Disjoint cliques. Pairs come last, or they would break up larger ones, which give a higher bound."""
    partners = defaultdict[int, set[int]](set)
    for first, second in (clause for clause in clauses if len(clause) == 2 and min(clause) > 0):
        partners[first].add(second)
        partners[second].add(first)
    unused = set(partners)
    for least, variable in product((3, 2), sorted(partners, key=lambda variable: len(partners[variable]))):
        clique, common = [variable], partners[variable] & unused if variable in unused else set()
        while common:
            clique.append(max(sorted(common), key=lambda other: len(partners[other] & common)))
            common &= partners[clique[-1]]
        if len(clique) >= least:
            unused.difference_update(clique)
            yield clique
