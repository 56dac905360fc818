"""Counting by decision diagram: two orders of the vertices race, and the first diagram's paths are summed."""

from collections import Counter
from collections.abc import Callable, Generator
from itertools import pairwise

import numpy as np

from basketry.core.model.run import Run
from basketry.transversals.diagrams import dual
from basketry.transversals.diagrams.dual import Building, Diagram, GivenUp
from basketry.transversals.diagrams.orders import ORDERS
from basketry.transversals.diagrams.table import NO, YES
from basketry.transversals.factors import Factor
from basketry.transversals.hypergraph import Hypergraph

ENDLESS = 6e12
"""A search that takes still longer earns the diagrams no more work, so that a hopeless count is refused in time."""

_STEP_WORK, _ENTRY_WORK, _START_WORK = 150, 45, 1_000_000
"""What a step takes, and sorting the edges, in the search's units of work."""
_SHARE = 64
"""Diagrams may take the search's expected work over this, which is all that is lost if they fail."""
_STRUCTURED, _FAVOUR = 24, 32
"""Edges with so many entries for each node of their diagram promise a small answer, and get so many times the work."""
_LEAD = 6
"""An attempt that has come to the last step is likely to win, and gets so many times the work."""
_INTEGER_BYTES = 48
_CHUNK_BYTES = 1 << 22


def count(factor: Factor, search_work: float, memory: int, run: Run) -> Counter[int] | None:
    """The number of answers of each size, or None if a search of so much work looks better or the time runs out.

    Unless the factor has a bound on size, sizes are not told apart: all count as 0.
    """
    graph = factor.graph
    try:
        diagram, order = _race(graph, search_work, memory, run)
        diagram, twins = _holding(diagram, np.flatnonzero(np.isin(order, graph.required))), factor.twins[order]
        total = _sum_of_paths(diagram, twins.tolist(), int(np.log2(twins + 1).sum()) + 2, memory, run)
        if graph.room is None or not total:
            return +Counter({0: total})
        # A polynomial in the size is one integer, with a digit for each coefficient. None of them exceeds the total.
        digit, sizes = total.bit_length() // 8 + 1, range(graph.room + 1)
        monomials = [count << 8 * digit for count in twins.tolist()]
        polynomial = _sum_of_paths(diagram, monomials, 8 * digit * len(sizes), memory, run)
    except GivenUp:
        return None
    digits = polynomial.to_bytes(digit * len(sizes), "little")
    return +Counter({size: int.from_bytes(digits[size * digit : (size + 1) * digit], "little") for size in sizes})


def _race(graph: Hypergraph, search_work: float, memory: int, run: Run) -> tuple[Diagram, np.ndarray]:
    """The first diagram to be finished, and its order. The attempt that has been charged the least goes on."""
    start = _START_WORK + _ENTRY_WORK * len(graph.edges.items)
    left = search_work / _SHARE if search_work > 8 * start else 0
    share = memory // len(ORDERS)
    charged = {_attempt(graph, order, start, share, k == 0): start * k / 4 for k, order in enumerate(ORDERS)}
    while charged and left > 0 and not run.out_of_time():
        attempt = min(charged, key=charged.__getitem__)
        try:
            work = next(attempt)
            charged[attempt], left = charged[attempt] + work, left - work
        except GivenUp:
            del charged[attempt]
        except StopIteration as finished:
            return finished.value
    raise GivenUp


def _attempt(
    graph: Hypergraph, order_of: Callable[[Hypergraph], np.ndarray], start: int, memory: int, first: bool
) -> Generator[float, None, tuple[Diagram, np.ndarray]]:
    """Yields the work that it is to be charged. The first pays for its start only if the edges show no structure."""
    if not first:
        yield start
    order, few, nodes = order_of(graph), len(graph.edges.items) // _STRUCTURED, 0

    def for_edges(added: int) -> float:
        nonlocal nodes
        nodes += added
        return 0 if nodes <= few else _STEP_WORK * added + start * (first and nodes - added <= few)

    edges = yield from _charged(dual.of_edges(graph.edges, order, memory), for_edges)
    price = _STEP_WORK / (_FAVOUR if len(edges.nodes) <= few else 1)
    hitting = yield from _charged(dual.hitting_sets(edges, memory), lambda steps: price * steps)
    return (yield from _charged(dual.minimal_sets(hitting, memory), lambda steps: price * steps / _LEAD)), order


def _charged(building: Building, work_of: Callable[[int], float]) -> Generator[float, None, Diagram]:
    try:
        while True:
            yield work_of(next(building))
    except StopIteration as finished:
        return finished.value


def _holding(diagram: Diagram, required: np.ndarray) -> Diagram:
    """Only the sets that hold the vertices at the required levels: no arc may skip one, or leave one by `low`."""
    nodes, levels = diagram.nodes, diagram.nodes["level"]
    above = np.searchsorted(required, np.arange(diagram.levels + 2))
    for side, first_skipped in ("low", levels), ("high", levels + 1):
        nodes[side][above[levels[nodes[side]]] > above[first_skipped]] = NO
    return diagram._replace(root=NO) if above[levels[diagram.root]] else diagram


def _sum_of_paths(diagram: Diagram, weights: list[int], bits: int, memory: int, run: Run) -> int:
    """The low bits of the sum, over all sets, of the product of their levels' weights.

    The ways to reach each node are passed down to its children, a level at a time, and then dropped.
    """
    inner, mask, each = diagram.reachable(), (1 << bits) - 1, _INTEGER_BYTES + bits // 7
    inner = inner[np.argsort(diagram.nodes["level"][inner], kind="stable")]
    levels, lows, highs = (diagram.nodes[field][inner] for field in ("level", "low", "high"))
    if 4 * diagram.nodes.nbytes + each * _most_waiting(diagram, inner) > memory:
        raise GivenUp
    ways = np.zeros(len(diagram.nodes), object)
    ways[diagram.root] = 1
    cuts = {*np.flatnonzero(np.diff(levels, prepend=-1)).tolist(), *range(0, len(inner), _CHUNK_BYTES // each + 1)}
    for start, stop in pairwise([*sorted(cuts), len(inner)]):
        if run.out_of_time():
            raise GivenUp
        passed = ways[inner[start:stop]]
        np.add.at(ways, lows[start:stop], passed)
        np.add.at(ways, highs[start:stop], passed * weights[levels[start]] & mask)
        ways[inner[start:stop]] = 0
    return int(ways[YES])


def _most_waiting(diagram: Diagram, inner: np.ndarray) -> int:
    """The most nodes that have a parent above some level, and are not above it themselves."""
    nodes = diagram.nodes[inner]
    reached_at = diagram.nodes["level"].copy()
    for side in "low", "high":
        np.minimum.at(reached_at, nodes[side], nodes["level"])
    come, go = (np.bincount(at, minlength=diagram.levels + 1) for at in (reached_at[inner], nodes["level"] + 1))
    return int(np.cumsum(come - go).max())
