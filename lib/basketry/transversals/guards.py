"""Refusing, within moments, work that would never end or would fill the disk."""

import math
import statistics
from collections.abc import Callable

import numpy as np

from basketry.core.model.errors import InputError
from basketry.core.model.run import Run
from basketry.transversals.hypergraph import Hypergraph
from basketry.transversals.search import PAUSE, Mmcs, Tree

ITEMS_PER_ROW = 20
"""For `--max-rows`, a longer set counts as several rows."""
MAX_NODES = 10**13
"""A count that must visit more would take a core over a week."""

_NARROWEST, _WIDEST = 8, 128
_WALKS = 5
_WALK_WORK = 200 * PAUSE


def check_listing(graph: Hypergraph, tree: Tree, max_rows: int, run: Run) -> None:
    if run.limit is not None or run.deadline is not None:
        return
    longest = min(tree.height, tree.room)
    if graph.width <= 64 and _rows_at_most(graph.width, longest, len(graph.forced)) <= max_rows:
        return
    lengths = np.maximum((np.arange(tree.height) + len(graph.forced)) / ITEMS_PER_ROW, 1)
    if _exceeds(tree, lambda search: search.walk.answers @ lengths, max_rows):
        raise InputError(
            f"the listing is estimated at more than {max_rows:,} rows (or {ITEMS_PER_ROW} times as many items): "
            "use --count, --sample, --cheapest, --max-size or --limit, or raise --max-rows"
        )


def check_chosen(graph: Hypergraph, wanted: int, max_rows: int) -> None:
    """Asking for more samples or cheapest sets than a listing may have is allowed only if there are few in all."""
    longest = len(graph.forced) + min(graph.width, graph.edges.size)
    if graph.width and wanted * max(longest / ITEMS_PER_ROW, 1) > max_rows:
        try:
            check_listing(graph, Tree.of(graph), max_rows, Run())
        except InputError:
            raise InputError(
                f"{wanted:,} sets would pass --max-rows {max_rows:,}: ask for fewer, or raise it"
            ) from None


def check_count(tree: Tree, run: Run) -> None:
    in_doubt = len(tree.costs) > math.log2(MAX_NODES) and run.deadline is None
    if in_doubt and _exceeds(tree, lambda search: search.walk.nodes.sum(), MAX_NODES):
        raise InputError(
            f"an exact count is estimated to need more than {MAX_NODES:.0e} steps: "
            "add --estimate, or --timeout for a lower bound"
        )


def _rows_at_most(width: int, longest: int, forced: int) -> float:
    """No answer holds another, so Sperner's theorem bounds their number."""
    return math.comb(width, min(longest, width // 2)) * max((longest + forced) / ITEMS_PER_ROW, 1)


def _exceeds(tree: Tree, measure: Callable[[Mmcs], float], limit: float) -> bool:
    """Whether a few walks find a sum above the limit. One that finds it far below settles it.

    A narrow walk mostly falls short, in a skewed tree by hundreds of times. So they widen, and the last three decide.
    """
    sums, width = list[float](), _NARROWEST
    for seed in range(_WALKS):
        search, reached = Mmcs(tree).thin(width, np.zeros(tree.height), seed << 40), math.inf
        for _ in search.pauses(work=_WALK_WORK):
            if measure(search) > 1000 * limit:
                break
            # Once a walk of a huge tree has reached an answer, its sum soars. A long thin tree need not be walked out.
            if search.walk.found.any():
                reached = min(reached, search.work)
            patience = 2 * PAUSE + (8 if search.walk.floor.any() else 1) * reached
            if search.work > patience and measure(search) < limit / 1000:
                return False
        sums.append(measure(search))
        if search.done and (sums[-1] < limit / 1000 * width / _NARROWEST or not search.walk.floor.any()):
            return sums[-1] > limit
        if min(sums) > 1000 * limit and seed:
            return True
        if search.done and 16 * search.work < _WALK_WORK:
            width = min(4 * width, _WIDEST)
    return statistics.median(sums[-3:]) > limit
