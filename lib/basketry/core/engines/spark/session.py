"""The SparkSession for a run that was not handed one."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from pyspark.sql import SparkSession

from basketry.core.engines.spark.connectors import connectors
from basketry.core.engines.spark.versions import DELTA, SUPPORTED, before_4, delta_jar, is_connect, misfit
from basketry.core.model.errors import BasketryError, InputError, first_line, needs_extra

_OWN = {
    "spark.log.level": "OFF",  # A failure is reported once, as an error of ours.
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "200000",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "8",  # Or each file is listed by a task of its own.
    "spark.sql.execution.arrow.maxBytesPerBatch": "32m",
    "spark.serializer.objectStreamReset": "1",  # Or the JVM holds on to the last hundred chunks that it stored.
    "spark.databricks.delta.snapshotPartitions": "2",
}
_ABSOLUTE = re.compile(r"/|[a-z][a-z0-9+.-]+:", re.IGNORECASE)


def jar_settings(paths: Sequence[str] = ()) -> dict[str, str]:
    """Delta's jar and the connectors for those paths, to go with the Spark that pyspark starts."""
    import pyspark

    jars = Path(os.environ.get("SPARK_HOME") or Path(pyspark.__file__).parent, "jars")
    scala, _, spark = next(jars.glob("spark-core_*.jar")).stem.removeprefix("spark-core_").partition("-")
    if not (delta := delta_jar(spark, scala)):
        raise InputError(f"the Spark engine needs {SUPPORTED}, and this is Spark {spark}")
    client = next(jars.glob("hadoop-client-api-*.jar"), None)  # A Spark built without Hadoop takes the cluster's.
    packages, settings = connectors(paths, client.stem.removeprefix("hadoop-client-api-")) if client else ([], {})
    return {"spark.jars.packages": ",".join([delta, *packages]), **settings}


def open_session(master: str | None, threads: int | None, paths: Sequence[str] = ()) -> SparkSession:
    """The active session, or spark-submit's as it was configured, or else a new one with Delta."""
    builder = SparkSession.builder
    if master and master.startswith("sc://"):
        _require_connect()
        return builder.remote(master).getOrCreate()
    if active := SparkSession.getActiveSession():
        return active
    if any(path.startswith("table:") for path in paths) and _catalog_is_open():
        builder = builder.enableHiveSupport()
    if "PYSPARK_GATEWAY_PORT" in os.environ or "SPARK_REMOTE" in os.environ:
        return (builder.master(master) if master else builder).getOrCreate()
    if not shutil.which("java", path=os.environ.get("JAVA_HOME") and str(Path(os.environ["JAVA_HOME"], "bin"))):
        raise InputError("the Spark engine needs Java 17 or later: install it, and put it on PATH or set JAVA_HOME")
    master = master or f"local[{threads or '*'}]"
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings = {**DELTA, **_OWN, **jar_settings(paths)}
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings["spark.locality.wait"] = "0"  # Or a task that waits for its HDFS block's host may never be started.
    # The JVM inherits standard output, and Ivy prints there, where the rows are to go.
    rows_out = os.dup(1)
    os.dup2(2, 1)
    try:
        return builder.master(master).appName("basketry").config(map=dict(settings)).getOrCreate()
    except Exception as error:
        raise BasketryError(f"Spark did not start: {first_line(error)}") from error
    finally:
        os.dup2(rows_out, 1)
        os.close(rows_out)


def _catalog_is_open() -> bool:
    """Whether nobody has chosen one. Spark's default knows no table, and forgets those that it is given."""
    if "PYSPARK_GATEWAY_PORT" not in os.environ:
        return "SPARK_REMOTE" not in os.environ
    from pyspark import SparkConf, SparkContext

    SparkContext._ensure_initialized()  # As the pyspark shell does: until then SparkConf lacks spark-submit's settings.
    return not SparkConf().contains("spark.sql.catalogImplementation")


def require_fit(session: SparkSession, paths: Sequence[str]) -> None:
    """Refuse a session that would fail later and obscurely, or whose results would be lost."""
    if is_connect(session):
        _require_connect()
        return
    setting = session.sparkContext.getConf().get
    if jar := misfit(setting("spark.jars.packages") or "", session.version):
        raise InputError(f"{jar} does not suit Spark {session.version}: `basketry submit` chooses the right jar")
    in_container = setting("spark.submit.deployMode") == "cluster" or setting("spark.kubernetes.submitInDriver")
    for path in paths if in_container else ():
        if not _ABSOLUTE.match(path):
            raise InputError(
                f"{path} is relative, and in cluster mode the working folder is deleted with the application: "
                "give a full address, such as hdfs:///shop/gold"
            )


def _require_connect() -> None:
    if before_4():
        raise InputError("Spark Connect needs pyspark 4.0 or later: install the 'connect' extra")
    with needs_extra("connect", "Spark Connect"):
        import_module("grpc_status")
