"""Good sets, fast: the greedy one, and a local search that swaps vertices while it stays under the limit.

Where every edge must be hit, an edge gains a penalty for each step that it stays unhit, which drives the search out of
local minima (row weighting, as in Gao, Weise and Li's RWLS). Where some may be missed, an edge's penalty is its weight.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import bare, kernel, mix, step, u
from basketry.transversals.cheapest.cover import NO_LIMIT, Cover, Pool
from basketry.transversals.hypergraph import NO_ITEMS, unhit

_SIZE, _COST, _UNHIT, _MISSED, _CLOCK, _COIN, _SHIFT, _WORK = range(8)
"""The places in `_State.registers`. `_UNHIT` counts edges, and `_MISSED` is their weight."""
_PAUSE = 4_000_000
_SAMPLED_EDGES = 24
_CALL_WORK = 20_000


class _State(NamedTuple):
    registers: np.ndarray
    members: np.ndarray
    member_places: np.ndarray
    """Where each member stands in `members`."""
    leaders: np.ndarray
    """The least useful of each block of `1 << _SHIFT` members, or -1 if the block has changed since it was found."""
    scores: np.ndarray
    """The penalties of the edges that a member alone hits, or that another vertex would be the first to hit."""
    cheapness: np.ndarray
    moved: np.ndarray
    """When each vertex last came or went."""
    unhit: np.ndarray
    unhit_places: np.ndarray
    hits: np.ndarray
    owners: np.ndarray
    """The XOR of each edge's members, which is the member if it has one."""
    penalties: np.ndarray


def greedy(cover: Cover) -> np.ndarray | None:
    """An answer made by adding the vertex that hits the most for its price, if that leads to one."""
    rest = _beside_required(cover)
    if rest is None:
        return None
    state = _start(rest, NO_ITEMS)
    _greedy(rest, state)
    chosen = np.concatenate([cover.required, _irreducible(rest, state)])
    return chosen if len(chosen) <= cover.room else None


def trimmed(cover: Cover, vertices: np.ndarray) -> np.ndarray | None:
    """The vertices without those that they can spare, or None if they miss too much."""
    state = _start(cover, vertices)
    return _irreducible(cover, state) if state.registers[_MISSED] <= cover.slack else None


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
        state, idle = _start(rest, start, seed), 0
        while idle < patience and pool.floor < (limit := pool.limit if filling else limit):
            state.registers[_WORK] = work = min(_PAUSE, patience)
            found = _search(rest, state, limit - paid)
            idle += work - int(state.registers[_WORK]) + _CALL_WORK
            if found:
                limit = paid + int(state.registers[_COST])
                if pool.add(np.concatenate([cover.required, state.members[: state.registers[_SIZE]]])):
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


