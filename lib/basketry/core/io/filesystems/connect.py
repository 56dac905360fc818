"""The cluster's file systems from a Spark Connect client, which has no handle on the JVM and so must run queries.

Spark's listings leave out empty files, and names that begin with `_` or a dot. They cannot write a file by name.
"""

import io
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from posixpath import basename
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sf

from basketry.core.engines.spark.actions import action
from basketry.core.engines.spark.versions import to_arrow
from basketry.core.io.filesystems import spark_readers
from basketry.core.io.filesystems.addresses import Root
from basketry.core.io.filesystems.handler import Files, file_info
from basketry.core.io.filesystems.spark_readers import PIECE_BYTES, WHOLE_BYTES
from basketry.core.model.errors import first_line

_FOOTER_LENGTH = "cast(conv(concat({}), 16, 10) AS long)".format(
    ", ".join(f"hex(substring(content, -{back}, 1))" for back in range(5, 9))
)
"""A Parquet file ends with its footer, the footer's length in four bytes, and four more."""
_QUERIES_AT_ONCE = 16
_FIRST_BYTES, _FIRST_LINES, _GROWTH = 1 << 20, 1 << 8, 32


class ConnectFiles(Files):
    def __init__(self, session: SparkSession, root: Root) -> None:
        self._session, self._root = session, root

    def status(self, path: str) -> fs.FileInfo:
        with self._asking():
            frame = self._under(path, pathGlobFilter=spark_readers.literal(basename(path)) or "/")
            if path not in (self._root.path_of(unquote(uri), path) for uri in frame.inputFiles()):
                return fs.FileInfo(path, fs.FileType.Directory)
            return next(iter(self._infos(frame, path)), file_info(path, False, 0, 0))

    def entries(self, path: str, recursive: bool) -> list[fs.FileInfo]:
        with self._asking():
            found = self._infos(self._under(path), path)
        with suppress(FileNotFoundError), self._asking():  # A Delta table without rows must not seem an empty folder.
            found += self._infos(self._under(f"{path.rstrip('/')}/_delta_log"), path)
        if recursive:
            return found
        top = path.rstrip("/") + "/"
        names = [(info, *info.path.removeprefix(top).partition("/")) for info in found]
        folders = {top + name for _, name, deeper, _ in names if deeper}
        files = [info for info, _, deeper, _ in names if not deeper]
        return files + [fs.FileInfo(folder, fs.FileType.Directory) for folder in folders]

    def open_input_file(self, path: str) -> pa.NativeFile:
        """In pieces, since a message is limited."""
        starts = sf.expr(f"explode(sequence(1, cast(length AS int), {PIECE_BYTES}))").alias("start")
        with self._asking():
            frame = spark_readers.whole_files(self._session, [self._root.uri_of(path)]).select("content", starts)
            return pa.BufferReader(
                _in_order(frame.selectExpr("start", f"substring(content, start, {PIECE_BYTES}) data"))
            )

    def open_lines(self, path: str) -> io.RawIOBase:
        """A large text file, of which only as much is fetched as is read."""
        return _Growing(self, path)

    def leading(self, path: str, size: int) -> bytes:
        """The first bytes of a text file. If they are fewer than asked for, they are all."""
        with self._asking():
            lines = spark_readers.lines(self._session, [self._root.uri_of(path)])
            return _in_order(lines.mapInArrow(partial(_leading, size), "start long, number long, data binary"))[:size]

    def footers(self, sizes: dict[str, int]) -> dict[str, bytes]:
        """The ends of Parquet files, given their sizes. One query serves all the small ones."""
        small = [path for path, size in sizes.items() if size <= WHOLE_BYTES]
        large = [path for path, size in sizes.items() if size > WHOLE_BYTES]
        found = dict.fromkeys(small, b"")
        if small:
            with self._asking():
                frame = spark_readers.whole_files(self._session, map(self._root.uri_of, small))
                end = f"substring(content, -cast(least({_FOOTER_LENGTH} + 8, length) AS int))"
                for row in frame.where("length >= 8").selectExpr("path", f"{end} data").collect():
                    found[self._root.path_of(row.path, small[0])] = bytes(row.data)
        with ThreadPoolExecutor(_QUERIES_AT_ONCE) as pool:
            return found | dict(zip(large, pool.map(self._footer_of_large, large), strict=True))

    def _footer_of_large(self, path: str) -> bytes:
        """Spark finds the last rows of a query in the file's last range alone, so the file is read as lines."""
        with self._asking():
            lines, wanted = spark_readers.lines(self._session, [self._root.uri_of(path)]).select("data"), _FIRST_LINES
            while True:
                rows = lines.tail(wanted)
                end = b"".join(row.data for row in rows)[:-1]
                length = int.from_bytes(end[-8:-4], "little") + 8 if end.endswith(b"PAR1") else 8
                if len(end) >= length or len(rows) < wanted:
                    return end[-length:]
                wanted *= _GROWTH

    def _under(self, path: str, **options: str) -> DataFrame:
        reader = self._session.read.format("binaryFile").options(recursiveFileLookup=True, **options)
        return reader.load(spark_readers.literal(self._root.uri_of(path)))

    def _infos(self, frame: DataFrame, beside: str) -> list[fs.FileInfo]:
        rows = to_arrow(frame.select("path", "length", sf.unix_millis("modificationTime"))).to_pydict().values()
        return [
            file_info(self._root.path_of(uri, beside), False, size, modified)
            for uri, size, modified in zip(*rows, strict=True)
        ]

    @contextmanager
    def _asking(self) -> Iterator[None]:
        with action(self._session, "look at files"):
            try:
                yield
            except PySparkException as error:
                cause = re.sub(r"^\((\w+\.)*(\w+)\)", r"\2:", first_line(error))
                raise (FileNotFoundError if "[PATH_NOT_FOUND]" in cause else OSError)(cause) from None


class _Growing(io.RawIOBase):
    def __init__(self, files: ConnectFiles, path: str) -> None:
        self._files, self._path, self._held, self._at, self._asked = files, path, b"", 0, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while self._at + len(buffer) > len(self._held) == self._asked:
            self._asked = self._asked * _GROWTH or _FIRST_BYTES
            self._held = self._files.leading(self._path, self._asked)
        data = self._held[self._at : self._at + len(buffer)]
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def _leading(size: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """At least that many bytes of each range that may hold some of the file's first ones."""
    taken = 0
    for number, batch in enumerate(batches):
        for start, rows in spark_readers.runs(batch, "start"):
            if start >= 2 * size or taken >= size:
                return
            data = spark_readers.joined(rows["data"]).to_pybytes()
            taken += len(data)
            yield pa.record_batch({"start": [start], "number": [number], "data": [data]})


def _in_order(frame: DataFrame) -> bytes:
    """The last column's bytes, in the order of the others."""
    pieces: Sequence[tuple[Any, ...]] = sorted(map(tuple, frame.collect()))
    return b"".join(piece[-1] for piece in pieces)
