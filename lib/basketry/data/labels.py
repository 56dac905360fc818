"""From item codes back to labels, and to names beside them."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from basketry.data import schemas


@dataclass(frozen=True)
class Decoder:
    """Turns batches of the schema `coded` into batches of `schema`."""

    coded: pa.Schema
    labels: pa.Array
    names: pa.Array | None = None

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, _retyped(field, values)) for name, field, values in self._columns])

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = [_decode(batch[field.name], values) for _, field, values in self._columns]
        return pa.RecordBatch.from_arrays(columns, schema=self.schema)

    @cached_property
    def _columns(self) -> list[tuple[str, pa.Field, pa.Array | None]]:
        """Each output column's name, its source, and what its codes index. Names follow all other columns."""
        columns = [(field.name, field, self.labels if schemas.holds_items(field) else None) for field in self.coded]
        if self.names is not None:
            for field in filter(schemas.holds_items, self.coded):
                columns.append(
                    (field.name + ("_labels" if pa.types.is_list(field.type) else "_label"), field, self.names)
                )
        return columns


def _retyped(field: pa.Field, values: pa.Array | None) -> pa.DataType:
    if values is None:
        return field.type
    return pa.list_(_retyped(field.type.value_field, values)) if pa.types.is_list(field.type) else values.type


def _decode(column: pa.Array, values: pa.Array | None) -> pa.Array:
    if values is None:
        return column
    if not pa.types.is_list(column.type):
        return values.take(column)
    offsets = schemas.numbers(column.offsets)
    return schemas.lists(offsets - offsets[0], _decode(column.flatten(), values))
