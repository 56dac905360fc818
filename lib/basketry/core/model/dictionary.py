"""The distinct items of a lake. An item's code is its place in label order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.model.errors import InputError, suggestion
from basketry.core.model.schemas import array, flags, numbers, texts

MAX_ITEMS = 50_000_000
_SUGGESTED_FROM = 20_000


@dataclass(frozen=True)
class Dictionary:
    """Labels and weighted counts. In one group of `--by`, the other groups' items have a count of 0."""

    labels: pa.Array
    counts: np.ndarray
    names: pa.Array | None = None
    """What `--labels` calls each item."""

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
        """The code of each label, or -1. Labels match by their text, or else as numbers: "7" and 7.0 find 7."""
        if labels.type == self.labels.type and not pa.types.is_string(labels.type):
            return positions(labels, self.labels)
        asked, own = as_text(labels), self.labels.cast(pa.string())
        codes = positions(asked, own)
        lost = np.flatnonzero((codes < 0) & flags(pc.match_substring_regex(asked, r"^-?\d[\d.eE+-]*$")))
        if len(lost):
            typed = any(map(_is_number, (labels.type, self.labels.type)))
            found = positions(_as_number(asked.take(array(lost)), typed), _as_number(own, typed))
            codes[lost] = np.where(np.isin(found, codes), -1, found)
        return codes

    def codes(self, items: Sequence[Any], where: str) -> np.ndarray:
        """The codes of items that a user named, by label or by name, in the option `where`."""
        spelt = [str(item).lower() if isinstance(item, bool) else str(item) for item in items]
        codes = self.find(texts(spelt)).tolist() if spelt else []
        return np.array(
            [self._named(item, where) if code < 0 else code for item, code in zip(items, codes, strict=True)], np.int32
        )

    def _named(self, item: Any, where: str) -> int:
        names = self.labels.cast(pa.string()) if self.names is None else self.names
        found = np.flatnonzero(positions(names, as_text(texts([str(item)]))) >= 0)
        if len(found) > 1:
            some = ", ".join(repr(self.label(code)) for code in found[:5])
            raise InputError(f"{where}: {len(found)} items are called {item!r}: name one of them, such as {some}")
        if not len(found):
            common = array(self.frequent()[-_SUGGESTED_FROM:])
            known = {*self.labels.take(common).cast(pa.string()).to_pylist(), *names.take(common).to_pylist()}
            raise InputError(f"{where}: no basket holds the item {item!r}{suggestion(str(item), filter(None, known))}")
        return int(found[0])


def as_text(cells: pa.Array) -> pa.Array:
    """Without the spaces around it, with accents composed, and with plain spaces for those that do not break."""
    cells = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    if not pc.string_is_ascii(cells).false_count:
        return cells
    return pc.replace_substring(pc.utf8_normalize(cells, "NFC"), "\xa0", " ")


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _as_number(cells: pa.Array, typed: bool) -> pa.Array:
    """Equal numbers in one spelling. Unless one side is `typed` as numbers, 1.10 and 1.1 may be two codes."""
    powers = pc.match_substring_regex(cells, r"^-?\d(\.\d+)?[eE][+-]\d\d?$")
    if powers.true_count:
        spelt = texts([f"{Decimal(cell):f}" for cell in cells.filter(powers).to_pylist()])
        cells = pc.replace_with_mask(cells, powers, spelt)
    zeros = r"^(-?\d+)(?:\.0*|(\.\d*?[1-9])0+)$" if typed else r"^(-?\d+)()\.0+$"
    return pc.replace_substring_regex(cells, zeros, r"\1\2")


def positions(values: pa.Array, among: pa.Array) -> np.ndarray:
    """Where each value stands in `among`, or -1."""
    return or_missing(pc.index_in(values, value_set=among, skip_nulls=True))


def or_missing(indices: pa.Array) -> np.ndarray:
    """Integers as a writable int32 array, with -1 for null."""
    if indices.null_count:
        indices = pc.coalesce(indices.cast(pa.int32()), array(np.array([-1], np.int32))[0])
    return numbers(indices).astype(np.int32)
