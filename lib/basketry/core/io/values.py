"""What a cell counts as: an item, a key, a group or a weight."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.model.dictionary import as_text, or_missing
from basketry.core.model.errors import InputError, first_line
from basketry.core.model.rows import writable
from basketry.core.model.schemas import numbers


def is_text(kind: pa.DataType) -> bool:
    return bool(plain_type(kind) == pa.string() and kind != pa.null())


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def clean(values: pa.Array) -> pa.Array:
    """Cells as they count: text loses the spaces around it, é has one encoding, and empty text and NaN are null."""
    if pa.types.is_dictionary(values.type):
        return clean(values.dictionary).take(values.indices)
    if values.type in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        values = as_text(values)
        present = pc.binary_length(values).cast(pa.bool_())
    elif pa.types.is_floating(values.type):
        present = pc.invert(pc.is_nan(values))
    else:
        return _plain(values)
    return values if present.false_count == 0 else pc.if_else(present, values, pa.nulls(len(values), values.type))


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The type under which both engines and Delta know values of this type."""
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if kind in (pa.large_string(), pa.string_view(), pa.null()):
        return pa.string()
    if kind in (pa.large_binary(), pa.binary_view()):
        return pa.binary()
    return pa.int64() if pa.types.is_unsigned_integer(kind) else kind


def _plain(values: pa.Array) -> pa.Array:
    try:
        return values.cast(plain_type(values.type))
    except pa.ArrowInvalid as error:
        raise InputError(f"{first_line(error)}: give such values as text") from error


def group_type(kind: pa.DataType) -> pa.DataType:
    """Groups that are numbers have one width, wherever they come from."""
    return pa.int64() if pa.types.is_integer(plain_type(kind)) else plain_type(kind)


def codes_of(values: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """The distinct clean values, and each cell's place among them or -1."""
    indices, mapping, labels = coded(values)
    return mapping[indices], labels


def whole_numbers(weights: pa.Array) -> np.ndarray:
    """A weight column as int64. Text such as "2.0" is read exactly."""
    rule = "--weight must be a whole number from 0 up"
    try:
        weights = clean(weights)
        if pa.types.is_string(weights.type):
            weights = weights.cast(pa.decimal128(38, 9))
        weights = weights.cast(pa.int64())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"{rule}: {error}") from error
    if weights.null_count:
        raise InputError(f"{rule}, but a basket has none")
    values = writable(numbers(weights), np.int64)
    if values.min(initial=0) < 0:
        raise InputError(f"{rule}, not {values.min()}")
    return values


def coded(values: pa.Array) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """`labels[mapping[indices]]` are the clean cells. Cleaning works on the distinct values, not on every cell."""
    if pa.types.is_nested(values.type):
        raise InputError(f"an item must be text, a number or a date, not {values.type}")
    if not pa.types.is_dictionary(values.type):
        values = _plain(values).dictionary_encode()
    cleaned = clean(values.dictionary).dictionary_encode()
    mapping = np.append(or_missing(cleaned.indices), np.int32(-1))  # A null cell's index, -1, finds the last entry.
    return or_missing(values.indices), mapping, cleaned.dictionary
