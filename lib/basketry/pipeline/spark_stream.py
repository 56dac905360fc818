"""Structured Streaming over a Delta table or a folder of Parquet files."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame

from basketry.core.engines.spark.engine import SparkEngine
from basketry.core.engines.spark.errors import translated
from basketry.core.io.listing import Listing, list_input
from basketry.core.io.locations import Location
from basketry.core.io.spark_names import hadoop_path
from basketry.core.io.stored import catalog
from basketry.core.io.table_names import TableName
from basketry.core.model.errors import BasketryError

_FILE_COLUMNS = "path string, modificationTime timestamp, length long, content binary"
_ANY_AGE = "36500d"


def can_follow(listing: Listing) -> bool:
    if isinstance(listing.root, TableName):
        described = catalog.describe(listing.root)
        return not described or described.kind == "delta"  # One that is missing gets a better message later.
    return listing.format in ("delta", "parquet") and not listing.pattern and not listing.root.info().is_file


def follow(
    engine: SparkEngine, listing: Listing, checkpoint: Location, every: float | None, handle: Callable[[Any, int], None]
) -> None:
    """Hand each micro-batch and its number to `handle`: a Delta table's new rows, or a listing of a folder's new files.

    Spark only notices the files. They are then read like any other input.
    """
    failures: list[BasketryError] = []

    def arrived(frame: DataFrame, number: int) -> None:
        try:
            source = _files(listing, frame) if listing.format == "parquet" else frame
            if not isinstance(source, Listing) or source.files:
                handle(source, number)
        except BasketryError as error:
            failures.append(error)
            raise

    catalog.require_delta(engine)
    with translated():
        reader = engine.session.readStream
        if isinstance(listing.root, TableName):
            rows = reader.table(listing.root.quoted)
        elif listing.format == "delta":
            rows = reader.format("delta").load(hadoop_path(listing.root))
        else:
            reader = reader.format("binaryFile").schema(_FILE_COLUMNS)
            reader = reader.options(recursiveFileLookup=True, maxFileAge=_ANY_AGE)
            rows = reader.load(hadoop_path(listing.root)).select("path")
        writer = rows.writeStream.foreachBatch(arrived).option("checkpointLocation", hadoop_path(checkpoint))
        writer = (
            writer.trigger(availableNow=True)
            if every is None
            else writer.trigger(processingTime=f"{round(1000 * every)} milliseconds")
        )
        query = writer.start()
        try:
            query.awaitTermination()
        except Exception as error:
            raise (failures[0] if failures else error) from None
        finally:
            query.stop()


def _files(listing: Listing, frame: DataFrame) -> Listing:
    new = {Location.of(row.path).path for row in frame.collect()}
    now = list_input(listing.root.uri, engine=listing.root.spark)
    return replace(now, files=tuple(file for file in now.files if file.location.path in new))
