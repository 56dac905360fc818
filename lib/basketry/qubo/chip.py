"""A quantum annealer's working graph and limits."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import dimod

from basketry.errors import BasketryError, needs_extra

with needs_extra("dwave", "a quantum annealer"):
    from dwave.embedding.chain_breaks import majority_vote
    from dwave.embedding.chain_strength import uniform_torque_compensation
    from dwave.system import FixedEmbeddingComposite
    from dwave.system.samplers.dwave_sampler import qpu_graph
    from minorminer.busclique import find_clique_embedding

Embeddings = dict[int, dict[int, tuple[int, ...]]]
"""For some sizes of clique, the chain of qubits that stands for each variable."""

_READS = 200
_READOUT_MICROSECONDS = 400
"""Allowed for each read where the solver offers no estimate of its own."""


def embeddings(qpu: Any) -> Embeddings:
    """The largest clique that the working qubits hold, and smaller ones, whose shorter chains break less."""
    topology = qpu.properties["topology"]
    return _embeddings(topology["type"], tuple(topology["shape"]), tuple(qpu.nodelist), tuple(map(tuple, qpu.edgelist)))


@lru_cache(maxsize=4)
def _embeddings(kind: str, shape: tuple[int, ...], qubits: tuple[int, ...], couplers: tuple[Any, ...]) -> Embeddings:
    graph, found = qpu_graph(kind, shape, qubits, couplers), {}

    def fits(size: int) -> bool:
        # Ocean's own cache is a folder inside the environment, which may be read-only.
        if chains := find_clique_embedding(size, graph, seed=0, use_cache=False):
            found[size] = chains
        return bool(chains)

    low, high = 1, 2
    while fits(high):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    if not found:
        raise BasketryError("no two variables can be embedded in the solver's working qubits")
    return found


def embedded(qpu: Any, known: Embeddings) -> Callable[..., dimod.SampleSet]:
    """The chip's `sample` for models over 0, 1, ... A broken chain takes the value of most of its qubits."""

    @lru_cache
    def composite(size: int) -> Any:
        return FixedEmbeddingComposite(qpu, known[size])

    def sample(model: dimod.BinaryQuadraticModel, **settings: Any) -> dimod.SampleSet:
        snug = composite(min(size for size in known if size >= model.num_variables))
        return snug.sample(
            model, chain_strength=uniform_torque_compensation, chain_break_method=majority_vote, **settings
        )

    return sample


def reads(qpu: Any, wanted: int | None) -> int:
    """As many of the reads as one submission may hold, by number and by running time."""
    least, most = qpu.properties.get("num_reads_range", (1, _READS))
    if "problem_run_duration_range" in qpu.properties:
        once, each = _microseconds(qpu)
        most = min(most, int((qpu.properties["problem_run_duration_range"][1] - once) // each))
    return max(least, min(wanted or _READS, most))


def _microseconds(qpu: Any) -> tuple[float, float]:
    """The time to program the whole chip, and the time of each read."""
    properties = qpu.properties
    if properties.get("problem_timing_data") and hasattr(qpu, "solver"):
        one, two = (qpu.solver.estimate_qpu_access_time(len(qpu.nodelist), num_reads=count) for count in (1, 2))
        return 2 * one - two, two - one
    each = properties.get("default_annealing_time", 20) + properties.get("default_readout_thermalization", 0)
    return properties.get("default_programming_thermalization", 0), each + _READOUT_MICROSECONDS
