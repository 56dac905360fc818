"""Work that is done item by item."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from basketry.core.model.balance import cut
from basketry.core.model.engine import Engine, Work, in_order
from basketry.core.model.run import Run


def done(engine: Engine, work: Work, costs: np.ndarray, run: Run) -> Iterable[Any]:
    """The results of `work` on ranges of the items. A cost of 1 is worth a task, so less is done on the driver."""
    tasks = cut(costs, min(8 * engine.workers, int(costs.sum()) + 1))
    return engine.run(work, tasks, run) if len(tasks) > 1 else in_order(work, tasks, run)
