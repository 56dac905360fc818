"""Small tables about items, such as prices or names. The item is in the first column."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.engines import is_spark_frame
from basketry.core.engines.local.engine import LocalEngine
from basketry.core.io.formats.registry import open_table
from basketry.core.io.locations import list_input
from basketry.core.io.options import Reading
from basketry.core.io.scan import Filter
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.errors import InputError


def read_whole(source: Any, reading: Reading | None = None) -> pa.Table:
    """A table on the driver, from a path or an object in memory. The cells of a CSV are text."""
    given = reading.given() if reading else {}
    if isinstance(source, str | os.PathLike):
        source = list_input(os.fspath(source), given.get("format"))
        given["format"] = "csv" if source.format == "dat" else source.format
    table = open_table(LocalEngine(threads=1), source.toArrow() if is_spark_frame(source) else source, Reading(**given))
    names = [
        table.column(name, "the table") for name in table.schema.names if name or table.schema.names.count("") == 1
    ]
    batches = table.batches(names, Filter(given.get("where"))).collect()
    return pa.Table.from_batches(batches) if batches else table.schema.empty_table().select(names)


def read_lookup(source: Any, items: Dictionary, option: str, *, first_wins: bool = False) -> pa.Table:
    """The table's other columns, with a row for each item code. An item that it lacks has nulls.

    A mapping from item to value is a table too. Rows about one item must agree, unless `first_wins`.
    """
    if isinstance(source, Mapping) and not any(isinstance(value, list | tuple) for value in source.values()):
        rows = (value if isinstance(value, Mapping) else {"value": value} for value in source.values())
        source = [{"item": str(item), **row} for item, row in zip(source, rows, strict=True)]
    try:
        table = read_whole(source).combine_chunks()
    except InputError as error:
        raise InputError(f"{option}: {error}") from error
    if table.num_columns < 2:
        raise InputError(f"{option} needs the item in its first column and a value in the next")
    codes, values = items.find(table.column(0).combine_chunks()), table.remove_column(0)
    known = np.flatnonzero(codes >= 0)
    first = np.full(len(items), table.num_rows)
    np.minimum.at(first, codes[known], known)
    for row in [] if first_wins else known[first[codes[known]] != known]:
        if values.slice(row, 1) != values.slice(first[codes[row]], 1):
            raise InputError(f"{option} has different rows for the item {items.label(codes[row])!r}")
    return values.take(pa.array(first, mask=first == table.num_rows))
