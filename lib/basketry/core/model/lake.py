"""Baskets that have been read and encoded, wherever the engine keeps them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa

from basketry.core.model.dictionary import Dictionary, positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError
from basketry.core.model.rows import Rows
from basketry.core.model.schemas import array
from basketry.core.native.jit import bare

T = TypeVar("T")

MAX_TOTAL = 2**62
_MERGED_AT = 2_000_000

Census = tuple[Dictionary, Counter[str]]


@dataclass(frozen=True)
class Lake:
    """What a question is asked of. Its rows come in no set order, so no answer may depend on their order."""

    engine: Engine
    chunks: Chunks[Encoded]
    items: Dictionary
    tally: Counter[str]
    """`baskets`, `empty` and, roughly, `pairs` by weight; `rows` and `entries`; the `repeats` and `nulls` dropped."""
    group: pa.Field | None = None
    """The column of `--by`."""
    keys: pa.Schema | None = None
    """The columns of `--basket`."""
    uncertain: bool = False
    """Whether the chunks have probabilities."""
    pairs_only: bool = False
    """Whether the rows are stored counts: of a pair, of an item, or with no item of all baskets."""
    within: tuple[str, Any] | None = None
    """For one group's baskets, the column of `--by` and its value."""
    common: dict[str, Any] | None = field(default=None, compare=False)
    """What the groups of one question share."""
    remembered: dict[str, Any] = field(default_factory=dict, init=False, compare=False)
    """Small things that one question computed and the next may use."""

    @staticmethod
    def load(engine: Engine, chunks: Chunks[Encoded], item_type: pa.DataType, pairs_only: bool = False) -> Lake:
        """Read the chunks, once, and count their items."""
        kept = chunks.keep()
        nothing = Dictionary(pa.nulls(0, item_type), np.empty(0, np.int64)), Counter[str]()
        items, tally = next(_combine(kept.each(_census).map(_combine).collect()), nothing)
        check_total(tally["baskets"])
        present = np.flatnonzero(items.counts)
        items = Dictionary(items.labels.take(array(present)), items.counts[present]).sorted()
        return Lake(engine, kept, items, tally, pairs_only=pairs_only)

    def part(self, engine: Engine, chunks: Chunks[Encoded]) -> Lake:
        """Some of these baskets, with their own counts under the same item codes."""
        counts, tally = np.zeros(len(self.items), np.int64), Counter[str]()
        for items, own in _combine(chunks.each(_census).map(_combine).collect()):
            present = np.flatnonzero(items.counts)
            counts[self.items.places(items.labels.take(array(present)))], tally = items.counts[present], own
        return replace(self, engine=engine, chunks=chunks, items=replace(self.items, counts=counts), tally=tally)

    def thinned(self, stride: int) -> Lake:
        """One row in every `stride`, for a guess. The counts and the tally stay those of the whole."""
        return self if stride == 1 else replace(self, chunks=self.chunks.each(partial(_every, stride)))

    def once(self, key: str, make: Callable[[], T]) -> T:
        """What depends on the options and the labels alone. Under `--by` it is made once, on the driver."""
        if self.common is None:
            return make()
        if key not in self.common:
            self.common[key] = make()
        return cast(T, self.common[key])

    @property
    def total(self) -> int:
        """The number of baskets, by weight, empty ones included."""
        return self.tally["empty" if self.pairs_only else "baskets"]

    def rows(self, codes: np.ndarray, min_length: int = 1) -> Chunks[Rows]:
        """The baskets over chosen items: item `k` of a row is `codes[k]`. Rows left too short are dropped."""
        labels = self.items.labels.take(array(codes))
        return self.chunks.each(partial(_recode, labels, min_length))

    def nbytes(self, codes: np.ndarray) -> int:
        """At most how large `gather(codes)` is."""
        entries = self.tally["entries"]
        if not self.pairs_only:
            entries = min(entries, int(self.items.counts[codes].sum(dtype=np.float64)))
        return 4 * entries + 16 * min(self.tally["rows"], entries)

    def fits(self, codes: np.ndarray) -> bool:
        """Whether `gather(codes)` is small enough to share with every task."""
        return self.nbytes(codes) <= self.engine.shared_memory

    def gather(self, codes: np.ndarray, min_length: int = 1) -> Rows:
        """All of `rows(codes)`, on the driver. Equal rows are not merged."""
        return Rows.concat(self.rows(codes, min_length).collect())


def check_total(total: float) -> None:
    if total > MAX_TOTAL:
        raise InputError("the weights add up to more than 2^62")


def _every(stride: int, chunk: Encoded) -> Encoded:
    return chunk.take(np.arange(stride // 2, chunk.rows.size, stride))


def _recode(labels: pa.Array, min_length: int, chunk: Encoded) -> Rows:
    return chunk.rows.recode(positions(chunk.items.labels, labels), min_length)


def _census(chunk: Encoded) -> Census:
    rows = chunk.rows
    baskets, empty, pairs = _weigh(rows)
    tally = Counter(baskets=baskets, empty=empty, pairs=int(pairs), rows=rows.size, entries=len(rows.items))
    return chunk.items, tally + chunk.dropped


@bare
def _weigh(rows: Rows) -> tuple[int, int, float]:
    baskets, empty, pairs = 0, 0, 0.0
    for r in range(len(rows.weights)):
        length = rows.offsets[r + 1] - rows.offsets[r]
        baskets += rows.weights[r]
        empty += rows.weights[r] * (length == 0)
        pairs += float(rows.weights[r]) * (length * (length - 1) // 2)
    return baskets, empty, pairs


def _combine(chunks: Iterable[Census]) -> Iterator[Census]:
    held: list[Dictionary] = []
    total = Counter[str]()
    unmerged = 0
    for items, tally in chunks:
        held.append(items)
        total += tally
        unmerged += len(items)
        if unmerged > max(_MERGED_AT, 2 * len(held[0])):
            held, unmerged = [Dictionary.merge(held)], 0
    if held:
        yield (Dictionary.merge(held) if len(held) > 1 else held[0]), total
