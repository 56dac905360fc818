"""The number of answers with a 95% interval, where an exact count is out of reach."""

import math
from fractions import Fraction

from basketry.core.model.engine import Engine
from basketry.core.model.errors import StoppedError
from basketry.core.model.run import Run
from basketry.transversals import counting
from basketry.transversals.factors import factors_of
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.sampling.chain.log_count import log_count
from basketry.transversals.sampling.walks import STUDENT_95, Goal, Surveyor

GOAL = Goal(count_error=0.01, work=2e11, whole_tree_work=2e9, overreach=100)
_TRUSTED_ERROR = 0.1
"""Past this the walks' totals are too skewed for their spread to give an interval."""
_DIGITS = 3


def estimate(engine: Engine, graph: Hypergraph, run: Run, goal: Goal = GOAL) -> int:
    """Sets the interval and the logarithm in the details.

    Components that are cheap are counted exactly, the others by walks, and where those give up by annealing.
    """
    factors = [] if graph.impossible else factors_of(graph, split=graph.room is None)
    surveyors = [Surveyor(engine, factor, goal, run, number) for number, factor in enumerate(factors)]
    hard = {number for number, surveyor in enumerate(surveyors) if surveyor.glance() is None}
    easy = [factor for number, factor in enumerate(factors) if number not in hard]
    total, variance = Fraction(0 if graph.impossible else counting.product(engine, easy, Run())), 0.0
    below = above = 0.0
    for number in sorted(hard, key=lambda number: (-factors[number].graph.width, number)):
        factor, copies = factors[number], len(factors[number].copies)
        own = goal._replace(count_error=goal.count_error / copies / math.sqrt(len(hard)))
        # Beside the uncertainty of an annealed component, long walks of a smaller one would gain nothing.
        survey = surveyors[number].survey(own._replace(count_error=_TRUSTED_ERROR / 2).brief(factor) if above else own)
        if survey.exact:
            total *= counting.product(engine, [factor], run)
            if run.stopped_by:
                raise StoppedError("no estimate could be trusted: the time ran out")
            continue
        run.status = "sampled"
        if survey.error <= _TRUSTED_ERROR:
            total, variance = total * Fraction(survey.total) ** copies, variance + (copies * survey.error) ** 2
        else:
            low, middle, high = (copies * value for value in log_count(engine, factor, run, number))
            total, below, above = total * _exp(middle), below + middle - low, above + high - middle
    spread = STUDENT_95 * math.sqrt(variance)
    counts = math.floor(total / _exp(below + spread)), round(total), math.ceil(total * _exp(above + spread))
    least, count, most = map(_rounded, counts) if above else counts
    if least:
        run.details.update(log10=_log10(count), log10_interval=[_log10(least), _log10(most)])
    run.details["interval"] = [least, most]
    return count


def _exp(power: float) -> Fraction:
    """Beyond the range of a float too."""
    doublings, rest = divmod(power, math.log(2))
    return Fraction(math.exp(rest)) * Fraction(2) ** int(doublings)


def _log10(count: int) -> float:
    return round(math.log10(count), _DIGITS)


def _rounded(count: int) -> int:
    """Without the digits that mean nothing."""
    return round(count, min(_DIGITS - 1 - int(math.log10(count or 1)), 0))
