"""The `symmetries` question."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.model.answer import Answer
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows
from basketry.core.model.run import Run
from basketry.itemsets.symmetry.group import Group, find_group
from basketry.itemsets.symmetry.options import Symmetries

SCHEMA = pa.schema([pa.field("kind", pa.string()), schemas.items(), schemas.SIZE, schemas.items("cycles", depth=2)])

Cycles = list[list[int]]


def answer(_options: Symmetries, lake: Lake, run: Run) -> Answer:
    codes = np.flatnonzero(lake.items.counts)
    group = find_group(lake, codes, np.zeros(len(codes), np.int64), run)
    run.details["symmetries"] = group.order()
    batch = pa.concat_batches([_classes(group), _within_classes(group), _between_classes(group)])
    return Answer(SCHEMA, lambda: lake.engine.of([batch]), order=(("kind", "descending"),))


def _batch(kind: str, items: Rows, cycles: pa.Array) -> pa.RecordBatch:
    kinds = pa.repeat(schemas.texts([kind])[0], items.size)
    return schemas.batch(SCHEMA, kinds, schemas.lists(items.offsets, items.items), items.lengths(), cycles)


def _classes(group: Group) -> pa.RecordBatch:
    classes = group.classes.take(np.flatnonzero(group.classes.lengths() > 1))
    no_cycles = schemas.lists(np.zeros(classes.size + 1), schemas.lists(np.zeros(1), classes.items[:0]))
    return _batch("interchangeable", classes, no_cycles)


def _within_classes(group: Group) -> pa.RecordBatch:
    """A swap and a rotation of each family's first class. There may be very many, and each is a single cycle."""
    firsts = group.classes.take(group.families[:-1])
    starts = firsts.offsets[:-1][firsts.lengths() > 1]
    swaps = Rows.of(2 * np.arange(len(starts) + 1), firsts.items[starts[:, None] + [0, 1]].ravel())
    moved = Rows.concat([swaps, firsts.take(np.flatnonzero(firsts.lengths() > 2))])
    cycles = schemas.lists(np.arange(moved.size + 1), schemas.lists(moved.offsets, moved.items))
    return _batch("generator", moved, cycles)


def _between_classes(group: Group) -> pa.RecordBatch:
    moves = sorted(sorted(map(_from_lowest, cycles)) for cycles in _generators(group))
    moved = [sorted(chain.from_iterable(cycles)) for cycles in moves]
    return schemas.batch(SCHEMA, ["generator"] * len(moves), moved, list(map(len, moved)), moves)


def _generators(group: Group) -> Iterator[Cycles]:
    def members(classes: Iterable[int]) -> Cycles:
        return [codes[offsets[k] : offsets[k + 1]] for k in classes]

    codes, offsets = group.classes.items.tolist(), group.classes.offsets.tolist()
    for start, stop in pairwise(group.families.tolist()):
        if stop - start > 1:
            yield from _exchanges(members(range(start, stop)))
    for parts, generators, _ in group.kinds:
        yield from _exchanges([list(chain.from_iterable(members(part))) for part in parts.tolist()])
        first = members(parts[0])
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
