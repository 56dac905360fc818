"""What a Spark session says of its catalog and of the formats that it has. Nothing here reads a setting."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from threading import Lock
from typing import Literal
from weakref import WeakKeyDictionary

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, Row, SparkSession

from basketry.core.engines.spark.actions import action
from basketry.core.engines.spark.engine import SparkEngine
from basketry.core.engines.spark.errors import translated
from basketry.core.io.locations import Location
from basketry.core.io.spark_names import hadoop_path
from basketry.core.io.table_names import TableName
from basketry.core.model.errors import InputError

Kind = Literal["delta", "iceberg", "plain", "view"]

NO_DELTA = "this Spark session has no Delta: start it with the settings in conf/spark/"
_WITHOUT_DELTA = ("DATA_SOURCE_NOT_FOUND", "DELTA_CONFIGURE_SPARK_SESSION")
_MAKING_SCHEMA = Lock()
_HAS_DELTA: WeakKeyDictionary[SparkSession, bool] = WeakKeyDictionary()


@dataclass(frozen=True)
class Description:
    kind: Kind
    partitions: list[str]
    folder: str | None


def has_delta(engine: SparkEngine) -> bool:
    """Found by opening a table that is not there, and seeing why that fails. Some platforms have Delta built in."""
    session = engine.session
    if session not in _HAS_DELTA:
        cause = ""
        try:
            _ = session.read.format("delta").load("file:/basketry/no/table").schema
        except (PySparkException, Py4JError) as error:
            cause = str(error)
        _HAS_DELTA[session] = not any(sign in cause for sign in _WITHOUT_DELTA)
    return _HAS_DELTA[session]


def require_delta(engine: SparkEngine) -> None:
    if not has_delta(engine):
        raise InputError(NO_DELTA)


def delta_frame(engine: SparkEngine, path: Location, version: int | None) -> DataFrame:
    require_delta(engine)
    reader = engine.session.read.format("delta")
    return (reader if version is None else reader.option("versionAsOf", version)).load(hadoop_path(path))


def spark_of(location: Location) -> SparkEngine:
    assert location.spark
    return location.spark


def query(engine: SparkEngine, statement: str, stage: str) -> list[Row]:
    with action(engine.session, stage):
        return engine.session.sql(statement).collect()


def describe(name: TableName) -> Description | None:
    """None if there is no such table. A temporary view has no details."""
    with action(spark_of(name).session, "look up a table"):
        try:
            if not spark_of(name).session.catalog.tableExists(name.quoted):
                return None
        except PySparkException as error:
            if "REQUIRES_SINGLE_PART_NAMESPACE" in str(error):
                raise InputError(f"{name.uri}: the Spark session has no catalog {name.parts[0]!r}") from error
            raise
    rows = query(spark_of(name), f"DESCRIBE TABLE EXTENDED {name.quoted}", "describe a table")
    details = dict(_under("# Detailed Table Information", rows))
    provider = details.get("Provider", "").lower()
    kind: Kind = "delta" if provider == "delta" else "iceberg" if provider == "iceberg" else "plain"
    keys = [key for key, _ in _under("# Partition Information", rows) if key != "# col_name"]
    keys += [key for _, key in _under("# Partitioning", rows) if key and "(" not in key]
    keys = [key[1:-1].replace("``", "`") if key.startswith("`") else key for key in keys]
    return Description("view" if "VIEW" in details.get("Type", "VIEW") else kind, keys, details.get("Location"))


def _under(heading: str, rows: list[Row]) -> list[tuple[str, str]]:
    cells = [(row[0], row[1] or "") for row in rows]
    return list(takewhile(lambda own: own[0], dropwhile(lambda own: own != (heading, ""), cells)))[1:]


def properties(name: TableName) -> dict[str, str]:
    rows = query(spark_of(name), f"SHOW TBLPROPERTIES {name.quoted}", "describe a table")
    return {row[0]: row[1] for row in rows}


def kind_of_new(name: TableName) -> Kind:
    """Iceberg in a catalog of Iceberg's, which is known by its functions. Elsewhere Delta, if the session has it."""
    engine = spark_of(name)
    probe = name.named((_catalog_of(name), "system", "iceberg_version"))
    with suppress(PySparkException):
        if engine.session.catalog.functionExists(probe.quoted):
            return "iceberg"
    return "delta" if has_delta(engine) else "plain"


def check_new(name: TableName, dated: bool) -> None:
    """Refuse a table that cannot be made, before its rows are computed."""
    kind = kind_of_new(name)
    if dated and kind == "plain":
        raise InputError(
            f"{name.uri} would be a Hive table, which cannot replace a date in one commit: "
            "name a schema of an Iceberg catalog, or start Spark with Delta, as in conf/spark/"
        )
    odd = next((part for part in name.parts if not re.fullmatch(r"\w+", part, re.ASCII)), None)
    if odd and kind != "iceberg" and _catalog_of(name).casefold() == "spark_catalog":
        raise InputError(f"{name.uri}: Spark's own catalog takes only letters, digits and _ in a name, not {odd!r}")


def _catalog_of(name: TableName) -> str:
    return (name.parts if len(name.parts) > 2 else name.current)[0]


def make_schema(table: TableName) -> None:
    """One who may write tables often may not make schemas, and is refused even IF NOT EXISTS."""
    engine = spark_of(table)
    with _MAKING_SCHEMA, translated():
        if len(table.parts) > 1 and not engine.session.catalog.databaseExists(table.schema.quoted):
            query(engine, f"CREATE NAMESPACE IF NOT EXISTS {table.schema.quoted}", "make a schema")
