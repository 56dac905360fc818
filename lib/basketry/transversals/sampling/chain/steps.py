"""The paper's neighbour step, with a Metropolis-Hastings test.

A step drops a vertex u, repairs each edge that is then unhit with one of its other vertices, and reduces. That adds
the vertices A and drops the vertices D. The way back is the same step from a vertex a of A, which must add just D
and drop just A. One way back is drawn, among the repairs that use D alone, and the step is accepted with the chance

    |A| / |D|  *  product over e of  w(e - u) / |e & A|  *  product over f of  |f & D| / w(f - a)

where e are the edges repaired on the way out, f those on the way back, and w adds up the vertices' weights.
"""

import numpy as np

from basketry.core.native.jit import step, u
from basketry.transversals.sampling.chain.state import ADDED, DROPPED, Chain, accepts, finish, note
from basketry.transversals.sampling.dice import choose, roll
from basketry.transversals.sampling.hits import add, members, remove


@step
def neighbour_step(chain: Chain, vertex: int) -> None:
    """`chain.changed` lists A, and then D."""
    if not chain.cover.inside[u(vertex)] or chain.required[u(vertex)]:
        return
    added, redundant, ratio = _repair(chain, vertex)
    count, accepted = _reduce(chain, note(chain, added, vertex, DROPPED), redundant)
    if accepted:
        for edge in chain.repaired[:added]:
            ratio /= chain.cover.hits[u(edge)]
        pivot = chain.changed[u(roll(chain.dice, added))]
        ratio *= added / (count - added) * _retrace(chain, pivot, added, count)
        accepted = accepts(chain, count, ratio) and (added == 1 or _reduces_back(chain, pivot, added, count))
    finish(chain, count, accepted)


@step
def _repair(chain: Chain, vertex: int) -> tuple[int, int, float]:
    """Drop u and add A. Returns |A|, how many vertices that made redundant, and the product of w(e - u)."""
    cover, added, redundant, ratio = chain.cover, 0, 0, 1.0
    remove(cover, vertex)
    for edge in members(cover.stars, vertex):
        if cover.hits[u(edge)] == 0:
            others, weight = members(cover.edges, edge), 0.0
            for place, other in enumerate(others):
                weight += chain.weights[u(other)] * (other != vertex)
                chain.running[place] = weight
            chosen = others[u(choose(chain.dice, chain.running, len(others)))]
            chain.repaired[u(added)] = edge
            added, redundant, ratio = note(chain, added, chosen, ADDED), add(cover, chosen, redundant), ratio * weight
    return added, redundant, ratio


@step
def _reduce(chain: Chain, count: int, redundant: int) -> tuple[int, bool]:
    """Drop the rest of D. Returns the number of changed vertices, and whether all could go that had to."""
    cover = chain.cover
    _sort(cover.redundant, redundant)
    for vertex in cover.redundant[:redundant]:
        if cover.private[u(vertex)] == 0:
            if chain.fate[u(vertex)] == ADDED or chain.required[u(vertex)]:
                return count, False
            remove(cover, vertex)
            count = note(chain, count, vertex, DROPPED)
    return count, True


@step
def _retrace(chain: Chain, pivot: int, added: int, count: int) -> float:
    """Draw the repairs of the way back. Returns the product of |f & D| / w(f - a), or 0 unless they add all of D."""
    cover, ratio, missing = chain.cover, 1.0, count - added
    for vertex in chain.changed[added:count]:
        chain.restored[u(vertex)] = False
    for edge in members(cover.stars, pivot):
        if cover.hits[u(edge)] != 1:
            continue
        others, weight, dropped, hit = members(cover.edges, edge), 0.0, 0, False
        for place, other in enumerate(others):
            was_inside = chain.fate[u(other)] == DROPPED
            weight += chain.weights[u(other)] * (other != pivot)
            dropped += was_inside
            hit |= was_inside & chain.restored[u(other)]
            chain.running[place] = dropped
        if dropped == 0:
            return 0.0
        if not hit:
            chain.restored[u(others[u(choose(chain.dice, chain.running, len(others)))])] = True
            ratio, missing = ratio * dropped / weight, missing - 1
    return 0.0 if missing else ratio


@step
def _reduces_back(chain: Chain, pivot: int, added: int, count: int) -> bool:
    """Whether, with a dropped and D put back, reducing drops the rest of A and nothing else."""
    cover, redundant, left = chain.cover, 0, added - 1
    remove(cover, pivot)
    for vertex in chain.changed[added:count]:
        redundant = add(cover, vertex, redundant)
        if cover.private[u(vertex)] == 0:
            cover.redundant[u(redundant)] = vertex
            redundant += 1
    _sort(cover.redundant, redundant)
    for vertex in cover.redundant[:redundant]:
        if cover.private[u(vertex)] == 0:
            if chain.fate[u(vertex)] != ADDED:
                return False
            remove(cover, vertex)
            left -= 1
    return left == 0


@step
def _sort(vertices: np.ndarray, count: int) -> None:
    """An insertion sort of the first few."""
    for end in range(1, count):
        place, vertex = end, vertices[end]
        while place and vertices[place - 1] > vertex:
            vertices[place] = vertices[place - 1]
            place -= 1
        vertices[place] = vertex
