"""Tables in text files and workbooks."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from functools import partial

import pyarrow as pa

from basketry.core.io.formats import delimited, jsonl, text
from basketry.core.io.formats.table import Table, passing_files
from basketry.core.io.locations import Listing
from basketry.core.io.options import Reading
from basketry.core.io.scan import Filter
from basketry.core.model.batches import coalesce
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError


class TextTable(Table):
    """CSV, JSON Lines or Excel files. Both engines run this one reader, so they read a file alike."""

    def __init__(self, engine: Engine, listing: Listing, reading: Reading) -> None:
        self._engine, self._files, self._reading = engine, listing.files, reading
        self.version, self.is_text = listing.fingerprint(), reading.format != "jsonl"
        first = next((file for file in listing.files if file.size > 4), listing.files[0])
        if self.is_text:
            layout = delimited.layout(first, reading, _named(reading, first.partition))
            own, self.ragged = pa.schema([(name, pa.string()) for name in layout.names]), layout.ragged
        else:
            own = jsonl.schema(first, reading)
        if not own.names:
            raise InputError(f"{first.name} is empty")
        self.partitions = tuple(name for name in first.partition if name not in own.names)
        self.schema = pa.schema([*own, *((name, pa.string()) for name in self.partitions)])

    def batches(self, columns: Sequence[str], rows: Filter) -> Chunks[pa.RecordBatch]:
        needed, casts = list(columns), None
        if rows:
            from basketry.core.io import sql

            needed += [name for name in sql.mentioned(rows, self.schema.names) if name not in needed]
            casts = sql.casts_for(rows.where, [field.name for field in self.schema if pa.types.is_string(field.type)])
        files = passing_files(self._files, rows, casts) if self.partitions else self._files
        own = pa.schema([self.schema.field(name) for name in needed if name not in self.partitions])
        spans = list(map(text.Span, files)) if self.is_text else text.spans(files, self._reading, self._engine.workers)
        read = partial(_read_text, self._reading, own, self.partitions)
        select = partial(_select, list(columns), rows, casts)
        return self._engine.spread(spans).map(read).map(coalesce).each(select)

    def estimate_rows(self, rows: Filter) -> int:
        return sum(file.size * (5 if file.compression else 1) for file in self._files) // 16


def _named(reading: Reading, partitions: Container[str]) -> list[str]:
    """The columns that the header must have."""
    names = [reading.items, reading.item, reading.weight, reading.by, *",".join(reading.basket).split(",")]
    return [name.strip() for name in names if name and name not in partitions]


def _read_text(
    reading: Reading, own: pa.Schema, partitions: Sequence[str], spans: Iterator[text.Span]
) -> Iterator[pa.RecordBatch]:
    reader = delimited.Reader(reading, own.names, _named(reading, partitions))
    for span in spans:
        batches = jsonl.batches(span, reading, own) if reading.format == "jsonl" else reader.batches(span.file)
        for batch in batches:
            for name in partitions:
                batch = batch.append_column(
                    name, pa.repeat(pa.scalar(span.file.partition.get(name), pa.string()), len(batch))
                )
            yield batch


def _select(columns: list[str], rows: Filter, casts: dict[str, str] | None, batch: pa.RecordBatch) -> pa.RecordBatch:
    if not rows:
        return batch.select(columns)
    from basketry.core.io.sql import matching

    return batch.select(columns).filter(matching(batch, rows, casts))
