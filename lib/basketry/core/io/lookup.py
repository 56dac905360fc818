"""Small tables about items, such as prices or names. The item is in the first column."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.engines import is_spark_frame
from basketry.core.engines.local.engine import LocalEngine
from basketry.core.engines.spark.versions import to_arrow
from basketry.core.io.filters.filter import Filter
from basketry.core.io.named import NamedTable
from basketry.core.io.options import Reading
from basketry.core.io.tables import open_table
from basketry.core.io.values import clean
from basketry.core.io.written import numbers
from basketry.core.io.written.cells import Spelling, filled, matches
from basketry.core.model.dictionary import Dictionary
from basketry.core.model.errors import InputError
from basketry.core.model.schemas import texts

_UNCLEAR = b"unclear"


class _Cells(NamedTuple):
    """How a table's cells are written."""

    is_text: bool
    spelling: Spelling


def read_whole(source: Any, reading: Reading | None = None) -> pa.Table:
    """A table on the driver, from a path or an object in memory. The cells of a CSV are text."""
    table, rows = _read(source, reading or Reading())
    return _with_plain_numbers(table, rows)


def read_lookup(source: Any, items: Dictionary, option: str) -> pa.Table:
    """The table's other columns, with a row for each item code. An item that it lacks has nulls.

    A mapping from item to value is a table too. Rows about one item must agree.
    """
    table, rows = _about_items(source, items, option)
    codes, values = _codes(rows, items, option), _with_plain_numbers(table, rows.remove_column(0))
    first = _first_rows(codes, len(items))
    for row in np.flatnonzero((codes >= 0) & (first[codes] != np.arange(len(codes)))) if len(items) else ():
        if values.slice(row, 1) != values.slice(first[codes[row]], 1):
            raise InputError(f"{option} has different rows for the item {items.label(codes[row])!r}")
    return values.take(pa.array(first, mask=first == len(codes)))


def read_names(source: Any, items: Dictionary, must_match: bool) -> pa.Array:
    """Each item's name: the second cell of its first row."""
    _, rows = _about_items(source, items, "--labels")
    first = _first_rows(_codes(rows, items, "--labels", must_match), len(items))
    return clean(rows.column(1).combine_chunks().cast(pa.string())).take(pa.array(first, mask=first == len(rows)))


def read_items(source: Any, items: Dictionary, option: str) -> np.ndarray:
    """The codes of the items in the first column. Those that no basket holds are passed over."""
    codes = _codes(_about_items(source, items, option, least_columns=1)[1], items, option)
    return codes[codes >= 0]


def rows_about(source: Any, items: Dictionary, option: str) -> tuple[np.ndarray, pa.Table]:
    """The code of each row's item, or -1, and the rows as they are written."""
    _, rows = _about_items(source, items, option)
    return _codes(rows, items, option), rows


def column_of(table: pa.Table, name: str, option: str) -> pa.Array:
    """A column that is going to be used. Its numbers must be clear."""
    if cause := (table.field(name).metadata or {}).get(_UNCLEAR):
        raise InputError(f"{option}: {cause.decode()}")
    return table[name].combine_chunks()


def _read(source: Any, reading: Reading) -> tuple[_Cells, pa.Table]:
    named = NamedTable.of(source)
    return named.once(partial(_fetch, named, reading))


def _fetch(named: NamedTable, reading: Reading) -> tuple[_Cells, pa.Table]:
    source: Any = named.found(reading.format)
    table = open_table(LocalEngine(threads=1), to_arrow(source) if is_spark_frame(source) else source, reading)
    names = [table.column(name, "the table") for name in table.names.names if name or table.names.names.count("") == 1]
    batches = table.batches(names, Filter(reading.where)).collect()
    rows = pa.Table.from_batches(batches).combine_chunks() if batches else table.schema.empty_table().select(names)
    return _Cells(table.is_text, table.spelling), rows


def _about_items(source: Any, items: Dictionary, option: str, least_columns: int = 2) -> tuple[_Cells, pa.Table]:
    if hasattr(type(source), "iloc") and (source.ndim == 1 or source.index.name):  # The items are its index.
        source = source.reset_index()
    if isinstance(source, Mapping) and not any(isinstance(value, list | tuple) for value in source.values()):
        records = (value if isinstance(value, Mapping) else {"value": value} for value in source.values())
        source = [{"item": item, **record} for item, record in zip(source, records, strict=True)]
    try:
        table, rows = _read(source, Reading())
    except InputError as error:
        raise InputError(f"{option}: {error}") from error
    if rows.num_columns > least_columns and not rows.column_names[0] and _numbers_the_rows(rows.column(0)):
        rows = rows.remove_column(0)
    if rows.num_columns < least_columns:
        raise InputError(f"{option} needs the item in its first column and a value in the next")
    code = items.find(texts(rows.column_names[:1]))[0] if table.is_text else -1
    if code >= 0 and code not in items.find(rows.column(0).combine_chunks()):  # The file has no header.
        header = pa.Table.from_arrays([texts([name]) for name in rows.column_names], rows.column_names)
        names = ["item", *(f"column{place}" for place in range(2, rows.num_columns + 1))]
        rows = pa.concat_tables([header, rows]).rename_columns(names).combine_chunks()
    return table, rows


def _numbers_the_rows(cells: pa.ChunkedArray) -> bool:
    """As the index does that pandas writes."""
    return bool(cells[:1000].to_pylist() == list(map(str, range(min(len(cells), 1000)))))


def _codes(rows: pa.Table, items: Dictionary, option: str, must_match: bool = True) -> np.ndarray:
    codes = items.find(rows.column(0).combine_chunks())
    if must_match and len(items) and not (codes >= 0).any():
        own = f"begins with {rows.column(0)[0].as_py()!r}" if len(rows) else "is empty"
        raise InputError(
            f"{option} matches no item: its first column, {rows.column_names[0]!r}, {own}, "
            f"but the baskets hold items such as {items.label(int(items.counts.argmax()))!r}"
        )
    return codes


def _first_rows(codes: np.ndarray, items: int) -> np.ndarray:
    """Each item's first row, or the number of rows."""
    first, known = np.full(items, len(codes)), np.flatnonzero(codes >= 0)
    np.minimum.at(first, codes[known], known)
    return first


def _with_plain_numbers(table: _Cells, rows: pa.Table) -> pa.Table:
    """A text file's columns of numbers lose their decimal commas and thousands marks."""
    for place, field in enumerate(rows.schema if table.is_text else ()):
        cells = filled(rows.column(place).combine_chunks())
        if not matches(cells, numbers.ANY).false_count:
            try:
                rows = rows.set_column(place, field, numbers.plain(cells, table.spelling, field.name))
            except InputError as error:
                rows = rows.set_column(place, field.with_metadata({_UNCLEAR: str(error)}), cells)
    return rows
