"""The distinct items of a lake. An item's code is its place in label order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.schemas import array, numbers

MAX_ITEMS = 50_000_000
_SUGGESTED_FROM = 20_000


@dataclass(frozen=True)
class Dictionary:
    """Labels and weighted counts. In one group of `--by`, the other groups' items have a count of 0."""

    labels: pa.Array
    counts: np.ndarray

    def __post_init__(self) -> None:
        if len(self.labels) > MAX_ITEMS:
            raise InputError(f"the input has more than {MAX_ITEMS:,} distinct items: is that column really the item?")

    @staticmethod
    def merge(chunks: Sequence[Dictionary]) -> Dictionary:
        """Sum the counts of equal labels."""
        encoded = pa.concat_arrays([chunk.labels for chunk in chunks]).dictionary_encode()
        counts = np.zeros(len(encoded.dictionary), np.int64)
        np.add.at(counts, numbers(encoded.indices), np.concatenate([chunk.counts for chunk in chunks]))
        return Dictionary(encoded.dictionary, counts)

    def sorted(self) -> Dictionary:
        order = pc.sort_indices(self.labels)
        return Dictionary(self.labels.take(order), self.counts[numbers(order)])

    def __len__(self) -> int:
        return len(self.counts)

    def label(self, code: int) -> Any:
        return self.labels[int(code)].as_py()

    def frequent(self, min_count: int = 1, exclude: Iterable[int] = ()) -> np.ndarray:
        """The codes of the items in at least `min_count` baskets, rarest first and then by label."""
        wanted = self.counts >= max(min_count, 1)
        wanted[np.fromiter(exclude, np.int64)] = False
        codes = np.flatnonzero(wanted)
        return codes[np.argsort(self.counts[codes], kind="stable")].astype(np.int32)

    def places(self, labels: pa.Array) -> np.ndarray:
        """The codes of distinct labels that are all present. Only those few are hashed, not the whole dictionary."""
        found = positions(self.labels, labels)
        codes = np.flatnonzero(found >= 0)
        return codes[np.argsort(found[codes])]

    def find(self, labels: pa.Array) -> np.ndarray:
        """The code of each label, or -1. Labels of another type match by their text, so "7" finds 7."""
        if labels.type == self.labels.type and not pa.types.is_string(labels.type):
            return positions(labels, self.labels)
        return positions(pc.utf8_trim_whitespace(labels.cast(pa.string())), self.labels.cast(pa.string()))

    def codes(self, items: Sequence[Any], where: str) -> np.ndarray:
        """The codes of items that a user named in the option `where`. An unknown item is an error."""
        if not items:
            return np.empty(0, np.int32)
        texts = [pa.scalar(item).cast(pa.string()).as_py() or "" for item in items]
        codes = self.find(pa.array(texts, pa.string()))
        for item, text, code in zip(items, texts, codes, strict=True):
            if code < 0:
                common = self.labels.take(array(self.frequent()[-_SUGGESTED_FROM:])).cast(pa.string()).to_pylist()
                raise InputError(f"{where}: no basket holds the item {item!r}{suggestion(text, common)}")
        return codes


def positions(values: pa.Array, among: pa.Array) -> np.ndarray:
    """Where each value stands in `among`, or -1."""
    return or_missing(pc.index_in(values, value_set=among, skip_nulls=True))


def or_missing(indices: pa.Array) -> np.ndarray:
    """Integers as a writable int32 array, with -1 for null."""
    if indices.null_count:
        indices = pc.coalesce(indices.cast(pa.int32()), array(np.array([-1], np.int32))[0])
    return numbers(indices).astype(np.int32)
