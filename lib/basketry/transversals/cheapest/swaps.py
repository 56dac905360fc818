"""Good sets, fast: the greedy one, and a local search that swaps vertices while it stays under the limit.

Where every edge must be hit, an edge gains a penalty for each step that it stays unhit, which drives the search out of
local minima (row weighting, as in Gao, Weise and Li's RWLS). Where some may be missed, an edge's penalty is its weight.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from basketry.core.native.jit import bare, kernel, mix, step, u
from basketry.transversals.cheapest.cover import NO_LIMIT, Cover, Pool, widened
from basketry.transversals.cheapest.selection import (
    CLOCK,
    COIN,
    COST,
    MISSED,
    SHIFT,
    SIZE,
    UNHIT,
    WORK,
    Selection,
    add,
    credit,
    irreducible,
    remove,
    selection_of,
    trim,
)
from basketry.transversals.hypergraph import NO_ITEMS, unhit

_PAUSE = 4_000_000
_SAMPLED_EDGES = 24
_CALL_WORK = 20_000


def greedy(cover: Cover) -> np.ndarray | None:
    """An answer made by adding the vertex that hits the most for its price, if that leads to one."""
    rest = _beside_required(cover)
    if rest is None:
        return None
    state = selection_of(rest, NO_ITEMS)
    _greedy(rest, state)
    chosen = np.concatenate([cover.required, irreducible(rest, state)])
    return chosen if len(chosen) <= cover.room else None


def trimmed(cover: Cover, vertices: np.ndarray) -> np.ndarray | None:
    """The vertices without those that they can spare, or None if they miss too much."""
    state = selection_of(cover, vertices)
    return irreducible(cover, state) if state.registers[MISSED] <= cover.slack else None


def improve(cover: Cover, pool: Pool, patience: int, seed: int) -> Iterator[None]:
    """Search from the cheapest known answer for cheaper ones, and then around the cheapest to fill the pool.

    Each search ends when it has found nothing for `patience` units of work.
    """
    rest, paid = _beside_required(cover), int(cover.prices[cover.required].sum())
    for filling in range(min(pool.wanted, 2) if rest else 0):
        assert rest is not None
        cheapest = pool.sets()[:1]
        limit = int(cover.prices[cheapest[0]].sum()) if cheapest else pool.limit
        start = cheapest[0][rest.stars.lengths()[cheapest[0]] > 0] if cheapest else NO_ITEMS
        state, idle = selection_of(rest, start, seed), 0
        while idle < patience and pool.floor < (limit := pool.limit if filling else limit):
            state.registers[WORK] = work = min(_PAUSE, patience)
            found = _search(rest, state, limit - paid)
            idle += work - int(state.registers[WORK]) + _CALL_WORK
            if found:
                limit = paid + int(state.registers[COST])
                if pool.add(np.concatenate([cover.required, state.members[: state.registers[SIZE]]])):
                    idle = 0
            yield


def _beside_required(cover: Cover) -> Cover | None:
    """What is left once each required vertex has a short edge to itself, unless nothing can answer that."""
    if len(cover.required):
        required, allowed = cover.marks(cover.required), np.ones(cover.width, bool)
        sharers, lengths = cover.edges.sums(required), cover.edges.lengths()
        for vertex in cover.required:
            own = cover.stars.row(vertex)[sharers[cover.stars.row(vertex)] == 1]
            if not len(own):
                return None
            allowed[cover.edges.row(own[lengths[own].argmin()])] = False
        room = cover.room - len(cover.required)
        cover = cover._replace(edges=unhit(required, cover.edges), required=NO_ITEMS, room=room).within(allowed)
    hopeless = cover.edges.weights[cover.edges.lengths() == 0].sum() > cover.slack
    return None if hopeless or cover.room < 0 else cover


@kernel
def _greedy(cover: Cover, state: Selection) -> None:
    """Scores only fall, so a vertex whose place in the heap is up to date is the best."""
    heap = [(-state.scores[v] * state.cheapness[v], v) for v in range(len(state.scores))]
    heapq.heapify(heap)
    while state.registers[MISSED] > cover.slack:
        before, vertex = heapq.heappop(heap)
        now = -state.scores[vertex] * state.cheapness[vertex]
        if now == before:
            add(cover, state, vertex)
        else:
            heapq.heappush(heap, (now, vertex))


@bare
def _search(cover: Cover, state: Selection, limit: int) -> bool:
    """Whether the members have become an answer below the limit before the work ran out."""
    registers = state.registers
    while registers[WORK] > 0:
        registers[CLOCK] += 1
        if registers[MISSED] > cover.slack:
            add(cover, state, _most_useful(cover, state))
            if registers[MISSED] <= cover.slack:
                trim(cover, state)
                if registers[COST] < limit and registers[SIZE] <= cover.room:
                    return True
        elif registers[SIZE] == 0:
            registers[WORK] = 0
        while registers[SIZE] and (
            registers[COST] >= limit or registers[SIZE] > cover.room or registers[MISSED] <= cover.slack
        ):
            vertex = _least_useful(state)
            remove(cover, state, vertex)
            if registers[MISSED] <= cover.slack and registers[COST] < limit and registers[SIZE] <= cover.room:
                trim(cover, state)
                return True
        for place in range(0 if cover.slack else registers[UNHIT]):
            state.penalties[u(state.unhit[place])] += 1
            credit(cover, state, state.unhit[place], 1)
    return False


@step
def _most_useful(cover: Cover, state: Selection) -> int:
    """The best vertex of some random unhit edges, passing over those that have only just gone."""
    registers, edges = state.registers, cover.edges
    best, most, recent = -1, -2.0, registers[CLOCK] - 1 - _draw(state, 3)
    lacking = registers[MISSED] - cover.slack if cover.slack else NO_LIMIT
    tries = _SAMPLED_EDGES if cover.slack else 1
    while tries > 0 or best < 0:
        edge, tries = state.unhit[u(_draw(state, registers[UNHIT]))], tries - 1
        registers[WORK] -= 8 + edges.offsets[edge + 1] - edges.offsets[edge]
        for p in range(edges.offsets[edge], edges.offsets[edge + 1]):
            vertex = edges.items[u(p)]
            gain = min(state.scores[u(vertex)], lacking) * state.cheapness[u(vertex)]
            gain = -1.0 if state.moved[u(vertex)] >= recent else gain
            if gain > most or (gain == most and state.moved[u(vertex)] < state.moved[u(best)]):
                best, most = vertex, gain
    return best


@step
def _least_useful(state: Selection) -> int:
    """The member that loses the least for its price, and has not only just come."""
    registers, shift = state.registers, state.registers[SHIFT]
    best, least, recent = -1, np.inf, registers[CLOCK] - _draw(state, 2)
    for block in range(((registers[SIZE] - 1) >> shift) + 1):
        if state.leaders[block] < 0:
            first, last = block << shift, min((block + 1) << shift, registers[SIZE])
            leader, lowest, settled = -1, np.inf, True
            for place in range(first, last):
                vertex = state.members[u(place)]
                settled &= state.moved[u(vertex)] < recent
                loss = _loss(state, vertex, recent)
                if _goes_before(state, vertex, loss, leader, lowest):
                    leader, lowest = vertex, loss
            state.leaders[block] = leader if settled else -1
            registers[WORK] -= last - first
        else:
            leader = state.leaders[block]
            lowest = _loss(state, leader, recent)
        registers[WORK] -= 1
        if _goes_before(state, leader, lowest, best, least):
            best, least = leader, lowest
    return best


@step
def _loss(state: Selection, vertex: int, recent: int) -> float:
    return np.inf if state.moved[u(vertex)] >= recent else state.scores[u(vertex)] * state.cheapness[u(vertex)]


@step
def _goes_before(state: Selection, vertex: int, loss: float, rival: int, least: float) -> bool:
    return rival < 0 or loss < least or (loss == least and state.moved[u(vertex)] < state.moved[u(rival)])


@step
def _draw(state: Selection, count: int) -> int:
    """A random number below a count of 32 bits."""
    state.registers[COIN] += 1
    return widened((mix(np.uint64(state.registers[COIN])) >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))
