"""Baskets that have been read and encoded, wherever the engine keeps them."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import pyarrow as pa

from basketry.core.model.dictionary import Dictionary, positions
from basketry.core.model.encoded import Encoded
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError
from basketry.core.model.lineage import Lineage
from basketry.core.model.rows import Rows
from basketry.core.model.schemas import array
from basketry.core.model.valued import MAX_SCALE, Valued, check_units
from basketry.core.native.jit import bare

T = TypeVar("T")

MAX_TOTAL = 2**62
_MERGED_AT = 2_000_000


class Census(NamedTuple):
    items: Dictionary
    tally: Counter[str]


@dataclass(frozen=True)
class Lake:
    """What a question is asked of. Its rows come in no set order, so no answer may depend on their order."""

    engine: Engine
    chunks: Chunks[Encoded]
    items: Dictionary
    tally: Counter[str]
    """`baskets`, `empty` and, roughly, `pairs` by weight; `rows` and `entries`; the `repeats` and `nulls` dropped."""
    group: pa.Field | None = None
    """The column of `--by`, or a record of its columns."""
    keys: pa.Schema | None = None
    """The columns of `--basket`."""
    uncertain: bool = False
    """Whether the chunks have probabilities."""
    pairs_only: bool = False
    """Whether the rows are stored counts: of a pair, of an item, or with no item of all baskets."""
    value_scale: int | None = None
    """With `--value`, the chunks have values in units of 10^-value_scale."""
    lineage: Lineage | None = None
    """With several levels of a hierarchy, each item's ancestors. Every basket holds those of its items."""
    categories: Callable[[], pa.Table] | None = None
    """With `--hierarchy`, gives its columns with a row for each code: null where the items under that differ."""
    within: dict[str, Any] | None = None
    """For one group's baskets, each column of `--by` and its value."""
    common: dict[str, Any] | None = field(default=None, compare=False)
    """What the groups of one question share."""
    remembered: dict[str, Any] = field(default_factory=dict, init=False, compare=False)
    """Small things that one question computed and the next may use."""

    @staticmethod
    def load(
        engine: Engine,
        chunks: Chunks[Encoded],
        item_type: pa.DataType,
        pairs_only: bool = False,
        again: Callable[[], Chunks[Encoded]] | None = None,
        valued: bool = False,
    ) -> Lake:
        """Read the chunks, once, and count their items. `again` gives the same baskets, if they cannot change."""
        censuses, kept = chunks.map(_with_census).set_aside(Census, again)
        nothing = Census(Dictionary(pa.nulls(0, item_type), np.empty(0, np.int64)), Counter())
        items, tally = next(_combine(censuses), nothing)
        engine.expect(_nbytes(tally["entries"], tally["rows"]))
        check_total(tally["baskets"])
        present = np.flatnonzero(items.counts)
        items = Dictionary(items.labels.take(array(present)), items.counts[present]).sorted()
        scale = _common_scale(tally) if valued else None
        if scale is not None and any(tally[_units(own)] for own in range(scale)):
            kept = kept.each(partial(_rescaled, scale))
        return Lake(engine, kept, items, tally, pairs_only=pairs_only, value_scale=scale)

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

    def remembering(self, what: str) -> AbstractContextManager[Any]:
        """Held while something is computed for `remembered`, so that a question in another thread waits for it."""
        return cast(AbstractContextManager[Any], self.remembered.setdefault(f"lock of {what}", threading.RLock()))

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

    @property
    def group_fields(self) -> list[pa.Field]:
        """The columns of `--by`."""
        if self.group is None:
            return []
        return list(self.group.type) if pa.types.is_struct(self.group.type) else [self.group]

    def rows(self, codes: np.ndarray, min_length: int = 1) -> Chunks[Rows]:
        """The baskets over chosen items: item `k` of a row is `codes[k]`. Rows left too short are dropped."""
        labels = self.items.labels.take(array(codes))
        return self.chunks.each(partial(_recode, labels, min_length))

    def valued_rows(self, codes: np.ndarray, min_length: int = 1) -> Chunks[Valued]:
        """`rows`, with the value of each item in them."""
        labels = self.items.labels.take(array(codes))
        return self.chunks.each(partial(_recode_valued, labels, min_length))

    def nbytes(self, codes: np.ndarray) -> int:
        """At most how large `gather(codes)` is."""
        entries = self.tally["entries"]
        if not self.pairs_only:
            entries = min(entries, int(self.items.counts[codes].sum(dtype=np.float64)))
        return _nbytes(entries, min(self.tally["rows"], entries))

    def fits(self, codes: np.ndarray) -> bool:
        """Whether `gather(codes)` is small enough to share with every task."""
        return self.nbytes(codes) <= self.engine.shared_memory

    def gather(self, codes: np.ndarray, min_length: int = 1) -> Rows:
        """All of `rows(codes)`, on the driver. Equal rows are not merged."""
        return Rows.concat(self.rows(codes, min_length).collect())

    def shared(self, codes: np.ndarray, min_length: int = 1) -> Rows:
        """Like `gather`, for rows that nobody changes. Shorter rows may be among them.

        Where they come from other processes, the last are remembered: a pipeline's questions often want the same.
        """
        if self.engine.streams:
            return self.gather(codes, min_length)
        key = codes.astype(np.int64).tobytes()
        with self.remembering("rows"):
            if self.remembered.get("rows", (None,))[0] != key:
                self.remembered.pop("rows", None)
                self.remembered["rows"] = key, self.gather(codes)
            return cast(Rows, self.remembered["rows"][1])


