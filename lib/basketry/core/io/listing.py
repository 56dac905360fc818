"""From a path, glob or URI to the files behind it."""

from __future__ import annotations

import glob
import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from posixpath import basename, splitext
from typing import NamedTuple

import pyarrow as pa
from pyarrow import fs

from basketry.core.io.iceberg_paths import metadata_file
from basketry.core.io.locations import Location
from basketry.core.io.registry import ANY_TABLE, COMPRESSIONS, FORMATS, STORED, format_of
from basketry.core.io.table_names import TableName, is_table_name
from basketry.core.model.engine import Engine
from basketry.core.model.errors import InputError

_WILDCARD = re.compile(r"[*?\[]")
_NOTES = re.compile(r"(readme|licen[cs]e)(\.txt)?|.*\.(md|crc)", re.IGNORECASE)
_TASK_OUTPUT = re.compile(r"(part-[\w-]*\d|\d+_\d+(_copy_\d+)?)(\.(c\d+|snappy|gz|bz2|zstd|lz4|deflate|orc|avro))*")
"""How Hadoop, Hive and Spark name the files of a table."""
_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi", "_spark_metadata": "Spark streaming", "metadata": "Iceberg"}
_LOG = re.compile(r"(.*?)/(_delta_log|\.hoodie|_spark_metadata|metadata(?=/[^/]*\.metadata\.json))(/|$)")


REQUESTS_AT_ONCE = 32


class Content(NamedTuple):
    data: pa.Buffer
    compression: str | None = None


@dataclass(frozen=True)
class File:
    location: Location
    size: int
    modified: int
    folders: tuple[str, ...] = ()
    """Those between the input's path and the file."""
    content: Content | None = field(default=None, compare=False, repr=False)
    """Its text, or some whole lines of it, where Spark has brought that to a task."""

    @property
    def name(self) -> str:
        return self.location.uri

    @property
    def compression(self) -> str | None:
        return COMPRESSIONS.get(splitext(self.location.path)[1].lower())


@dataclass(frozen=True)
class Listing:
    """The input: `files` of one format under `root`, or the stored table at `root`."""

    root: Location
    format: str
    files: tuple[File, ...] = ()
    pattern: str | None = None
    version: int | None = None
    """Of a stored table, if not the newest."""
    passed_over: int = 0
    """How many other files lie there, not counting writers' markers."""

    def fingerprint(self) -> str:
        listed = repr([(file.name, file.size, file.modified) for file in self.files])
        return hashlib.sha256(listed.encode()).hexdigest()[:16]

    def overlaps(self, target: Location) -> bool:
        """Whether writing there would replace the input, or add to it."""
        if target.holds(self.root) or any(target.holds(file.location) for file in self.files):
            return True
        return self.root.holds(target) and (self.pattern is None or _matches(target.path, self.pattern))


def list_input(text: str, given: str | None = None, engine: Engine | None = None) -> Listing:
    if not text:
        raise InputError("the input path is empty")
    if is_table_name(text):
        if given and given not in STORED:
            raise InputError(f"--format is for files, but {text} is a table of a catalog")
        return Listing(TableName.of(text, engine), ANY_TABLE)
    root = Location.of(text, engine)
    pattern = root.path if _WILDCARD.search(root.path) and not root.exists() else None
    if pattern:
        root = root.at(_WILDCARD.split(pattern)[0].rpartition("/")[0] or "/")
    if root.is_delta():
        if pattern:
            raise InputError(f"{text} picks files from a Delta table, where old ones linger: give {root.uri}")
        return Listing(root, "delta")
    if (top := root.info()).type == fs.FileType.NotFound:
        raise InputError(f"{text} does not exist")
    if not pattern and metadata_file(root):
        return Listing(root, "iceberg")
    if given in STORED:
        raise InputError(f"{text} is not {'a Delta' if given == 'delta' else 'an Iceberg'} table")
    with root.reaching():
        found = [top] if top.is_file else _walk(root, pattern)
        parquet = _parquet_among(root, [] if given else [info for info in found if _needs_a_look(info, root)])
    chosen: dict[str, list[File]] = {}
    passed_over = 0
    for info in found:
        *folders, name = info.path[len(root.path) :].removeprefix("/").split("/")
        file = File(root.at(info.path), info.size, info.mtime_ns or 0, tuple(folders))
        if any(map(_hidden, (*folders, name))):
            passed_over += bool(format_of(name))
        elif not _NOTES.fullmatch(name) and (kind := given or format_of(name or text) or _format_within(file, parquet)):
            chosen.setdefault(kind, []).append(file)
        else:
            passed_over += 1
    if len(chosen) > 1:
        raise InputError(f"{text} mixes {' and '.join(sorted(chosen))} files: choose with a glob")
    if not chosen:
        raise InputError(f"{text} has no file of a known format: name it with --format ({', '.join(FORMATS)})")
    ((kind, files),) = chosen.items()
    if kind == "parquet" and files[0].location != root:
        _refuse_part_of_table(root, files)
    return Listing(root, kind, tuple(files), pattern, passed_over=passed_over)


