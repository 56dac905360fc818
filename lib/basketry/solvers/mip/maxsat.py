"""A 0/1 program with no budgets, solved by PySAT's RC2. Its cores beat linear bounds on short clauses of equal cost."""

from itertools import pairwise

import numpy as np
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

from basketry.solvers.mip.program import Program, Progress, Tell

_ADAPTED_UP_TO = 5_000
"""RC2's hunt for cliques takes time quadratic in the variables."""


def solve(program: Program, tell: Tell) -> None:
    class Telling(RC2):
        def process_core(self) -> None:
            super().process_core()
            tell(Progress(self.cost))

    formula, literals, count = WCNF(), program.literals.tolist(), len(program.costs)
    formula.extend(literals[start:stop] for start, stop in pairwise(program.offsets.tolist()))
    for variable in np.flatnonzero(program.costs).tolist():
        formula.append([-1 - variable], weight=int(program.costs[variable]))
    with Telling(formula, adapt=count <= _ADAPTED_UP_TO, exhaust=True, minz=True) as solver:
        model = solver.compute(expect_interrupt=True)  # Only then does it release the GIL.
    if model is not None:
        tell(Progress(ones=np.array([literal - 1 for literal in model if 0 < literal <= count], np.int64)))
    tell(Progress(optimal=True))
