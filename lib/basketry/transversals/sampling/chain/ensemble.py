"""Independent chains for a component, run in rounds until they agree.

Each round tunes the next: the larger moves go to the vertices that have mixed worst. The first fifth of all the
sweeps so far is warm-up, and the check and the draws both come from the rest.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.model.engine import Engine
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.transversals.factors import Factor
from basketry.transversals.sampling.chain.legs import BATCHES, Component, Kept, Leg, Stage, Travelled, travel
from basketry.transversals.sampling.chain.mixing import Mixing, Tally, judge
from basketry.transversals.sampling.chain.starts import start
from basketry.transversals.tasks import results

CHAINS = 8
R_HAT = 1.05
"""The highest split R-hat that passes."""
SMALL_ROUND = 2e6
"""Tasks that pass over fewer entries of the edges, all together, stay on the driver."""

_WARM_UP = 0.2
_FIRST_SWEEPS = 80
_LEAST_SWEEPS = 256
"""Shorter chains can agree only because none has yet left the kind of set that Reduce favours."""
_MOST_SWEEPS = 50_000
_MOST_ENTRIES = 1.5e9
"""A chain's sweeps are limited in number, and to fewer if they would pass over this many entries of the edges."""
_OVERREACH = 3
"""The chains give up early if the goal looks like taking this many times their limit."""
_CHEAP_ENTRIES = 5e7
"""But not before each has passed over this many entries: one that starts in a trap may yet leave it."""
_EFFORTS = 0.5, 6
_UNPACKED_CELLS = 1 << 24
_FOCUS_POWER = 3


