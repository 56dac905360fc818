"""Files' bytes by Spark's own readers, which have the cluster's credentials where Python has none.

`binaryFile` gives a file whole, and so holds it in the JVM's heap. `text` streams one of any size, cut at line feeds.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from posixpath import basename

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sf

from basketry.core.model.errors import InputError

WHOLE_BYTES = 1 << 24
"""Larger files are streamed if they can be."""
PIECE_BYTES = 1 << 24


def literal(uri: str) -> str:
    """Spark takes every path for a glob."""
    return re.sub(r"([*?\[\]{}\\])", r"\\\1", uri)


def readable(uris: Iterable[str]) -> list[str]:
    """As Spark's readers must be given them. They would pass over some names in silence."""
    uris = list(uris)
    for uri in uris:
        if re.match(r"\.|_[^=]*$|.*\._COPYING_$", basename(uri)):
            raise InputError(f"Spark takes {uri} for a hidden file, and will not read it: rename it")
    return list(map(literal, uris))


def whole_files(session: SparkSession, uris: Iterable[str]) -> DataFrame:
    """path, length, modificationTime and content, of those that are not empty."""
    return session.read.format("binaryFile").option("recursiveFileLookup", True).load(readable(uris))


def lines(session: SparkSession, uris: Iterable[str]) -> DataFrame:
    """`data` is a line's bytes with its line feed, which the last may not have had. Hadoop undoes gzip and bzip2.

    `file` is a key for the file, and `start` is where in it the task's range begins.
    """
    rows = session.read.options(lineSep="\n", recursiveFileLookup=True).text(readable(uris))
    data = sf.concat(sf.col("value").cast("binary"), sf.expr("x'0a'"))
    return rows.select(
        file_key().alias("file"), sf.col("_metadata.file_block_start").alias("start"), data.alias("data")
    )


def file_key() -> Column:
    return sf.xxhash64("_metadata.file_path")


def joined(data: pa.Array) -> pa.Buffer:
    """The values of a binary column, end to end, without a copy."""
    _, offsets, values = data.buffers()
    ends = np.frombuffer(offsets, np.int64 if pa.types.is_large_binary(data.type) else np.int32)
    return values[int(ends[data.offset]) : int(ends[data.offset + len(data)])]


def runs(batch: pa.RecordBatch, column: str) -> Iterator[tuple[int, pa.RecordBatch]]:
    """The stretches of rows that have one value in a column of integers."""
    values = batch[column].to_numpy()
    for start, stop in pairwise([0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]):
        if stop > start:
            yield int(values[start]), batch.slice(start, stop - start)
