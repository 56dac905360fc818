"""How widely the engine spreads its work."""

from __future__ import annotations

from pyspark.sql import SparkSession

from basketry.core.engines.spark.versions import is_connect

_TASKS_PER_WORKER = 3
_LEAST_SHARE, _MOST_SHARE = 1 << 15, 1 << 26
_CORES_TO_COME = 8


class Cluster:
    def __init__(self, session: SparkSession) -> None:
        self.session, self._input_bytes = session, 0
        self.workers = self._cores()

    def expect(self, nbytes: int) -> None:
        """From now on the workers follow the largest input."""
        self._input_bytes = max(self._input_bytes, nbytes)
        self.workers = self.workers_for(self._input_bytes)

    def workers_for(self, nbytes: int) -> int:
        """So many that each has at most 64 MB, whatever executors are up.

        Little data can be much work, so spare cores get a share too, unless it would be tiny.
        """
        return max(-(-nbytes // _MOST_SHARE), min(self._cores(), 2 + nbytes // _LEAST_SHARE))

    @property
    def tasks(self) -> int:
        """How many tasks a stage should have at most, if nothing is known of its size."""
        return _TASKS_PER_WORKER * self.workers

    def _cores(self) -> int:
        """A cluster may grow once it has tasks waiting, and Connect does not tell its size."""
        if is_connect(self.session):
            return _CORES_TO_COME
        context = self.session.sparkContext
        return max(context.defaultParallelism, 1 if str(context.master).startswith("local") else _CORES_TO_COME)
