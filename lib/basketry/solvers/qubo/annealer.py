"""A quantum annealer's working graph and limits."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from itertools import combinations
from typing import Any

import dimod

from basketry.core.model.errors import BasketryError, needs_extra

with needs_extra("dwave", "a quantum annealer"):
    from dwave.embedding.chain_breaks import majority_vote
    from dwave.embedding.chain_strength import uniform_torque_compensation
    from dwave.system import FixedEmbeddingComposite
    from dwave.system.samplers.dwave_sampler import qpu_graph
    from minorminer import find_embedding
    from minorminer.busclique import find_clique_embedding

Chains = dict[int, tuple[int, ...]]
"""The qubits that stand for each variable."""

_SMALL_CLIQUE = 8
"""Asked for a clique this small on a Zephyr QPU, `find_clique_embedding` may allocate until memory runs out."""
_READS = 200
_READOUT_MICROSECONDS = 400
"""Allowed for each read where the solver offers no estimate of its own."""


class Embeddings:
    """Cliques in a QPU's working graph, each found once. Small ones have short chains, which break less often."""

    def __init__(self, *layout: Any) -> None:
        self._graph = qpu_graph(*layout)
        self._chains: dict[int, Chains] = {}

    @staticmethod
    def of(qpu: Any) -> Embeddings:
        topology = qpu.properties["topology"]
        return _known(topology["type"], tuple(topology["shape"]), tuple(qpu.nodelist), tuple(map(tuple, qpu.edgelist)))

    def room(self, wanted: int) -> int:
        """The size of a clique for `wanted` variables, or else of about the largest. Large ones are slow to find."""
        low, high = 1, 2 * _SMALL_CLIQUE
        while self.chains(high):
            if high >= wanted:
                return high
            low, high = high, 2 * high
        while high - low > 1 + low // 32:
            middle = (low + high) // 2
            low, high = (middle, high) if self.chains(middle) else (low, middle)
        if low == 1:
            raise BasketryError("no two variables can be embedded in the solver's working qubits")
        return low

    def chains(self, size: int) -> Chains:
        """Empty if the clique does not fit."""
        if size not in self._chains:
            self._chains[size] = (
                find_embedding(list(combinations(range(size), 2)), self._graph, random_seed=0)
                if size <= _SMALL_CLIQUE
                # Ocean's own cache is a folder inside the environment, which may be read-only.
                else find_clique_embedding(size, self._graph, seed=0, use_cache=False)
            )
        return self._chains[size]


_known = lru_cache(maxsize=4)(Embeddings)


def embedded(qpu: Any, embeddings: Embeddings) -> Callable[..., dimod.SampleSet]:
    """The QPU's `sample` for models over 0, 1, ... A broken chain takes the value of most of its qubits."""

    @lru_cache
    def composite(size: int) -> Any:
        return FixedEmbeddingComposite(qpu, embeddings.chains(size))

    def sample(model: dimod.BinaryQuadraticModel, **settings: Any) -> dimod.SampleSet:
        chains = {"chain_strength": uniform_torque_compensation, "chain_break_method": majority_vote}
        return composite(embeddings.room(model.num_variables)).sample(model, **chains, **settings)

    return sample


def reads(qpu: Any, wanted: int | None) -> int:
    """As many of the reads as one submission may hold, by number and by running time."""
    least, most = qpu.properties.get("num_reads_range", (1, _READS))
    if "problem_run_duration_range" in qpu.properties:
        once, each = _microseconds(qpu)
        most = min(most, int((qpu.properties["problem_run_duration_range"][1] - once) // each))
    return max(least, min(wanted or _READS, most))


def _microseconds(qpu: Any) -> tuple[float, float]:
    """The time to program the whole QPU, and the time of each read."""
    properties = qpu.properties
    if properties.get("problem_timing_data") and hasattr(qpu, "solver"):
        one, two = (qpu.solver.estimate_qpu_access_time(len(qpu.nodelist), num_reads=count) for count in (1, 2))
        return 2 * one - two, two - one
    each = properties.get("default_annealing_time", 20) + properties.get("default_readout_thermalization", 0)
    return properties.get("default_programming_thermalization", 0), each + _READOUT_MICROSECONDS
