"""The logarithm of a component's number of answers, by annealed importance sampling in both directions.

At a heat of 1 every set is allowed, so their total weight is known, and cooling to 0 leaves the answers. The defects
met on the way give the ratio of the two totals, as a product of small ratios. Cooling in finite time finds too
little on average, and heating from uniform answers too much. So the two bracket the truth, whatever the sweeps'
speed of mixing, and they close in as the runs grow longer.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.core.model.engine import Engine
from basketry.core.model.errors import StoppedError
from basketry.core.model.run import Run
from basketry.transversals.factors import Factor
from basketry.transversals.sampling.chain.ensemble import CHAINS, SMALL_ROUND, Demand, Ensemble, converge
from basketry.transversals.sampling.chain.legs import Component
from basketry.transversals.sampling.chain.tempering import anneal
from basketry.transversals.tasks import results

_STUDENT_95 = 2.365
"""The two-sided 95% point of Student's t with `CHAINS - 1` degrees of freedom."""
_COLDEST = 1e-12
"""The heat at which cooling ends. The sets with a defect weigh next to nothing there."""
_FIRST_SWEEPS = 500
_MOST_SWEEPS = 100_000
_MOST_ENTRIES = 1.5e8
"""A run's sweeps are limited in number, and to fewer if they would pass over this many entries of the edges."""
_NARROW, _NARROW_SHARE = 0.5, 0.005
"""An interval is narrow enough at this width, or at this share of the logarithm."""


class Bracket(NamedTuple):
    """A natural logarithm, with its 95% interval."""

    low: float
    middle: float
    high: float


class _Pass(NamedTuple):
    number: int
    cooling: bool
    inside: np.ndarray
    seed: int


def log_count(engine: Engine, factor: Factor, run: Run, number: int) -> Bracket:
    """If the time runs out, the bracket is the last one finished. With none, it raises."""
    ensemble, rng = Ensemble(factor, Demand(CHAINS, CHAINS, 1), run.seed, number), np.random.default_rng(run.seed)
    converge(engine, [ensemble], run)
    entries, best, sweeps = len(ensemble.component.stars.items), None, _FIRST_SWEEPS
    limit = min(max(int(_MOST_ENTRIES / entries), 4 * _FIRST_SWEEPS), _MOST_SWEEPS)
    while ensemble.passed:
        answers = ensemble.draw(CHAINS, rng)
        starts = [np.isin(np.arange(factor.graph.width), answers.row(k)) for k in range(CHAINS)]
        tasks = [_Pass(k, k % 2 == 0, starts[k // 2], int(rng.integers(2**62))) for k in range(2 * CHAINS)]
        work, small = partial(_log_weight, ensemble.component, sweeps), len(tasks) * sweeps * entries < SMALL_ROUND
        found = np.array([weight for _, weight in sorted(results(engine, work, tasks, run, small=small))])
        if run.stopped_by:
            break
        best = _bracket(found[::2], found[1::2])
        shortfall = (best.high - best.low) / max(_NARROW, _NARROW_SHARE * best.middle)
        if shortfall <= 1 or 2 * sweeps > limit:
            break
        sweeps = int(min(sweeps * min(max(shortfall**1.5, 2), 8), limit))
    if best is None:
        cause = "the time ran out" if run.stopped_by else ensemble.failure
        raise StoppedError(f"no estimate could be trusted: {cause}")
    return best


def _bracket(cooled: np.ndarray, heated: np.ndarray) -> Bracket:
    """On a large component many coolings end with a frozen defect, which spoils the mean of their logarithms.

    Their mean weight is still unbiased, so by Markov's inequality it is 40 times too large in one case of 40 at most.
    """
    below, above = (_STUDENT_95 * side.std(ddof=1) / math.sqrt(CHAINS) for side in (cooled, heated))
    from_cooling = np.logaddexp.reduce(cooled) - math.log(CHAINS)
    from_heating = math.log(CHAINS) - np.logaddexp.reduce(-heated)
    low = max(min(cooled.mean(), heated.mean()) - below, min(from_cooling, from_heating) - math.log(40))
    high = max(heated.mean() + above, from_cooling)
    return Bracket(float(low), float(np.clip((from_cooling + from_heating) / 2, low, high)), float(high))


def _log_weight(
    component: Component, sweeps: int, task: _Pass, _should_split: Callable[[], bool]
) -> Iterator[tuple[int, float] | None]:
    """One run's finding. Its first sweep when cooling is at a heat of 1, and so forgets the start."""
    chain, vertices = component.chain(task.inside, task.seed), np.arange(component.graph.width, dtype=np.int32)
    heats = np.sin(np.linspace(0, np.pi / 2, sweeps + 1)[1:]) ** 2
    if task.cooling:
        heats, vertices = heats[::-1].copy(), vertices[::-1].copy()
    rises, pause = np.empty(sweeps, np.int64), 2 * component.sweeps_per_pause
    for done in range(0, sweeps, pause):
        anneal(chain, vertices, heats[done : done + pause], rises[done : done + pause])
        yield None
    defects = np.cumsum(rises)
    log_ratio = -float((defects[:-1] * np.abs(np.diff(np.log(heats)))).sum())
    log_all = float(np.log1p(chain.weights[~chain.required]).sum())
    frozen = defects[-1] * math.log(heats[-1] / _COLDEST) if task.cooling else 0
    yield task.number, log_all + log_ratio - frozen
