"""The engine for a cluster. It uses DataFrames and Arrow functions alone, so Spark Connect works too."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sf
from pyspark.sql.pandas.types import from_arrow_schema

from basketry.data.locations import Listing, Location
from basketry.data.scan import Scan
from basketry.engines import spark_parts
from basketry.engines.base import Engine, Parts, Work
from basketry.engines.spark_errors import translated
from basketry.engines.spark_parts import SparkParts
from basketry.errors import InputError
from basketry.run import Run

if TYPE_CHECKING:
    from basketry.data.delta import Commit

T = TypeVar("T")

_TASK_MEMORY = 1 << 30
_NO_DELTA = "this Spark session has no Delta extension: start it with the settings in conf/spark/"
_WORKERS: WeakKeyDictionary[SparkSession, int] = WeakKeyDictionary()


class SparkEngine(Engine):
    name = "spark"

    def __init__(self, session: SparkSession, memory: int | None = None) -> None:
        self.session = session
        self._opened: tuple[Listing, DataFrame] | None = None
        self.memory = memory or _TASK_MEMORY
        self.shared_memory = self.memory // 8
        if session not in _WORKERS:
            with translated():
                partitions = session.range(1 << 16).select(sf.spark_partition_id())
                _WORKERS[session] = partitions.tail(1)[0][0] + 1
        self.workers = _WORKERS[session]

    def spread(self, pieces: Sequence[T]) -> Parts[T]:
        return spark_parts.spread(self.session, pieces, self.workers)

    def run(self, work: Work, tasks: Sequence[Any], run: Run) -> Parts[Any]:
        return spark_parts.run_in_rounds(self.session, work, tasks, self.workers, run)

    def concat(self, sources: Sequence[Callable[[], Parts[T]]]) -> Parts[T]:
        return spark_parts.union(self.session, sources, self.workers)

    def columns(self, scan: Scan) -> pa.Schema:
        with translated():
            return self.read(scan).limit(0).toArrow().schema

    def scan(self, scan: Scan) -> Parts[pa.RecordBatch]:
        with translated():
            return SparkParts(self._filtered(scan).select(*map(column, scan.columns)), iter, self.workers)

    def count_rows(self, scan: Scan) -> int:
        with translated():
            return self._filtered(scan).count()

    def frame(self, batches: Parts[pa.RecordBatch], schema: pa.Schema) -> DataFrame:
        """The batches as a DataFrame. Those on the driver keep their order."""
        if not isinstance(batches, SparkParts):
            held = list(filter(len, batches))  # PySpark fails on a list column that has no chunk at all.
            table = pa.Table.from_batches(held, schema) if held else schema.empty_table()
            return self.session.createDataFrame(table, from_arrow_schema(schema)).coalesce(1)
        return batches.rows(from_arrow_schema(schema))

    def write_delta(self, batches: Parts[pa.RecordBatch], commit: Commit) -> None:
        from basketry.data import delta

        if not self._has_delta:
            from basketry.engines.local_tables import write_delta

            warnings.warn(f"{_NO_DELTA}; until then the rows are written through the driver", stacklevel=2)
            return write_delta(batches, commit)
        with translated():
            mark = {delta.FORMAT_KEY: str(delta.FORMAT_VERSION)}
            frame = self.frame(batches, commit.schema)
            # Spark Connect spells out text's default collation, which other Delta readers refuse. A cast drops it.
            frame = frame.select(
                *(
                    column(field.name)
                    .cast(field.dataType.simpleString())
                    .alias(field.name, metadata=mark if not place else {})
                    for place, field in enumerate(from_arrow_schema(commit.schema))
                )
            )
            writer = frame.write.format("delta").mode("overwrite").option(delta.NOTE_KEY, commit.note)
            if commit.append:
                stream, number = commit.append
                writer = writer.mode("append").partitionBy(delta.RUN_DATE).options(txnAppId=stream, txnVersion=number)
            elif commit.predicate:
                writer = writer.partitionBy(delta.RUN_DATE).options(replaceWhere=commit.predicate, mergeSchema=True)
            else:
                writer = writer.option("overwriteSchema", True)
            return writer.save(hadoop_path(commit.location))

    def require_delta(self) -> None:
        if not self._has_delta:
            raise InputError(_NO_DELTA)

    @cached_property
    def _has_delta(self) -> bool:
        return "Delta" in (self.session.conf.get("spark.sql.extensions", "") or "")

    def read(self, scan: Scan) -> DataFrame:
        """A scan's whole table. Opening one lists its files again, so the last is kept."""
        if scan.listing is None:
            return scan.frame
        if self._opened is None or self._opened[0] is not scan.listing:
            self._opened = scan.listing, self._open(scan.listing, scan.version)
        return self._opened[1]

    def _open(self, listing: Listing, version: int | None) -> DataFrame:
        if listing.format == "delta":
            self.require_delta()
            return self.session.read.format("delta").option("versionAsOf", version).load(hadoop_path(listing.root))
        base = {"basePath": hadoop_path(listing.root)} if listing.files[0].partition else {}
        paths = [re.sub(r"([*?\[\]{}\\])", r"\\\1", hadoop_path(file.location)) for file in listing.files]
        return self.session.read.options(**base).parquet(*paths)

    def _filtered(self, scan: Scan) -> DataFrame:
        frame, window = self.read(scan), scan.filter.window
        if window:
            frame = frame.where(column(window.column).cast("date").between(window.first, window.last))
        return frame.where(_standard_quotes(scan.filter.where)) if scan.filter.where else frame


def column(name: str) -> Column:
    return sf.col(_quoted(name))


def hadoop_path(location: Location) -> str:
    return {"": "file://", "s3://": "s3a://"}.get(location.scheme, location.scheme) + location.path


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _standard_quotes(condition: str) -> str:
    """Read quotes as the SQL standard does. Spark would take "a column" for text, and a backslash for an escape."""

    def respell(quoted: re.Match[str]) -> str:
        if quoted[1] is not None:
            return "'" + quoted[1].replace("\\", "\\\\").replace("''", "\\'") + "'"
        return _quoted(quoted[2].replace('""', '"'))

    return re.sub(r"'((?:[^']|'')*)'|\"((?:[^\"]|\"\")*)\"", respell, condition)
