"""Baskets from tables that have one in each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.raw import Raw
from basketry.core.io.values import clean, codes_of, is_list
from basketry.core.io.written.lists import written_lists
from basketry.core.model.errors import InputError
from basketry.core.model.grouping import joined
from basketry.core.model.schemas import array, flags, texts


@dataclass(frozen=True)
class Roles:
    """The columns that describe a basket, beside its items."""

    keys: tuple[str, ...] = ()
    weight: str | None = None
    by: tuple[str, ...] = ()
    probability: str | None = None
    skip_blank_rows: bool = False

    @property
    def columns(self) -> list[str]:
        return [*self.keys, *self.by, *(name for name in (self.weight, self.probability) if name)]

    @property
    def names(self) -> list[str]:
        """The columns that name a basket within its group."""
        return [key for key in self.keys if key not in self.by]

    def of(self, batch: pa.RecordBatch) -> dict[str, Any]:
        """The fields of `Raw` that come from these columns, given a row for each basket."""
        keys = pa.record_batch([clean(batch[name]) for name in self.names], self.names) if self.names else None
        return {
            "weights": batch[self.weight] if self.weight else None,
            "groups": joined([batch[name] for name in self.by], self.by) if self.by else None,
            "keys": keys,
        }

    def baskets(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """The rows that are no blank lines."""
        if not self.skip_blank_rows:
            return batch
        filled = np.zeros(len(batch), bool)
        for column in batch.columns:
            filled |= flags(clean(column).is_valid())
            if filled.all():
                return batch
        return batch.take(array(np.flatnonzero(filled)))


def listed(column: str, path: list[str], roles: Roles, batch: pa.RecordBatch) -> Raw:
    """A column of lists. `path` leads through records, outside the lists or within them, to the items."""
    cells = batch[column]
    while not is_list(cells.type):
        cells, path = pc.struct_field(cells, path[0]), path[1:]
    raw = Raw.of_lists(cells)
    return Raw(raw.offsets, pc.struct_field(raw.items, path) if path else raw.items, **roles.of(batch))


def separated(column: str, separator: str | None, roles: Roles, batch: pa.RecordBatch) -> Raw:
    """Text such as `milk,egg`, or a list written out as `['milk', 'egg']`."""
    batch = roles.baskets(batch)
    cells = clean(batch[column])
    lists = written_lists(cells, separator, column)
    if lists is None and separator is None:
        sample = max(cells.drop_null()[:100].to_pylist(), key=len)
        marks = [max(",;|", key=sample.count)] if set(",;|") & set(sample) else []
        cure = "".join(f"add --separator '{mark}'" for mark in marks) or (
            "add --separator ' ' if spaces part its items; if a row has one item, give --basket and --item instead"
        )
        raise InputError(f"the column {column!r} holds text such as {sample[:60]!r}: {cure}")
    return Raw.of_lists(pc.split_pattern(cells, separator) if lists is None else lists, **roles.of(batch))


def side_by_side(columns: list[str], kind: pa.DataType, roles: Roles, batch: pa.RecordBatch) -> Raw:
    """Several columns, with an item in each cell."""
    batch = roles.baskets(batch)
    return _of_columns([codes_of(clean(batch[name]).cast(kind)) for name in columns], roles, batch)


def categorical(columns: list[str], roles: Roles, batch: pa.RecordBatch) -> Raw:
    batch = roles.baskets(batch)
    coded = []
    for name in columns:
        codes, values = codes_of(batch[name])
        coded.append((codes, pc.binary_join_element_wise(texts([name])[0], values.cast(pa.string()), texts(["="])[0])))
    return _of_columns(coded, roles, batch)


def _of_columns(coded: list[tuple[np.ndarray, pa.Array]], roles: Roles, batch: pa.RecordBatch) -> Raw:
    """Baskets from each column's codes and labels."""
    codes, known = np.empty((len(batch), len(coded)), np.int32), 0
    for place, (own, labels) in enumerate(coded):
        codes[:, place] = np.where(own < 0, -1, own + known)
        known += len(labels)
    labels = pa.concat_arrays([labels for _, labels in coded])
    cells = pa.DictionaryArray.from_arrays(codes.ravel(), labels, mask=codes.ravel() < 0)
    return Raw(np.arange(len(batch) + 1) * len(coded), cells, **roles.of(batch))
