"""What follows from constraints before any basket is looked at.

The reasoning is by bounds and has a fixed budget. So it may miss a fact, which costs only time, but never invents one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np

from basketry.core.mining.constraints.kernel import REJECT

_ROUNDS = 20
_BUDGET = 50_000_000
_CALL = 5_000
"""A call of numpy costs as much as this many cells."""


class Atom(NamedTuple):
    """A set's items, each by its profile's coefficient, add up to at most `bound`."""

    coefficients: np.ndarray
    bound: int
    guessed: bool = False
    """Whether some item lacks its value, and has 0 in its place."""


class Gate(NamedTuple):
    """All of the parts hold, or else any."""

    every: bool
    parts: list[Atom | Gate]


class Facts(NamedTuple):
    """The profiles whose items no answer holds, and those whose items every answer does."""

    banned: np.ndarray
    required: np.ndarray


def atoms(node: Atom | Gate) -> Iterator[Atom]:
    if isinstance(node, Atom):
        yield node
    else:
        for part in node.parts:
            yield from atoms(part)


def without_guesses(node: Atom | Gate) -> Atom | Gate:
    if isinstance(node, Atom):
        return Gate(True, []) if node.guessed else node
    return Gate(node.every, list(map(without_guesses, node.parts)))


def jumps(root: Atom | Gate) -> np.ndarray:
    """For each of `atoms(root)`, where testing goes on if it fails and if it holds. No gate may be empty."""
    table = np.empty((sum(1 for _ in atoms(root)), 2), np.int32)

    def link(node: Atom | Gate, end: int, otherwise: int, then: int) -> int:
        """Fill in the node's atoms, which end before `end`, and return the first."""
        if isinstance(node, Atom):
            table[end - 1] = otherwise, then
            return end - 1
        for part in reversed(node.parts):
            end = link(part, end, otherwise, then)
            otherwise, then = (otherwise, end) if node.every else (end, then)
        return end

    link(root, len(table), REJECT, len(table))
    return table


def facts(root: Atom | Gate, sizes: np.ndarray) -> Facts | None:
    """What holds of every answer, given the number of items with each profile. None if there can be no answer."""
    known = Facts(sizes == 0, np.zeros(len(sizes), np.bool_))
    for _ in range(_ROUNDS):
        possible, with_item, without_item = _options(root, sizes, known)
        free = ~(known.banned | known.required)
        if not possible or (free & ~with_item & ~without_item).any():
            return None
        if (with_item & without_item)[free].all():
            break
        known = Facts(known.banned | free & ~with_item, known.required | free & ~without_item)
    return known


def _options(node: Atom | Gate, sizes: np.ndarray, known: Facts) -> tuple[bool, np.ndarray, np.ndarray]:
    """Whether the node can hold; and for each undecided profile, whether it can with one such item, and without."""
    if isinstance(node, Atom):
        slack = node.bound - _least(node.coefficients, sizes, known)
        return slack >= 0, np.maximum(node.coefficients, 0) <= slack, np.maximum(-node.coefficients, 0) <= slack
    combine: Any = np.logical_and if node.every else np.logical_or
    result: Any = node.every, np.full(len(sizes), node.every), np.full(len(sizes), node.every)
    for part in node.parts:
        result = tuple(map(combine, result, _options(part, sizes, known)))
    return result


def _least(coefficients: np.ndarray, sizes: np.ndarray, known: Facts) -> int:
    return int(np.where(known.required, coefficients, np.minimum(coefficients, 0) * ~known.banned) @ sizes)


def contradiction(parts: Sequence[Atom | Gate], sizes: np.ndarray) -> list[int]:
    """The places of a few parts that no set can meet together, or nothing."""
    budget = _BUDGET

    def refuted(waiting: list[Atom | Gate], depth: int = 0) -> bool:
        nonlocal budget
        if budget < 0 or depth > _ROUNDS:
            return False
        sure, choices = _flatten(waiting)
        budget -= (len(sizes) + _CALL) * _ROUNDS * sum(1 for _ in atoms(Gate(True, waiting)))
        known = facts(Gate(True, waiting), sizes)
        if known is None or _pair_clashes(sure, sizes, known):
            return True
        return bool(choices) and all(refuted([*sure, *choices[1:], case], depth + 1) for case in choices[0].parts)

    core = list(range(len(parts)))
    if not refuted(list(parts)):
        return []
    # Dropping long runs first finds a small core among many parts within the budget.
    budget, run = 10 * _BUDGET, len(core)
    while run > 1:
        run = (run + 1) // 2
        for dropped in [set(core[start : start + run]) for start in range(0, len(core), run)]:
            rest = [place for place in core if place not in dropped]
            core = rest if refuted([parts[place] for place in rest]) else core
    return core


def _flatten(nodes: list[Atom | Gate]) -> tuple[list[Atom], list[Gate]]:
    """The atoms that must all hold, and the choices that remain."""
    sure, choices, waiting = [], [], list(nodes)
    while waiting:
        node = waiting.pop()
        if isinstance(node, Atom):
            sure.append(node)
        elif node.every:
            waiting += node.parts
        else:
            choices.append(node)
    return sure, choices


def _pair_clashes(sure: list[Atom], sizes: np.ndarray, known: Facts) -> bool:
    """Whether two atoms add up to one that cannot hold, as a floor above a ceiling does."""
    undecided = (atom for atom in sure if atom.coefficients[~(known.banned | known.required)].any())
    return any(
        _least(first.coefficients + second.coefficients, sizes, known) > first.bound + second.bound
        for first, second in islice(combinations(undecided, 2), _ROUNDS * len(sure))
    )
