"""The one place through which the engine makes Spark work."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import SparkSession

from basketry.core.engines.spark.errors import translated


@contextmanager
def action(session: SparkSession, stage: str) -> Iterator[None]:
    """Around calls that start Spark jobs. `stage` says in a few words what they do."""
    with translated():
        yield
