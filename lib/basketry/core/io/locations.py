"""Paths and URIs, on any file system."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, cast

from pyarrow import fs

from basketry.core.engines.spark.versions import is_connect
from basketry.core.io.filesystems import direct, sessions
from basketry.core.io.filesystems.addresses import Root
from basketry.core.model.errors import InputError, first_line
from basketry.core.model.stores import store_of

if TYPE_CHECKING:
    from basketry.core.engines.spark.engine import SparkEngine
    from basketry.core.model.engine import Engine

_LOCAL = fs.LocalFileSystem()
TABLE = "table:"
"""What begins the name of a catalog's table, which `table_names` reads."""
_URI = re.compile(r"([a-z][a-z0-9+.-]+):(?://|(?=/))(.*)", re.IGNORECASE | re.DOTALL)
"""Hadoop leaves out an empty host, as in `hdfs:/gold`."""


@dataclass(frozen=True)
class Location:
    """A path on a file system. `scheme` is empty for the local one, and else like `s3://`: see `Root`."""

    scheme: str
    path: str
    spark: SparkEngine | None = field(default=None, compare=False, repr=False)
    """The engine whose session reaches the path, with the cluster's credentials. A local path needs none."""

    @staticmethod
    def of(text: str, engine: Engine | None = None) -> Location:
        """The place as that engine reaches it. Without one, this process does by itself.

        So it does too if the session lacks the connector for a store that needs no cluster.
        """
        if text.startswith(TABLE):
            raise InputError(f"{text} names a table of a catalog, but a path is needed here")
        uri = _URI.fullmatch(text)
        name, rest = (uri[1].lower(), uri[2]) if uri else ("", text)
        if name in ("", "file"):
            local = re.sub("^localhost/", "/", rest) if uri else rest
            # Path.expanduser raises for a name such as `~sales.csv`, which is no user's home.
            return Location("", str(Path(os.path.expanduser(local)).resolve()))  # noqa: PTH111
        scheme, path = Root.split(name, rest)
        spark = cast("SparkEngine", engine) if engine and engine.name == "spark" else None
        if spark and store_of(scheme) and not sessions.has_connector(spark, Root(scheme)):
            spark = None
        return Location(scheme, path, spark)

    @property
    def root(self) -> Root:
        return Root(self.scheme)

    @property
    def uri(self) -> str:
        return self.root.shown(self.path) if self.scheme else self.path

    @property
    def filesystem(self) -> fs.FileSystem:
        if self.spark and self.scheme:
            return sessions.filesystem(self.spark, self.root)
        return direct.filesystem(self.scheme) if self.scheme else _LOCAL

    @property
    def over_connect(self) -> bool:
        return bool(self.scheme) and self.spark is not None and is_connect(self.spark.session)

    @property
    def storage_options(self) -> dict[str, str]:
        """For deltalake, together with `uri`."""
        return direct.deltalake_options(self.scheme)

    def at(self, path: str) -> Location:
        """Another path on the same file system, reached in the same way."""
        return Location(self.scheme, path, self.spark)

    def __truediv__(self, name: str) -> Location:
        return self.at(f"{self.path.removesuffix('/')}/{name}")

    def __reduce__(self) -> tuple[Any, ...]:
        """A session stays on the driver."""
        return Location, (self.scheme, self.path)

    @contextmanager
    def reaching(self) -> Iterator[None]:
        """Says which path a store refused, or did not answer for."""
        try:
            yield
        except (OSError, ValueError) as error:
            if not self.scheme or isinstance(error, InputError):
                raise
            raise InputError(f"cannot reach {self.uri}: {first_line(error)[:400]}") from error

    def info(self) -> fs.FileInfo:
        with self.reaching():
            return self.filesystem.get_file_info(self.path)

    def exists(self) -> bool:
        return bool(self.info().type != fs.FileType.NotFound)

    def is_delta(self) -> bool:
        if self.over_connect:  # There, asking about a folder lists all of it. Under a file, HDFS refuses the question.
            with suppress(InputError):
                return (self / "_delta_log").exists()
        return not self.info().is_file and (self / "_delta_log").exists()

    def holds(self, other: Location) -> bool:
        return self.root.may_equal(other.root) and PurePosixPath(other.path).is_relative_to(self.path)
