"""From a lake to its simplified hypergraph. The partitions shrink their rows before any reaches the driver."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.data.blocks import Block
from basketry.data.dictionary import positions
from basketry.data.lake import Lake
from basketry.data.rows import Rows, slabs
from basketry.data.schemas import array
from basketry.engines.base import Parts
from basketry.errors import InputError, StoppedError
from basketry.run import Run
from basketry.transversals import hypergraph
from basketry.transversals.hypergraph import NO_ITEMS, Hypergraph

_GATHERED_AT_ONCE = 1 << 24
_SLAB = 1 << 24


def refuse_empty(lake: Lake, skip_empty: bool) -> None:
    if (empty := lake.tally["empty"]) and not skip_empty:
        which = "1 basket is" if empty == 1 else f"{empty:,} baskets are"
        raise InputError(f"{which} empty, and no set can hit an empty basket: give --skip-empty to leave them out")


def hypergraph_of(lake: Lake, run: Run, excluded: np.ndarray = NO_ITEMS, *, canonical: bool) -> Hypergraph:
    """The baskets that are not empty, without the excluded items."""
    codes = lake.items.frequent(exclude=excluded)[::-1].copy()
    if len(excluded) and _some_basket_lies_within(lake, codes):
        return hypergraph.unhittable()
    if lake.nbytes(codes) <= min(_GATHERED_AT_ONCE, lake.engine.shared_memory):
        return hypergraph.simplified(lake.gather(codes), codes, run, canonical=canonical)
    forced = np.zeros(len(codes), bool)
    labels = lake.items.labels.take(array(codes))
    for items in lake.blocks.map(partial(_singletons, labels)).collect():
        forced[items] = True
    slab = min(_SLAB, lake.engine.memory // 4)
    rest = lake.blocks.each(partial(_unhit, labels, forced)).map(partial(_merged, slab)).keep()
    edges = _gather_minimal(rest, len(codes), lake.engine.shared_memory, slab, run)
    graph = hypergraph.simplified(edges, codes, run, canonical=canonical)
    return graph._replace(forced=np.union1d(graph.forced, codes[forced]))


def _some_basket_lies_within(lake: Lake, codes: np.ndarray) -> bool:
    """Whether a basket has items, but none of these."""
    hit = sum(lake.rows(codes).each(lambda rows: int(rows.weights.sum())).collect())
    return hit + lake.tally["empty"] < lake.total


def _gather_minimal(rest: Parts[Rows], width: int, room: int, slab: int, run: Run) -> Rows:
    """Bring the rows to the driver, shortest first, and let those that have come strike out their supersets.

    Every row in `core` is shorter than all in `rest`, so the core only ever holds edges that must be kept.
    """
    core = hypergraph.empty_sets(0)
    while sizes := sum(rest.each(_bytes_by_length).collect(), Counter[int]()):
        needed = core.nbytes + sizes.total()
        if needed <= room:
            return Rows.concat([core, *rest.collect()])
        lengths = sorted(sizes)
        fitting = np.searchsorted(np.cumsum([sizes[n] for n in lengths]), room - core.nbytes, side="right")
        longest = lengths[max(int(fitting) - 1, 0)]
        short = hypergraph.empty_sets(0)
        for piece in slabs(rest.each(partial(_of_length, 0, longest)), max(room // 4, 1)):
            short = Rows.concat([short, piece]).merge_equal()
            if core.nbytes + short.nbytes > room + 64:
                raise StoppedError(_too_large(needed, room))
        short = hypergraph.minimal_rows(short, width, run)
        core = Rows.concat([core, short])
        longer = rest.each(partial(_of_length, longest + 1, width)).map(partial(_merged, slab))
        rest = longer.each(partial(hypergraph.without_supersets, short, width)).keep()
    return core


def _too_large(needed: int, room: int) -> str:
    from tqdm import tqdm

    need, have = (tqdm.format_sizeof(size, "B", 1024) for size in (needed, room))
    return (
        f"even simplified, the baskets need up to {need} in each worker, which may hold {have}: "
        f"raise --memory by a factor of {-(-needed // max(room, 1))}, or read fewer baskets"
    )


def _singletons(labels: pa.Array, blocks: Iterable[Block]) -> Iterator[np.ndarray]:
    """Which of the labels are alone in a basket."""
    alone = np.zeros(len(labels) + 1, bool)
    for block in blocks:
        alone[positions(block.items.labels, labels)[hypergraph.singletons(block.rows)]] = True
    yield np.flatnonzero(alone[:-1])


def _unhit(labels: pa.Array, forced: np.ndarray, block: Block) -> Rows:
    """The baskets with no forced item. They are few, so they are picked out before they are recoded."""
    places = positions(block.items.labels, labels)
    return hypergraph.unhit(np.append(forced, False)[places], block.rows).recode(places, min_length=1)


def _merged(nbytes: int, pieces: Iterable[Rows]) -> Iterator[Rows]:
    return (slab.merge_equal() for slab in slabs(pieces, nbytes))


def _bytes_by_length(rows: Rows) -> Counter[int]:
    lengths, counts = np.unique(rows.lengths(), return_counts=True)
    return Counter(dict(zip(lengths.tolist(), (counts * (4 * lengths + 16)).tolist(), strict=True)))


def _of_length(least: int, most: int, rows: Rows) -> Rows:
    lengths = rows.lengths()
    return rows.take(np.flatnonzero((lengths >= least) & (lengths <= most)))
