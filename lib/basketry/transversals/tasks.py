"""Running tasks whose results the driver needs."""

from collections.abc import Sequence
from typing import Any

from basketry.core.model.engine import Engine, Work, in_order
from basketry.core.model.run import Run


def results(engine: Engine, work: Work, tasks: Sequence[Any], run: Run, *, small: bool = False) -> list[Any]:
    """All results, in no set order. Small work stays on the driver, where it takes less time than starting a job."""
    return list(in_order(work, tasks, run)) if small or not tasks else engine.run(work, tasks, run).collect()
