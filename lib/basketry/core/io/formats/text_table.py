"""Tables in text files and workbooks. Both engines run the same reader, so they read a file alike."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import pyarrow as pa

from basketry.core.io.columns import unify
from basketry.core.io.filters.filter import Filter
from basketry.core.io.formats import partitions, text, text_tasks
from basketry.core.io.formats.table import Request, T, Table, check_folders
from basketry.core.io.listing import File, Listing
from basketry.core.io.options import Reading
from basketry.core.io.values import is_text
from basketry.core.io.written import numbers
from basketry.core.io.written.cells import Spelling
from basketry.core.model.batches import coalesce
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError
from basketry.core.model.schemas import texts


class Read(NamedTuple):
    """Rows from a file, or from several in its folder."""

    file: File
    spelling: Spelling
    batch: pa.RecordBatch


Reader = Callable[[Iterator[text.Span]], Iterable[Read]]
Maker = Callable[[Spelling, pa.RecordBatch], Any]


class TextTable(Table):
    """The first file gives the columns. Where any column may be an item, all files do."""

    def __init__(self, engine: Engine, listing: Listing, reading: Reading) -> None:
        super().__init__(engine, reading)
        self._files, self.version = listing.files, listing.fingerprint()
        files: Sequence[File] = listing.files
        self.schema = partitions.schema(files, (), typed=False)
        if self.schema:
            with suppress(InputError):  # The filter is checked in full when the rows are asked for.
                files = self._pruned(files, self.schema, Filter.of(reading, reading.date_column))[0] or files
        own = self._columns([file for file in files if file.size > 4] or files)
        if not own.names:
            raise InputError(f"{files[0].name} is empty")
        self._keys = partitions.schema(self._files, own.names, typed=False)
        self.schema, self.partitions = pa.schema([*own, *self._keys]), self._keys.names

    def _columns(self, files: Sequence[File]) -> pa.Schema:
        schemas = self._schemas(files)
        if self._reading.wide:
            schemas = (schema for schema, _ in groupby(schemas))
            return unify(schemas)
        return unify([next(filter(None, schemas), pa.schema([]))])

    @abstractmethod
    def _schemas(self, files: Sequence[File]) -> Iterator[pa.Schema]:
        """The files' own columns, as they are needed."""

    @abstractmethod
    def _spans(self, files: Sequence[File]) -> list[text.Span]: ...

    @abstractmethod
    def _reader(self, schema: pa.Schema, optional: Collection[str]) -> Reader: ...

    def batches(self, columns: Sequence[str], rows: Filter, optional: Collection[str] = ()) -> Chunks[pa.RecordBatch]:
        return self._made(lambda _spelling, batch: batch, columns, rows, optional)

    def derived(self, make: Callable[[Spelling, pa.RecordBatch], T], columns: Sequence[str], rows: Filter) -> Chunks[T]:
        return self._made(make, columns, rows, ())

    def _made(self, make: Maker, columns: Sequence[str], rows: Filter, optional: Collection[str]) -> Chunks[Any]:
        files, conditions = self._pruned(self._files, self._keys, rows)
        request = self._request(columns, conditions, optional)
        keys = [name for name in request.schema.names if name in self.partitions]
        check_folders(files, keys)
        own = pa.schema([field for field in request.schema if field.name not in keys] or [self.schema.field(0)])
        numeric = [self.column(name, "") for name in (self._reading.weight, self._reading.probability) if name]
        read = partial(_read, self._reader(own, request.optional), request, keys, numeric, make)
        return text_tasks.spread(self.engine, self._spans(files), self._reading).map(read)

    def estimate_rows(self, rows: Filter) -> int:
        return sum(file.size * (5 if file.compression else 1) for file in self._files) // 16


def _read(
    read: Reader, request: Request, keys: list[str], numeric: list[str], make: Maker, spans: Iterator[text.Span]
) -> Iterator[Any]:
    found = ((spelling, _with_keys(batch, file, keys)) for file, spelling, batch in read(spans))
    for spelling, alike in groupby(found, itemgetter(0)):
        for batch in coalesce(map(itemgetter(1), alike)):
            batch = request.select(spelling, True, batch.select(request.schema.names))
            for place, name in enumerate(request.wanted):
                if name in numeric and is_text(batch[place].type):
                    batch = batch.set_column(place, name, numbers.respelt(batch[place], spelling, name))
            yield make(spelling, batch)


def _with_keys(batch: pa.RecordBatch, file: File, keys: list[str]) -> pa.RecordBatch:
    for key in keys:
        batch = batch.append_column(key, pa.repeat(texts([partitions.of_file(file)[key.casefold()]])[0], len(batch)))
    return batch
