"""Commits by Spark, from the executors. They touch no setting of the session, so that threads may share it."""

from functools import reduce
from operator import and_

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sf

from basketry.core.engines.spark.actions import action
from basketry.core.engines.spark.engine import SparkEngine
from basketry.core.engines.spark.versions import spark_schema
from basketry.core.io.spark_names import column, hadoop_path
from basketry.core.io.stored import catalog
from basketry.core.io.stored.commits import FORMAT_KEY, FORMAT_VERSION, NOTE_KEY, NOTE_PROPERTY, RUN_DATE, Commit
from basketry.core.io.table_names import TableName, quoted
from basketry.core.model.engine import Chunks


def write_path(engine: SparkEngine, batches: Chunks[pa.RecordBatch], commit: Commit) -> None:
    with action(engine.session, "compute and write"):
        writer = _frame(engine, batches, commit).write.format("delta").options(**_delta_options(commit))
        writer = writer.mode("append" if commit.append else "overwrite")
        if commit.append or commit.predicate:
            writer = writer.partitionBy(RUN_DATE)
        if commit.predicate:
            writer = writer.options(replaceWhere=commit.predicate, mergeSchema=True)
        elif not commit.append:
            writer = writer.options(overwriteSchema=True, partitionOverwriteMode="static")
        writer.save(hadoop_path(commit.location))


def write_named(name: TableName, batches: Chunks[pa.RecordBatch], commit: Commit) -> None:
    """A table that is there keeps its format."""
    engine, there = catalog.spark_of(name), catalog.describe(name)
    kind = there.kind if there else catalog.kind_of_new(name)
    with action(engine.session, "compute and write"):
        frame = _frame(engine, batches, commit)
        if not there:
            catalog.make_schema(name)
        if kind == "plain":
            return _swap_in(name, frame, commit, replaces=bool(there))
        options = _delta_options(commit) if kind == "delta" else {f"snapshot-property.{NOTE_PROPERTY}": commit.note}
        if there and commit.run_date:
            merging = {"mergeSchema": "true"} if kind == "delta" else {}
            aligned = _aligned(name, frame, add_columns=not merging)
            return aligned.writeTo(name.quoted).options(**options, **merging).overwrite(_replaced(commit))
        writer = frame.writeTo(name.quoted).using(kind).options(**options)
        if kind == "iceberg":  # Its columns carry no mark.
            writer = writer.tableProperty(FORMAT_KEY, str(FORMAT_VERSION))
        else:  # Delta logs a new or replaced table's properties, but not its writer's text.
            writer = writer.tableProperty(NOTE_PROPERTY, commit.note)
        if commit.run_date:  # Iceberg replaces only whole files.
            keys = [RUN_DATE, commit.among[0]] if commit.among and kind == "iceberg" else [RUN_DATE]
            writer = writer.partitionedBy(*map(sf.col, keys))
        return writer.replace() if there else writer.create()


def _frame(engine: SparkEngine, batches: Chunks[pa.RecordBatch], commit: Commit) -> DataFrame:
    """Spark Connect spells out text's default collation, which other Delta readers refuse. A cast drops it."""
    mark = {FORMAT_KEY: str(FORMAT_VERSION)}
    return engine.frame(batches, commit.schema).select(
        *(
            column(field.name).cast(field.dataType.simpleString()).alias(field.name, metadata={} if place else mark)
            for place, field in enumerate(spark_schema(commit.schema))
        )
    )


def _delta_options(commit: Commit) -> dict[str, str]:
    """Delta drops a commit that changes no file, as for a new date without rows, unless it records a transaction."""
    name, number = commit.append or (f"basketry-{commit.id}", 0)
    return {NOTE_KEY: commit.note, "txnAppId": name, "txnVersion": str(number)}


def _replaced(commit: Commit) -> Column:
    tests = [sf.col(RUN_DATE) == sf.lit(commit.run_date)]
    if commit.among:
        tests.append(column(commit.among[0]).isin(*commit.among[1]))
    return reduce(and_, tests)


def _aligned(name: TableName, frame: DataFrame, add_columns: bool) -> DataFrame:
    """In the table's order, with nulls for the columns that only other dates have, and then the new columns."""
    stored = frame.sparkSession.table(name.quoted).schema
    own, known = {field.name.casefold(): field for field in frame.schema}, {field.name.casefold() for field in stored}
    new = [field for key, field in own.items() if key not in known]
    if new and add_columns:
        columns = ", ".join(f"{quoted(field.name)} {field.dataType.simpleString()}" for field in new)
        frame.sparkSession.sql(f"ALTER TABLE {name.quoted} ADD COLUMNS ({columns})").collect()
    cells = (
        (column(field.name) if field.name.casefold() in own else sf.lit(None).cast(field.dataType)).alias(field.name)
        for field in [*stored, *new]
    )
    return frame.select(*cells)


def _swap_in(name: TableName, frame: DataFrame, commit: Commit, replaces: bool) -> None:
    """A Hive table has no commits. It is written under another name, so that a failed write leaves the old one."""
    session = frame.sparkSession
    draft = name.named((*name.parts[:-1], f"{name.parts[-1][:80]}_draft_{commit.id[:8]}")).quoted
    marks = f"'{FORMAT_KEY}' = '{FORMAT_VERSION}', '{NOTE_PROPERTY}' = '{commit.id}'"
    try:
        frame.write.format("parquet").saveAsTable(draft)
        session.sql(f"ALTER TABLE {draft} SET TBLPROPERTIES ({marks})").collect()
    except BaseException:
        session.sql(f"DROP TABLE IF EXISTS {draft}").collect()
        raise
    if replaces:
        session.sql(f"DROP TABLE {name.quoted}").collect()
    session.sql(f"ALTER TABLE {draft} RENAME TO {quoted(name.parts[-1])}").collect()
