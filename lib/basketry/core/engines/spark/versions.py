"""All that differs among Spark 3.5 and 4.0 to 4.3: the Delta jar for each, and the calls that 3.5 lacks.

Importing it loads neither pyspark nor Arrow, so the local engine and the Airflow DAG may do so.
Where 3.5 has no public call, its private one is used: that line of Spark gets only fixes.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark import StorageLevel
    from pyspark.sql import DataFrame, SparkSession
    from pyspark.sql.types import DataType, StructType

SUPPORTED = "Spark 3.5, 4.0, 4.1, 4.2 or 4.3"
DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}
_DELTA_JARS = {
    (3, 5, 0): "io.delta:delta-spark_{scala}:3.2.0",
    (3, 5, 3): "io.delta:delta-spark_{scala}:3.3.3",
    (4, 0, 0): "io.delta:delta-spark_{scala}:4.0.1",
    (4, 0, 1): "io.delta:delta-spark_4.0_{scala}:4.4.1",
    (4, 1, 0): "io.delta:delta-spark_4.1_{scala}:4.4.1",
    (4, 2, 0): "io.delta:delta-spark_4.2_{scala}:4.4.1",
    (4, 3, 0): "io.delta:delta-spark_4.3_{scala}:4.5.0",
}
"""Each serves from that release of Spark on, within its minor version."""
_HADOOP = {(3, 5): "3.3.4", (4, 0): "3.4.1", (4, 1): "3.4.2", (4, 2): "3.5.0", (4, 3): "3.5.0"}
"""What Apache's builds come with. A connector to a store must be of the same version."""
WRITTEN_FOR = ("4.3.0", "2.13")
"""The Spark whose jars and image conf/spark/ names, so that plain spark-submit works with the locked pyspark."""


def delta_jar(spark: str, scala: str) -> str | None:
    """The Maven coordinates of Delta for versions such as "3.5.1" and "2.12", or None for an unknown Spark."""
    release = _numbers(spark)
    fitting = [jar for first, jar in _DELTA_JARS.items() if first[:2] == release[:2] and first <= release]
    return fitting[-1].format(scala=scala) if fitting else None


def counterparts(spark: str, scala: str) -> dict[str | None, str | None]:
    """For each jar or image that conf/spark/ may name, the one for that Spark, or None if we know of none."""
    return dict(zip(_artifacts(*WRITTEN_FOR), _artifacts(spark, scala), strict=True))


def misfit(packages: str, spark: str) -> str | None:
    """The Delta jar among those coordinates whose name says that it was built for another minor version of Spark."""
    named = re.search(r"io\.delta:delta-spark_(\d+\.\d+)_[^,]*", packages)
    return named[0] if named and _numbers(named[1]) != _numbers(spark)[:2] else None


def before_4() -> bool:
    """Of the pyspark in this process."""
    import pyspark

    return _numbers(pyspark.__version__) < (4,)


def is_connect(session: SparkSession) -> bool:
    """Whether it is a session of Spark Connect, which has no handle on the JVM."""
    return ".connect." in type(session).__module__


def spark_type(kind: pa.DataType) -> DataType:
    """A timestamp without a zone stays without one, which only newer releases do unasked."""
    from pyspark.sql.pandas.types import from_arrow_type

    return from_arrow_type(kind, prefer_timestamp_ntz=True)


def spark_schema(schema: pa.Schema) -> StructType:
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def to_arrow(frame: DataFrame) -> pa.Table:
    """All of the frame's rows, on the driver."""
    if not before_4():
        return frame.toArrow()
    import pyarrow as pa
    from pyspark.sql.pandas.types import to_arrow_schema

    old: Any = frame
    schema, batches = to_arrow_schema(frame.schema), old._collect_as_arrow()
    return pa.Table.from_batches(batches).cast(schema) if batches else schema.empty_table()


def from_arrow(session: SparkSession, table: pa.Table) -> DataFrame:
    """A table on the driver as a DataFrame, in its order, with no Python worker."""
    schema = spark_schema(table.schema)
    if not before_4():
        return session.createDataFrame(table, schema)
    from pyspark.sql import DataFrame
    from pyspark.sql.pandas.serializers import ArrowStreamSerializer
    from pyspark.sql.pandas.types import to_arrow_schema

    if not len(table):
        return session.createDataFrame(session.sparkContext.emptyRDD(), schema)
    old: Any = session
    jvm = old._jvm
    batches = old._sc._serialize_to_jvm(
        table.cast(to_arrow_schema(schema)).to_batches(10_000),
        ArrowStreamSerializer(),
        jvm.PythonSQLUtils.readArrowStreamFromFile,
        jvm.ArrowIteratorServer,
    )
    return DataFrame(jvm.PythonSQLUtils.toDataFrame(batches, schema.json(), old._jsparkSession), session)


def local_checkpoint(frame: DataFrame, level: StorageLevel) -> DataFrame:
    """Lazy. 3.5 takes no storage level, and keeps it in memory and on disk."""
    return frame.localCheckpoint(eager=False) if before_4() else frame.localCheckpoint(eager=False, storageLevel=level)


def _artifacts(spark: str, scala: str) -> list[str | None]:
    release = _numbers(spark)
    hadoop = _HADOOP.get((release[0], release[1]))
    connectors = (hadoop and f"org.apache.hadoop:hadoop-{store}:{hadoop}" for store in ("aws", "azure"))
    return [delta_jar(spark, scala), *connectors, f"apache/spark:{'.'.join(map(str, release))}-python3"]


def _numbers(version: str) -> tuple[int, ...]:
    """Vendors add to the version, as in 3.5.5-amzn-0."""
    return tuple(int(part) for part in version.replace("-", ".").split(".")[:3] if part.isdigit())
