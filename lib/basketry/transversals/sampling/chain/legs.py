"""A leg: one chain's run for a number of sweeps, as a task. Its result depends on nothing but the task."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.rows import Rows
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.sampling.chain.mixing import Tally
from basketry.transversals.sampling.chain.moves import Moves
from basketry.transversals.sampling.chain.state import Chain
from basketry.transversals.sampling.chain.sweeps import sweep

BATCHES = 5
_ENTRIES_PER_PAUSE = 500_000


class Component(NamedTuple):
    """What the chains of one component share."""

    graph: Hypergraph
    stars: Rows
    weights: np.ndarray

    @staticmethod
    def of(graph: Hypergraph, weights: np.ndarray) -> "Component":
        return Component(graph, graph.edges.transpose(graph.width), weights)

    @property
    def sweeps_per_pause(self) -> int:
        return max(_ENTRIES_PER_PAUSE // len(self.stars.items), 1)

    def chain(self, inside: np.ndarray, seed: int) -> Chain:
        return Chain.at(inside, self.graph, self.stars, self.weights, seed)


class Stage(NamedTuple):
    """What the chains of one component do in one round."""

    component: Component
    first_sweep: int
    batch_sweeps: int
    stride: int
    """The set is kept after each sweep whose number is a multiple of this."""
    focus: np.ndarray
    """Each vertex's share of the larger moves. The sum is how many there are, as a multiple of the usual number."""
    oversize_odds: float


class Leg(NamedTuple):
    component: int
    chain: int
    inside: np.ndarray
    seed: int


class Kept(NamedTuple):
    sweeps: np.ndarray
    sets: np.ndarray
    """A row of packed bits for each of those sweeps."""


class Travelled(NamedTuple):
    leg: Leg
    """With the set at which it ended."""
    tallies: list[Tally]
    kept: Kept


def travel(stages: dict[int, Stage], leg: Leg, _should_split: Callable[[], bool]) -> Iterator[Travelled | None]:
    stage, rng = stages[leg.component], np.random.default_rng(leg.seed)
    chain = stage.component.chain(leg.inside, leg.seed)._replace(oversize_odds=stage.oversize_odds)
    tallies, numbers, sets, pause = [], [], [], stage.component.sweeps_per_pause
    for batch in range(BATCHES):
        moves = Moves.of(chain, stage.focus, stage.batch_sweeps, rng)
        begin, tally = stage.first_sweep + batch * stage.batch_sweeps, Tally.of(np.empty((0, len(leg.inside)), bool))
        for done in range(0, stage.batch_sweeps, pause):
            states = np.empty((min(pause, stage.batch_sweeps - done), len(leg.inside)), bool)
            sweep(chain, moves, states)
            own, fits = begin + done + np.arange(len(states)), np.count_nonzero(states, axis=1) <= chain.room
            tally, keep = tally.plus(Tally.of(states[fits])), fits & (own % stage.stride == 0)
            numbers.append(own[keep])
            sets.append(np.packbits(states[keep], axis=1))
            yield None
        tallies.append(tally)
    kept = Kept(np.concatenate(numbers), np.concatenate(sets))
    yield Travelled(leg._replace(inside=chain.cover.inside), tallies, kept)
