"""For each circle, the baskets by which of its items they hold and by their band. One pass counts them all."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from basketry.core.mining.significance.bands import Banded
from basketry.core.model.rows import Rows, offsets_of
from basketry.core.model.run import Run
from basketry.core.native.jit import bare, u
from basketry.findings.circles import MAX_SIZE


class Patterns(NamedTuple):
    """A circle's cells are `cells[offsets[k]:offsets[k + 1]]`. Bit `j` of a cell's mask stands for its item `j`."""

    offsets: np.ndarray  # int64
    cells: np.ndarray  # int32, the band and then MAX_SIZE bits of mask
    counts: np.ndarray  # int64

    @staticmethod
    def empty(circles: int, room: int = 0) -> "Patterns":
        return Patterns(np.zeros(circles + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.int64))

    @staticmethod
    def concat(parts: Sequence["Patterns"]) -> "Patterns":
        offsets, cells, counts = zip(*parts, strict=True)
        lengths = np.concatenate([np.diff(own) for own in offsets])
        return Patterns(offsets_of(lengths), np.concatenate(cells), np.concatenate(counts))


def most_cells(circles: Rows, counts: np.ndarray, bands: int) -> np.ndarray:
    """For each circle, if its items are in so many baskets."""
    return np.minimum(circles.sums(np.minimum(counts, bands << MAX_SIZE)), bands << circles.lengths())


def patterns_of(
    buckets: list[Rows], width: int, bands: int, run: Run, blocks: Iterator[Banded]
) -> Iterator[tuple[int, Patterns]]:
    """A partition's counts, for each bucket of circles."""
    held, table = [Patterns.empty(circles.size) for circles in buckets], np.zeros(bands << MAX_SIZE, np.int64)
    for block in blocks:
        holders, cells = block.rows.transpose(width), block.bands << MAX_SIZE
        for key, circles in enumerate(buckets):
            if run.out_of_time():  # Then no bucket is summed either, so no partial count passes for a whole one.
                return
            room = len(held[key].cells) + most_cells(circles, holders.lengths(), bands).sum() + 1
            out = Patterns.empty(circles.size, room)
            size = _add(circles, holders, block.rows.weights, cells, held[key], table, out)
            held[key] = Patterns(out.offsets, out.cells[:size].copy(), out.counts[:size].copy())
    yield from enumerate(held)


@bare
def _add(
    circles: Rows,
    holders: Rows,
    weights: np.ndarray,
    cells: np.ndarray,
    before: Patterns,
    table: np.ndarray,
    out: Patterns,
) -> int:
    """Add a block's baskets to the counts so far. Between circles, `table` and the masks in `cells` are all 0."""
    size = 0
    for k in range(len(circles.weights)):
        for p in range(before.offsets[k], before.offsets[k + 1]):
            table[u(before.cells[u(p)])], out.cells[u(size)] = before.counts[u(p)], before.cells[u(p)]
            size += 1
        members = circles.items[circles.offsets[k] : circles.offsets[k + 1]]
        for j in range(len(members)):
            for row in holders.items[holders.offsets[members[j]] : holders.offsets[members[j] + 1]]:
                cells[u(row)] |= 1 << j
        for item in members:
            for row in holders.items[holders.offsets[item] : holders.offsets[item + 1]]:
                cell = cells[u(row)]
                cells[u(row)] = cell >> MAX_SIZE << MAX_SIZE
                fresh = cells[u(row)] != cell
                out.cells[u(size)] = cell
                size += fresh & (table[u(cell)] == 0)
                table[u(cell)] += weights[u(row)] * fresh
        for p in range(out.offsets[k], size):
            out.counts[u(p)], table[u(out.cells[u(p)])] = table[u(out.cells[u(p)])], 0
        out.offsets[k + 1] = size
    return size
