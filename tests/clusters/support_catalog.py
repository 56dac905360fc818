"""A session with a Hive metastore that holds Delta tables too, and with the Iceberg catalog `ice`."""

import os
import sys
from pathlib import Path
from urllib.parse import urlparse

import pyspark
from pyspark.sql import SparkSession

from basketry.core.engines.spark.versions import delta_jar

_ICEBERG = "1.12.0"


def start(folder):
    line = pyspark.__version__.rpartition(".")[0]
    scala = "2.12" if line == "3.5" else "2.13"
    iceberg = f"org.apache.iceberg:iceberg-spark-runtime-{line}_{scala}:{_ICEBERG}"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {
        "spark.jars.packages": f"{delta_jar(pyspark.__version__, scala)},{iceberg}",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension,"
        "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.catalog.ice": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.ice.type": "hadoop",
        "spark.sql.catalog.ice.warehouse": f"{folder}/ice",
        "spark.sql.warehouse.dir": f"{folder}/warehouse",
        "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "spark.driver.extraJavaOptions": f"-Dderby.stream.error.file={folder}/derby.log",
        "spark.driver.memory": "1500m",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.session.timeZone": "UTC",
        # The tables are tiny, so planning and compiling queries is all the time there is to save.
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.databricks.delta.snapshotPartitions": "1",
    }
    return SparkSession.builder.master("local[2]").config(map=settings).enableHiveSupport().getOrCreate()


def folder_of(session, table):
    rows = session.sql(f"DESCRIBE TABLE EXTENDED {table}").collect()
    return Path(urlparse(next(row[1] for row in rows if row[0] == "Location")).path)


def rows_in(session, table):
    return sorted((row.asDict() for row in session.table(table).collect()), key=repr)
