"""Every minimal transversal, as a stream of sorted rows."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from basketry.core.model.engine import Chunks, Engine, Split, in_order
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, u
from basketry.transversals.guards import check_listing
from basketry.transversals.hypergraph import NO_ITEMS, Hypergraph, empty_sets, in_chunks, simplified
from basketry.transversals.search import Found, Mmcs
from basketry.transversals.tree import Node, Tree

_FEWEST_CELLS, _MOST_CELLS = 1 << 16, 1 << 20
_CELL_BYTES = 128
"""An item is held in several chunks of each worker on its way out, as a code, a label and text."""


def minimal_transversals(edges: Rows, run: Run, max_size: int | None = None) -> Iterator[Rows]:
    """The minimal transversals of some rows, over the same items, found in this thread. No rows have the empty set."""
    codes = np.argsort(-np.bincount(edges.items), kind="stable").astype(np.int32)
    graph = simplified(edges.recode(np.argsort(codes)), codes, run, canonical=run.in_order)
    graph = graph.constrained(NO_ITEMS, max_size)
    if graph.width == 0:
        return iter(_forced_alone(graph))
    tree = Tree.of(graph)
    return in_order(partial(_list, graph, tree, _MOST_CELLS), [tree.root], run)


def answers(engine: Engine, graph: Hypergraph, run: Run, max_rows: int | None = None) -> Chunks[Rows]:
    """A hypergraph's answers as rows of codes. With a limit they come in one order, if it is canonical."""
    if graph.width == 0:
        return engine.of(_forced_alone(graph))
    tree = Tree.of(graph).within(engine, in_order=run.in_order)
    if max_rows is not None:
        check_listing(engine, graph, tree, max_rows, run)
    return engine.search(partial(_list, graph._replace(edges=empty_sets(0)), tree, _cells(engine)), [tree.root], run)


def _forced_alone(graph: Hypergraph) -> list[Rows]:
    """The answers of a hypergraph without vertices."""
    return [] if graph.impossible else [graph.coded(empty_sets(1))]


def stream(engine: Engine, graph: Hypergraph, sets: Rows) -> Chunks[Rows]:
    """Sets of vertices as rows of codes, in order. The forced items, which may be most, are added a chunk at a time."""
    return engine.of(in_chunks(sets, _rows_per_chunk(graph, sets, _cells(engine)))).each(graph.coded)


def _cells(engine: Engine) -> int:
    """The items that a chunk may hold."""
    return min(max(engine.memory // _CELL_BYTES, _FEWEST_CELLS), _MOST_CELLS)


def _rows_per_chunk(graph: Hypergraph, sets: Rows, cells: int) -> int:
    return max(cells // (int(sets.lengths().max(initial=0)) + len(graph.forced) + 1), 1)


def expand(graph: Hypergraph, found: Found, cells: int = _MOST_CELLS) -> Iterator[Rows]:
    """The answers as rows of codes, in chunks of bounded size."""
    if not found.stems.size:
        return
    records = np.repeat(np.arange(found.stems.size), found.tips.lengths())
    size = _rows_per_chunk(graph, found.stems, cells)
    for start in range(0, len(records), size):
        own = records[start : start + size]
        stems = graph.coded(found.stems.slice(own[0], own[-1] + 1))
        yield joined(stems, own - own[0], graph.codes[found.tips.items[start : start + size]])


def joined(stems: Rows, which: np.ndarray, tips: np.ndarray) -> Rows:
    """Row `r` is stem `which[r]` with `tips[r]` added, in its place if the stem is sorted."""
    offsets = offsets_of(stems.lengths()[which] + 1)
    rows = Rows.of(offsets, np.empty(offsets[-1], np.int32))
    _insert(stems, which, tips, rows.items)
    return rows


def _list(
    graph: Hypergraph, tree: Tree, cells: int, node: Node, should_split: Callable[[], bool]
) -> Iterator[Rows | Split | None]:
    search = Mmcs(tree, node, collects=True)
    for event in search.pauses(should_split):
        if event is None:
            yield from expand(graph, search.found(), cells)
        yield event


@bare
def _insert(stems: Rows, which: np.ndarray, tips: np.ndarray, out: np.ndarray) -> None:
    at = 0
    for r in range(len(which)):
        carried = tips[r]
        for p in range(stems.offsets[u(which[r])], stems.offsets[u(which[r] + 1)]):
            item = stems.items[u(p)]
            out[u(at)], carried = min(item, carried), max(item, carried)
            at += 1
        out[u(at)] = carried
        at += 1
