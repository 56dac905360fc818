"""Delta commits by delta-spark, from the executors."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyspark.sql import SparkSession

from basketry.core.engines.spark.actions import action
from basketry.core.engines.spark.engine import SparkEngine
from basketry.core.engines.spark.versions import spark_schema
from basketry.core.io import delta
from basketry.core.io.delta import Commit
from basketry.core.io.spark_names import column, hadoop_path
from basketry.core.model.engine import Chunks

_SETTINGS = {
    "spark.databricks.delta.skipRecordingEmptyCommits": "false",  # Or a new date without rows leaves no commit.
    "spark.databricks.delta.history.metricsEnabled": "true",  # The commit tells the number of rows.
    "spark.sql.sources.partitionOverwriteMode": "static",
    "spark.databricks.delta.replaceWhere.dataColumns.enabled": "true",
}
"""What a write relies on. They hold only while it lasts, since the session may be the user's."""


def write_delta(engine: SparkEngine, batches: Chunks[pa.RecordBatch], commit: Commit) -> None:
    with action(engine.session, "compute and write"), _set(engine.session, _SETTINGS):
        mark = {delta.FORMAT_KEY: str(delta.FORMAT_VERSION)}
        frame = engine.frame(batches, commit.schema)
        # Spark Connect spells out text's default collation, which other Delta readers refuse. A cast drops it.
        frame = frame.select(
            *(
                column(field.name)
                .cast(field.dataType.simpleString())
                .alias(field.name, metadata=mark if not place else {})
                for place, field in enumerate(spark_schema(commit.schema))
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
        writer.save(hadoop_path(commit.location))


@contextmanager
def _set(session: SparkSession, settings: dict[str, str]) -> Iterator[None]:
    before = {name: session.conf.get(name, None) for name in settings}
    try:
        for name, value in settings.items():
            session.conf.set(name, value)
        yield
    finally:
        for name, old in before.items():
            session.conf.unset(name) if old is None else session.conf.set(name, old)
