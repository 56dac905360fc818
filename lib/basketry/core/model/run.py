"""One execution of a question: its limits going in, its status coming out."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Status = Literal["complete", "sampled", "heuristic", "stopped"]


@dataclass
class Run:
    """Plans read `seed` and `limit`, and set `status` and `details`. Engines watch the deadline."""

    seed: int = 0
    limit: int | None = None
    deadline: float | None = None
    status: Status = "complete"
    stopped_by: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    """JSON-ready facts for the summary and the `runs` table."""
    progress: Callable[[int, int], None] | None = None
    """Told the number of tasks done and known."""
    serial: bool = False
    section: str = ""
    """The name under which its jobs are shown."""

    @property
    def in_order(self) -> bool:
        """Whether tasks that give rows must run one after another, on the driver."""
        return self.serial or self.limit is not None

    @contextmanager
    def unlimited(self) -> Iterator["Run"]:
        """For a step whose results are needed whole, in any order. A timeout there stops this run too."""
        whole = replace(self, limit=None, serial=False)
        yield whole
        self.stopped_by = self.stopped_by or whole.stopped_by

    def stop(self, cause: str) -> None:
        self.stopped_by = self.stopped_by or cause

    def out_of_time(self) -> bool:
        """Ask only while work remains: a true answer marks the run as stopped."""
        late = self.deadline is not None and time.time() > self.deadline
        if late:
            self.stop("timeout")
        return late

    @property
    def outcome(self) -> Status:
        return "stopped" if self.stopped_by else self.status

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"progress": None}
