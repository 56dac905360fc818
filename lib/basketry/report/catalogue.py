"""The page's products. Each has a number, by which every table names it."""

from __future__ import annotations

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.display import shortened
from basketry.core.model import schemas
from basketry.core.model.dictionary import positions

_LONGEST_NAME = 200


class Catalogue:
    """Products are known by their text, so tables of different dates and types agree."""

    def __init__(self) -> None:
        self.codes = pa.array([], pa.string())
        self.labels: list[str | None] = []
        self._labelled = np.empty(0, bool)
        self.hashes = np.empty(0, np.uint64)
        """They do not depend on the order in which products were met, as their numbers do."""

    def __len__(self) -> int:
        return len(self.labels)

    def numbers(self, items: pa.Array, labels: pa.Array | None = None) -> np.ndarray:
        """Each item's number. One that is new gets the next. Each keeps the first label that stands beside it."""
        encoded = items.dictionary_encode()
        places, codes = schemas.numbers(encoded.indices), encoded.dictionary.cast(pa.string())
        numbers = positions(codes, self.codes)
        if len(new := np.flatnonzero(numbers < 0)):
            numbers[new] = len(self) + np.arange(len(new))
            self._add(codes.take(new))
        if labels is not None and len(bare := np.flatnonzero(~self._labelled[numbers])):
            seen_at = np.zeros(len(codes), np.int64)
            seen_at[places] = np.arange(len(places))
            found = labels.take(seen_at[bare]).cast(pa.string()).to_pylist()
            for number, label in zip(numbers[bare].tolist(), found, strict=True):
                self.labels[number], self._labelled[number] = label, label is not None
        return numbers[places]

    def lists(self, batch: pa.RecordBatch, column: str) -> pa.Array:
        """A column of items, or of lists of them, as lists of numbers."""
        items, many = batch[column], pa.types.is_list(batch[column].type)
        name = f"{column}_labels" if many else f"{column}_label"
        labels = batch[name] if name in batch.schema.names else None
        if not many:
            return schemas.lists(np.arange(len(items) + 1), self.numbers(items, labels))
        labels = None if labels is None or labels.null_count else labels.flatten()
        offsets = np.append(0, np.cumsum(schemas.numbers(pc.list_value_length(items))))
        return schemas.lists(offsets, self.numbers(items.flatten(), labels))

    def code(self, product: int) -> str:
        return str(self.codes[int(product)].as_py())

    def name(self, product: int) -> str:
        return shortened(self.labels[product] or self.code(product), _LONGEST_NAME)

    def names(self, products: Sequence[int]) -> str:
        return " + ".join(map(self.name, products))

    def _add(self, codes: pa.Array) -> None:
        digests = b"".join(blake2b(code.encode(), digest_size=8).digest() for code in codes.to_pylist())
        self.hashes = np.append(self.hashes, np.frombuffer(digests, "<u8"))
        self.codes = pa.concat_arrays([self.codes, codes])
        self.labels += [None] * len(codes)
        self._labelled = np.append(self._labelled, np.zeros(len(codes), bool))
