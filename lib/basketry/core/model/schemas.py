"""Result columns. Plans fill item columns with dictionary codes; labels replace them on the way out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_ITEM = {b"basketry.item": b"code"}

SIZE = pa.field("size", pa.int32())
COUNT = pa.field("count", pa.int64())
SUPPORT = pa.field("support", pa.float64())
LIFT = pa.field("lift", pa.float64())
VALUE = pa.field("value", pa.float64())


def item(name: str) -> pa.Field:
    """A column with one item in each row."""
    return pa.field(name, pa.int32(), metadata=_ITEM)


def items(name: str = "items", depth: int = 1) -> pa.Field:
    """A column with a list of items in each row, or with `depth` 2 a list of such lists.

    Codes sort as their labels do, so a list of ascending codes becomes a sorted list.
    """
    return pa.field(name, pa.list_(items(name, depth - 1).type if depth > 1 else pa.int32()), metadata=_ITEM)


def holds_items(field: pa.Field) -> bool:
    return field.metadata == _ITEM


def array(values: np.ndarray, kind: pa.DataType | None = None) -> pa.Array:
    """Numbers as an Arrow array, without a copy. `pa.array` would import pandas, which is slow to load."""
    kind = kind or pa.from_numpy_dtype(values.dtype)
    if pa.types.is_boolean(kind):
        return array(values.astype(np.uint8)).cast(kind)
    dtype = {"double": "float64", "float": "float32"}.get(str(kind), str(kind))
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(np.ascontiguousarray(values, dtype))])


def texts(values: Sequence[str | None]) -> pa.Array:
    """Text as an Arrow array, without the pandas that `pa.array` would import."""
    encoded = [(value or "").encode(errors="replace") for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    valid = np.packbits(np.array([value is not None for value in values], bool), bitorder="little")
    return pa.Array.from_buffers(pa.string(), len(values), list(map(pa.py_buffer, (valid, offsets, b"".join(encoded)))))


def flags(column: pa.Array) -> np.ndarray:
    """A boolean column, with null as false."""
    return numbers(pc.and_kleene(column, column.is_valid()).cast(pa.uint8())) > 0


def lists(offsets: np.ndarray, codes: np.ndarray | pa.Array) -> pa.Array:
    """A list column over flat arrays. It shares their memory: pass a copy of a buffer that will be filled again."""
    values = array(codes, pa.int32()) if isinstance(codes, np.ndarray) else codes
    return pa.Array.from_buffers(
        pa.list_(values.type), len(offsets) - 1, [None, pa.py_buffer(offsets.astype(np.int32))], children=[values]
    )


def flat(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The offsets, from 0, and the values of a list column without nulls."""
    offsets = numbers(column.offsets)
    return offsets - offsets[0], numbers(column.values)[offsets[0] : offsets[-1]]


def numbers(column: pa.Array) -> np.ndarray:
    """A read-only view of a numeric column without nulls. `to_numpy` would import pandas."""
    return np.from_dlpack(column) if len(column) else np.empty(0, column.type.to_pandas_dtype())


def batch(schema: pa.Schema, *columns: Any) -> pa.RecordBatch:
    """A batch from Arrow arrays, numpy arrays or Python lists, in the schema's order."""
    arrays = [
        array(column, field.type) if isinstance(column, np.ndarray) else column
        for field, column in zip(schema, columns, strict=True)
    ]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)
