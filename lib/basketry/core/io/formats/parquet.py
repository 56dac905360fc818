"""Parquet files. Their footers and folders settle the columns, so that no engine infers any."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pyarrow as pa
from pyarrow import parquet

from basketry.core.io.columns import Names, list_paths, pandas_indexes, unify
from basketry.core.io.filters.filter import Filter
from basketry.core.io.formats import partitions
from basketry.core.io.formats.scan import Alike
from basketry.core.io.formats.table import check_folders
from basketry.core.io.formats.typed import EngineTable
from basketry.core.io.listing import REQUESTS_AT_ONCE, File, Listing
from basketry.core.io.options import Reading
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError, first_line


class ParquetTable(EngineTable):
    """Of the files that the filter rules out by their folders, only the first and the last are opened."""

    def __init__(self, engine: Engine, listing: Listing, reading: Reading) -> None:
        super().__init__(engine, reading)
        self._files, self._filesystem, self.version = listing.files, listing.root.filesystem, listing.fingerprint()
        self._schemas: dict[str, parquet.ParquetSchema] = {}
        """Under their text, since Arrow's own test of equality overlooks the names of lists."""
        self._footers: dict[str, tuple[str, int]] = {}
        """Each file's schema and number of rows."""
        self._settle([listing.files[0], listing.files[-1]])
        files: Sequence[File] = listing.files
        if self._keys:
            with suppress(InputError):  # The filter is checked in full when the rows are asked for.
                files = self._pruned(files, self._keys, Filter.of(reading, reading.date_column))[0]
        self._settle(files)

    def batches(self, columns: Sequence[str], rows: Filter, optional: Collection[str] = ()) -> Chunks[pa.RecordBatch]:
        files, conditions = self._pruned(self._files, self._keys, rows)
        request = self._request(columns, conditions, optional)
        self._open(files)
        groups: dict[str, list[File]] = {}
        for file in files:
            if self._footers[file.name][1]:
                groups.setdefault(self._footers[file.name][0], []).append(file)
        found = [
            self._alike(self._schemas[at], own, request.schema.names, request.optional) for at, own in groups.items()
        ]
        return self._read(found, request) if found else self.engine.spread([])

    def estimate_rows(self, rows: Filter) -> int:
        return sum(self._footers.get(file.name, ("", 0))[1] for file in self._files)

    def check_path(self, path: str) -> None:
        for key, stored in self._schemas.items():
            paths = [own for field in stored.to_arrow_schema() for own in list_paths(field.name, field.type)]
            if path not in paths and "Null" not in key:
                file = next(name for name, (own, _) in self._footers.items() if own == key)
                raise InputError(f"{file} has no field {path!r}: its lists are {', '.join(paths) or 'none'}")

    def _settle(self, files: Iterable[File]) -> None:
        self._open(files)
        schemas = [schema.to_arrow_schema() for schema in self._schemas.values()]
        own, self.indexes = unify(schemas), [name for schema in schemas for name in pandas_indexes(schema)]
        self._keys = partitions.schema(self._files, own.names, typed=True)
        self.schema, self.partitions = pa.schema([*own, *self._keys]), self._keys.names

    def _open(self, files: Iterable[File]) -> None:
        new = [file for file in files if file.name not in self._footers]
        place, ends = self._files[0].location, {}
        if new and place.over_connect:
            with place.reaching():
                ends = self._filesystem.handler.footers({file.location.path: file.size for file in new})
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            footers = (pool.map if place.scheme else map)(partial(self._footer, ends), new)
            for file, footer in zip(new, footers, strict=True):
                key = sys.intern(repr(footer.schema).partition("\n")[2])
                self._schemas.setdefault(key, footer.schema)
                self._footers[file.name] = key, footer.num_rows

    def _footer(self, ends: dict[str, bytes], file: File) -> parquet.FileMetaData:
        path = file.location.path
        try:
            with pa.BufferReader(ends[path]) if ends else self._filesystem.open_input_file(path) as stream:
                reader = parquet.ParquetReader()
                reader.open(stream)
                return reader.metadata
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"cannot read {file.name}: {first_line(error)}") from error

    @staticmethod
    def _alike(stored: parquet.ParquetSchema, files: list[File], names: list[str], optional: Collection[str]) -> Alike:
        schema, folders = stored.to_arrow_schema(), partitions.of_file(files[0])
        outside = [name for name in names if name.casefold() in folders]
        places = Names(schema.names).in_file(files[0].name, names, [*optional, *outside])
        check_folders(files, [name for name in outside if places[names.index(name)] is None])
        leaves = map(stored.column, range(len(stored)))
        return Alike(files, schema, places, frozenset(c.path for c in leaves if "nanoseconds" in str(c.logical_type)))