def _start(cover: Cover, vertices: np.ndarray, seed: int = 0) -> _State:
    edges, width = cover.edges, cover.width
    registers = np.zeros(_WORK + 1, np.int64)
    registers[[_UNHIT, _MISSED, _CLOCK, _COIN]] = edges.size, edges.weights.sum(), 16, (seed % 2**22) << 40
    registers[_SHIFT] = shift = max(min(width, edges.size).bit_length() // 2 - 2, 3)
    state = _State(
        registers=registers,
        members=np.empty(width, np.int32),
        member_places=np.empty(width, np.int32),
        leaders=np.full((width >> shift) + 1, -1, np.int32),
        scores=edges.item_counts(width, weighted=cover.slack > 0),
        cheapness=1 / np.maximum(cover.prices, 1 / NO_LIMIT),
        moved=np.zeros(width, np.int64),
        unhit=np.arange(edges.size, dtype=np.int32),
        unhit_places=np.arange(edges.size, dtype=np.int32),
        hits=np.zeros(edges.size, np.int32),
        owners=np.zeros(edges.size, np.int32),
        penalties=edges.weights if cover.slack else np.ones(edges.size, np.int64),
    )
    _add_all(cover, state, vertices.astype(np.int32))
    return state


def _irreducible(cover: Cover, state: _State) -> np.ndarray:
    _trim(cover, state)
    return state.members[: state.registers[_SIZE]]


@kernel
def _greedy(cover: Cover, state: _State) -> None:
    """Scores only fall, so a vertex whose place in the heap is up to date is the best."""
    heap = [(-state.scores[v] * state.cheapness[v], v) for v in range(len(state.scores))]
    heapq.heapify(heap)
    while state.registers[_MISSED] > cover.slack:
        before, vertex = heapq.heappop(heap)
        now = -state.scores[vertex] * state.cheapness[vertex]
        if now == before:
            _add(cover, state, vertex)
        else:
            heapq.heappush(heap, (now, vertex))


@bare
def _add_all(cover: Cover, state: _State, vertices: np.ndarray) -> None:
    for vertex in vertices:
        _add(cover, state, np.int64(vertex))


@bare
def _trim(cover: Cover, state: _State) -> None:
    for place in range(state.registers[_SIZE] - 1, -1, -1):
        if state.scores[state.members[place]] <= cover.slack - state.registers[_MISSED]:
            _remove(cover, state, np.int64(state.members[place]))


@bare
def _search(cover: Cover, state: _State, limit: int) -> bool:
    """Whether the members have become an answer below the limit before the work ran out."""
    registers = state.registers
    while registers[_WORK] > 0:
        registers[_CLOCK] += 1
        if registers[_MISSED] > cover.slack:
            _add(cover, state, _most_useful(cover, state))
            if registers[_MISSED] <= cover.slack:
                _trim(cover, state)
                if registers[_COST] < limit and registers[_SIZE] <= cover.room:
                    return True
        elif registers[_SIZE] == 0:
            registers[_WORK] = 0
        while registers[_SIZE] and (
            registers[_COST] >= limit or registers[_SIZE] > cover.room or registers[_MISSED] <= cover.slack
        ):
            vertex = _least_useful(state)
            _remove(cover, state, vertex)
            if registers[_MISSED] <= cover.slack and registers[_COST] < limit and registers[_SIZE] <= cover.room:
                _trim(cover, state)
                return True
        for place in range(0 if cover.slack else registers[_UNHIT]):
            state.penalties[u(state.unhit[place])] += 1
            _credit(cover, state, state.unhit[place], 1)
    return False


@step
def _most_useful(cover: Cover, state: _State) -> int:
    """The best vertex of some random unhit edges, passing over those that have only just gone."""
    registers, edges = state.registers, cover.edges
    best, most, recent = -1, -2.0, registers[_CLOCK] - 1 - _draw(state, 3)
    lacking = registers[_MISSED] - cover.slack if cover.slack else NO_LIMIT
    tries = _SAMPLED_EDGES if cover.slack else 1
    while tries > 0 or best < 0:
        edge, tries = state.unhit[u(_draw(state, registers[_UNHIT]))], tries - 1
        registers[_WORK] -= 8 + edges.offsets[edge + 1] - edges.offsets[edge]
        for p in range(edges.offsets[edge], edges.offsets[edge + 1]):
            vertex = edges.items[u(p)]
            gain = min(state.scores[u(vertex)], lacking) * state.cheapness[u(vertex)]
            gain = -1.0 if state.moved[u(vertex)] >= recent else gain
            if gain > most or (gain == most and state.moved[u(vertex)] < state.moved[u(best)]):
                best, most = vertex, gain
    return best


@step
def _least_useful(state: _State) -> int:
    """The member that loses the least for its price, and has not only just come."""
    registers, shift = state.registers, state.registers[_SHIFT]
    best, least, recent = -1, np.inf, registers[_CLOCK] - _draw(state, 2)
    for block in range(((registers[_SIZE] - 1) >> shift) + 1):
        if state.leaders[block] < 0:
            first, last = block << shift, min((block + 1) << shift, registers[_SIZE])
            leader, lowest, settled = -1, np.inf, True
            for place in range(first, last):
                vertex = state.members[u(place)]
                settled &= state.moved[u(vertex)] < recent
                loss = _loss(state, vertex, recent)
                if _goes_before(state, vertex, loss, leader, lowest):
                    leader, lowest = vertex, loss
            state.leaders[block] = leader if settled else -1
            registers[_WORK] -= last - first
        else:
            leader = state.leaders[block]
            lowest = _loss(state, leader, recent)
        registers[_WORK] -= 1
        if _goes_before(state, leader, lowest, best, least):
            best, least = leader, lowest
    return best


@step
def _loss(state: _State, vertex: int, recent: int) -> float:
    return np.inf if state.moved[u(vertex)] >= recent else state.scores[u(vertex)] * state.cheapness[u(vertex)]


@step
def _goes_before(state: _State, vertex: int, loss: float, rival: int, least: float) -> bool:
    return rival < 0 or loss < least or (loss == least and state.moved[u(vertex)] < state.moved[u(rival)])


@step
def _unsettle(state: _State, place: int) -> None:
    state.leaders[u(place >> state.registers[_SHIFT])] = -1


@bare
def _add(cover: Cover, state: _State, vertex: int) -> None:
    registers, stars, score = state.registers, cover.stars, state.scores[vertex]
    state.members[registers[_SIZE]], state.member_places[vertex] = vertex, registers[_SIZE]
    _unsettle(state, registers[_SIZE])
    registers[_SIZE] += 1
    registers[_COST] += cover.prices[vertex]
    registers[_WORK] -= 2 * (stars.offsets[vertex + 1] - stars.offsets[vertex])
    for p in range(stars.offsets[vertex], stars.offsets[vertex + 1]):
        edge = u(stars.items[u(p)])
        if state.hits[edge] == 0:
            registers[_UNHIT] -= 1
            registers[_MISSED] -= cover.edges.weights[edge]
            _fill_gap(state.unhit, state.unhit_places, state.unhit_places[edge], registers[_UNHIT])
            _credit(cover, state, stars.items[u(p)], -state.penalties[edge])
        elif state.hits[edge] == 1:
            state.scores[u(state.owners[edge])] -= state.penalties[edge]
            _unsettle(state, state.member_places[u(state.owners[edge])])
        state.hits[edge] += 1
        state.owners[edge] ^= vertex
    state.scores[vertex], state.moved[vertex] = score, registers[_CLOCK]


@bare
def _remove(cover: Cover, state: _State, vertex: int) -> None:
    registers, stars, score = state.registers, cover.stars, state.scores[vertex]
    registers[_SIZE] -= 1
    registers[_COST] -= cover.prices[vertex]
    registers[_WORK] -= 2 * (stars.offsets[vertex + 1] - stars.offsets[vertex])
    _unsettle(state, state.member_places[vertex])
    _unsettle(state, registers[_SIZE])
    _fill_gap(state.members, state.member_places, state.member_places[vertex], registers[_SIZE])
    for p in range(stars.offsets[vertex], stars.offsets[vertex + 1]):
        edge = u(stars.items[u(p)])
        state.hits[edge] -= 1
        state.owners[edge] ^= vertex
        if state.hits[edge] == 0:
            state.unhit[registers[_UNHIT]], state.unhit_places[edge] = edge, registers[_UNHIT]
            registers[_UNHIT] += 1
            registers[_MISSED] += cover.edges.weights[edge]
            _credit(cover, state, stars.items[u(p)], state.penalties[edge])
        elif state.hits[edge] == 1:
            state.scores[u(state.owners[edge])] += state.penalties[edge]
            _unsettle(state, state.member_places[u(state.owners[edge])])
    state.scores[vertex], state.moved[vertex] = score, registers[_CLOCK]


@step
def _credit(cover: Cover, state: _State, edge: int, penalty: int) -> None:
    first, last = cover.edges.offsets[u(edge)], cover.edges.offsets[u(edge + 1)]
    state.registers[_WORK] -= 4 + last - first
    for p in range(first, last):
        state.scores[u(cover.edges.items[u(p)])] += penalty


@step
def _fill_gap(listed: np.ndarray, places: np.ndarray, gap: int, last: int) -> None:
    listed[u(gap)] = listed[u(last)]
    places[u(listed[u(last)])] = gap


@step
def _draw(state: _State, count: int) -> int:
    """A random number below a count of 32 bits."""
    state.registers[_COIN] += 1
    return np.int64((mix(np.uint64(state.registers[_COIN])) >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))
