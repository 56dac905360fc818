"""Answers, and the nodes whose sets are all judged at once, without a walk.

These are for kind `all` with no constraint but the sizes. Most of its nodes have few candidates, or one row.
"""

import numpy as np

from basketry.core.model.rows import Rows
from basketry.core.native.jit import lowest_bit, popcount, step, u
from basketry.core.native.vectors import VECTOR_WORDS, choose, load, splat, store, total
from basketry.itemsets.utility.kernel.state import TABLED, Workspace

_BASE, _WEIGHT = TABLED, TABLED + 1
"""A cell is one vector: each candidate's value, and then these."""
_COUNTED_UP_TO = 32


@step
def emit(space: Workspace, size: int, count: int, value: int, out: Rows, values: np.ndarray) -> None:
    state = space.state[0]
    if not state.counting:
        start = out.offsets[u(state.found)]
        for k in range(size):
            out.items[u(start + k)] = space.chosen[u(k)]
        out.offsets[u(state.found + 1)], out.weights[u(state.found)], values[u(state.found)] = (
            start + size,
            count,
            value,
        )
    state.found += 1


@step
def listed_at_once(ranks: np.ndarray, space: Workspace, out: Rows, values: np.ndarray) -> bool:
    """Emit the node's descendants from a table of its candidates' subsets, if they are few and `out` has room."""
    state, visit, cells = space.state[0], space.visit[0], space.cells
    if visit.candidates > TABLED or state.in_order:
        return False
    subsets, listed = 1 << visit.candidates, 0 if state.counting else state.found
    if listed + subsets > len(values) or out.offsets[u(listed)] + subsets * (visit.size + TABLED) > len(out.items):
        return False
    _tabulate(space, subsets)
    for subset in range(1, subsets):
        cell, size = VECTOR_WORDS * subset, visit.size + popcount(subset)
        value, count = total(choose(subset | 1 << _BASE, load(cells, cell), splat(0))), cells[u(cell + _WEIGHT)]
        if value >= state.floor and count >= state.min_count and state.min_size <= size <= state.max_size:
            left = subset
            for k in range(visit.size, size):
                space.chosen[u(k)] = ranks[u(space.columns.candidates[u(lowest_bit(left))])]
                left &= left - 1
            emit(space, size, count, value, out, values)
    state.work += 16 * (subsets + visit.height)
    return True


@step
def _tabulate(space: Workspace, subsets: int) -> None:
    """Each draft goes to the cell of its candidates, and then each cell gains those of its supersets."""
    visit, cells, places, scratch = space.visit[0], space.cells, space.columns.places, space.scratch
    for k in range(visit.candidates):
        places[u(space.columns.candidates[u(k)])] = k
    for subset in range(subsets):
        store(cells, VECTOR_WORDS * subset, splat(0))
    for k in range(visit.height):
        draft, cell = space.drafts[u(k)], 0
        for at in range(draft.start, draft.stop):
            cell += VECTOR_WORDS << places[u(scratch.items[u(at)])]
        for at in range(draft.start, draft.stop):
            cells[u(cell + places[u(scratch.items[u(at)])])] += scratch.values[u(at)]
        cells[u(cell + _BASE)] += draft.base
        cells[u(cell + _WEIGHT)] += draft.weight
    for k in range(visit.candidates):
        for half in range(subsets // 2):
            cell = VECTOR_WORDS * (half + (half >> k << k))  # A 0 is put in at bit `k`.
            store(cells, cell, load(cells, cell) + load(cells, cell + (VECTOR_WORDS << k)))


@step
def counted_at_once(space: Workspace) -> bool:
    """If merging left one row, every set of its candidates may be an answer."""
    state, visit, draft = space.state[0], space.visit[0], space.drafts[0]
    if not state.counting or visit.height > 1:
        return False
    least = draft.base
    for at in range(draft.start, draft.stop):
        least += min(space.scratch.values[u(at)], 0)
    if least < state.floor:
        return False
    size, state.fewest, state.most = visit.candidates, max(state.min_size - visit.size, 1), state.max_size - visit.size
    if size > _COUNTED_UP_TO:
        state.uncounted = size
        return True
    ways = 1
    for taken in range(1, min(state.most, size) + 1):
        ways = ways * (size - taken + 1) // taken
        state.found += ways * (taken >= state.fewest)
    return True
