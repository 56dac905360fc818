"""Python's objects as Arrow columns."""

import json
from collections.abc import Iterable
from typing import Any

import pyarrow as pa


def column_of(values: Any) -> pa.Array:
    """Where numbers and text are mixed, or an integer is too large, all are text."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        if any(isinstance(own, frozenset) for own in values):  # Arrow knows sets, but not mlxtend's frozen ones.
            return column_of([list(own) if isinstance(own, frozenset) else own for own in values])
        texts = list(map(as_text, values))
    try:
        return pa.array(texts)
    except pa.ArrowException:  # Lists or records beside plain values.
        return pa.array([own if own is None or isinstance(own, str) else json.dumps(own) for own in texts])


def table_of(records: Iterable[Any]) -> pa.Table:
    """A table with every key of any record."""
    records = list(records)
    keys = dict.fromkeys(key for record in records for key in record)
    return pa.table([column_of([record.get(key) for record in records]) for key in keys], list(map(str, keys)))


def as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: as_text(own) for key, own in value.items()}
    if hasattr(value, "__iter__") and not isinstance(value, str | bytes):
        return list(map(as_text, value))
    if value is None or (str(value) in ("nan", "NaT", "<NA>") and not isinstance(value, str)):
        return None
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
