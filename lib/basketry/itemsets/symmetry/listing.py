"""The `symmetries` question."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.lake import Lake
from basketry.core.model.run import Run
from basketry.itemsets.symmetry.group import Group, find_group
from basketry.itemsets.symmetry.options import Symmetries

SCHEMA = pa.schema([pa.field("kind", pa.string()), schemas.items(), schemas.SIZE, schemas.items("cycles", depth=2)])

Cycles = list[list[int]]


def answer(_options: Symmetries, lake: Lake, run: Run) -> Answer:
    codes = np.flatnonzero(lake.items.counts)
    group = find_group(lake, codes, np.zeros(len(codes), np.int64), run)
    run.details["symmetries"] = group.order()
    classes = [group.classes.row(k).tolist() for k in range(group.classes.size)]
    rows: list[tuple[str, list[int], Cycles]] = [("interchangeable", own, []) for own in sorted(classes) if own[1:]]
    for cycles in sorted(sorted(map(_from_lowest, cycles)) for cycles in _generators(group, classes)):
        rows.append(("generator", sorted(code for cycle in cycles for code in cycle), cycles))
    batch = schemas.batch(
        SCHEMA, *([row[k] for row in rows] for k in (0, 1)), [len(row[1]) for row in rows], [row[2] for row in rows]
    )
    return Answer(SCHEMA, lambda: lake.engine.of([batch]), order=(("kind", "descending"),))


def _generators(group: Group, classes: Cycles) -> Iterator[Cycles]:
    for start, stop in pairwise(group.families.tolist()):
        yield from _exchanges([[code] for code in classes[start]])
        yield from _exchanges(classes[start:stop])
    for parts, generators, _ in group.kinds:
        yield from _exchanges([[code for k in part for code in classes[k]] for part in parts.tolist()])
        first = [classes[k] for k in parts[0]]
        for move in generators:
            yield [cycle for own in _cycles(move) for cycle in _side_by_side([first[k] for k in own])]


def _exchanges(blocks: Cycles) -> list[Cycles]:
    """A swap and a rotation generate all permutations of the blocks."""
    return [_side_by_side(blocks[:length]) for length in {2, len(blocks)} if blocks[1:]]


def _side_by_side(blocks: Cycles) -> Cycles:
    """The cycles that take each block's items to the next block's."""
    return [list(cycle) for cycle in zip(*blocks, strict=True)]


def _cycles(move: np.ndarray) -> Iterator[list[int]]:
    images = {int(k): int(move[k]) for k in np.flatnonzero(move != np.arange(len(move)))}
    while images:
        first, following = images.popitem()
        cycle = [first]
        while following != first:
            cycle.append(following)
            following = images.pop(following)
        yield cycle


def _from_lowest(cycle: list[int]) -> list[int]:
    at = cycle.index(min(cycle))
    return cycle[at:] + cycle[:at]
