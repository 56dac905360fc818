"""Parquet, Delta and DataFrames, read by Spark."""

import re

import pyarrow as pa
from pyspark.sql import DataFrame

from basketry.core.engines.spark.engine import SparkEngine
from basketry.core.engines.spark.errors import translated
from basketry.core.io.scan import Scan
from basketry.core.io.spark_names import column, hadoop_path, standard_quotes
from basketry.core.model.engine import Chunks


def columns(scan: Scan, engine: SparkEngine) -> pa.Schema:
    with translated():
        return read(scan, engine).limit(0).toArrow().schema


def batches(scan: Scan, engine: SparkEngine) -> Chunks[pa.RecordBatch]:
    with translated():
        return engine.rows_of(_filtered(scan, engine).select(*map(column, scan.columns)))


def count_rows(scan: Scan, engine: SparkEngine) -> int:
    with translated():
        return _filtered(scan, engine).count()


def read(scan: Scan, engine: SparkEngine) -> DataFrame:
    listing = scan.listing
    if listing is None:
        return scan.frame
    if listing.format == "delta":
        engine.require_delta()
        return engine.session.read.format("delta").option("versionAsOf", scan.version).load(hadoop_path(listing.root))
    base = {"basePath": hadoop_path(listing.root)} if listing.files[0].partition else {}
    paths = [re.sub(r"([*?\[\]{}\\])", r"\\\1", hadoop_path(file.location)) for file in listing.files]
    return engine.session.read.options(**base).parquet(*paths)


def _filtered(scan: Scan, engine: SparkEngine) -> DataFrame:
    frame, window = read(scan, engine), scan.filter.window
    if window:
        frame = frame.where(column(window.column).cast("date").between(window.first, window.last))
    return frame.where(standard_quotes(scan.filter.where)) if scan.filter.where else frame
