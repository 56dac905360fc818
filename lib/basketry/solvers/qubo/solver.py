"""Any dimod sampler, with the size of problem that it takes and the arguments that suit it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import dimod

from basketry.solvers.qubo.options import CLOUD, MAX_VARIABLES, Sampling

_CAPACITY = 256
_EXHAUSTIVE_CAPACITY = 14
_READS = 20
_LOCAL_SETTINGS: dict[str, dict[str, Any]] = {
    "anneal": {"num_sweeps": 400, "beta_range": (1.0, 8.0)},
    # Tabu search stops by the clock unless told otherwise, and then the seed would not decide its result.
    "tabu": {"num_reads": 4, "timeout": None, "num_restarts": 0, "lower_bound_z": 20_000, "coefficient_z_first": 100},
}


class Solver(NamedTuple):
    capacity: Callable[[int], int]
    """How many of so many variables fit in one problem, where any two may interact."""
    sample: Callable[[dimod.BinaryQuadraticModel, int], dimod.SampleSet]
    """Takes a model over the variables 0, 1, ... and a seed."""


@contextmanager
def open_solver(options: Sampling) -> Iterator[Solver]:
    """A connection that is made here is closed here. A caller's own sampler stays open."""
    if options.sampler in CLOUD:
        from basketry.solvers.qubo.cloud import connect

        with connect(options.sampler) as sampler:
            yield _adapt(sampler, options, {})
    elif options.sampler is None or isinstance(options.sampler, str):
        from dwave.samplers import SimulatedAnnealingSampler, TabuSampler

        sampler = TabuSampler() if options.sampler == "tabu" else SimulatedAnnealingSampler()
        yield _adapt(sampler, options, _LOCAL_SETTINGS[options.sampler_name])
    else:
        yield _adapt(options.sampler, options, {})


def _adapt(sampler: Any, options: Sampling, settings: dict[str, Any]) -> Solver:
    *_, innermost = _layers(sampler)
    properties, accepted = getattr(innermost, "properties", None) or {}, getattr(sampler, "parameters", None) or {}
    reads, call, embeddings = options.reads or settings.get("num_reads", _READS), sampler.sample, None
    most = options.max_variables or (_EXHAUSTIVE_CAPACITY if isinstance(innermost, dimod.ExactSolver) else _CAPACITY)
    if "topology" in properties:
        from basketry.solvers.qubo import annealer

        embeddings, reads = annealer.Embeddings.of(innermost), annealer.reads(innermost, options.reads)
        call = annealer.embedded(sampler, embeddings) if sampler is innermost else call
    elif "minimum_time_limit" in properties:
        most = options.max_variables or _largest_at_least_cost(properties)
        most = min(most, properties.get("maximum_number_of_variables", most))

    def capacity(variables: int) -> int:
        return min(most, embeddings.room(min(variables, most))) if embeddings else most

    def sample(model: dimod.BinaryQuadraticModel, seed: int) -> dimod.SampleSet:
        wanted = {"num_reads": reads, "seed": seed, "label": "basketry top"}
        return call(model, **settings | {name: value for name, value in wanted.items() if name in accepted})

    return Solver(capacity, sample)


def _layers(sampler: Any) -> Iterator[Any]:
    """A composite, and the samplers that it wraps."""
    yield sampler
    if (child := getattr(sampler, "child", None)) is not None:
        yield from _layers(child)


def _largest_at_least_cost(properties: dict[str, Any]) -> int:
    """A hybrid solver bills a least time, which rises with the number of variables past some size."""
    table = properties["minimum_time_limit"]
    return int(max(_CAPACITY, *(min(size, MAX_VARIABLES) for size, seconds in table if seconds <= table[0][1])))
