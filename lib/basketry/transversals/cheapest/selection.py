"""A set of vertices that changes one at a time, with what each further change would gain or lose."""

from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import bare, step, u
from basketry.transversals.cheapest.cover import NO_LIMIT, Cover, widened

SIZE, COST, UNHIT, MISSED, CLOCK, COIN, SHIFT, WORK = range(8)
"""The places in `Selection.registers`. `UNHIT` counts edges, and `MISSED` is their weight."""


class Selection(NamedTuple):
    registers: np.ndarray
    members: np.ndarray
    member_places: np.ndarray
    """Where each member stands in `members`."""
    leaders: np.ndarray
    """The least useful of each block of `1 << SHIFT` members, or -1 if the block has changed since it was found."""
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


def selection_of(cover: Cover, vertices: np.ndarray, seed: int = 0) -> Selection:
    edges, width = cover.edges, cover.width
    registers = np.zeros(WORK + 1, np.int64)
    registers[[UNHIT, MISSED, CLOCK, COIN]] = edges.size, edges.weights.sum(), 16, (seed % 2**22) << 40
    registers[SHIFT] = shift = max(min(width, edges.size).bit_length() // 2 - 2, 3)
    state = Selection(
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


def irreducible(cover: Cover, state: Selection) -> np.ndarray:
    trim(cover, state)
    return state.members[: state.registers[SIZE]]


@bare
def _add_all(cover: Cover, state: Selection, vertices: np.ndarray) -> None:
    for vertex in vertices:
        add(cover, state, widened(vertex))


@bare
def trim(cover: Cover, state: Selection) -> None:
    for place in range(state.registers[SIZE] - 1, -1, -1):
        if state.scores[state.members[place]] <= cover.slack - state.registers[MISSED]:
            remove(cover, state, widened(state.members[place]))


@step
def _unsettle(state: Selection, place: int) -> None:
    state.leaders[u(place >> state.registers[SHIFT])] = -1


@bare
def add(cover: Cover, state: Selection, vertex: int) -> None:
    registers, stars, score = state.registers, cover.stars, state.scores[vertex]
    state.members[registers[SIZE]], state.member_places[vertex] = vertex, registers[SIZE]
    _unsettle(state, registers[SIZE])
    registers[SIZE] += 1
    registers[COST] += cover.prices[vertex]
    registers[WORK] -= 2 * (stars.offsets[vertex + 1] - stars.offsets[vertex])
    for p in range(stars.offsets[vertex], stars.offsets[vertex + 1]):
        edge = u(stars.items[u(p)])
        if state.hits[edge] == 0:
            registers[UNHIT] -= 1
            registers[MISSED] -= cover.edges.weights[edge]
            _fill_gap(state.unhit, state.unhit_places, state.unhit_places[edge], registers[UNHIT])
            credit(cover, state, stars.items[u(p)], -state.penalties[edge])
        elif state.hits[edge] == 1:
            state.scores[u(state.owners[edge])] -= state.penalties[edge]
            _unsettle(state, state.member_places[u(state.owners[edge])])
        state.hits[edge] += 1
        state.owners[edge] ^= vertex
    state.scores[vertex], state.moved[vertex] = score, registers[CLOCK]


@bare
def remove(cover: Cover, state: Selection, vertex: int) -> None:
    registers, stars, score = state.registers, cover.stars, state.scores[vertex]
    registers[SIZE] -= 1
    registers[COST] -= cover.prices[vertex]
    registers[WORK] -= 2 * (stars.offsets[vertex + 1] - stars.offsets[vertex])
    _unsettle(state, state.member_places[vertex])
    _unsettle(state, registers[SIZE])
    _fill_gap(state.members, state.member_places, state.member_places[vertex], registers[SIZE])
    for p in range(stars.offsets[vertex], stars.offsets[vertex + 1]):
        edge = u(stars.items[u(p)])
        state.hits[edge] -= 1
        state.owners[edge] ^= vertex
        if state.hits[edge] == 0:
            state.unhit[registers[UNHIT]], state.unhit_places[edge] = edge, registers[UNHIT]
            registers[UNHIT] += 1
            registers[MISSED] += cover.edges.weights[edge]
            credit(cover, state, stars.items[u(p)], state.penalties[edge])
        elif state.hits[edge] == 1:
            state.scores[u(state.owners[edge])] += state.penalties[edge]
            _unsettle(state, state.member_places[u(state.owners[edge])])
    state.scores[vertex], state.moved[vertex] = score, registers[CLOCK]


@step
def credit(cover: Cover, state: Selection, edge: int, penalty: int) -> None:
    first, last = cover.edges.offsets[u(edge)], cover.edges.offsets[u(edge + 1)]
    state.registers[WORK] -= 4 + last - first
    for p in range(first, last):
        state.scores[u(cover.edges.items[u(p)])] += penalty


@step
def _fill_gap(listed: np.ndarray, places: np.ndarray, gap: int, last: int) -> None:
    listed[u(gap)] = listed[u(last)]
    places[u(listed[u(last)])] = gap
