"""A 0/1 program solved by HiGHS, whose linear bounds and cuts suit most inputs."""

import math
from typing import Any

import highspy
import numpy as np

from basketry.solvers.mip.program import Program, Progress, Tell

_LARGEST_BITS = 24
"""Larger costs and weights are scaled down, since HiGHS's tolerances are absolute."""
_TOLERANCE = 1e-6


def solve(program: Program, tell: Tell) -> None:
    highs, scale, told = highspy.Highs(), _scale(program.limit), 0
    options = {
        "output_flag": False,
        "threads": 1,
        "mip_rel_gap": 0.0,
        "mip_max_nodes": program.max_nodes or highspy.kHighsIInf,
        "objective_bound": (program.limit - 1 + min(0.01 + program.limit * _TOLERANCE, 0.5)) / scale,
    }
    for name, value in options.items():
        highs.setOptionValue(name, value)
    _load(highs, program, scale)

    def tell_bound(bound: float) -> None:
        nonlocal told
        if math.isfinite(bound) and (whole := math.ceil((bound * (1 - _TOLERANCE) - _TOLERANCE) * scale)) > told:
            tell(Progress(told := min(whole, program.limit)))

    def tell_solution(values: Any) -> None:
        tell(Progress(ones=np.flatnonzero(np.array(values)[: len(program.costs)] > 0.5)))

    highs.cbMipInterrupt.subscribe(lambda event: tell_bound(event.data_out.mip_dual_bound))
    highs.cbMipImprovingSolution.subscribe(lambda event: tell_solution(event.data_out.mip_solution))
    highs.run()
    status, statuses = highs.getModelStatus(), highspy.HighsModelStatus
    if highs.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible:
        tell_solution(highs.getSolution().col_value)
    if status in (statuses.kOptimal, statuses.kInfeasible, statuses.kObjectiveBound):
        tell(Progress(optimal=True))
    elif status == statuses.kSolutionLimit:
        tell_bound(highs.getInfo().mip_dual_bound)
    else:
        raise RuntimeError(f"HiGHS ended with the status {highs.modelStatusToString(status)!r}")


def _load(highs: highspy.Highs, program: Program, scale: float) -> None:
    count, priced = program.variables, np.arange(len(program.costs), dtype=np.int32)
    highs.addVars(count, np.zeros(count), np.ones(count))
    highs.changeColsCost(len(priced), priced, np.minimum(program.costs, program.limit) / scale)
    highs.changeColsIntegrality(len(priced), priced, np.ones(len(priced), np.uint8))
    literals, offsets = program.literals, program.offsets
    least = 1.0 - np.diff(np.append(0, np.cumsum(literals < 0))[offsets])
    most = np.full(len(least), np.inf)
    highs.addRows(len(least), least, most, len(literals), offsets[:-1], np.abs(literals) - 1, np.sign(literals))
    for variables, weights, budget in program.budgets:
        unit = _scale(budget)
        highs.addRow(-np.inf, budget / unit, len(variables), variables, weights / unit)


def _scale(largest: int) -> float:
    return 2.0 ** max(largest.bit_length() - _LARGEST_BITS, 0)
