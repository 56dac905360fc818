"""Where a result goes, and what may be replaced there."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from basketry.core.engines import as_spark
from basketry.core.io.listing import Listing
from basketry.core.io.locations import Location
from basketry.core.io.registry import ANY_TABLE
from basketry.core.io.sinks import earlier, files
from basketry.core.io.sinks.endings import FileFormat, file_format
from basketry.core.io.sinks.lasting import check_lasting
from basketry.core.io.sinks.replacing import replacing
from basketry.core.io.stored.opening import find
from basketry.core.io.stored.table import StoredTable
from basketry.core.io.table_names import TableName, is_table_name
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError

_DELTA_DEBRIS = re.compile(r"/_delta_log/|/\.?part-\d+-[0-9a-f-]{36}[^/]*$")


@dataclass(frozen=True)
class Target:
    """A file of the format that its ending names, or else a table: one of a catalog, or Delta at a path."""

    location: Location
    file: FileFormat | None

    @staticmethod
    def of(path: str, *reads: Listing | None, engine: Engine | None = None) -> Target:
        """`reads` are all that the run reads, `with_sources`, which it must never replace or add to."""
        spark = as_spark(engine, [path]) if engine and is_table_name(path) else None
        location = TableName.of(path, spark) if spark else place_for(path, engine)
        places = [location, *_other_places(location)] if any(reads) else []
        if any(read and _overlap(read, place) for read in reads for place in places):
            raise InputError(
                f"{path} is the input or another table that the run reads, or would become part of one: "
                "write somewhere else"
            )
        if isinstance(location, TableName):
            return Target(location, None)
        target = Target(location, None if path.endswith("/") else file_format(location.path))
        if not target.file and re.search(r"[\x00-\x1f\x7f]", location.path):
            raise InputError(f"the path of a Delta table cannot have a control character, as {path!r} has")
        return target

    def check(self, overwrite: bool, schema: pa.Schema | None = None) -> None:
        """Refuse what is there, unless it is one earlier result and may be overwritten.

        A file is examined only once the `schema` of the new result is known.
        """
        table = None if self.file else find(self.location)
        if not table and self._is_free():
            return
        if not overwrite:
            raise InputError(f"{self.location.uri} exists: add --overwrite to replace it")
        if not self.file:
            if self._ours(table).is_dated:
                raise InputError(f"{self.location.uri} holds a pipeline's results for many dates: write somewhere else")
        elif schema is not None and not earlier.is_result_file(self.location, self.file, schema):
            raise self._unknown()

    def check_dated(self, schema: pa.Schema) -> None:
        """Refuse a table in which rows of this schema cannot stand beside those of other dates."""
        found = find(self.location)
        if not found and self._is_free(dated=True):
            return
        name, table = self.location.uri, self._ours(found)
        streamed = not isinstance(self.location, TableName) and (self.location / "_checkpoint").exists()
        if not table.is_dated or streamed:
            kind = "a stream's table" if table.is_dated else "a single result"
            raise InputError(f"{name} is {kind}, not a pipeline's table: write somewhere else")
        for field in (field for field in schema if field.name in table.schema.names):
            if (held := table.schema.field(field.name).type) != table.kept_type(field.type):
                raise InputError(
                    f"{name} holds {field.name} as {held}, and this run as {field.type}: write somewhere else"
                )

    def write_file(self, batches: Chunks[pa.RecordBatch], schema: pa.Schema) -> None:
        assert self.file
        with replacing(self.location, self.file.compression) as stream:
            files.WRITERS[self.file.kind](batches, schema, stream)

    def is_free(self) -> bool:
        return (bool(self.file) or not find(self.location)) and self._is_free()

    def _is_free(self, dated: bool = False) -> bool:
        """Of a place that has no table."""
        if isinstance(self.location, TableName):
            from basketry.core.io.stored.catalog import check_new

            check_new(self.location, dated)
            return True
        info = self.location.info()
        return info.type == fs.FileType.NotFound or (
            not self.file and info.type == fs.FileType.Directory and self._is_vacant()
        )

    def _is_vacant(self) -> bool:
        """Whether a folder holds nothing but what a killed first write may have left."""
        inside = self.location.filesystem.get_file_info(fs.FileSelector(self.location.path, recursive=True))
        paths = [info.path for info in inside if info.is_file]
        return not paths or (self.location.is_delta() and all(map(_DELTA_DEBRIS.search, paths)))

    def _ours(self, table: StoredTable | None) -> StoredTable:
        if not table or not earlier.is_result_table(table):
            raise self._unknown()
        if not isinstance(self.location, TableName) and not self.location.is_delta():
            raise InputError(f"{self.location.uri} is an Iceberg table, which is written by its name: give table:NAME")
        return table

    def _unknown(self) -> InputError:
        return InputError(
            f"{self.location.uri} is not known as a result of basketry's, so it is never replaced: "
            "write somewhere else, or remove it"
        )


def with_sources(reads: Iterable[Listing | None]) -> list[Listing]:
    """The listings and, for a name in a catalog, its folder or the tables behind its view."""
    listings = [read for read in reads if read]
    return listings + [Listing(place, ANY_TABLE) for read in listings for place in _other_places(read.root)]


def _overlap(read: Listing, place: Location) -> bool:
    named = isinstance(read.root, TableName) or isinstance(place, TableName)
    return read.root == place if named else read.overlaps(place)


def _other_places(location: Location) -> list[Location]:
    return table.places() if isinstance(location, TableName) and (table := find(location)) else []


def place_for(path: str, engine: Engine | None = None) -> Location:
    """Where an output goes, if anything can be made there."""
    if not path:
        raise InputError("the output path is empty")
    if path == "-" or path.startswith(("/dev/std", "/dev/fd/", "/dev/null")):
        raise InputError(f"{path} is no place for a file or a table: without --out, rows go to standard output")
    location = Location.of(path, engine)
    check_lasting(path, location, engine)
    for folder in () if location.scheme else Path(location.path).parents:
        if folder.is_file():
            raise InputError(f"{folder} is a file, so it cannot hold {path}: write somewhere else")
    return location
