"""Sets that differ from each other as much as can be found. The distance of two is the number of items in just one.

Sets are first picked from a pool, each as far as possible from those before. Then each in turn gives way to a better
one: from the pool, or from a Markov chain that starts at it and is pushed away from the others, the nearest most.
"""

from collections.abc import Iterator

import numpy as np

from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.options import PAPER_NEIGHBOURS
from basketry.transversals.sampling import local_search, uniform
from basketry.transversals.sampling.chain.legs import Component
from basketry.transversals.sampling.chain.moves import Moves
from basketry.transversals.sampling.chain.sweeps import sweep

_LEAST_POOL, _LARGEST_POOL, _POOL_CELLS = 50, 1000, 1_000_000
_PASSES = 4
_MOST_SWEEPS, _ALL_ENTRIES = 40, 3e7
"""A chain makes fewer sweeps if all together would pass over more entries of the edges than this."""
_PUSHES = 2.0, 4.0, 8.0, 16.0
"""The logarithm of the weight of a vertex that no other set holds, as the chain goes on."""


def sample(lake: Lake, graph: Hypergraph, wanted: int, run: Run) -> Rows:
    """`wanted` distinct answers, as vertices, or all of them. If the time runs out, they are the best so far."""
    size = max(2 * wanted, _LEAST_POOL, min(_POOL_CELLS // max(graph.width, 1), _LARGEST_POOL))
    trial = Run(run.seed, deadline=run.deadline, status="sampled")
    found = local_search.sample(lake.engine, graph, size, PAPER_NEIGHBOURS, trial)
    if found.size < size and not trial.stopped_by:  # The answers are few, or hard to find under the constraints.
        trial.status = "complete"
        found = uniform.reference(lake, graph, size, size, trial).merge_equal()
    run.stopped_by = run.stopped_by or trial.stopped_by
    run.status = trial.status if found.size <= wanted else "heuristic"
    pool = np.zeros((found.size, graph.width), np.float32)
    pool[np.repeat(np.arange(found.size), found.lengths()), found.items] = 1
    chosen = pool if found.size <= wanted else _farthest_first(pool, wanted)
    if 1 < wanted < found.size:
        _improve(chosen, pool, None if trial.status == "complete" else graph, run)
    if len(chosen) > 1:
        gaps = _distances(chosen, chosen)[np.triu_indices(len(chosen), 1)]
        run.details["distance"] = {"least": int(gaps.min()), "mean": round(float(gaps.mean()), 1)}
    return Rows.of(offsets_of(np.count_nonzero(chosen, axis=1)), np.nonzero(chosen)[1])


def _distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Between rows of zeros and ones. They are floats, for the speed of their product."""
    return (these.sum(axis=1)[:, None] + those.sum(axis=1) - 2 * these @ those.T).astype(np.int64)


def _farthest_first(pool: np.ndarray, wanted: int) -> np.ndarray:
    gaps = _distances(pool, pool)
    chosen = [int(gaps.max(axis=1).argmax())]
    nearest = gaps[chosen[0]]
    while len(chosen) < wanted:
        chosen.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, gaps[chosen[-1]])
    return pool[chosen]


def _improve(chosen: np.ndarray, pool: np.ndarray, graph: Hypergraph | None, run: Run) -> None:
    """A set gives way to one that is farther from its nearest, or as far and farther in sum.

    With no graph, the pool is all the answers.
    """
    rng, to_pool = np.random.default_rng(run.seed), _distances(pool, chosen)
    component = graph and Component.of(graph, np.ones(graph.width))
    for turn in range(_PASSES * len(chosen)):
        if run.out_of_time():
            return
        place = turn % len(chosen)
        rivals = np.vstack([chosen[place], pool[_best(np.delete(to_pool, place, axis=1))]])
        others = np.delete(chosen, place, axis=0)
        if component:
            rivals = np.vstack([rivals, *_pushed_away(component, chosen[place], others, rng)])
        chosen[place] = rivals[_best(_distances(rivals, others))]
        to_pool[:, place] = _distances(pool, chosen[place : place + 1])[:, 0]


def _best(gaps: np.ndarray) -> int:
    return int(np.lexsort((-gaps.sum(axis=1), -gaps.min(axis=1)))[0])


def _pushed_away(
    component: Component, start: np.ndarray, others: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The sets that a chain passes through, if vertices weigh the more, the fewer of the other sets hold them."""
    gaps = _distances(start[None], others)[0]
    closeness = np.exp((gaps.min() - gaps) / np.sqrt(gaps.min()))
    gain = 1 - 2 * closeness @ others / closeness.sum()
    budget = _ALL_ENTRIES / len(component.stars.items) / (len(others) + 1) / _PASSES
    sweeps = max(int(min(budget, _MOST_SWEEPS) / len(_PUSHES)), 1)
    chain = component.chain(start > 0, int(rng.integers(2**62)))._replace(oversize_odds=0.0)
    moves = Moves.of(chain, np.full(len(start), 1 / len(start)), sweeps, rng)
    for push in _PUSHES:
        chain.weights[:] = np.exp(push * gain)
        states = np.empty((sweeps, len(start)), bool)
        sweep(chain, moves, states)
        yield states
