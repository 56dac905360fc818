"""Exact counts. Components multiply and twins weigh, and each shape of component is counted once.

A brief search ends most. The rest are counted by a decision diagram, if one can be built in a small share of the time
that their search is expected to take, and otherwise by that search.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from basketry.core.mining.memory import Room
from basketry.core.model.engine import Engine, Split
from basketry.core.model.errors import InputError
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, u
from basketry.transversals.diagrams import count as diagrams
from basketry.transversals.factors import Factor, factors_of
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.search import LONGEST_WALK, PAUSE, Found, Mmcs, forecast
from basketry.transversals.tasks import results
from basketry.transversals.tree import Node, Tree

Sizes = Counter[int]
"""The number of answers of each size. Unless sizes are bounded, only its total has a meaning."""

MAX_NODES = 10**13
"""A search that must visit more would take a core over a week."""

_GLANCE, _BRIEF = PAUSE // 16, PAUSE // 3
"""Every search is tried for a glance. One that looks brief is then finished, which is quicker than starting tasks."""
_WIDTHS = 4, 32, 128
_FEW_NODES = 10**6
_SMALL = 2**62


def count(engine: Engine, graph: Hypergraph, run: Run) -> int:
    """The number of answers. If the run is stopped, it is a lower bound."""
    if graph.impossible:
        return 0
    factors = factors_of(graph)
    if graph.room is None:
        return product(engine, factors, run)
    return _within(graph.room, _sizes(engine, factors, run), [len(factor.copies) for factor in factors])


def product(engine: Engine, factors: list[Factor], run: Run) -> int:
    """The ways to pick an answer of every component."""
    sizes = _sizes(engine, factors, run)
    return math.prod(own.total() ** len(factor.copies) for factor, own in zip(factors, sizes, strict=True))


def _sizes(engine: Engine, factors: list[Factor], run: Run) -> list[Sizes]:
    sizes, hard = [Sizes() for _ in factors], {}
    # Diagrams give no lower bound on the way, so they leave the search a quarter of the time.
    trial = replace(run, deadline=run.deadline and (time.time() + 3 * run.deadline) / 4)
    for number, factor in enumerate(factors):
        if run.out_of_time():
            break
        tree, twins = Tree.of(factor.graph).within(engine), factor.twins if factor.has_twins else None
        sizes[number], whole = _on_driver(factor, tree, twins, Room.of(engine).size // 2, trial)
        if not whole:
            hard[number] = tree, twins
    for number, found in by_search(engine, hard, run).items():
        sizes[number] = max(found, sizes[number], key=Sizes.total)
    return sizes


def _on_driver(factor: Factor, tree: Tree, twins: np.ndarray | None, memory: int, run: Run) -> tuple[Sizes, bool]:
    """What a brief search or a diagram finds, and whether that is all."""
    search, sizes, tried = Mmcs(tree, collects=twins is not None), Sizes(), 0.0
    sizes = sum((_found(search, twins) for _ in search.pauses(work=_GLANCE)), sizes)
    for expected in () if search.done else _expected_work(tree, run):
        if expected < _BRIEF:
            sizes = sum((_found(search, twins) for _ in search.pauses(work=2 * _BRIEF)), sizes)
        elif expected > 4 * tried:
            if (exact := diagrams.count(factor, expected, memory, run)) is not None:
                return exact, True
            tried = expected
    return sizes, search.done


def _expected_work(tree: Tree, run: Run) -> Iterator[float]:
    """Better and better estimates of the search's work. If the last says that it would never end, it is refused.

    Narrow walks tend to underrate a tree, so while they cost little beside what they foresee, wider ones follow.
    """
    for width in _WIDTHS:
        search = forecast(tree, width, lambda walk: walk.nodes.sum(), _FEW_NODES, 1000 * MAX_NODES, run)
        hopeless, unfinished = search.walk.nodes.sum() > MAX_NODES, search.work >= LONGEST_WALK
        yield (expected := min(diagrams.ENDLESS, math.inf if unfinished or hopeless else search.walk.work.sum()))
        if unfinished or (1000 * search.work > expected and not hopeless):
            break
    if hopeless and run.deadline is None:
        raise InputError(
            f"an exact count is estimated to need more than {MAX_NODES:.0e} steps: "
            "add --estimate, or --timeout for a lower bound"
        )


def by_search(engine: Engine, trees: dict[int, tuple[Tree, np.ndarray | None]], run: Run) -> dict[int, Sizes]:
    """Visit every answer of some numbered trees, each with the twins of its vertices if it has any."""
    sizes = {number: Sizes() for number in trees}
    for number, found in results(engine, partial(_count, trees), [(n, trees[n][0].root) for n in trees], run):
        sizes[number] += found
    return sizes


def _count(
    trees: dict[int, tuple[Tree, np.ndarray | None]], task: tuple[int, Node], should_split: Callable[[], bool]
) -> Iterator[tuple[int, Sizes] | Split]:
    number, node = task
    tree, twins = trees[number]
    search = Mmcs(tree, node, collects=twins is not None)
    for split in search.pauses(should_split):
        yield Split([(number, part) for part in split.tasks]) if split else (number, _found(search, twins))


def _found(search: Mmcs, twins: np.ndarray | None) -> Sizes:
    """The answers of the last advance, with all their twins. What passes 64 bits is summed in Python's integers."""
    counts, sizes = search.walk.found, Sizes()
    if twins is not None:
        counts, found = np.zeros_like(counts), search.found()
        too_large = np.zeros(found.stems.size, bool)
        _add_products(found, twins, counts, too_large)
        for record in np.flatnonzero(too_large):
            stem = twins[found.stems.row(record)].tolist()
            sizes[len(stem) + 1] += math.prod(stem) * int(twins[found.tips.row(record)].sum())
    sizes.update({size: int(counts[size]) for size in np.flatnonzero(counts).tolist()})
    search.walk.found[:] = 0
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
