"""Where a result goes, and what may be replaced there."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from basketry.core.io.listing import Listing
from basketry.core.io.locations import Location
from basketry.core.io.sinks import earlier, files
from basketry.core.io.sinks.endings import FileFormat, file_format
from basketry.core.io.sinks.replacing import replacing
from basketry.core.model.engine import Chunks, Engine
from basketry.core.model.errors import InputError

_DELTA_DEBRIS = re.compile(r"/_delta_log/|/\.?part-\d+-[0-9a-f-]{36}[^/]*$")


@dataclass(frozen=True)
class Target:
    """A file of the format that its ending names, or else a Delta table."""

    location: Location
    file: FileFormat | None

    @staticmethod
    def of(path: str, *reads: Listing | None, engine: Engine | None = None) -> Target:
        """`reads` are all that the run reads, which it must never replace or add to."""
        location = place_for(path, engine)
        if any(read and read.overlaps(location) for read in reads):
            raise InputError(
                f"{path} is the input or another table that the run reads, or would become part of one: "
                "write somewhere else"
            )
        target = Target(location, None if path.endswith("/") else file_format(location.path))
        if not target.file and re.search(r"[\x00-\x1f\x7f]", location.path):
            raise InputError(f"the path of a Delta table cannot have a control character, as {path!r} has")
        return target

    def check(self, overwrite: bool, schema: pa.Schema | None = None) -> None:
        """Refuse what is there, unless it is one earlier result and may be overwritten.

        A file is examined only once the `schema` of the new result is known.
        """
        if self.is_free():
            return
        if not overwrite:
            raise InputError(f"{self.location.uri} exists: add --overwrite to replace it")
        if not self.file:
            if self._stored_table()[1]:
                raise InputError(f"{self.location.uri} holds a pipeline's results for many dates: write somewhere else")
        elif schema is not None and not earlier.is_result_file(self.location, self.file, schema):
            raise self._unknown()

    def check_dated(self, schema: pa.Schema) -> None:
        """Refuse a table in which rows of this schema cannot stand beside those of other dates."""
        if self.is_free():
            return
        name, (stored, dated) = self.location.uri, self._stored_table()
        if not dated or (self.location / "_checkpoint").exists():
            kind = "a stream's table" if dated else "a single result"
            raise InputError(f"{name} is {kind}, not a pipeline's table: write somewhere else")
        for field in schema:
            if field.name in stored.names and (held := stored.field(field.name).type) != field.type:
                raise InputError(
                    f"{name} holds {field.name} as {held}, and this run as {field.type}: write somewhere else"
                )

    def write_file(self, batches: Chunks[pa.RecordBatch], schema: pa.Schema) -> None:
        assert self.file
        with replacing(self.location, self.file.compression) as stream:
            files.WRITERS[self.file.kind](batches, schema, stream)

    def is_free(self) -> bool:
        info = self.location.info()
        return info.type == fs.FileType.NotFound or (
            not self.file and info.type == fs.FileType.Directory and self._is_vacant()
        )

    def _is_vacant(self) -> bool:
        """Whether a folder holds nothing but what a killed first write may have left."""
        from basketry.core.io import delta

        inside = self.location.filesystem.get_file_info(fs.FileSelector(self.location.path, recursive=True))
        paths = [info.path for info in inside if info.is_file]
        leftovers = self.location.is_delta() and all(map(_DELTA_DEBRIS.search, paths))
        return not paths or (leftovers and not delta.has_table(self.location))

    def _stored_table(self) -> tuple[pa.Schema, bool]:
        """The schema of the result that is there, and whether it has dates."""
        from basketry.core.io import delta

        if not earlier.is_result_table(self.location):
            raise self._unknown()
        return delta.stored_schema(self.location), delta.is_dated(self.location)

    def _unknown(self) -> InputError:
        return InputError(
            f"{self.location.uri} is not known as a result of basketry's, so it is never replaced: "
            "write somewhere else, or remove it"
        )


def place_for(path: str, engine: Engine | None = None) -> Location:
    """Where an output goes, if anything can be made there."""
    if not path:
        raise InputError("the output path is empty")
    if path == "-" or path.startswith(("/dev/std", "/dev/fd/", "/dev/null")):
        raise InputError(f"{path} is no place for a file or a table: without --out, rows go to standard output")
    location = Location.of(path, engine)
    for folder in () if location.scheme else Path(location.path).parents:
        if folder.is_file():
            raise InputError(f"{folder} is a file, so it cannot hold {path}: write somewhere else")
    return location
