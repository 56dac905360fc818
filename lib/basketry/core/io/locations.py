"""Paths and URIs, on any file system."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, cast

from pyarrow import fs

from basketry.core.model.errors import InputError, first_line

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
    """A path on a file system. `scheme` is empty for the local one, and else like `s3://`."""

    scheme: str
    path: str
    spark: SparkEngine | None = field(default=None, compare=False, repr=False)
    """The engine whose session reaches the path, with the cluster's credentials. A local path needs none."""

    @staticmethod
    def of(text: str, engine: Engine | None = None) -> Location:
        """The place as that engine reaches it. Without one, this process does by itself."""
        spark = cast("SparkEngine", engine) if engine and engine.name == "spark" else None
        if text.startswith(TABLE):
            raise InputError(f"{text} names a table of a catalog, but a path is needed here")
        uri = _URI.fullmatch(text)
        scheme, rest = (uri[1].lower(), uri[2]) if uri else ("", text)
        if scheme in ("", "file"):
            local = re.sub("^localhost/", "/", rest) if uri else rest
            # Path.expanduser raises for a name such as `~sales.csv`, which is no user's home.
            return Location("", str(Path(os.path.expanduser(local)).resolve()))  # noqa: PTH111
        if scheme in ("s3", "s3a"):
            if "@" in rest.partition("/")[0]:
                raise InputError("give S3 credentials in the AWS_ environment variables, not in the path")
            return Location("s3://", rest.strip("/"), spark)
        text = f"{scheme}://{rest}".rstrip("/")
        try:
            path = fs.FileSystem.from_uri(text)[1].rstrip("/")
        except (OSError, ValueError) as error:
            raise InputError(f"cannot open {scheme}: paths: {first_line(error)}") from error
        if not text.endswith(path):
            raise InputError(f"cannot open {scheme}: paths: use a local or mounted folder, or S3")
        return Location(text.removesuffix(path), path, spark)

    @property
    def uri(self) -> str:
        return self.scheme + self.path

    @property
    def filesystem(self) -> fs.FileSystem:
        if self.scheme == "s3://":  # Given a URI, Arrow would ask AWS for the region even with another endpoint set.
            endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
            return fs.S3FileSystem(region=os.environ.get("AWS_REGION"), endpoint_override=endpoint)
        return fs.FileSystem.from_uri(self.uri)[0] if self.scheme else _LOCAL

    @property
    def storage_options(self) -> dict[str, str]:
        """Settings that Arrow and Hadoop take from the endpoint's address, but deltalake must be told."""
        endpoint = os.environ.get("AWS_ENDPOINT_URL", "") if self.scheme == "s3://" else ""
        return {"AWS_ALLOW_HTTP": "true"} if endpoint.startswith("http://") else {}

    def at(self, path: str) -> Location:
        """Another path on the same file system, reached in the same way."""
        return Location(self.scheme, path, self.spark)

    def __truediv__(self, name: str) -> Location:
        return self.at(f"{self.path}/{name}")

    def __reduce__(self) -> tuple[Any, ...]:
        """A session stays on the driver."""
        return Location, (self.scheme, self.path)

    def info(self) -> fs.FileInfo:
        return self.filesystem.get_file_info(self.path)

    def exists(self) -> bool:
        return bool(self.info().type != fs.FileType.NotFound)

    def is_delta(self) -> bool:
        return not self.info().is_file and (self / "_delta_log").exists()

    def holds(self, other: Location) -> bool:
        return self.scheme == other.scheme and PurePosixPath(other.path).is_relative_to(self.path)
