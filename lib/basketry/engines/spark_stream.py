"""Structured Streaming over a Delta table or a folder of Parquet files."""

from collections.abc import Callable

from pyspark.sql import DataFrame

from basketry.data.delta import RUN_DATE
from basketry.data.locations import Location
from basketry.data.scan import Scan
from basketry.engines.spark import SparkEngine, column, hadoop_path
from basketry.engines.spark_errors import translated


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
            reader = reader.schema(engine.read(scan).schema)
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
