"""Submissions to a sampler: counted against the cap, retried a few times, and never replaced by a simulation."""

import math
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import Any, TypeVar

import dimod
import numpy as np

from basketry.core.model.errors import BasketryError, InputError, StoppedError, first_line
from basketry.core.model.run import Run
from basketry.solvers.qubo import clique, remote
from basketry.solvers.qubo.options import Sampling
from basketry.solvers.qubo.solver import Solver, open_solver

T = TypeVar("T")

RETRY_AFTER = (0.5, 2.0)
"""Seconds to wait before each repeat of a call that met a passing fault."""

_LATE = "the time ended before the sampler answered"

# By name, since Ocean's client is an extra. Its errors are OSErrors, through those of `requests`.
_PASSING = {"OSError", "PollingTimeout", "ProblemUploadError", "FailoverCondition"}
_LASTING = {
    "ResourceAuthenticationError",
    "ResourceAccessForbiddenError",
    "ResourceBadRequestError",
    "ResourceNotFoundError",
    "UnsupportedSolverError",
}


class Session(ExitStack):
    """One use of a sampler. The count of submissions is in the run's details, so the cap covers the whole run."""

    def __init__(self, options: Sampling, run: Run) -> None:
        super().__init__()
        self._options, self._run = options, run
        self._seeds = np.random.default_rng(run.seed)
        run.details.update(sampler=options.sampler_name, max_submissions=options.cap)
        for name, start in (("submissions", 0), ("capped", False), ("trace", [])):
            run.details.setdefault(name, start)

    @cached_property
    def solver(self) -> Solver:
        return self._retrying(lambda: self.enter_context(open_solver(self._options)))

    def must_stop(self) -> bool:
        """Ask only while work remains: a true answer is recorded."""
        if self._spent():
            self._run.details["capped"] = True
        return self._spent() or self._run.out_of_time()

    def cliques(self, joined: np.ndarray, step: dict[str, Any]) -> np.ndarray:
        """Sample the graph's model once, and add what that took to a step of the trace. Each row is a clique.

        If the run's time ends first, the sample is of no vertices.
        """
        solver, model, seed = self.solver, clique.formulate(joined), int(self._seeds.integers(2**31))

        def submit() -> np.ndarray:
            if self._run.out_of_time():
                raise StoppedError(_LATE)
            self._run.details["submissions"] += 1
            step["submissions"] += 1
            began = time.perf_counter()
            samples = self._awaited(solver.sample(model, seed))
            step["seconds"] = round(step["seconds"] + time.perf_counter() - began, 6)
            if "chain_break_fraction" in samples.record.dtype.names:
                step["broken_chains"] = round(float(samples.record.chain_break_fraction.mean()), 4)
            return clique.choices(samples, len(joined))

        try:
            return clique.repaired(self._retrying(submit), joined)
        except StoppedError:
            return np.zeros((1, len(joined)), np.bool_)

    def _awaited(self, samples: dimod.SampleSet) -> dimod.SampleSet:
        """The samples, once they have come. A problem that gave none is over before another may be submitted."""
        submission, left = remote.Submission(samples), (self._run.deadline or math.inf) - time.time()
        try:
            return submission.samples(min(remote.PATIENCE, left))
        except BaseException as error:
            goes_on = isinstance(error, Exception) and not self._run.out_of_time()
            if submission.cancel(remote.GRACE * goes_on) or not goes_on:
                raise
        raise BasketryError(
            f"the sampler {self._options.sampler_name} gave no answer, and its problem could not be cancelled, so it "
            "was not submitted again: see whether it still runs before you retry"
        )

    def _spent(self) -> bool:
        return self._options.cap is not None and self._run.details["submissions"] >= self._options.cap

    def _retrying(self, call: Callable[[], T]) -> T:
        waits = list(RETRY_AFTER)
        while True:
            try:
                return call()
            except BasketryError:
                raise
            except Exception as error:
                kinds = {kind.__name__ for kind in type(error).__mro__}
                cause = _without_token(f"{type(error).__name__}: {first_line(error)}")
            if self._run.out_of_time():
                raise StoppedError(_LATE)
            # Raised out here, so that the error with the token in it is not attached as a context.
            if not waits or self._spent() or kinds & _LASTING or not kinds & _PASSING:
                raise BasketryError(f"the sampler {self._options.sampler_name} failed: {cause}")
            time.sleep(waits.pop(0))


def _without_token(text: str) -> str:
    from basketry.solvers.qubo.cloud import token

    secret = os.environ.get("DWAVE_API_TOKEN")
    with suppress(ImportError, InputError):
        secret = token()
    return text.replace(secret, "[token]") if secret else text
