"""A stabiliser chain of a permutation group, by sifting random elements until its known order is reached."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.model.errors import InputError
from basketry.core.model.rows import offsets_of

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
    starts: np.ndarray  # Level `k`'s elements are from `starts[k]`, the identity, to before `starts[k + 1]`.
    elements: np.ndarray  # int32, the image of each point that moves
    reaches: np.ndarray  # At most one of level `k`'s elements takes any point to one of its own below `reaches[k]`.
    homing: np.ndarray  # int32, by level and point: that element, or -1


def build_chain(generators: list[np.ndarray], degree: int, order: int) -> tuple[Chain, np.ndarray]:
    """The chain, and each point's new number in it. Neither depends on the random choices, but for `elements`."""
    sifted = _sifted(generators, degree, order)
    levels = [np.array([level[point] for point in sorted(level)]) for level in map(sifted.pop, sorted(sifted))]
    last_moved = np.full(degree, len(levels))
    for k, level in enumerate(levels):
        last_moved[(level != np.arange(degree, dtype=np.int32)).any(axis=0)] = k
    old = np.argsort(last_moved, kind="stable")
    new = np.argsort(old).astype(np.int32)
    bounds = offsets_of(np.bincount(last_moved, minlength=len(levels))[: len(levels)])
    starts = offsets_of(np.array(list(map(len, levels)), np.int64))
    elements, homing = np.empty((starts[-1], bounds[-1]), np.int32), np.full((len(levels), bounds[-1]), -1, np.int32)
    reaches = bounds[1:].copy()
    for k, level in enumerate(levels):
        own = elements[starts[k] : starts[k + 1]] = new.take(level.take(old[: bounds[-1]], axis=1))
        images = own[:, bounds[k] :]
        if np.count_nonzero(entering := images < int(reaches[k])) > np.count_nonzero(entering.any(axis=0)):
            reaches[k], entering = bounds[k] + 1, images == bounds[k]
        element, point = np.divmod(np.flatnonzero(entering), entering.shape[1])
        homing[k, bounds[k] + point] = starts[k] + element
    return Chain(bounds, starts, elements, reaches, homing), new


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