class Demand(NamedTuple):
    draws: int
    """How many sets must be kept."""
    independent: int
    """The effective sample size of the vertices taken together."""
    patience: float

    def times(self, copies: int) -> "Demand":
        """For components of one shape, with some sets to spare for those that come twice."""
        return self._replace(draws=copies * (self.draws + self.draws // 4 + CHAINS))

    @property
    def slowest(self) -> float:
        """The effective sample size of the size, and of every vertex."""
        return min(max(0.4 * self.independent, 200), 2000)


class Ensemble:
    def __init__(self, factor: Factor, demand: Demand, seed: int, number: int) -> None:
        self.component, self.number = Component.of(factor.graph, factor.twins), number
        self.sweeps, self.passed = 0, False
        self.mixing: Mixing | None = None
        self.failure: str | None = None
        self._demand, self._rng = demand, np.random.default_rng([seed, number, CHAINS])
        stars = self.component.stars
        starts = [start(factor.graph, stars, self._rng, large=chain % 2 == 0) for chain in range(CHAINS)]
        self.states = [inside for inside in starts if inside is not None]
        if len(self.states) < CHAINS:
            self.failure = "no set with all the items of --require was found"
        usual = min(_MOST_SWEEPS, max(_MOST_ENTRIES / len(stars.items), _MOST_SWEEPS / 10))
        self._limit = demand.patience * usual * max(demand.independent / 2000, 1)
        self._stage = Stage(self.component, 0, _FIRST_SWEEPS // BATCHES, 1, _shares(stars.lengths() ** 2.0), 0.6)
        self._batch_sweeps: list[int] = []
        self._tallies: list[list[Tally]] = [[] for _ in range(CHAINS)]
        self._kept = Kept(np.empty(0, np.int64), np.empty((0, -(-stars.size // 8)), np.uint8))
        self._undrawn = np.empty(0, np.int64)

    @property
    def has_sets(self) -> bool:
        return len(self._kept.sets) > 0

    def draw(self, count: int, rng: np.random.Generator) -> Rows:
        """Kept sets in random order. None comes twice before all have come."""
        while len(self._undrawn) < count:
            self._undrawn = np.append(self._undrawn, rng.permutation(len(self._kept.sets)))
        chosen, self._undrawn = np.split(self._undrawn, [count])
        chunks = np.array_split(chosen, 1 + count * self.component.graph.width // _UNPACKED_CELLS)
        unpacked = (np.unpackbits(self._kept.sets[chunk], axis=1) for chunk in chunks)
        return Rows.concat([Rows.of(offsets_of(bits.sum(axis=1)), np.nonzero(bits)[1]) for bits in unpacked])

    def next_round(self) -> tuple[Stage, list[Leg]]:
        seeds = self._rng.integers(2**62, size=CHAINS).tolist()
        return self._stage, [Leg(self.number, chain, self.states[chain], seeds[chain]) for chain in range(CHAINS)]

    def absorb(self, legs: list[Travelled]) -> None:
        """Take in a round's legs, in the order of their chains, and pass, fail, or plan the next."""
        self._record(legs)
        self.mixing = judge(self._tallies, np.array(self._batch_sweeps))
        reason, shortfall = max(self._needs().items(), key=lambda need: need[1])
        self.passed = shortfall <= 1
        cheap = self.sweeps * len(self.component.stars.items) < _CHEAP_ENTRIES
        hopeless = self.sweeps * shortfall > _OVERREACH * self._limit and not cheap
        if not self.passed and (self.sweeps >= self._limit or hopeless):
            self.failure = f"after {self.sweeps:,} sweeps of {CHAINS} chains, {reason}"
        fitting = sum(tally.sets for leg in legs for tally in leg.tallies) / CHAINS / BATCHES / self._stage.batch_sweeps
        self._plan(min(max(0.9 * shortfall, 1.3), 2.5), fitting)

    def _record(self, legs: list[Travelled]) -> None:
        self.states = [leg.leg.inside for leg in legs]
        self.sweeps += BATCHES * self._stage.batch_sweeps
        batches = self._batch_sweeps + [self._stage.batch_sweeps] * BATCHES
        counted = int((np.cumsum(batches[::-1]) <= (1 - _WARM_UP) * self.sweeps + 0.5).sum())
        self._batch_sweeps = batches[-counted:]
        self._tallies = [(old + leg.tallies)[-counted:] for old, leg in zip(self._tallies, legs, strict=True)]
        sweeps, sets = map(np.concatenate, zip(self._kept, *(leg.kept for leg in legs), strict=True))
        keep = (sweeps >= self.sweeps - sum(self._batch_sweeps)) & (sweeps % self._stage.stride == 0)
        self._kept = Kept(sweeps[keep], sets[keep])

    def _needs(self) -> dict[str, float]:
        """What may be lacking, and by what factor the chains must lengthen to mend it."""
        mixing, demand = self.mixing, self._demand
        if mixing is None:
            return {"too few of their sets were within --max-size": 40}
        worst, least, overall = mixing.r_hat.max(), mixing.effective_size.min(), mixing.overall_size
        return {
            "they are still too short to trust": _LEAST_SWEEPS / self.sweeps,
            f"the split R-hat is {worst:.2f}, above {R_HAT}": min((worst**2 - 1) / (R_HAT**2 - 1), 20),
            f"the least effective sample size is only {least:,.0f}": demand.slowest / least,
            f"the overall effective sample size is only {overall:,.0f}": demand.independent / overall,
            f"they have given only {len(self._kept.sets):,} sets": demand.draws / max(len(self._kept.sets), 1),
        }

    def _plan(self, growth: float, fitting: float) -> None:
        """`fitting` is the share of the last round's sets that were within the room."""
        stage, total = self._stage, self.sweeps * growth
        spacing = 0.7 * total * CHAINS * fitting / max(self._demand.draws, 1)
        focus = stage.focus / stage.focus.sum()
        if self.mixing is not None:
            # The further the slowest vertex lags behind the rest, the more of the work goes to the larger moves.
            effective = self.mixing.effective_size[:-1]
            lag = (
                self.mixing.overall_size / effective.min() * self._demand.slowest / max(self._demand.independent, 1000)
            )
            effort = np.clip(stage.focus.sum() * math.sqrt(lag), *_EFFORTS)
            focus = effort * (focus + _shares(effective**-_FOCUS_POWER)) / 2
        # The odds change only how often the chains are within the room, and not which sets they find there.
        pressure = 2 if fitting == 0 else 1.3 if fitting < 0.1 else 0.8 if fitting > 0.4 else 1
        self._stage = Stage(
            component=self.component,
            first_sweep=self.sweeps,
            batch_sweeps=math.ceil((total - self.sweeps) / BATCHES),
            stride=max(stage.stride, 2 ** int(math.log2(max(spacing, 1)))),
            focus=focus,
            oversize_odds=max(stage.oversize_odds**pressure, 1e-4),
        )


def converge(engine: Engine, ensembles: list[Ensemble], run: Run) -> None:
    """Run until each has passed or failed, or the time is up. A round's tasks are the chains of all that go on."""
    while active := [ensemble for ensemble in ensembles if not (ensemble.passed or ensemble.failure)]:
        rounds = {ensemble.number: ensemble.next_round() for ensemble in active}
        stages = {number: stage for number, (stage, _) in rounds.items()}
        tasks = [leg for _, legs in rounds.values() for leg in legs]
        entries = sum(CHAINS * BATCHES * s.batch_sweeps * len(s.component.stars.items) for s in stages.values())
        done = results(engine, partial(travel, stages), tasks, run, small=entries < SMALL_ROUND)
        if run.stopped_by:
            return
        done.sort(key=lambda travelled: travelled.leg.chain)
        for ensemble in active:
            ensemble.absorb([travelled for travelled in done if travelled.leg.component == ensemble.number])


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum()
