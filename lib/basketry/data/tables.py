"""Tables of every kind, behind one interface: their columns, and chosen rows of them as Arrow batches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from basketry.data import text
from basketry.data.batches import BATCH_BYTES, coalesce
from basketry.data.locations import File, Listing
from basketry.data.options import Reading
from basketry.data.scan import Filter, Scan
from basketry.engines import is_spark_frame
from basketry.engines.base import Engine, Parts
from basketry.errors import InputError, first_line, suggestion


class Table(ABC):
    schema: pa.Schema
    version: str | None = None
    """Changes whenever the content may have."""
    partitions: tuple[str, ...] = ()
    """The columns that come from folder names."""
    ragged = False
    is_text = False
    """Whether a row of blank cells is a blank line, and so no basket."""

    @abstractmethod
    def batches(self, columns: Sequence[str], rows: Filter) -> Parts[pa.RecordBatch]: ...

    @abstractmethod
    def estimate_rows(self, rows: Filter) -> int: ...

    def check_files(self, column: str, rows: Filter) -> None:  # noqa: B027
        """Refuse a file that lacks the column, if reading it would give nulls in place of an error."""

    def column(self, name: str, option: str) -> str:
        """A column's own name, from one that may differ in letter case."""
        names = self.schema.names
        found = [own for own in names if own == name] or [n for n in names if n.casefold() == name.strip().casefold()]
        if not found:
            raise InputError(f"{option}: no column {name!r}{suggestion(name, names)}; {self.listed()}")
        if len(found) > 1:
            raise InputError(f"{option}: {len(found)} columns are named {name!r}")
        return found[0]

    def listed(self) -> str:
        names = self.schema.names
        return f"the columns are {', '.join(names[:30])}" + (f" and {len(names) - 30} more" if names[30:] else "")


def open_table(engine: Engine, source: Any, reading: Reading) -> Table:
    if not isinstance(source, Listing):
        return EngineTable(engine, Scan(frame=source)) if is_spark_frame(source) else MemoryTable(engine, source)
    if source.format == "delta":
        from basketry.data import delta

        table = delta.open_table(source.root)
        version = delta.version_name(table)
        return EngineTable(engine, Scan(source, table.version()), version, table.metadata().partition_columns)
    if source.format == "parquet":
        return EngineTable(engine, Scan(source), source.fingerprint(), source.files[0].partition)
    return TextTable(engine, source, reading)


class EngineTable(Table):
    """A typed table that the engine reads by its own means."""

    def __init__(self, engine: Engine, scan: Scan, version: str | None = None, partitions: Iterable[str] = ()) -> None:
        self._engine, self._scan = engine, scan
        self.schema, self.version, self.partitions = engine.columns(scan), version, tuple(partitions)

    def batches(self, columns: Sequence[str], rows: Filter) -> Parts[pa.RecordBatch]:
        return self._engine.scan(replace(self._scan, columns=tuple(columns), filter=rows)).map(coalesce)

    def estimate_rows(self, rows: Filter) -> int:
        return self._engine.count_rows(replace(self._scan, filter=Filter(window=rows.window)))

    def check_files(self, column: str, rows: Filter) -> None:
        files = self._scan.listing.files if self._scan.listing else ()
        if len(files) > 1 and column not in self.partitions:
            from basketry.data.sql import casts_for

            files = _passing(files, rows, casts_for(rows.where, self.schema.names))
            self._engine.spread(files).map(partial(_check_footers, column)).collect()


