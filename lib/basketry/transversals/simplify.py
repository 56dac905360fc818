"""From a lake to its simplified hypergraph. The partitions shrink their rows before any reaches the driver."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.model.dictionary import positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.engine import Chunks
from basketry.core.model.errors import InputError, StoppedError
from basketry.core.model.lake import Lake
from basketry.core.model.rows import Rows, rechunk
from basketry.core.model.run import Run
from basketry.core.model.schemas import array
from basketry.transversals import hypergraph
from basketry.transversals.hypergraph import NO_ITEMS, Hypergraph
from basketry.transversals.options import Transversals
from basketry.transversals.supersets import beyond_shortlist, minimal_rows, shortlist, without_supersets

_GATHERED_AT_ONCE = 1 << 24
_CHUNK = 1 << 24
_SHORT = 4
_MOST_NAMED = 10_000


def hypergraphs(options: Transversals, lake: Lake, run: Run, *, canonical: bool) -> tuple[Hypergraph, Hypergraph]:
    """The lake's hypergraph, and the same under the options' constraints."""
    refuse_empty(lake, options.skip_empty)
    required, excluded = lake.items.codes(options.require, "--require"), lake.items.codes(options.exclude, "--exclude")
    whole = hypergraph_of(lake, run, excluded, canonical=canonical)
    return whole, whole.constrained(required, options.max_size)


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
    labels, nbytes = lake.items.labels.take(array(codes)), min(_CHUNK, lake.engine.memory // 4)
    short = hypergraph.empty_sets(0)
    for chunk in lake.chunks.map(partial(_shortlisted, labels)):
        short = shortlist(Rows.concat([short, chunk]))
    short = minimal_rows(short, len(codes), run)
    rest = lake.chunks.each(partial(_remaining, labels, short)).map(partial(_merged, nbytes)).keep()
    edges = _gather_minimal(short, rest, len(codes), lake.engine.shared_memory, nbytes, run)
    return hypergraph.simplified(edges, codes, run, canonical=canonical)


def _some_basket_lies_within(lake: Lake, codes: np.ndarray) -> bool:
    """Whether a basket has items, but none of these."""
    hit = sum(lake.rows(codes).each(lambda rows: int(rows.weights.sum())).collect())
    return hit + lake.tally["empty"] < lake.total


def _gather_minimal(core: Rows, rest: Chunks[Rows], width: int, room: int, nbytes: int, run: Run) -> Rows:
    """Add the rest to the core, shortest first, and let those that have come strike out their supersets."""
    while sizes := sum(rest.each(_bytes_by_length).collect(), Counter[int]()):
        needed = core.nbytes + sizes.total()
        if needed <= room:
            return Rows.concat([core, *rest.collect()])
        lengths = sorted(sizes)
        fitting = np.searchsorted(np.cumsum([sizes[n] for n in lengths]), room - core.nbytes, side="right")
        longest = lengths[max(int(fitting) - 1, 0)]
        short = hypergraph.empty_sets(0)
        for chunk in rechunk(rest.each(partial(_of_length, 0, longest)), max(room // 4, 1)):
            short = Rows.concat([short, chunk]).merge_equal()
            if core.nbytes + short.nbytes > room + 64:
                raise StoppedError(_too_large(needed, room))
        short = minimal_rows(short, width, run)
        core = Rows.concat([core, short])
        longer = rest.each(partial(_of_length, longest + 1, width)).map(partial(_merged, nbytes))
        rest = longer.each(partial(without_supersets, short, width)).keep()
    return core


def _too_large(needed: int, room: int) -> str:
    from tqdm import tqdm

    need, have = (tqdm.format_sizeof(size, "B", 1024) for size in (needed, room))
    return (
        f"even simplified, the baskets need up to {need} in each worker, which may hold {have}: "
        f"raise --memory by a factor of {-(-needed // max(room, 1))}, or read fewer baskets"
    )


def _shortlisted(labels: pa.Array, chunks: Iterable[Encoded]) -> Iterator[Rows]:
    """The shortlist of a partition's short baskets."""
    short = hypergraph.empty_sets(0)
    for chunk in chunks:
        own = _of_length(1, _SHORT, chunk.rows).recode(positions(chunk.items.labels, labels), min_length=1)
        short = shortlist(Rows.concat([short, hypergraph.unhit(hypergraph.forced_by(short, len(labels)), own)]))
    yield short


def _remaining(labels: pa.Array, short: Rows, chunk: Encoded) -> Rows:
    """The baskets that hold no short one. Forced items often hit most, so they are tried before recoding."""
    places, forced = positions(chunk.items.labels, labels), hypergraph.forced_by(short, len(labels) + 1)
    return beyond_shortlist(short, len(labels), hypergraph.unhit(forced[places], chunk.rows).recode(places, 1))


def _merged(nbytes: int, chunks: Iterable[Rows]) -> Iterator[Rows]:
    return (rows.merge_equal() for rows in rechunk(chunks, nbytes))


def _bytes_by_length(rows: Rows) -> Counter[int]:
    lengths, counts = np.unique(rows.lengths(), return_counts=True)
    return Counter(dict(zip(lengths.tolist(), (counts * (4 * lengths + 16)).tolist(), strict=True)))


def _of_length(least: int, most: int, rows: Rows) -> Rows:
    lengths = rows.lengths()
    return rows.take(np.flatnonzero((lengths >= least) & (lengths <= most)))


def name_forced(whole: Hypergraph, lake: Lake, run: Run) -> None:
    """A few sets do not show which of the items that they all hold are forced."""
    if len(whole.forced) <= _MOST_NAMED:
        run.details["forced_items"] = lake.items.labels.take(array(whole.forced)).cast("string").to_pylist()
