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
        self.hashes = np.empty(0, np.uint64)
        """They do not depend on the order in which products were met, as their numbers do."""

    def __len__(self) -> int:
        return len(self.labels)

    def numbers(self, items: pa.Array, labels: pa.Array | None = None) -> np.ndarray:
        """Each item's number. One that is new gets the next, and the label that stands beside it."""
        encoded = items.dictionary_encode()
        places, codes = schemas.numbers(encoded.indices), encoded.dictionary.cast(pa.string())
        numbers = positions(codes, self.codes)
        if len(new := np.flatnonzero(numbers < 0)):
            numbers[new] = len(self) + np.arange(len(new))
            seen_at = np.zeros(len(codes), np.int64)
            seen_at[places] = np.arange(len(places))
            self._add(codes.take(new), pa.nulls(len(new)) if labels is None else labels.take(seen_at[new]))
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

    def _add(self, codes: pa.Array, labels: pa.Array) -> None:
        digests = b"".join(blake2b(code.encode(), digest_size=8).digest() for code in codes.to_pylist())
        self.hashes = np.append(self.hashes, np.frombuffer(digests, "<u8"))
        self.codes = pa.concat_arrays([self.codes, codes])
        self.labels += labels.cast(pa.string()).to_pylist()
