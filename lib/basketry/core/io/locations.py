"""From a path, glob or URI to the files behind it."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from posixpath import splitext
from urllib.parse import unquote

from pyarrow import fs

from basketry.core.io.options import Format
from basketry.core.model.errors import InputError

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
_FORMATS: dict[str, Format] = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".tsv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".dat": "dat",
    ".txt": "dat",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".xls": "excel",
    ".ods": "excel",
}
_LOCAL = fs.LocalFileSystem()
_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True)
class Location:
    """A path on a file system. `scheme` is empty for the local one, and else like `s3://`."""

    scheme: str
    path: str

    @staticmethod
    def of(text: str) -> Location:
        scheme, marker, rest = text.removeprefix("file://").partition("://")
        if not marker:
            return Location("", str(Path(scheme).expanduser().resolve()))
        if scheme in ("s3", "s3a"):
            if "@" in rest.partition("/")[0]:
                raise InputError("give S3 credentials in the AWS_ environment variables, not in the path")
            return Location("s3://", rest.rstrip("/"))
        try:
            path = fs.FileSystem.from_uri(text)[1].rstrip("/")
        except (OSError, ValueError) as error:
            raise InputError(f"cannot open {scheme}:// paths: {error}") from error
        return Location(text.rstrip("/").removesuffix(path), path)

    @property
    def uri(self) -> str:
        return self.scheme + self.path

    @property
    def filesystem(self) -> fs.FileSystem:
        if self.scheme == "s3://":  # Given a URI, Arrow would ask AWS for the region even with another endpoint set.
            endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
            return fs.S3FileSystem(region=os.environ.get("AWS_REGION"), endpoint_override=endpoint)
        return fs.FileSystem.from_uri(self.uri)[0] if self.scheme else _LOCAL

    def __truediv__(self, name: str) -> Location:
        return Location(self.scheme, f"{self.path}/{name}")

    def info(self) -> fs.FileInfo:
        return self.filesystem.get_file_info(self.path)

    def exists(self) -> bool:
        return bool(self.info().type != fs.FileType.NotFound)

    def is_delta(self) -> bool:
        return not self.info().is_file and (self / "_delta_log").exists()

    def holds(self, other: Location) -> bool:
        return self.scheme == other.scheme and PurePosixPath(other.path).is_relative_to(self.path)


@dataclass(frozen=True)
class File:
    location: Location
    size: int
    modified: int
    partition: dict[str, str | None]
    """The values in its `key=value` folders."""

    @property
    def name(self) -> str:
        return self.location.uri

    @property
    def compression(self) -> str | None:
        return COMPRESSIONS.get(splitext(self.location.path)[1].lower())


@dataclass(frozen=True)
class Listing:
    """The input: `files` of one format under `root`, or the Delta table at `root`."""

    root: Location
    format: Format
    files: tuple[File, ...] = ()
    pattern: str | None = None
    version: int | None = None
    """Of a Delta table, if not the newest."""

    def fingerprint(self) -> str:
        listed = repr([(file.name, file.size, file.modified) for file in self.files])
        return hashlib.sha256(listed.encode()).hexdigest()[:16]

    def overlaps(self, target: Location) -> bool:
        """Whether writing there would replace the input, or add to it."""
        if target.holds(self.root) or any(target.holds(file.location) for file in self.files):
            return True
        return self.root.holds(target) and (self.pattern is None or _matches(target.path, self.pattern))


def list_input(text: str, given: Format | None = None) -> Listing:
    if not text:
        raise InputError("the input path is empty")
    root = Location.of(text)
    pattern = root.path if _WILDCARD.search(root.path) and not root.exists() else None
    if pattern:
        root = Location(root.scheme, _WILDCARD.split(pattern)[0].rpartition("/")[0] or "/")
    if not root.exists():
        raise InputError(f"{text} does not exist")
    if root.is_delta():
        if pattern:
            raise InputError(f"{text} picks files from a Delta table, where old ones linger: give {root.uri}")
        return Listing(root, "delta")
    if given == "delta":
        raise InputError(f"{text} is not a Delta table")
    files = [_file(root, info) for info in _walk(root, pattern)]
    if root.info().is_file:
        formats = {given or format_of(text) or format_of(root.path)} - {None}
    else:
        files = [file for file in files if given or format_of(file.name)]
        formats = {given or format_of(file.name) for file in files}
    if len(formats) != 1:
        found = f"mixes {' and '.join(sorted(map(str, formats)))} files: choose with a glob" if formats else None
        raise InputError(f"{text} {found or 'has no file of a known format: name it with --format'}")
    return Listing(root, formats.pop() or "dat", tuple(files), pattern)


def format_of(name: str) -> Format | None:
    stem, suffix = splitext(name.lower())
    return _FORMATS.get(splitext(stem)[1] if suffix in COMPRESSIONS else suffix)


def _walk(root: Location, pattern: str | None) -> list[fs.FileInfo]:
    if root.info().is_file:
        return [root.info()]
    filesystem = root.filesystem
    if pattern and not root.scheme:
        found = filesystem.get_file_info(glob.glob(pattern, recursive=True))  # noqa: PTH207
        folders = [info.path for info in found if not info.is_file]
    else:
        found, folders = [], [root.path]
    for folder in folders:
        found += filesystem.get_file_info(fs.FileSelector(folder, recursive=True))
    wanted = {info.path: info for info in found if not pattern or _matches(info.path, pattern)}
    for path in wanted:
        if "/_delta_log/" in path:
            raise InputError(f"{root.uri} holds the Delta table {path.partition('/_delta_log/')[0]}: give that path")
    return [info for path, info in sorted(wanted.items()) if info.is_file and not _hidden(path[len(root.path) :])]


def _hidden(relative: str) -> bool:
    """Writers keep markers, checksums, locks and unfinished files under such names."""
    return any(part.startswith((".", "_", "~$")) and "=" not in part for part in relative.split("/"))


def _matches(path: str, pattern: str) -> bool:
    """Whether the glob names this path, or a folder above it."""
    parts = ("(?:[^/]+/)*" if part == "**" else _glob_part(part) + "/" for part in pattern.split("/"))
    return re.match("".join(parts), path + "/") is not None


def _glob_part(part: str) -> str:
    chunks = re.split(r"(\*+|\?|\[[^]]+\])", part)
    wildcards = [{"*": "[^/]*", "?": "[^/]"}.get(p[0], p.replace("[!", "[^")) for p in chunks[1::2]]
    return "".join(re.escape(text) + wildcard for text, wildcard in zip(chunks[::2], [*wildcards, ""], strict=True))


def _file(root: Location, info: fs.FileInfo) -> File:
    folders = (part.partition("=") for part in info.path[len(root.path) :].split("/")[:-1])
    partition = {key: None if v == "__HIVE_DEFAULT_PARTITION__" else unquote(v) for key, sign, v in folders if sign}
    return File(Location(root.scheme, info.path), info.size, info.mtime_ns or 0, partition)