def check_total(total: float) -> None:
    if total > MAX_TOTAL:
        raise InputError("the weights add up to more than 2^62")


def _nbytes(entries: int, rows: int) -> int:
    return 4 * entries + 16 * rows


def _every(stride: int, chunk: Encoded) -> Encoded:
    return chunk.take(np.arange(stride // 2, chunk.rows.size, stride))


def _recode(labels: pa.Array, min_length: int, chunk: Encoded) -> Rows:
    return chunk.rows.recode(positions(chunk.items.labels, labels), min_length)


def _recode_valued(labels: pa.Array, min_length: int, chunk: Encoded) -> Valued:
    assert chunk.values is not None
    return Valued(chunk.rows, chunk.values).recode(positions(chunk.items.labels, labels), min_length)


def _units(scale: int) -> str:
    """The key of a tally for the summed sizes of the values at one scale, and one more for each chunk."""
    return f"units at {scale}"


def _common_scale(tally: Counter[str]) -> int:
    scale = max((own for own in range(MAX_SCALE + 1) if tally[_units(own)]), default=0)
    check_units(sum(tally[_units(own)] * 10 ** (scale - own) for own in range(scale + 1)), scale)
    return scale


def _rescaled(scale: int, chunk: Encoded) -> Encoded:
    return chunk.rescaled(scale)


def _census(chunk: Encoded) -> Census:
    rows = chunk.rows
    baskets, empty, pairs = _weigh(rows)
    tally = Counter(baskets=baskets, empty=empty, pairs=int(pairs), rows=rows.size, entries=len(rows.items))
    if chunk.values is not None:
        tally[_units(chunk.scale)] = int(np.abs(chunk.values).sum()) + 1
        tally["negative_values"] = int(np.count_nonzero(chunk.values < 0))
    return Census(chunk.items, tally + chunk.dropped)


@bare
def _weigh(rows: Rows) -> tuple[int, int, float]:
    baskets, empty, pairs = 0, 0, 0.0
    for r in range(len(rows.weights)):
        length = rows.offsets[r + 1] - rows.offsets[r]
        baskets += rows.weights[r]
        empty += rows.weights[r] * (length == 0)
        pairs += float(rows.weights[r]) * (length * (length - 1) // 2)
    return baskets, empty, pairs


class _Sum:
    """Of censuses. Their dictionaries are merged once they add up to much."""

    def __init__(self) -> None:
        self._held: list[Dictionary] = []
        self._tally, self._unmerged = Counter[str](), 0

    def add(self, census: Census) -> None:
        self._held.append(census.items)
        self._tally += census.tally
        self._unmerged += len(census.items)
        if self._unmerged > max(_MERGED_AT, 2 * len(self._held[0])):
            self._held, self._unmerged = [Dictionary.merge(self._held)], 0

    def if_any(self) -> Iterator[Census]:
        if held := self._held:
            yield Census(Dictionary.merge(held) if len(held) > 1 else held[0], self._tally)


def _combine(censuses: Iterable[Census]) -> Iterator[Census]:
    total = _Sum()
    for census in censuses:
        total.add(census)
    yield from total.if_any()


def _with_census(chunks: Iterator[Encoded]) -> Iterator[Encoded | Census]:
    total = _Sum()
    for chunk in chunks:
        total.add(_census(chunk))
        yield chunk
    yield from total.if_any()
