"""Exact counts. Components multiply and twins weigh, so only each component's distinct shapes are enumerated."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from basketry.core.model.engine import Engine, Split, never
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, u
from basketry.transversals import guards
from basketry.transversals.factors import Factor, factors_of
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.search import PAUSE, Found, Mmcs, Node, Tree
from basketry.transversals.tasks import results

Sizes = Counter[int]
"""The number of answers of each size."""

_SMALL = 2**62


def count(engine: Engine, graph: Hypergraph, run: Run) -> int:
    """The number of answers. If the run is stopped, it is a lower bound."""
    if graph.impossible:
        return 0
    factors = factors_of(graph)
    if graph.room is None:
        return product(engine, factors, run)
    return _within(graph.room, enumerated(engine, factors, run), [len(factor.copies) for factor in factors])


def product(engine: Engine, factors: list[Factor], run: Run) -> int:
    """The ways to pick an answer of every component."""
    sizes = enumerated(engine, factors, run)
    return math.prod(own.total() ** len(factor.copies) for factor, own in zip(factors, sizes, strict=True))


def enumerated(engine: Engine, factors: list[Factor], run: Run) -> list[Sizes]:
    """Each factor's answers, counted by visiting them. The driver tries each search briefly: most end at once."""
    sizes = [Sizes() for _ in factors]
    trees, tasks = {}, []
    for number, factor in enumerate(factors):
        if run.out_of_time():
            break
        tree, twins = Tree.of(factor.graph), factor.twins if factor.has_twins else None
        search = Mmcs(tree, collects=factor.has_twins)
        for _ in _tally(search, twins, sizes[number], never, PAUSE // 16):
            pass
        if not search.done:
            guards.check_count(tree, run)
            trees[number] = tree, twins
            tasks.append((number, tree.root))
            sizes[number].clear()
    for number, part in results(engine, partial(_count, trees), tasks, run):
        sizes[number] += part
    return sizes


def _count(
    trees: dict[int, tuple[Tree, np.ndarray | None]], task: tuple[int, Node], should_split: Callable[[], bool]
) -> Iterator[tuple[int, Sizes] | Split]:
    number, node = task
    tree, twins = trees[number]
    sizes = Sizes()
    for event in _tally(Mmcs(tree, node, collects=twins is not None), twins, sizes, should_split, math.inf):
        yield Split([(number, part) for part in event.tasks]) if event else (number, sizes.copy())
        sizes.clear()


def _tally(
    search: Mmcs, twins: np.ndarray | None, sizes: Sizes, should_split: Callable[[], bool], work: float
) -> Iterator[Split | None]:
    """Add to `sizes` before each pause."""
    counts = search.walk.found
    for event in search.pauses(should_split, work):
        if event is None:
            if twins is not None:
                counts[:] = 0
                sizes.update(_weighed(search.found(), twins, counts))
            sizes.update({size: int(counts[size]) for size in np.flatnonzero(counts).tolist()})
            counts[:] = 0
        yield event


def _weighed(found: Found, twins: np.ndarray, counts: np.ndarray) -> Sizes:
    """Count answers with all their twins: into `counts` where they fit, and the rest in Python's integers."""
    too_large, sizes = np.zeros(found.stems.size, bool), Sizes()
    _add_products(found, twins, counts, too_large)
    for record in np.flatnonzero(too_large):
        stem = twins[found.stems.row(record)].tolist()
        sizes[len(stem) + 1] += math.prod(stem) * int(twins[found.tips.row(record)].sum())
    return sizes


@bare
def _add_products(found: Found, twins: np.ndarray, counts: np.ndarray, too_large: np.ndarray) -> None:
    stems, tips = found.stems, found.tips
    for r in range(len(too_large)):
        product, size = 0, stems.offsets[r + 1] - stems.offsets[r] + 1
        for p in range(tips.offsets[r], tips.offsets[r + 1]):
            product += twins[u(tips.items[u(p)])]
        rough = float(product)
        for p in range(stems.offsets[r], stems.offsets[r + 1]):
            product, rough = product * twins[u(stems.items[u(p)])], rough * twins[u(stems.items[u(p)])]
        too_large[r] = rough + counts[size] > _SMALL
        counts[size] += 0 if too_large[r] else product


def _within(room: int, sizes: list[Sizes], copies: list[int]) -> int:
    """The ways to pick an answer of every component with `room` vertices in all: a product of polynomials."""
    if not all(sizes):
        return 0
    spare = room - sum(min(own) * times for own, times in zip(sizes, copies, strict=True))
    if spare < 0:
        return 0
    total = np.array([1], object)
    for own, times in zip(sizes, copies, strict=True):
        power = np.array([own[size] for size in range(min(own), max(own) + 1)], object)
        while times:
            total = np.convolve(total, power)[: spare + 1] if times & 1 else total
            times >>= 1
            power = np.convolve(power, power)[: spare + 1] if times else power
    return int(total.sum())
