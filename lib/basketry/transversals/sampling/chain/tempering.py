"""Heating the rules, so that a set may have defects: unhit edges, redundant vertices, and vertices beyond the room.

At a heat h between 0 and 1, each defect multiplies a set's chance by h. At 0 only the answers are left, and at 1
all sets are allowed. In between, single vertices can come and go, so every set can be reached from every other.
"""

import math

import numpy as np

from basketry.core.native.jit import bare, step, u
from basketry.transversals.sampling.chain.state import ADDED, DROPPED, Chain, accepts, excess, finish, flip, note
from basketry.transversals.sampling.dice import happens


@step
def temper(chain: Chain, region: np.ndarray, heats: np.ndarray, was_inside: np.ndarray) -> None:
    """A tempered transition: sweep a region at each of the ascending heats, and undo those sweeps in mirror order."""
    size, inside, defects, log_ratio = chain.size[0], chain.cover.inside, 0, 0.0
    if excess(chain, size):
        return
    for place, vertex in enumerate(region):
        was_inside[place] = inside[u(vertex)]
    for turn in range(2 * len(heats)):
        cooling = turn >= len(heats)
        level = 2 * len(heats) - 1 - turn if cooling else turn
        gap, before = math.log(heats[level] / heats[max(level - 1, 0)]), defects
        defects += _relax(chain, region, heats[level], cooling)
        log_ratio += -gap * defects if cooling else gap * before
    chain.size[0], count = size, 0
    for place, vertex in enumerate(region):
        if inside[u(vertex)] != was_inside[place]:
            count = note(chain, count, vertex, DROPPED if was_inside[place] else ADDED)
    finish(chain, count, defects == 0 and accepts(chain, count, math.exp(log_ratio)))


@bare
def anneal(chain: Chain, region: np.ndarray, heats: np.ndarray, rises: np.ndarray) -> None:
    """Sweep a region once at each heat, and note by how much each sweep raises the defects."""
    for level, heat in enumerate(heats):
        rises[level] = _relax(chain, region, heat, False)


@step
def _relax(chain: Chain, region: np.ndarray, heat: float, backwards: bool) -> int:
    """Draw each vertex's side afresh, given the others. Returns the rise in defects."""
    total = 0
    for place in range(len(region)):
        vertex = region[u(len(region) - 1 - place if backwards else place)]
        if chain.required[u(vertex)]:
            continue
        size, weight, leaving = chain.size[0], chain.weights[u(vertex)], chain.cover.inside[u(vertex)]
        new_size = size - 1 if leaving else size + 1
        rise = flip(chain.cover, vertex) + excess(chain, new_size) - excess(chain, size)
        odds_against = (weight if leaving else 1 / weight) * (1 / heat) ** rise
        if happens(chain.dice, 1 / (1 + odds_against)):
            chain.size[0], total = new_size, total + rise
        else:
            flip(chain.cover, vertex)
    return total