def _needs_a_look(info: fs.FileInfo, root: Location) -> bool:
    """Whether it may be Parquet, though its name does not tell."""
    name = basename(info.path)
    if format_of(name) or not info.size or ("." in name and not _TASK_OUTPUT.fullmatch(name)):
        return False
    return not any(map(_hidden, info.path[len(root.path) :].split("/")))


def _parquet_among(root: Location, infos: list[fs.FileInfo]) -> set[str]:
    if infos and root.over_connect:
        ends = root.filesystem.handler.footers({info.path: info.size for info in infos})
        return {path for path, end in ends.items() if end.endswith(b"PAR1")}

    def if_parquet(path: str) -> str | None:
        with suppress(OSError), root.filesystem.open_input_file(path) as stream:
            return path if stream.read(4) == b"PAR1" else None
        return None

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return set(filter(None, (pool.map if root.scheme else map)(if_parquet, [info.path for info in infos])))


def _format_within(file: File, parquet: set[str]) -> str | None:
    """For a file whose name does not tell. One that is named like a table's part must not be passed over."""
    name = basename(file.location.path)
    if file.location.path in parquet:
        return "parquet"
    if file.size and not format_of(name) and _TASK_OUTPUT.fullmatch(name):
        raise InputError(f"{file.name} is of no known format: name it with --format, or leave it out with a glob")
    return format_of(name)


def _walk(root: Location, pattern: str | None) -> list[fs.FileInfo]:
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
        if log := _LOG.match(path, len(root.path)):
            raise _logged(root.at(root.path + log[1]), log[2])
    return [info for _, info in sorted(wanted.items()) if info.is_file]


def _refuse_part_of_table(root: Location, files: list[File]) -> None:
    """A glob, or the path of one partition, would hide the log that says which files count."""
    one_each = {file.folders[:3]: file.location.path for file in files}.values()
    above = {str(folder) for path in one_each for folder in PurePosixPath(path).parents}
    filesystem = root.filesystem
    for table in sorted((folder for folder in above - {".", "/"} if "=" not in basename(folder)), key=len)[:100]:
        with suppress(OSError):  # Credentials may reach no further than the input.
            logs = [f"{table}/{log}" for log in _LOGS if log != "metadata"]
            if f"{table}/data" in above:
                logs += [info.path for info in filesystem.get_file_info(fs.FileSelector(f"{table}/metadata", True))]
            for info in filesystem.get_file_info(logs):
                if info.type != fs.FileType.NotFound and (log := _LOG.match(info.path)):
                    raise _logged(root.at(log[1]), log[2])


def _logged(table: Location, log: str) -> InputError:
    cure = "give that path" if log == "_delta_log" else "load it in Spark, and pass the DataFrame to basketry.read"
    if log == "metadata":
        cure = "give it as table:NAME" if table.spark else "give that path"
    return InputError(f"the files are those of the {_LOGS[log]} table {table.uri}, where old ones linger: {cure}")


def _hidden(name: str) -> bool:
    """Writers keep markers, checksums, locks and unfinished files under such names."""
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)


def _matches(path: str, pattern: str) -> bool:
    """Whether the glob names this path, or a folder above it."""
    parts = ("(?:[^/]+/)*" if part == "**" else _glob_part(part) + "/" for part in pattern.split("/"))
    return re.match("".join(parts), path + "/") is not None


def _glob_part(part: str) -> str:
    chunks = re.split(r"(\*+|\?|\[[^]]+\])", part)
    wildcards = [{"*": "[^/]*", "?": "[^/]"}.get(p[0], p.replace("[!", "[^")) for p in chunks[1::2]]
    return "".join(re.escape(text) + wildcard for text, wildcard in zip(chunks[::2], [*wildcards, ""], strict=True))
