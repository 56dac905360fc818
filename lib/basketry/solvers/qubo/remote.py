"""Waiting for a problem that runs elsewhere, and cancelling it when no answer comes.

Ocean's client gives up on a problem after a timeout or a lost connection, but leaves it in the solver's queue, where
it will be billed. `Future.cancel` then does nothing, because the future counts as done.
"""

import threading
from typing import Any

import dimod

PATIENCE = 600.0
"""Seconds to wait for one problem."""
GRACE = 30.0
"""Seconds to wait for a cancelled problem to end. One that has begun to run cannot be cancelled, but is short."""
_ENDED = "COMPLETED", "FAILED", "CANCELLED"


class Submission:
    """A sample set that may still be on its way. Reading it blocks without a limit, so a thread does that."""

    def __init__(self, samples: dimod.SampleSet) -> None:
        self._samples = samples
        self._fault: Exception | None = None
        self._future: Any = samples
        # Each composite wraps its child's sample set, and none passes `cancel` on.
        while (inner := vars(self._future).get("_future")) is not None:
            self._future = inner
        self._reader = threading.Thread(target=self._read, name="basketry", daemon=True)
        self._reader.start()

    def samples(self, seconds: float) -> dimod.SampleSet:
        if not self._is_read(seconds):
            raise TimeoutError(f"no answer came in {seconds:g} seconds")
        if self._fault:
            raise self._fault
        return self._samples

    def cancel(self, seconds: float) -> bool:
        """Whether the problem is known, within that time, to be over."""
        future = self._future
        if not hasattr(future, "remote_status"):  # It is not from Ocean's client.
            if hasattr(future, "cancel"):
                future.cancel()
            return self._is_read(seconds)
        if future.done() and future.id is None:  # A request that timed out may have arrived all the same.
            return type(self._fault).__name__ != "RequestTimeout"
        if future.done() and future.remote_status not in _ENDED:
            future = future.solver.client.retrieve_answer(future.id)
            future.solver = self._future.solver
        future.cancel()
        future.wait(seconds)
        return future.remote_status in _ENDED

    def _is_read(self, seconds: float) -> bool:
        self._reader.join(None if self._samples.done() else seconds)
        return not self._reader.is_alive()

    def _read(self) -> None:
        try:
            if not len(self._samples):
                raise ValueError("it returned no samples")
        except Exception as error:
            self._fault = error
