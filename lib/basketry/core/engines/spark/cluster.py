"""What the engine asks of a session."""

from __future__ import annotations

from dataclasses import dataclass

from pyspark.sql import SparkSession

_TASKS_PER_WORKER = 3


@dataclass
class Cluster:
    session: SparkSession
    workers: int

    @property
    def tasks(self) -> int:
        """How many tasks a stage should have at most, if nothing is known of its size."""
        return _TASKS_PER_WORKER * self.workers
