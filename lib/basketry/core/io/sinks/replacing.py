"""Writing one file so that no reader ever sees a part of it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, Any

import pyarrow as pa

from basketry.core.io.locations import Location
from basketry.core.model.errors import BasketryError, InputError, first_line
from basketry.core.model.stores import store_of

PART_BYTES = 1 << 25
"""S3 takes 10,000 parts, so a file may have 335 GB."""


@contextmanager
def replacing(location: Location, compression: str | None = None) -> Iterator[IO[bytes]]:
    """A stream whose content takes the file's place once it is whole."""
    location, store = writer_of(location), store_of(location.scheme)
    uploads = store == "s3" or (store == "azure" and not location.spark)
    try:
        with (_uploaded if uploads else _moved)(location, compression) as stream:
            yield stream
    except OSError as error:
        raise BasketryError(f"cannot write {location.uri}: {first_line(error)}") from error


def writer_of(location: Location) -> Location:
    """Spark Connect has no way to write a file by its name, so its client must."""
    if not location.over_connect:
        return location
    if not store_of(location.scheme):
        raise InputError(f"Spark Connect cannot write a single file to {location.uri}: write a table, or a local file")
    return Location(location.scheme, location.path)


@contextmanager
def _moved(location: Location, compression: str | None) -> Iterator[IO[bytes]]:
    filesystem, path = location.filesystem, PurePosixPath(location.path)
    draft = str(path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex[:8]}.tmp"))
    try:
        if not location.scheme:
            filesystem.create_dir(str(path.parent))
        with filesystem.open_output_stream(draft, compression=compression) as stream:
            yield stream
        filesystem.move(draft, location.path)
    except BaseException:
        with suppress(OSError):
            filesystem.delete_file(draft)
        raise


@contextmanager
def _uploaded(location: Location, compression: str | None) -> Iterator[IO[bytes]]:
    """The store shows an upload in parts only once it is completed. Arrow would complete it after a failure too."""
    upload = _Upload(location)
    try:
        with pa.output_stream(pa.PythonFile(upload, "w"), compression=compression) as stream:
            yield stream
        upload.complete()
    except BaseException:
        if location.spark and upload.begun:  # deltalake has no such call: its parts stay, unseen, until they expire.
            with suppress(OSError):
                upload.target.abort()
        raise


def _begin(location: Location) -> Any:
    if location.spark:
        return location.filesystem.handler.create(location.path)
    from deltalake.exceptions import DeltaError
    from deltalake.fs import DeltaStorageHandler

    bucket, _, key = location.path.partition("/")
    options = location.storage_options | {"max_buffer_size": str(PART_BYTES)}
    try:
        # The handler's own stream passes Arrow's buffers on to this one, which takes only bytes.
        return DeltaStorageHandler(location.at(bucket).uri, options)._handler.open_output_stream(key)
    except DeltaError as error:
        raise OSError(first_line(error)) from error


class _Upload:
    """It begins with the first full part, so that most failures leave nothing at all. Closing completes nothing."""

    closed = begun = False

    def __init__(self, location: Location) -> None:
        self._location, self._held = location, bytearray()

    @cached_property
    def target(self) -> Any:
        target, self.begun = _begin(self._location), True
        return target

    def write(self, data: Any) -> None:
        self._held += memoryview(data)
        if len(self._held) >= PART_BYTES:
            self._send()

    def flush(self) -> None:
        """Parts must not be small."""

    def close(self) -> None:
        self.closed = True

    def complete(self) -> None:
        self._send()
        self.target.close()

    def _send(self) -> None:
        held, self._held = bytes(self._held), bytearray()
        self.target.write(held)
