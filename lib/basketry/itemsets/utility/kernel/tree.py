"""The walk, depth first. Each child adds one of its parent's candidates, and has the later ones for its own."""

import numpy as np

from basketry.core.mining.constraints.kernel import can_hold, can_satisfy, satisfies
from basketry.core.model.rows import Rows
from basketry.core.native.jit import bare, step, u
from basketry.itemsets.utility.kernel.sifting import (
    absorb_perfect,
    choose_candidates,
    choose_witnesses,
    forget,
    narrow,
    survey,
)
from basketry.itemsets.utility.kernel.state import Demands, Frame, Table, Workspace
from basketry.itemsets.utility.kernel.subsets import counted_at_once, emit, listed_at_once
from basketry.itemsets.utility.kernel.tables import build, merge, sort_candidates

FINISHED, PAUSED, FULL, CRAMPED = range(4)


@bare
def advance(root: Table, demands: Demands, space: Workspace, out: Rows, values: np.ndarray, budget: int) -> int:
    """Visit nodes until the budget is spent or `out` is full. After CRAMPED, enlarge the arrays as `needs` says."""
    state = space.state[0]
    state.work = 0
    while True:
        frame, listed = space.frames[u(state.depth)], 0 if state.counting else state.found
        if (frame.stop - frame.next) * frame.step <= 0:
            if not state.depth:
                return FINISHED
            state.depth -= 1
            continue
        if state.work > budget:
            return PAUSED
        if state.uncounted or listed == len(values) or out.offsets[u(listed)] + len(space.chosen) > len(out.items):
            return FULL
        source = space.path if state.depth else root
        if source.bounds[u(frame.first + frame.next)] >= state.floor:
            fitted = _visit(source, frame, demands, space, out, values)
            forget(space)
            if not fitted:
                return CRAMPED
        frame.next += frame.step


@step
def _visit(source: Table, parent: Frame, demands: Demands, space: Workspace, out: Rows, values: np.ndarray) -> bool:
    """Emit the parent's next child if it is an answer, and go down to it. False, with neither done, if cramped."""
    state, visit, ranks = space.state[0], space.visit[0], source.ranks[parent.first :]
    visit.touched, visit.size, visit.closed = 0, parent.size + 1, True
    space.chosen[u(parent.size)] = ranks[u(parent.next)]
    state.work += 50
    if not can_hold(demands.constraints, space.chosen, parent.size, ranks[u(parent.next)]):
        return True
    survey(source, parent.first, parent.next, space)
    if visit.count < state.min_count:
        return True
    lowered = choose_candidates(ranks, demands, space)
    if state.closed:
        absorb_perfect(ranks, demands, space)
    if visit.size > state.max_size:
        return True
    if visit.candidates:
        if visit.volume >= len(space.scratch.items):
            space.needs[0].drafted = visit.volume + 1
            return False
        narrow(source, space, lowered)
    missing = _missing(demands, space)
    wanted = visit.value >= state.floor and visit.size >= state.min_size and not missing
    wanted = wanted and satisfies(demands.constraints, space.chosen, visit.size)
    fertile = _is_fertile(ranks, demands, space, missing)
    if state.closed and (wanted or fertile) and not choose_witnesses(source, ranks, demands, space):
        return True
    plain = not (state.closed or missing or len(demands.constraints.bounds) or len(demands.spans))
    if fertile and not (plain and listed_at_once(ranks, space, out, values)):
        merge(source, space)
        if not (plain and counted_at_once(space)) and not _descend(ranks, parent, demands, space, missing):
            return False
    if wanted and visit.closed:
        emit(space, visit.size, visit.count, visit.value, out, values)
    return True


@step
def _missing(demands: Demands, space: Workspace) -> int:
    """How many required items the node lacks."""
    missing = space.state[0].required
    for k in range(space.visit[0].size if missing else 0):
        missing -= demands.required[u(space.chosen[u(k)])]
    return int(missing)


@step
def _is_fertile(ranks: np.ndarray, demands: Demands, space: Workspace, missing: int) -> bool:
    """False only if no answer is the node with some of its candidates."""
    state, visit, columns = space.state[0], space.visit[0], space.columns
    fewest, most = max(state.min_size - visit.size, missing, 1), state.max_size - visit.size
    if fewest > min(most, visit.candidates):
        return False
    if not missing and not len(demands.constraints.bounds):
        return True
    offered = space.chosen[visit.size : visit.size + visit.candidates]
    for k in range(visit.candidates):
        offered[k] = ranks[u(columns.candidates[k])]
        missing -= demands.required[u(offered[k])]
    return not missing and can_satisfy(demands.constraints, space.chosen, visit.size, offered, fewest, most)


@step
def _descend(ranks: np.ndarray, parent: Frame, demands: Demands, space: Workspace, missing: int) -> bool:
    state, visit, needs, path = space.state[0], space.visit[0], space.needs[0], space.path
    width = visit.witnesses + visit.candidates
    needs.rows, needs.columns = parent.rows + visit.height, parent.last + width
    needs.entries = path.rows.offsets[u(parent.rows)] + visit.volume
    if needs.rows > len(path.bases) or needs.columns > len(path.ranks) or needs.entries > len(path.values):
        return False
    sort_candidates(ranks, demands, space)
    build(ranks, parent, space)
    state.depth += 1
    frame = space.frames[u(state.depth)]
    frame.size, frame.first, frame.last, frame.rows = visit.size, parent.last, needs.columns, needs.rows
    lowest, highest = visit.witnesses, visit.witnesses if missing else width - 1
    frame.next, frame.stop = (lowest, highest + 1) if state.step > 0 else (highest, lowest - 1)
    frame.step = state.step
    return True
