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
from basketry.core.native.pointers import Record

UNBOUNDED = 2**62
NODE_WORK = 100
"""The least work that a node takes."""


class Status(Record):
    """Where a search stands, and what it may still do."""

    depth: int  # Of the wide search's node.
    level: int  # Of the narrow search's node, or -1 while the wide search runs.
    trail: int  # The length of the wide search's trail.
    changed: int  # The length of its list of changed depths.
    work: int  # What is left before a pause.
    budget: int  # What an answer may cost.
    least_cost: int
    room: int  # The vertices that an answer may hold.
    buffer: int  # The items to collect before a pause, or 0 if answers are only counted.
    records: int  # Those collected since the last pause.
    width: int  # The nodes to keep at each depth, or 0 for all.
    draws: int  # The counter of the random stream.
    last_depth: int  # Of the node that a thinned walk kept last.
    last_work: int  # What `work` was then.


class Walk(NamedTuple):
    """`costs` has an entry for each vertex, and the other arrays have one for each depth."""

    now: Status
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
    work: np.ndarray
    """The estimated work of searching the whole tree."""


class Leaves(NamedTuple):
    """Record `r` stands for the answers made of its stem and any one of its tips."""

    stem_offsets: np.ndarray
    stems: np.ndarray
    tip_offsets: np.ndarray
    tips: np.ndarray
    weights: np.ndarray


@step
def must_pause(walk: Walk) -> bool:
    return walk.now.work < 0


@step
def take_unit(walk: Walk, depth: int, vertex: int) -> None:
    walk.path[u(depth)], walk.weight[u(depth + 1)] = vertex, walk.weight[u(depth)]
    walk.spent[u(depth + 1)] = walk.spent[u(depth)] + walk.costs[u(vertex)]


@step
def descend(walk: Walk, depth: int, vertex: int) -> bool:
    """Put a vertex on the path, unless it costs too much or a thinned walk drops it."""
    now = walk.now
    walk.path[u(depth)] = vertex
    walk.spent[u(depth + 1)] = spent = walk.spent[u(depth)] + walk.costs[u(vertex)]
    if spent + now.least_cost > now.budget or depth + 2 > now.room:
        return False
    return now.width == 0 or _survives(walk, depth + 1)


@step
def _survives(walk: Walk, depth: int) -> bool:
    """Russian roulette, which keeps every sum of weights unbiased. The floor rises where a level grows too wide."""
    now, weight, floor = walk.now, walk.weight[depth - 1], walk.floor[depth]
    walk.work[now.last_depth] += (now.last_work - now.work) * walk.weight[now.last_depth]
    now.last_work = now.work
    walk.nodes[depth] += weight
    if weight < floor:
        now.draws += 1
        if mix(np.uint64(now.draws)) * 2.0**-64 * floor >= weight:
            return False
        weight = floor
    walk.weight[depth], now.last_depth = weight, depth
    walk.kept[depth] += 1
    if walk.kept[depth] >= 4 * now.width and walk.kept[depth] % now.width == 0:
        walk.floor[depth] = 2 * weight
    return True


@step
def inspects_tips(walk: Walk) -> bool:
    """Whether tips must be looked at one by one, and not just counted."""
    return walk.now.buffer != 0 or walk.now.budget < UNBOUNDED


@step
def add_tip(walk: Walk, leaves: Leaves, depth: int, vertex: int, count: int) -> int:
    """Add a tip to the `count` of the open record, if the budget allows. Returns the new count."""
    leaves.tips[u(leaves.tip_offsets[u(walk.now.records)] + count)] = vertex
    affordable = walk.spent[u(depth)] + walk.costs[u(vertex)] <= walk.now.budget
    return count + (affordable & (depth < walk.now.room))


@step
def report_path(walk: Walk, leaves: Leaves, depth: int) -> None:
    """The path itself is an answer."""
    report(walk, leaves, depth - 1, add_tip(walk, leaves, depth - 1, walk.path[u(depth - 1)], 0))


@step
def report(walk: Walk, leaves: Leaves, depth: int, count: int) -> None:
    """Count the answers that end the path with one of `count` tips, and close their record."""
    now = walk.now
    walk.found[u(depth + 1)] += count
    if now.width:
        walk.answers[depth + 1] += count * walk.weight[depth]
    if now.buffer and count:
        record = now.records
        at = leaves.stem_offsets[u(record)]
        for k in range(depth):
            leaves.stems[u(at + k)] = walk.path[u(k)]
        leaves.stem_offsets[u(record + 1)] = at + depth
        leaves.tip_offsets[u(record + 1)] = tips = leaves.tip_offsets[u(record)] + count
        leaves.weights[u(record)] = walk.weight[u(depth)]
        now.records = record + 1
        if max(at + depth, tips) >= now.buffer:
            now.work = min(now.work, -1)
