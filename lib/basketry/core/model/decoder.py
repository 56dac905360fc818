"""From item codes back to labels, and to names beside them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from basketry.core.model import schemas
from basketry.core.native.jit import bare, u

Lookup = Callable[[pa.Array], pa.Array]


@dataclass(frozen=True)
class Decoder:
    """Turns batches of the schema `coded` into batches of `schema`."""

    coded: pa.Schema
    labels: pa.Array
    names: pa.Array | None = None
    indexed: bool = False

    def for_parquet(self) -> "Decoder":
        """Leaves items as Arrow dictionaries, which is how Parquet stores them: no label is copied or hashed again."""
        return replace(self, indexed=self.labels.type in (pa.string(), pa.int64()))

    @cached_property
    def schema(self) -> pa.Schema:
        nothing = pa.nulls(0, pa.int32())
        kinds = [
            _retyped(field.type, lookup(nothing).type) if lookup else field.type for _, field, lookup in self._columns
        ]
        return pa.schema([(name, kind) for (name, _, _), kind in zip(self._columns, kinds, strict=True)])

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = [_decode(batch[f.name], lookup) if lookup else batch[f.name] for _, f, lookup in self._columns]
        return pa.RecordBatch.from_arrays(columns, schema=self.schema)

    @property
    def _columns(self) -> list[tuple[str, pa.Field, Lookup | None]]:
        """Each output column's name, its source, and what replaces its codes. Names follow all other columns."""
        label = partial(_indexed, self.labels) if self.indexed else self.labels.take
        columns = [(field.name, field, label if schemas.holds_items(field) else None) for field in self.coded]
        if self.names is not None:
            for field in filter(schemas.holds_items, self.coded):
                columns.append(
                    (field.name + ("_labels" if pa.types.is_list(field.type) else "_label"), field, self.names.take)
                )
        return columns


def _retyped(kind: pa.DataType, leaf: pa.DataType) -> pa.DataType:
    return pa.list_(_retyped(kind.value_type, leaf)) if pa.types.is_list(kind) else leaf


def _decode(column: pa.Array, lookup: Lookup) -> pa.Array:
    if not pa.types.is_list(column.type):
        return lookup(column)
    offsets = schemas.numbers(column.offsets)
    values = _decode(column.values.slice(offsets[0], offsets[-1] - offsets[0]), lookup)
    starts = schemas.array(offsets - offsets[0])
    return pa.ListArray.from_arrays(starts, values, mask=column.is_null() if column.null_count else None)


def _indexed(labels: pa.Array, codes: pa.Array) -> pa.Array:
    """The codes, over a dictionary of just the labels that they use."""
    if codes.null_count or not len(codes):
        return labels.take(codes).dictionary_encode()
    places, used = np.full(len(labels), -1, np.int32), np.empty(len(labels), np.int32)
    indices = np.empty(len(codes), np.int32)
    size = _number_as_met(schemas.numbers(codes), places, used, indices)
    return pa.DictionaryArray.from_arrays(schemas.array(indices), labels.take(schemas.array(used[:size])), safe=False)


@bare
def _number_as_met(codes: np.ndarray, places: np.ndarray, used: np.ndarray, indices: np.ndarray) -> int:
    size = 0
    for k in range(len(codes)):
        code = codes[k]
        if places[u(code)] < 0:
            places[u(code)], used[u(size)] = size, code
            size += 1
        indices[k] = places[u(code)]
    return size
