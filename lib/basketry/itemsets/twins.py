"""Twins are items that lie in the very same baskets. A few long baskets have thousands of items, but few classes.

One twin can take another's place in any set, which keeps its count. So a search needs only some of each class.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from basketry.core.mining.constraints.kernel import Constraints
from basketry.core.mining.request import Found, Request
from basketry.core.mining.shards import Shard
from basketry.core.model.dictionary import or_missing
from basketry.core.model.engine import Plan, Work
from basketry.core.model.rows import Rows, sort_key
from basketry.core.native.jit import bare, step, u

LONG_BASKET = 1024
"""Twins are sought only if some basket has so many items."""
_OUT_ITEMS = 1 << 19


def numbered(*columns: np.ndarray) -> np.ndarray:
    """For each place, the rank of its values among the distinct ones."""
    ranks = _ranks(columns[0])
    for own in map(_ranks, columns[1:]):
        ranks = _ranks(ranks * (own.max(initial=0) + 1) + own)
    return ranks


def _ranks(values: np.ndarray) -> np.ndarray:
    """Small whole numbers need no sorting."""
    if values.dtype.kind == "i" and len(values) and 0 <= values.min() <= values.max() < 4 * len(values):
        return (np.cumsum(np.bincount(values) > 0) - 1)[values]
    return np.unique(values, return_inverse=True)[1]


def row_kinds(rows: Rows) -> np.ndarray:
    """A number for each row, shared by equal rows, in order of first appearance."""
    return or_missing(sort_key(rows.offsets, rows.items).dictionary_encode().indices)


def twin_classes(rows: Rows, constraints: Constraints) -> Rows:
    """The ranks of each class of twins that the constraints do not tell apart, in the order of their first ranks."""
    width = len(constraints.profiles)
    alone = np.zeros(width, np.int64)
    alone[constraints.required] = 1 + constraints.required
    classes = numbered(row_kinds(rows.transpose(width)), constraints.profiles, constraints.banned, alone)
    members = Rows.grouping(classes, int(classes.max(initial=-1)) + 1)
    return members.take(np.argsort(members.items[members.offsets[:-1]]))


def without_late_twins(rows: Rows, codes: np.ndarray, constraints: Constraints, most: int) -> Rows:
    """Keep of each class only the `most` ranks with the lowest codes. The constraints are over codes."""
    if rows.lengths().max(initial=0) < max(LONG_BASKET, most):
        return rows
    classes = twin_classes(rows, constraints.take(codes))
    starts = np.repeat(classes.offsets[:-1], classes.lengths())
    ranks = classes.items[np.lexsort((codes[classes.items], starts))]
    kept = np.arange(len(codes))
    kept[ranks[np.arange(len(ranks)) - starts >= most]] = -1
    return rows.recode(kept)


def plan_generators(request: Request, shard: Shard, plan: Callable[[Request, Shard], Plan]) -> Plan | None:
    """No generator holds two twins, so search among classes, and then choose from them. None if that would not pay."""
    constraints = request.constraints or Constraints.none(shard.width)
    classes = twin_classes(shard.rows, constraints._replace(required=np.array(request.required, np.int32)))
    if 2 * classes.size > shard.width:
        return None
    ranks, numbers = classes.items[classes.offsets[:-1]], np.full(shard.width, -1)
    numbers[ranks] = np.arange(classes.size)
    required = tuple(sorted(numbers[list(request.required)].tolist()))
    work, tasks = plan(
        replace(request, required=required, constraints=constraints.take(ranks), count_only=False),
        Shard(shard.rows.recode(numbers), classes.size, range(classes.size), shard.workers, whole=True),
    )
    return partial(_spelt_out, work, classes, request.count_only), tasks


def _spelt_out(
    work: Work, classes: Rows, count_only: bool, task: Any, should_split: Callable[[], bool]
) -> Iterator[Any]:
    sizes, firsts = classes.lengths(), classes.offsets
    for event in work(task, should_split):
        if not isinstance(event, Found):
            yield event
        elif count_only:
            yield np.multiply.reduceat(sizes[event.items].astype(object), event.offsets[:-1]).sum()
        else:
            for sets in choices(Rows(*event).recode(firsts), np.repeat(np.arange(classes.size), sizes), firsts):
                yield Found(sets.offsets, classes.items[sets.items], sets.weights.copy())


def choices(sets: Rows, classes: np.ndarray, firsts: np.ndarray) -> Iterator[Rows]:
    """Every way to take as many of each class as a set does, which takes the first ones. The sets are used up.

    Items are numbered class by class. `classes` gives each number's class, and `firsts` each class's first number.
    """
    room, done = _OUT_ITEMS + len(classes), 0
    while done < sets.size:
        out = Rows(np.zeros(room + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.int64))
        done, size = _choose(sets, classes, firsts, done, out)
        yield out.slice(0, size)


@bare
def _choose(sets: Rows, classes: np.ndarray, firsts: np.ndarray, done: int, out: Rows) -> tuple[int, int]:
    """Each set counts on in place, until `out` is full. Returns how many sets are done, and how many rows are out."""
    size = 0
    while done < len(sets.weights):
        items, at = sets.items[sets.offsets[done] : sets.offsets[done + 1]], out.offsets[size]
        if at + len(items) > len(out.items):
            break
        for k in range(len(items)):
            out.items[u(at + k)] = items[k]
        out.offsets[size + 1], out.weights[size] = at + len(items), sets.weights[done]
        size += 1
        done += not _next_choice(items, classes, firsts)
    return done, size


@step
def _next_choice(items: np.ndarray, classes: np.ndarray, firsts: np.ndarray) -> bool:
    """Move on the last item that can move, and put those after it as early as they can be."""
    for k in range(len(items) - 1, -1, -1):
        following = items[k] + 1
        if following < firsts[classes[items[k]] + 1] and (k + 1 == len(items) or following < items[k + 1]):
            items[k] = following
            for later in range(k + 1, len(items)):
                items[later] = max(items[later - 1] + 1, firsts[classes[items[later]]])
            return True
    return False
