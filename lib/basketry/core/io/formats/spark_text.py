"""Text files and workbooks that only Spark's JVM can open. It hands their bytes to the same parsers as ever."""

import mmap
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import groupby
from operator import itemgetter

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from basketry.core.engines.spark.actions import action
from basketry.core.engines.spark.engine import SparkEngine
from basketry.core.io.filesystems import spark_readers
from basketry.core.io.filesystems.spark_readers import PIECE_BYTES
from basketry.core.io.formats.text import Span, is_streamed
from basketry.core.io.listing import Content, File
from basketry.core.io.options import Reading
from basketry.core.io.spark_names import hadoop_path
from basketry.core.model.engine import Chunks

_TASK_BYTES = 1 << 26
_LINE_COLUMNS = ("cast(NULL AS string) path", "file", "start", "data")


def fetched(engine: SparkEngine, spans: Sequence[Span], reading: Reading) -> Chunks[Span]:
    """Spans that hold their text, and together cover the same files.

    A small file comes whole. A large one comes as lines: in pieces if it may be cut, and else all to one task.
    """
    files = [file for file in dict.fromkeys(span.file for span in spans) if file.size]
    if not files:
        return engine.spread([])
    may_cut = {span.file for span in spans if span.start}
    small = [file for file in files if not is_streamed(file, reading)]
    large = [file for file in files if is_streamed(file, reading)]
    # Hadoop reads a gzip file in one task by itself.
    gathered = [file for file in large if file not in may_cut and file.compression != "gzip"]
    in_place = [file for file in large if file in may_cut or file.compression == "gzip"]
    with action(engine.session, "open the files"):
        keys = _keys(engine, large)
        ways = (_whole, small), (_lines, in_place), (_gathered, gathered)
        frame = reduce(lambda a, b: a.union(b), (way(engine, own) for way, own in ways if own))
    by_path = {file.location.path: file for file in small}
    return engine.rows_of(frame).map(partial(_spans, by_path, keys, may_cut.intersection(large)))


def _whole(engine: SparkEngine, files: list[File]) -> DataFrame:
    rows = spark_readers.whole_files(engine.session, _uris(files))
    rows = rows.select("path", spark_readers.file_key().alias("file"), sf.lit(0).cast("long"), "content")
    return rows.coalesce(max(engine.workers, sum(file.size for file in files) // _TASK_BYTES + 1)).toDF(
        "path", "file", "start", "data"
    )


def _lines(engine: SparkEngine, files: list[File]) -> DataFrame:
    return spark_readers.lines(engine.session, _uris(files)).selectExpr(*_LINE_COLUMNS)


def _gathered(engine: SparkEngine, files: list[File]) -> DataFrame:
    """A quoted cell may hold a line's end, so only a reader that began at the top knows where rows begin."""
    rows = spark_readers.lines(engine.session, _uris(files)).withColumn("line", sf.monotonically_increasing_id())
    rows = rows.repartition(2 * len(files), "file").sortWithinPartitions("file", "start", "line")
    return rows.selectExpr(*_LINE_COLUMNS)


def _keys(engine: SparkEngine, files: list[File]) -> dict[int, File]:
    """Lines name their file by a number, since its path would be longer than they are."""
    if not files:
        return {}
    by_path, first = {file.location.path: file for file in files}, files[0].location
    rows = spark_readers.whole_files(engine.session, _uris(files)).select(spark_readers.file_key(), "path").collect()
    return {key: by_path[first.root.path_of(uri, first.path)] for key, uri in rows}


def _uris(files: list[File]) -> list[str]:
    return [hadoop_path(file.location) for file in files]


def _spans(
    small: dict[str, File], large: dict[int, File], cut: set[File], batches: Iterator[pa.RecordBatch]
) -> Iterator[Span]:
    stretches = (stretch for batch in batches for stretch in spark_readers.runs(batch, "file"))
    for key, own in groupby(stretches, itemgetter(0)):
        parts = map(itemgetter(1), own)
        if key not in large:
            (row,) = parts
            place = next(iter(small.values())).location
            file = small[place.root.path_of(row["path"][0].as_py(), place.path)]
            yield Span(replace(file, content=Content(row["data"][0].as_buffer(), file.compression)))
        elif (file := large[key]) in cut:
            for number, (start, piece) in enumerate(_pieces(parts)):
                yield Span(replace(file, content=Content(piece)), start + number)
        else:
            yield Span(replace(file, content=Content(_spooled(spark_readers.joined(rows["data"]) for rows in parts))))


def _pieces(parts: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, pa.Buffer]]:
    """Each with where its first line's range begins."""
    held, start = pa.BufferOutputStream(), 0
    for rows in parts:
        start = start if held.tell() else rows["start"][0].as_py()
        held.write(spark_readers.joined(rows["data"]))
        if held.tell() >= PIECE_BYTES:
            yield start, held.getvalue()
            held = pa.BufferOutputStream()
    if held.tell():
        yield start, held.getvalue()


def _spooled(parts: Iterable[pa.Buffer]) -> pa.Buffer:
    """On the executor's disk, in a file without a name. The parsers open a file more than once."""
    with tempfile.TemporaryFile(dir=os.environ.get("SPARK_LOCAL_DIRS", "").partition(",")[0] or None) as spool:
        spool.writelines(parts)
        spool.flush()
        return pa.py_buffer(mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ))
