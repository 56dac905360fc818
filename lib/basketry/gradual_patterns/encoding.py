"""Gradual patterns by SAT. x[i] says that item i is chosen, and y[j, t] puts row t at place j of a chain."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from basketry.core.model.errors import InputError
from basketry.gradual_patterns.chains import Climber, Trail
from basketry.gradual_patterns.search import Pattern, Request, Task
from basketry.gradual_patterns.table import MISSING
from basketry.solvers.sat import cdcl
from basketry.solvers.sat.formula import NO_CLAUSES, AtMost, Formula, Variables, each, join

MAX_LITERALS = 50_000_000
_CONFLICTS_PER_CUBE = 1_000


def check_size(request: Request) -> None:
    items, rows = request.ranks.shape
    literals = items * (request.min_count - 1) * rows * (rows + 5) // 2
    if literals > MAX_LITERALS:
        raise InputError(
            f"the formula would have {literals:,} literals, and the limit is {MAX_LITERALS:,}: use --solver search"
        )


def encode(request: Request, task: Task) -> Formula:
    """The x come first. A model's chain has just `min_count` rows."""
    ranks, variables = request.ranks[[*task.pattern, *task.items]], Variables()
    x = variables.fresh(len(ranks))
    y = variables.fresh(request.min_count * ranks.shape[1]).reshape(request.min_count, -1)
    clauses = [each(x[: len(task.pattern)]), each(*y.T)]
    for chosen, own in zip(x, ranks, strict=True):
        clauses.append(each(-chosen, -y[:, own == MISSING]))
        for row, rank in enumerate(own if len(y) > 1 else ()):
            # The row at the next place is above this one.
            clauses.append(each(-chosen, -y[:-1, row], *y[1:, own > rank].T))
    sums = [AtMost(x, np.ones(len(x), np.int64), request.max_size)]
    sums += [AtMost(place, np.ones(len(place), np.int64), 1) for place in y]
    one_direction = -x[len(task.pattern) :].reshape(-1, 2)
    return Formula(variables.used, len(x), one_direction, join(clauses), NO_CLAUSES, sums)


def patterns(request: Request, task: Task, _should_split: Callable[[], bool]) -> Iterator[tuple[Pattern, int] | None]:
    """The solver says which patterns are frequent, and each one's longest chain is then measured."""
    items = np.array([*task.pattern, *task.items], np.int32)
    climber, trail = Climber(request.ranks, request.min_count), Trail.along(request.ranks, task.pattern[0])
    for models in cdcl.models(encode(request, task), _CONFLICTS_PER_CUBE):
        for pattern in np.split(items[models.chosen], models.offsets[1:-1]) if models else ():
            count, _ = yield from climber.climb(pattern, trail)
            yield tuple(pattern.tolist()), count
        yield None
