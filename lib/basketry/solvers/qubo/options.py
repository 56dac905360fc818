"""The choice of a sampler, and the limits on its use."""

from __future__ import annotations

from typing import Annotated, Any

from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.options import Question, about, flag_of

LOCAL = ("anneal", "tabu")
CLOUD = ("qpu", "hybrid")
MAX_SUBMISSIONS = 50
MAX_VARIABLES = 4096


class Sampling(Question, frozen=True, kw_only=True):
    """A question that may run the threshold loop."""

    sampler: Annotated[Any, about("Run the QUBO loop: here, or on D-Wave at a cost.", "[anneal|tabu|qpu|hybrid]")] = (
        None
    )
    max_submissions: Annotated[
        int | None,
        about(f"Call the sampler at most N times.  [default: {MAX_SUBMISSIONS}; none for anneal, tabu]", "N", ge=1),
    ] = None
    reads: Annotated[int | None, about("Samples for each call, within the solver's limits.", "N", ge=1, le=10_000)] = (
        None
    )
    max_variables: Annotated[
        int | None, about("Split graphs of more than N vertices.", "N", ge=2, le=MAX_VARIABLES)
    ] = None

    @property
    def samples(self) -> bool:
        """Whether the loop runs."""
        return self.sampler is not None

    @property
    def sampler_name(self) -> str:
        if self.sampler is None or isinstance(self.sampler, str):
            return self.sampler or LOCAL[0]
        return type(self.sampler).__name__

    @property
    def cap(self) -> int | None:
        """The most submissions. Any sampler but our own local ones may cost money, so it always has a cap."""
        return self.max_submissions or (None if self.sampler_name in LOCAL else MAX_SUBMISSIONS)

    @property
    def driver_only(self) -> bool:
        return self.samples

    def check(self) -> None:
        known = (*LOCAL, *CLOUD)
        if self.sampler not in (None, *known) and not callable(getattr(self.sampler, "sample", None)):
            hint = suggestion(str(self.sampler), known)
            raise InputError(f"--sampler must be {', '.join(known)} or a dimod sampler, not {self.sampler!r}{hint}")
        if isinstance(self.sampler, type):
            raise InputError(f"--sampler needs an instance: write {self.sampler.__name__}()")
        for name in ("max_submissions", "reads", "max_variables"):
            if getattr(self, name) is not None and not self.samples:
                raise InputError(f"{flag_of(name)} is for --sampler, and there is none")

    def prepare(self) -> None:
        if self.sampler in CLOUD:
            from basketry.solvers.qubo.cloud import check_access

            check_access(self.sampler)
