"""A stabiliser chain of a permutation group, by sifting random elements until its known order is reached."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.data.rows import offsets_of
from basketry.errors import InputError

MAX_CELLS = 1 << 26
_SLOTS = 10

Level = dict[int, np.ndarray]
"""For each point that the level's base point can reach, an element that takes it back there."""


class Chain(NamedTuple):
    """Level `k` permutes the points from `bounds[k]` on. It fixes all before, and later levels fix its own.

    Its own are those before `bounds[k + 1]`, and the first of them is its base point. Every element of the group is
    one element of each level, applied in turn. Points from `bounds[-1]` on never move.
    """

    bounds: np.ndarray
    starts: np.ndarray  # Level `k` has the elements from `starts[k]` to before `starts[k + 1]`.
    elements: np.ndarray  # int32, the image of each point that moves
    to_base: np.ndarray  # int32, by level and point: the element that takes it to the base point, or -1


def build_chain(generators: list[np.ndarray], degree: int, order: int) -> tuple[Chain, np.ndarray]:
    """The chain, and each point's new number in it. Neither depends on the random choices, but for `elements`."""
    levels = _sifted(generators, degree, order)
    bases, points = sorted(levels), np.arange(degree)
    last_moved = np.full(degree, len(bases))
    for k, base in enumerate(bases):
        for element in levels[base].values():
            last_moved[element != points] = k
    old = np.argsort(last_moved, kind="stable")
    new, bounds = np.argsort(old), offsets_of(np.bincount(last_moved, minlength=len(bases))[: len(bases)])
    starts = offsets_of(np.array([len(levels[base]) for base in bases], np.int64))
    elements = np.empty((starts[-1], bounds[-1]), np.int32)
    to_base = np.full((len(bases), bounds[-1]), -1, np.int32)
    for k, base in enumerate(bases):
        for at, point in enumerate(sorted(levels[base]), starts[k]):
            elements[at], to_base[k, new[point]] = new[levels[base][point][old[: bounds[-1]]]], at
    return Chain(bounds, starts, elements, to_base), new


def check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"the table of symmetries would pass {4 * MAX_CELLS >> 20} MB: "
            "raise the threshold, or leave out --break-symmetry"
        )


def _sifted(generators: list[np.ndarray], degree: int, order: int) -> dict[int, Level]:
    """The levels by their base points. An element belongs to the level of the first point that it moves."""
    identity, stream = np.arange(degree, dtype=np.int32), _random_elements(generators)
    levels: dict[int, Level] = {}
    residues: dict[int, list[np.ndarray]] = {}
    while math.prod(map(len, levels.values())) < order:
        element = next(stream)
        while len(moved := np.flatnonzero(element != identity)):
            base = int(moved[0])
            level = levels.setdefault(base, {base: identity})
            if element[base] not in level:
                residues.setdefault(base, []).append(element)
                _extend(level, residues[base], sum(map(len, levels.values())) - len(level))
                break
            element = level[element[base]][element]
    return levels


def _extend(level: Level, generators: list[np.ndarray], elsewhere: int) -> None:
    points, inverses = list(level), [np.argsort(generator) for generator in generators]
    for point in points:
        for generator, inverse in zip(generators, inverses, strict=True):
            if (image := int(generator[point])) not in level:
                check_size((elsewhere + len(level)) * len(generator))
                level[image] = level[point][inverse]
                points.append(image)


def _random_elements(generators: list[np.ndarray]) -> Iterator[np.ndarray]:
    """The generators, and then their products, by product replacement."""
    yield from generators
    rng, slots = random.Random(0), generators * -(-_SLOTS // len(generators))
    product = slots[0]
    while True:
        for _ in range(_SLOTS):
            one, other = rng.sample(range(len(slots)), 2)
            slots[one] = slots[one][slots[other]]
            product = product[slots[one]]
        yield product