class MemoryTable(Table):
    """Python lists, or anything that speaks Arrow: pandas, Polars, DuckDB."""

    def __init__(self, engine: Engine, source: Any) -> None:
        try:
            self._table = _to_arrow(source)
        except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"cannot read this {type(source).__name__} as a table: {first_line(error)}") from error
        self._engine, self.schema = engine, self._table.schema

    def batches(self, columns: Sequence[str], rows: Filter) -> Parts[pa.RecordBatch]:
        table = self._table.select(list(columns))
        table = table.cast(pa.schema([field.with_type(_without_views(field.type)) for field in table.schema]))
        if rows:
            from basketry.data.sql import matching

            table = table.filter(matching(self._table, rows))
        size = max(1, table.num_rows * BATCH_BYTES // (table.nbytes + 1))
        # A slice would carry its whole table's buffers to a worker; concatenating copies just its own.
        return self._engine.spread([pa.concat_batches([batch]) for batch in coalesce(table.to_batches(size))])

    def estimate_rows(self, rows: Filter) -> int:
        return int(self._table.num_rows)


class TextTable(Table):
    """CSV, JSON Lines or Excel files. Both engines run this one reader, so they read a file alike."""

    def __init__(self, engine: Engine, listing: Listing, reading: Reading) -> None:
        self._engine, self._files, self._reading = engine, listing.files, reading
        self.version, self.is_text = listing.fingerprint(), reading.format != "jsonl"
        first = next((file for file in listing.files if file.size > 4), listing.files[0])
        if self.is_text:
            from basketry.data import delimited

            layout = delimited.layout(first, reading, _named(reading, first.partition))
            own, self.ragged = pa.schema([(name, pa.string()) for name in layout.names]), layout.ragged
        else:
            from basketry.data import jsonl

            own = jsonl.schema(first, reading)
        if not own.names:
            raise InputError(f"{first.name} is empty")
        self.partitions = tuple(name for name in first.partition if name not in own.names)
        self.schema = pa.schema([*own, *((name, pa.string()) for name in self.partitions)])

    def batches(self, columns: Sequence[str], rows: Filter) -> Parts[pa.RecordBatch]:
        needed, casts = list(columns), None
        if rows:
            from basketry.data import sql

            needed += [name for name in sql.mentioned(rows, self.schema.names) if name not in needed]
            casts = sql.casts_for(rows.where, [field.name for field in self.schema if pa.types.is_string(field.type)])
        files = _passing(self._files, rows, casts) if self.partitions else self._files
        own = pa.schema([self.schema.field(name) for name in needed if name not in self.partitions])
        pieces = (
            list(map(text.Piece, files)) if self.is_text else text.pieces(files, self._reading, self._engine.workers)
        )
        read = partial(_read_text, self._reading, own, self.partitions)
        select = partial(_select, list(columns), rows, casts)
        return self._engine.spread(pieces).map(read).map(coalesce).each(select)

    def estimate_rows(self, rows: Filter) -> int:
        return sum(file.size * (5 if file.compression else 1) for file in self._files) // 16


def _passing(files: Sequence[File], rows: Filter, casts: dict[str, str] | None) -> Sequence[File]:
    """The files whose folders' names allow a row that passes."""
    if not rows or not files[0].partition:
        return files
    from basketry.data import sql

    values = pa.Table.from_pylist([file.partition for file in files])
    return [files[at] for at in sql.passing_partitions(values, rows, casts)]


def _check_footers(column: str, files: Iterator[File]) -> tuple[()]:
    from pyarrow import parquet

    for file in files:
        names = parquet.read_schema(file.location.path, filesystem=file.location.filesystem).names
        if column.casefold() not in map(str.casefold, names):
            raise InputError(f"{file.name} has no column {column!r}: its columns are {', '.join(names)}")
    return ()


def _named(reading: Reading, partitions: Container[str]) -> list[str]:
    """The columns that the header must have."""
    names = [reading.items, reading.item, reading.weight, reading.by, *",".join(reading.basket).split(",")]
    return [name.strip() for name in names if name and name not in partitions]


def _read_text(
    reading: Reading, own: pa.Schema, partitions: Sequence[str], pieces: Iterator[text.Piece]
) -> Iterator[pa.RecordBatch]:
    from basketry.data import delimited, jsonl

    reader = delimited.Reader(reading, own.names, _named(reading, partitions))
    for piece in pieces:
        batches = jsonl.batches(piece, reading, own) if reading.format == "jsonl" else reader.batches(piece.file)
        for batch in batches:
            for name in partitions:
                batch = batch.append_column(
                    name, pa.repeat(pa.scalar(piece.file.partition.get(name), pa.string()), len(batch))
                )
            yield batch


def _select(columns: list[str], rows: Filter, casts: dict[str, str] | None, batch: pa.RecordBatch) -> pa.RecordBatch:
    if not rows:
        return batch.select(columns)
    from basketry.data.sql import matching

    return batch.select(columns).filter(matching(batch, rows, casts))


def _to_arrow(source: Any) -> pa.Table:
    if type(source).__name__ == "LazyFrame":
        source = source.collect()
    if type(source).__name__ == "Series" or isinstance(source, pa.Array | pa.ChunkedArray):
        return pa.table({"items": source})
    if type(source).__module__.startswith("pandas"):
        sparse = {name: kind.subtype for name, kind in source.dtypes.items() if hasattr(kind, "fill_value")}
        source = source.astype(sparse).apply(lambda cells: cells.to_numpy()) if sparse else source
        return pa.Table.from_pandas(source.rename(columns=str))
    if hasattr(source, "__arrow_c_stream__") or isinstance(source, Mapping):
        return pa.table(source)
    baskets = list(source)
    if baskets and all(isinstance(basket, Mapping) for basket in baskets):
        return pa.Table.from_struct_array(pa.array(baskets))
    if any(isinstance(basket, str | bytes) for basket in baskets):
        raise ValueError("a basket is a list of items, not one text")
    lists = [basket if basket is None or isinstance(basket, list) else list(basket) for basket in baskets]
    items = pa.array(lists, from_pandas=True)
    return pa.table({"items": items.cast(pa.list_(pa.string())) if pa.types.is_null(items.type) else items})


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Polars and deltalake hand over view types, which few Arrow functions take."""
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        values = _without_views(kind.value_type)
        return kind if values == kind.value_type else pa.large_list(values)
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _without_views(kind.value_type))
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)
