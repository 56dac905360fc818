"""What the wide and the narrow search share: the path, its cost and weight, and the answers found.

The search is MMCS, from Murakami and Uno's program SHD. A node has chosen vertices, each with *private* edges that it
alone hits, and *candidates* that may still be added. It branches on the unhit edge with the fewest candidates, and a
branch bans the vertices of those before it, so each answer is reached once. Three rules go beyond MMCS:

- A vertex in every private edge of a chosen one would make that redundant, so it is banned at once.
- A candidate in every unhit edge ends an answer. All such *tips* are reported together, and never branched on.
- An edge's last candidate is a *unit*. That edge stays private to it, so units are taken together and not watched.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.native.jit import mix, step, u

DEPTH, LEVEL, TRAIL, CHANGED, WORK, BUDGET, LEAST_COST, ROOM, COLLECTS, RECORDS, WIDTH, COIN = range(12)
"""The places in `Walk.registers`. An answer may cost `BUDGET`, and hold `ROOM` vertices."""
UNBOUNDED = 2**62
NODE_WORK = 100
"""The least `WORK` that a node takes."""


class Walk(NamedTuple):
    """Arrays with an entry for each depth, but for the first two."""

    registers: np.ndarray
    costs: np.ndarray
    path: np.ndarray
    spent: np.ndarray
    found: np.ndarray
    """The number of answers of each size."""
    weight: np.ndarray
    """In a thinned walk, how many nodes the one on the path stands for."""
    floor: np.ndarray
    """The least weight that a node may have. Lighter ones are dropped at random, or raised to it."""
    kept: np.ndarray
    nodes: np.ndarray
    """The estimated number of nodes in the whole tree."""
    answers: np.ndarray
    """The estimated number of answers of each size."""


class Leaves(NamedTuple):
    """Record `r` stands for the answers made of its stem and any one of its tips."""

    stem_offsets: np.ndarray
    stems: np.ndarray
    tip_offsets: np.ndarray
    tips: np.ndarray
    weights: np.ndarray


@step
def must_pause(walk: Walk) -> bool:
    return walk.registers[WORK] < 0


@step
def take_unit(walk: Walk, depth: int, vertex: int) -> None:
    walk.path[u(depth)], walk.weight[u(depth + 1)] = vertex, walk.weight[u(depth)]
    walk.spent[u(depth + 1)] = walk.spent[u(depth)] + walk.costs[u(vertex)]


@step
def descend(walk: Walk, depth: int, vertex: int) -> bool:
    """Put a vertex on the path, unless it costs too much or a thinned walk drops it."""
    registers = walk.registers
    walk.path[u(depth)] = vertex
    walk.spent[u(depth + 1)] = spent = walk.spent[u(depth)] + walk.costs[u(vertex)]
    if spent + registers[LEAST_COST] > registers[BUDGET] or depth + 2 > registers[ROOM]:
        return False
    return registers[WIDTH] == 0 or _survives(walk, depth + 1)


@step
def _survives(walk: Walk, depth: int) -> bool:
    """Russian roulette, which keeps every sum of weights unbiased. The floor rises where a level grows too wide."""
    weight, floor = walk.weight[depth - 1], walk.floor[depth]
    walk.nodes[depth] += weight
    if weight < floor:
        walk.registers[COIN] += 1
        if mix(np.uint64(walk.registers[COIN])) * 2.0**-64 * floor >= weight:
            return False
        weight = floor
    walk.weight[depth] = weight
    walk.kept[depth] += 1
    if walk.kept[depth] >= 4 * walk.registers[WIDTH] and walk.kept[depth] % walk.registers[WIDTH] == 0:
        walk.floor[depth] = 2 * weight
    return True


@step
def inspects_tips(walk: Walk) -> bool:
    """Whether tips must be looked at one by one, and not just counted."""
    return walk.registers[COLLECTS] != 0 or walk.registers[BUDGET] < UNBOUNDED


@step
def add_tip(walk: Walk, leaves: Leaves, depth: int, vertex: int, count: int) -> int:
    """Add a tip to the `count` of the open record, if the budget allows. Returns the new count."""
    leaves.tips[u(leaves.tip_offsets[u(walk.registers[RECORDS])] + count)] = vertex
    affordable = walk.spent[u(depth)] + walk.costs[u(vertex)] <= walk.registers[BUDGET]
    return count + (affordable & (depth < walk.registers[ROOM]))


@step
def report_path(walk: Walk, leaves: Leaves, depth: int) -> None:
    """The path itself is an answer."""
    report(walk, leaves, depth - 1, add_tip(walk, leaves, depth - 1, walk.path[u(depth - 1)], 0))


@step
def report(walk: Walk, leaves: Leaves, depth: int, count: int) -> None:
    """Count the answers that end the path with one of `count` tips, and close their record."""
    registers = walk.registers
    walk.found[u(depth + 1)] += count
    if registers[WIDTH]:
        walk.answers[depth + 1] += count * walk.weight[depth]
    if registers[COLLECTS] and count:
        record = registers[RECORDS]
        at = leaves.stem_offsets[u(record)]
        for k in range(depth):
            leaves.stems[u(at + k)] = walk.path[u(k)]
        leaves.stem_offsets[u(record + 1)] = at + depth
        leaves.tip_offsets[u(record + 1)] = tips = leaves.tip_offsets[u(record)] + count
        leaves.weights[u(record)] = walk.weight[u(depth)]
        registers[RECORDS] = record + 1
        if max(at + depth, tips) >= registers[COLLECTS]:
            registers[WORK] = min(registers[WORK], -1)
