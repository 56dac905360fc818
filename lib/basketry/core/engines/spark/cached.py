"""DataFrames that the executors keep."""

from __future__ import annotations

import uuid
import weakref

from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as sf

from basketry.core.engines.spark.cleanup import later
from basketry.core.engines.spark.versions import local_checkpoint


class Cached:
    """A DataFrame that stays persisted while this object lives."""

    def __init__(self, frame: DataFrame) -> None:
        self.frame = frame
        weakref.finalize(self, later, frame.unpersist).atexit = False


def cache(frame: DataFrame, repeatable: bool) -> Cached | None:
    """None if the platform refuses, as serverless ones do. Nothing is computed yet."""
    # Spark shares a cache between equal plans, even if their files have changed since. This makes the plan unique.
    frame = frame.where(sf.lit(uuid.uuid4().hex).isNotNull())
    # What Spark could not compute the same way twice must fail when it is lost, not come back different.
    level = StorageLevel.DISK_ONLY  # Spark underestimates large binary rows, and overflows its heap with them.
    try:
        return Cached(frame.persist(level) if repeatable else local_checkpoint(frame, level))
    except Exception:  # Each platform has its own error. One that is no refusal comes again when the frame is computed.
        return None
