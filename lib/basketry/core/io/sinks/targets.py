"""Where a result goes, and what may be replaced there."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

import pyarrow as pa
from pyarrow import fs

from basketry.core.io.locations import Listing, Location
from basketry.core.io.sinks import files
from basketry.core.model.errors import BasketryError, InputError, first_line

WRITERS = {".parquet": files.write_parquet, ".csv": files.write_csv, ".jsonl": files.write_jsonl}
_RESULT_COLUMNS = ({"count", "support"}, {"items", "size"})
_DELTA_DEBRIS = re.compile(r"/_delta_log/|/\.?part-\d+-[0-9a-f-]{36}[^/]*$")


@dataclass(frozen=True)
class Target:
    """A file, by its ending, or else a Delta table."""

    location: Location

    @staticmethod
    def of(path: str, *reads: Listing | None) -> Target:
        """`reads` are all that the run reads, which it must never replace or add to."""
        if not path:
            raise InputError("the output path is empty")
        location = Location.of(path)
        if any(read and read.overlaps(location) for read in reads):
            raise InputError(f"{path} is the input, or would become part of it: write somewhere else")
        return Target(location)

    @property
    def suffix(self) -> str | None:
        """The ending, for a file."""
        suffix = PurePosixPath(self.location.path).suffix.lower()
        return suffix if suffix in WRITERS else None

    def check(self, overwrite: bool, schema: pa.Schema | None = None) -> None:
        """Refuse what is there, unless it may be overwritten and, once the `schema` is known, is an earlier result."""
        name = self.location.uri
        if self.is_free():
            return
        if not overwrite:
            raise InputError(f"{name} exists: add --overwrite to replace it")
        if schema is not None and not (self._holds_result_file(schema) if self.suffix else self._holds_result_table()):
            raise InputError(f"{name} is not known as a result of basketry's, so it is never replaced: remove it")

    def check_dated(self, schema: pa.Schema) -> None:
        """Refuse a table in which rows of this schema cannot stand beside those of other dates."""
        from basketry.core.io import delta

        self.check(overwrite=True, schema=schema)
        if not delta.has_table(self.location):
            return
        name, stored = self.location.uri, delta.stored_schema(self.location)
        if delta.RUN_DATE not in stored.names:
            raise InputError(f"{name} is a single result, not a pipeline's table: write somewhere else")
        for field in schema:
            if field.name in stored.names and (kind := stored.field(field.name).type) != field.type:
                raise InputError(
                    f"{name} holds {field.name} as {kind}, and this run as {field.type}: write somewhere else"
                )

    def is_free(self) -> bool:
        info = self.location.info()
        return info.type == fs.FileType.NotFound or (not self.suffix and not info.is_file and self._is_vacant())

    def _is_vacant(self) -> bool:
        """Whether a folder holds nothing but what a killed first write may have left."""
        from basketry.core.io import delta

        inside = self.location.filesystem.get_file_info(fs.FileSelector(self.location.path, recursive=True))
        paths = [info.path for info in inside if info.is_file]
        leftovers = self.location.is_delta() and all(map(_DELTA_DEBRIS.search, paths))
        return not paths or (leftovers and not delta.has_table(self.location))

    def _holds_result_table(self) -> bool:
        from basketry.core.io import delta

        version = delta.format_version(delta.stored_schema(self.location)) if delta.has_table(self.location) else None
        if version and version > delta.FORMAT_VERSION:
            raise InputError(f"{self.location.uri} has format {version}, from a newer basketry: upgrade to write to it")
        return version is not None

    def _holds_result_file(self, schema: pa.Schema) -> bool:
        from pyarrow import parquet

        info = self.location.info()
        if not info.is_file or not info.size:
            return bool(info.is_file)
        with self.location.filesystem.open_input_file(self.location.path) as stream:
            if self.suffix == ".parquet":
                try:
                    return files.PARQUET_MARK in (parquet.read_metadata(stream).metadata or {})
                except pa.ArrowInvalid:
                    return False
            names = set(re.findall(r'"([^"]*)"', stream.read(1 << 24).partition(b"\n")[0].decode(errors="replace")))
        return any(columns <= names for columns in (*_RESULT_COLUMNS, set(schema.names)))


@contextmanager
def replacing(location: Location) -> Iterator[IO[bytes]]:
    """A stream whose content takes the file's place once it is whole."""
    filesystem, path = location.filesystem, PurePosixPath(location.path)
    draft = str(path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp"))
    try:
        if not location.scheme:
            filesystem.create_dir(str(path.parent))
        with filesystem.open_output_stream(draft, compression=None) as stream:
            yield stream
        filesystem.move(draft, location.path)
    except OSError as error:
        raise BasketryError(f"cannot write {location.uri}: {first_line(error)}") from error
    finally:
        with suppress(OSError):
            filesystem.delete_file(draft)
