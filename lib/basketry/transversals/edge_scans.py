"""The inner loops of the narrow search, eight edges at a time.

They read and write up to `VECTOR_WORDS` words past the ends that they are given.
"""

from typing import Any

import numpy as np

from basketry.core.native.jit import step, u
from basketry.core.native.vectors import (
    VECTOR_WORDS,
    append,
    below,
    choose,
    counting_from,
    equal,
    intersection,
    least,
    load,
    popcounts,
    splat,
    union,
)

_PLACE_BITS = 56


@step
def sift(
    pool: np.ndarray, start: int, stop: int, to: int, vertex: Any, wanted: Any, among: Any
) -> tuple[int, Any, Any, Any]:
    """Copy to `pool[to:]` the edges whose `vertex` bit is `wanted`.

    Returns where the copies end, their intersection, their union, and non-zero if one of them misses all of `among`.
    """
    common, reach, apart = splat(-1), splat(0), 0
    while start < stop:
        edges = load(pool, start)
        kept = below(counting_from(start), splat(stop)) & equal(edges & splat(vertex), splat(wanted))
        to = append(pool, to, kept, edges)
        common, reach = choose(kept, common & edges, common), choose(kept, reach | edges, reach)
        apart |= kept & equal(edges & splat(among), splat(0))
        start += VECTOR_WORDS
    return to, u(intersection(common)), u(union(reach)), u(apart)


@step
def shortest(pool: np.ndarray, start: int, stop: int, among: Any) -> Any:
    """The part in `among` of the first edge that has the fewest vertices there."""
    best = splat(65 << _PLACE_BITS)
    while start < stop:
        places = counting_from(start)
        keys = popcounts(load(pool, start) & splat(among)) << splat(_PLACE_BITS) | places
        keys = choose(below(places, splat(stop)), keys, splat(65 << _PLACE_BITS))
        best = choose(below(keys, best), keys, best)
        start += VECTOR_WORDS
    return pool[u(least(best) & (1 << _PLACE_BITS) - 1)] & among


@step
def units(pool: np.ndarray, start: int, stop: int, among: Any) -> Any:
    """The vertices that are an edge's only one in `among`."""
    found = splat(0)
    while start < stop:
        edges = load(pool, start) & splat(among)
        alone = below(counting_from(start), splat(stop)) & equal(edges & edges - splat(1), splat(0))
        found = choose(alone, found | edges, found)
        start += VECTOR_WORDS
    return u(union(found))
