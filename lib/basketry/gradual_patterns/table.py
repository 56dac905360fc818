"""A table's numeric columns as ranks, since only their order matters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.io.lookup import column_of
from basketry.core.io.written.cells import filled
from basketry.core.model.errors import InputError, first_line, suggestion
from basketry.core.model.schemas import numbers

MAX_COLUMNS = 1_000
MISSING = 0


class Ranked(NamedTuple):
    names: list[str]
    """In sorted order."""
    ranks: np.ndarray
    """int32, items by rows. Along a chain they rise strictly; a down item has the negatives of its up item."""
    skipped: list[str]


def ranked(table: pa.Table, wanted: Sequence[str]) -> Ranked:
    known = table.column_names
    named = {name.strip() for text in wanted for name in ([text] if text in known else text.split(","))}
    for name in sorted(named.difference(known)):
        raise InputError(f"--columns: unknown column {name!r}{suggestion(name, known)}")
    columns, skipped = {}, []
    for name in sorted(named or known):
        try:
            columns[name] = _values(column_of(table, name, "--columns"), bool(named))
        except (pa.ArrowInvalid, TypeError) as error:
            if named:
                raise InputError(f"--columns: {name!r} is not numeric: {first_line(error)[:200]}") from error
            skipped.append(name)
    if not columns:
        raise InputError(f"the table has no numeric column; it has {', '.join(map(repr, known[:20]))}")
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"the limit is {MAX_COLUMNS:,} numeric columns, not {len(columns):,}: choose with --columns")
    ranks = np.empty((2 * len(columns), table.num_rows), np.int32)
    for place, values in enumerate(columns.values()):
        absent = numbers(pc.is_null(values, nan_is_null=True).cast(pa.uint8()))
        ranks[2 * place] = np.where(absent, MISSING, numbers(pc.rank(values, tiebreaker="dense")))
    ranks[1::2] = -ranks[0::2]
    return Ranked(list(columns), ranks, skipped)


def _values(column: pa.Array, named: bool) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _values(column.dictionary_decode(), named)
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        text = filled(column)
        try:
            return text.cast(pa.int64())
        except pa.ArrowInvalid:
            return text.cast(pa.float64())
    if pa.types.is_floating(kind):
        return column.cast(pa.float64())
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind) or (named and pa.types.is_temporal(kind)):
        return column
    raise TypeError(f"it holds {kind}")
