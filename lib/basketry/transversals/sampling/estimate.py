"""The number of answers with a 95% interval, where an exact count is out of reach."""

import math
from fractions import Fraction

from basketry.core.model.engine import Engine
from basketry.core.model.errors import StoppedError
from basketry.core.model.run import Run
from basketry.transversals import counting
from basketry.transversals.factors import factors_of
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.sampling.walks import STUDENT_95, Goal, Surveyor

GOAL = Goal(count_error=0.01, work=2e11, whole_tree_work=2e9, overreach=100)
_TRUSTED_ERROR = 0.1
"""Past this the walks' totals are too skewed for their spread to give an interval."""


def estimate(engine: Engine, graph: Hypergraph, run: Run, goal: Goal = GOAL) -> int:
    """Sets `details["interval"]`. Components that are cheap are counted exactly."""
    factors = [] if graph.impossible else factors_of(graph, split=graph.room is None)
    surveyors = [Surveyor(engine, factor, goal, run, number) for number, factor in enumerate(factors)]
    hard = {number for number, surveyor in enumerate(surveyors) if surveyor.glance() is None}
    easy = [factor for number, factor in enumerate(factors) if number not in hard]
    total, variance = Fraction(0 if graph.impossible else counting.product(engine, easy, Run())), 0.0
    for number in sorted(hard):
        copies = len(factors[number].copies)
        survey = surveyors[number].survey(goal._replace(count_error=goal.count_error / copies / math.sqrt(len(hard))))
        if survey.exact:
            total *= counting.product(engine, [factors[number]], run)
        if survey.error > _TRUSTED_ERROR or (survey.exact and run.stopped_by):
            cause = "the time ran out" if run.stopped_by else survey.failure
            raise StoppedError(f"no estimate could be trusted: {cause}")
        if not survey.exact:
            total, variance = total * Fraction(survey.total) ** copies, variance + (copies * survey.error) ** 2
            run.status = "sampled"
    spread = Fraction(math.exp(STUDENT_95 * math.sqrt(variance)))
    run.details["interval"] = [math.floor(total / spread), math.ceil(total * spread)]
    return round(total)
