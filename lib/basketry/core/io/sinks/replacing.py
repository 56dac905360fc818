"""Writing one file so that no reader ever sees a part of it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath
from typing import IO

from basketry.core.io.locations import Location
from basketry.core.model.errors import BasketryError, first_line


@contextmanager
def replacing(location: Location, compression: str | None = None) -> Iterator[IO[bytes]]:
    """A stream whose content takes the file's place once it is whole."""
    filesystem, path = location.filesystem, PurePosixPath(location.path)
    draft = str(path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex[:8]}.tmp"))
    try:
        if not location.scheme:
            filesystem.create_dir(str(path.parent))
        with filesystem.open_output_stream(draft, compression=compression) as stream:
            yield stream
        filesystem.move(draft, location.path)
    except OSError as error:
        raise BasketryError(f"cannot write {location.uri}: {first_line(error)}") from error
    finally:
        with suppress(OSError):
            filesystem.delete_file(draft)
