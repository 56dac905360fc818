"""Refusing a listing that would fill the disk, before its first row."""

import math

import numpy as np

from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError
from basketry.core.model.run import Run
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.search import LONGEST_WALK, forecast
from basketry.transversals.tree import Tree

ITEMS_PER_ROW = 20
"""For `--max-rows`, a longer set counts as several rows."""

_MARGINS = {8: 1000, 32: 125, 128: 32, 512: 8, 2048: 2}
"""For a walk of each width, the factor by which it may be off. In a skewed tree a narrow one falls far short."""


def check_listing(engine: Engine, graph: Hypergraph, tree: Tree, max_rows: int, run: Run) -> None:
    if run.limit is None and run.deadline is None and _too_long(graph, tree, max_rows, engine):
        raise InputError(
            f"the listing is estimated at more than {max_rows:,} rows (or {ITEMS_PER_ROW} times as many items): "
            "use --count, --sample, --cheapest, --max-size or --limit, or raise --max-rows"
        )


def check_chosen(graph: Hypergraph, wanted: int, max_rows: int) -> None:
    """Asking for more samples or cheapest sets than a listing may have is allowed only if there are few in all."""
    longest = len(graph.forced) + min(graph.width, graph.edges.size)
    too_many = wanted * max(longest / ITEMS_PER_ROW, 1) > max_rows
    if graph.width and too_many and _too_long(graph, Tree.of(graph), max_rows):
        raise InputError(f"{wanted:,} sets would pass --max-rows {max_rows:,}: ask for fewer, or raise it")


def _too_long(graph: Hypergraph, tree: Tree, limit: int, engine: Engine | None = None) -> bool:
    """Random walks widen until they are clearly on one side of the limit. If they never are, an engine counts."""
    lengths = np.maximum((np.arange(tree.height) + len(graph.forced)) / ITEMS_PER_ROW, 1)
    longest = min(tree.height - 1, tree.room)
    # No answer holds another, so Sperner's theorem bounds their number.
    if graph.width <= 64 and math.comb(graph.width, min(longest, graph.width // 2)) * lengths[longest] <= limit:
        return False
    estimates = []
    for width, margin in _MARGINS.items():
        search = forecast(tree, width, lambda walk: walk.answers @ lengths, limit / 1000, limit * 1000, Run())
        estimates.append(rows := search.walk.answers @ lengths)
        if search.done and not search.walk.floor.any():  # It saw the whole tree.
            return rows > limit
        if len(estimates) > 1 and min(estimates[-2:]) > limit * max(margin / 8, 2):
            return True
        if max(estimates[-2:]) * margin <= limit and (rows or not search.done):
            return False
        if search.work >= LONGEST_WALK and len(estimates) > 1:
            return max(estimates[-2:]) > limit
    if engine is None or not (rows and search.done):
        return rows > limit
    from basketry.transversals.counting import count

    return count(engine, graph, Run()) * (rows / search.walk.answers.sum()) > limit
