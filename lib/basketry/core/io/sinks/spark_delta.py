"""Delta commits by delta-spark, from the executors."""

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema

from basketry.core.engines.spark.engine import SparkEngine
from basketry.core.engines.spark.errors import translated
from basketry.core.io import delta
from basketry.core.io.delta import Commit
from basketry.core.io.spark_names import column, hadoop_path
from basketry.core.model.engine import Chunks


def write_delta(engine: SparkEngine, batches: Chunks[pa.RecordBatch], commit: Commit) -> None:
    with translated():
        mark = {delta.FORMAT_KEY: str(delta.FORMAT_VERSION)}
        frame = engine.frame(batches, commit.schema)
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
        writer.save(hadoop_path(commit.location))
