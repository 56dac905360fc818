"""The number of answers with a 95% interval, where an exact count is out of reach."""

import math
from fractions import Fraction

from basketry.engines.base import Engine
from basketry.errors import StoppedError
from basketry.run import Run
from basketry.transversals import counting
from basketry.transversals.factors import factors_of
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.walks import STUDENT_95, Goal, Surveyor

GOAL = Goal(count_error=0.01, work=2e11, whole_tree_work=2e9, overreach=100)
_TRUSTED_ERROR = 0.1
"""Past this the walks' totals are too skewed for their spread to give an interval."""


def estimate(engine: Engine, graph: Hypergraph, run: Run, goal: Goal = GOAL) -> int:
    """Sets `details["interval"]`. Components that are cheap are counted exactly."""
    factors = [] if graph.impossible else factors_of(graph, split=graph.room is None)
    surveyors = [Surveyor(engine, factor, goal, run, number) for number, factor in enumerate(factors)]
    hard = [number for number, surveyor in enumerate(surveyors) if surveyor.glance() is None]
    total, variance, easy = Fraction(not graph.impossible), 0.0, dict(enumerate(factors))
    for number in hard:
        copies = len(factors[number].copies)
        survey = surveyors[number].survey(goal._replace(count_error=goal.count_error / copies / math.sqrt(len(hard))))
        if survey.error > _TRUSTED_ERROR:
            cause = "the time ran out" if run.stopped_by else survey.failure
            raise StoppedError(f"no estimate could be trusted: {cause}")
        if not survey.exact:
            total, variance = total * Fraction(survey.total) ** copies, variance + (copies * survey.error) ** 2
            run.status = "sampled"
            del easy[number]
    stopped = run.stopped_by
    for factor, sizes in zip(easy.values(), counting.enumerated(engine, list(easy.values()), run), strict=True):
        total *= sizes.total() ** len(factor.copies)
    if run.stopped_by and (not stopped or any(number in easy for number in hard)):
        raise StoppedError("no estimate could be trusted: the time ran out")
    spread = Fraction(math.exp(STUDENT_95 * math.sqrt(variance)))
    run.details["interval"] = [math.floor(total / spread), math.ceil(total * spread)]
    return round(total)
