"""Samples by the paper's seeds and neighbours. They reach any size of hypergraph, but favour small sets."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from basketry.core.model.engine import Engine
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.transversals.hypergraph import Hypergraph, empty_sets
from basketry.transversals.sampling.dice import seeded
from basketry.transversals.sampling.hits import Cover
from basketry.transversals.sampling.neighbours import Orders, explore
from basketry.transversals.tasks import results

_LEAST_SEEDS = 16
_DRY_AFTER = 2_000
"""The search ends when this many seeds in a row find nothing new."""
_TASK_WORK = 20_000_000
_ROUND_CELLS = 1 << 28


def sample(engine: Engine, graph: Hypergraph, wanted: int, neighbours: int, run: Run) -> Rows:
    """Up to `wanted` distinct minimal transversals. Those that bring in a new vertex are taken first."""
    if graph.width == 0:
        return empty_sets(0 if graph.impossible else 1)
    stars = graph.edges.transpose(graph.width)
    work, rng = partial(_explore_seeds, graph, stars, neighbours), np.random.default_rng(run.seed)
    seed_work = (len(stars.items) + 10 * graph.width) * (neighbours + 1)
    most_seeds = max(_ROUND_CELLS // (graph.width * (neighbours + 1)), 1)
    found, unseen = empty_sets(0), np.ones(graph.width, bool)
    tried = fruitless = 0
    while fruitless < _DRY_AFTER and not run.out_of_time():
        # Enough seeds to finish at the rate so far, but at most eight times as many as that rate rests on.
        missing = max(wanted - found.size, 0)
        needed = min(missing * tried // max(found.size, 1), 8 * tried) if tried else missing // (neighbours + 1)
        count = min(max(needed + needed // 8, _LEAST_SEEDS, tried // 8), most_seeds, 8 * tried + _DRY_AFTER)
        seeds = _draw_seeds(graph, stars, unseen, count, rng)
        rounds = np.array_split(seeds, min(count, 1 + count * seed_work // _TASK_WORK))
        chunks = results(engine, work, list(enumerate(rounds)), run, small=len(rounds) == 1)
        before = found.size
        found = Rows.concat([found, *(sets for _, sets in sorted(chunks, key=lambda chunk: chunk[0]))]).merge_equal()
        tried, fruitless = tried + count, fruitless + count if found.size == before else 0
        unseen[found.items] = False
        covered = not unseen.any() or len(graph.required) or graph.room is not None
        if found.size >= wanted and (covered or _brings_a_vertex(found, graph.width).sum() >= wanted):
            break
    run.details.update(seeds=tried, ran_dry=fruitless >= _DRY_AFTER)
    return found.take(np.argsort(~_brings_a_vertex(found, graph.width), kind="stable")[:wanted])


def _brings_a_vertex(sets: Rows, width: int) -> np.ndarray:
    """Whether each set is the first to hold some vertex."""
    first = np.full(width, len(sets.items))
    np.minimum.at(first, sets.items, np.arange(len(sets.items)))
    flags = np.zeros(sets.size + 1, bool)
    flags[np.searchsorted(sets.offsets, first, side="right") - 1] = True
    return flags[:-1]


def _draw_seeds(graph: Hypergraph, stars: Rows, unseen: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of edge, vertex and random key. A seed's set holds its vertex, so the vertices not yet seen go first."""
    if len(graph.required):
        vertices = rng.choice(graph.required, count)
    else:
        new = rng.permutation(np.flatnonzero(unseen))[: count if graph.room is None else count // 2]
        vertices = np.concatenate([new, rng.choice(graph.edges.items, count - len(new))])
    edges = stars.items[rng.integers(stars.offsets[vertices], stars.offsets[vertices + 1])]
    return np.column_stack([edges, vertices, rng.integers(0, 2**62, count)])


def _explore_seeds(
    graph: Hypergraph, stars: Rows, neighbours: int, task: tuple[int, np.ndarray], _should_split: Callable[[], bool]
) -> Iterator[tuple[int, Rows]]:
    """Yield the sets that meet the constraints, with the number of their task."""
    number, seeds = task
    cover, kept = Cover.of(graph.edges, stars), np.zeros(graph.width, bool)
    kept[graph.required] = True
    found = np.empty((len(seeds), neighbours + 1, graph.width), bool)
    orders = Orders.of(graph.width, neighbours)
    for (edge, vertex, key), out in zip(seeds.tolist(), found, strict=True):
        explore(cover, edge, vertex, seeded(key), kept, orders, out)
    sets = found.reshape(-1, graph.width)
    sizes = np.count_nonzero(sets, axis=1)
    allowed = sets[:, graph.required].all(axis=1) & (sizes <= (graph.width if graph.room is None else graph.room))
    yield number, Rows.of(offsets_of(sizes[allowed]), np.nonzero(sets[allowed])[1])
