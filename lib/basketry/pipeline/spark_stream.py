"""Structured Streaming over a Delta table or a folder of Parquet files."""

from collections.abc import Callable

from pyspark.sql import DataFrame

from basketry.core.engines.spark.engine import SparkEngine
from basketry.core.engines.spark.errors import translated
from basketry.core.io.delta import RUN_DATE
from basketry.core.io.formats.spark_scan import read
from basketry.core.io.locations import Location
from basketry.core.io.scan import Scan
from basketry.core.io.spark_names import column, hadoop_path


def follow(
    engine: SparkEngine,
    scan: Scan,
    day: str,
    checkpoint: Location,
    every: float | None,
    handle: Callable[[DataFrame, int], None],
) -> None:
    """Hand each micro-batch, with its `day` column as the run date, and its number to `handle`."""
    assert scan.listing
    engine.require_delta()
    with translated():
        reader = engine.session.readStream.format(scan.listing.format)
        if scan.listing.format == "parquet":
            reader = reader.schema(read(scan, engine).schema)
        rows = reader.load(hadoop_path(scan.listing.root)).withColumn(RUN_DATE, column(day).cast("date"))
        writer = rows.writeStream.foreachBatch(handle).option("checkpointLocation", hadoop_path(checkpoint))
        writer = (
            writer.trigger(availableNow=True)
            if every is None
            else writer.trigger(processingTime=f"{round(1000 * every)} milliseconds")
        )
        query = writer.start()
        try:
            query.awaitTermination()
        finally:
            query.stop()
